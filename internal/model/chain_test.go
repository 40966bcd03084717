package model

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/vigil/vigil/pkg/llm"
)

// flaky fails with its error for its first calls, or for all of them if failures is negative.
type flaky struct {
	err      llm.Error
	failures int
	stall    time.Duration
	calls    int
}

func (f *flaky) member(name string) *member {
	generate := func(context.Context, llm.Request) (llm.Reply, error) {
		f.calls++
		if f.failures < 0 || f.calls <= f.failures {
			time.Sleep(f.stall)
			return llm.Reply{}, &f.err
		}
		return llm.Reply{Model: name}, nil
	}
	return &member{log: zap.NewNop(), Model: Model{Name: name, Model: llm.ModelFunc(generate)}}
}

func always(cause llm.Cause) *flaky { return &flaky{err: llm.Error{Cause: cause}, failures: -1} }

func TestRetriesAndFallbacks(t *testing.T) {
	down := llm.Error{Cause: llm.Unavailable}
	limited := func(wait time.Duration) *flaky {
		return &flaky{err: llm.Error{Cause: llm.RateLimited, RetryAfter: wait}, failures: 1}
	}
	for name, tc := range map[string]struct {
		main, fallback *flaky
		// want is who answers, or the cause of the error.
		want        string
		least, most time.Duration
	}{
		"a lasting cause fails at once": {main: always(llm.BadKey), want: "bad_key"},
		"a temporary one is retried": {
			main: &flaky{err: down, failures: 3}, want: "main", least: time.Second, most: 3 * time.Second,
		},
		"for about a minute": {
			main: always(llm.Unavailable), want: "unavailable", least: time.Minute, most: 75 * time.Second,
		},
		"even after a long stall": {
			main: &flaky{err: down, failures: 1, stall: time.Hour}, want: "main", least: time.Hour,
			most: time.Hour + time.Second,
		},
		"Retry-After is obeyed": {
			main: limited(time.Minute), want: "main", least: time.Minute, most: time.Minute,
		},
		"unless it is too long":         {main: limited(time.Hour), want: "rate_limited"},
		"a fallback takes over at once": {main: always(llm.Unavailable), fallback: &flaky{}, want: "fallback"},
		"rather than wait":              {main: limited(time.Second), fallback: &flaky{}, want: "fallback"},
		"and for a lasting cause":       {main: always(llm.NoCredit), fallback: &flaky{}, want: "fallback"},
		"but not for a blip":            {main: &flaky{err: down, failures: 1}, fallback: &flaky{}, want: "main"},
		"nor for an overflow":           {main: always(llm.Overflow), fallback: &flaky{}, want: "overflow"},
		"its own overflow can be mended": {
			main: always(llm.Unavailable), fallback: always(llm.Overflow), want: "overflow",
		},
		"the first model's error is told": {main: always(llm.NoTools), fallback: always(llm.BadKey), want: "no_tools"},
		"a broken fallback costs nothing": {
			main: &flaky{err: down, failures: 4}, fallback: always(llm.BadKey), want: "main", most: 3 * time.Second,
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				models, start := chain{tc.main.member("main")}, time.Now()
				if tc.fallback != nil {
					models = append(models, tc.fallback.member("fallback"))
				}
				reply, err := models.Generate(t.Context(), hello())
				equal(t, "outcome", reply.Model+string(llm.CauseOf(err)), tc.want)
				if took := time.Since(start); took < tc.least || took > tc.most {
					t.Errorf("took %s, want %s to %s", took, tc.least, tc.most)
				}
			})
		})
	}
}

func TestCoolDown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		main, fallback := always(llm.Unavailable), &flaky{}
		models := chain{main.member("main"), fallback.member("fallback")}
		core, logs := observer.New(zap.InfoLevel)
		models[0].log = zap.New(core)
		answerer := func() string {
			reply, _ := models.Generate(t.Context(), hello())
			return reply.Model
		}
		equal(t, "during the outage", answerer(), "fallback")
		main.failures = 0
		equal(t, "during the cool-down", answerer(), "fallback")
		time.Sleep(shortCoolDown)
		equal(t, "after it", answerer(), "main")
		equal(t, "lines logged", logs.Len(), 2)

		*main = flaky{err: llm.Error{Cause: llm.Rejected}, failures: 1}
		equal(t, "a rejection starts none", []string{answerer(), answerer()}, []string{"fallback", "main"})

		*main = flaky{err: llm.Error{Cause: llm.BadKey}, failures: 1}
		answerer()
		equal(t, "the fault that the fallback hides", llm.CauseOf(models[0].fault()), llm.BadKey)
		*fallback = *always(llm.BadKey)
		equal(t, "a cooling model is the last resort", answerer(), "main")
		equal(t, "its fault once it answers", models[0].fault(), nil)
	})
}

func TestASmallerFallbackGetsOnlyWhatItHolds(t *testing.T) {
	main, fallback := always(llm.BadKey), &flaky{}
	models := chain{main.member("main"), fallback.member("fallback")}
	models[0].Window, models[1].Window = 200_000, 4096
	long := strings.Repeat("word ", 4000)
	outcome := func(req llm.Request) string {
		reply, err := models.Generate(t.Context(), req)
		return reply.Model + string(llm.CauseOf(err))
	}
	equal(t, "a long conversation", outcome(llm.Request{Messages: []llm.Message{user(long)}}), "overflow")
	equal(t, "tools that can never fit", outcome(llm.Request{Tools: []llm.Tool{{Description: long}}}), "bad_key")
	equal(t, "requests that a server could have cut unseen", fallback.calls, 0)
	equal(t, "a short one", outcome(hello()), "fallback")
}

func TestStoppingEndsTheRetries(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 5*time.Second)
		defer cancel()
		start := time.Now()
		_, err := chain{always(llm.Unavailable).member("main")}.Generate(ctx, hello())
		if !errors.Is(err, context.DeadlineExceeded) || time.Since(start) != 5*time.Second {
			t.Errorf("%v after %s", err, time.Since(start))
		}
	})
}
