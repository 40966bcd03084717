package run_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/vigil/vigil/internal/model"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/testkit/runstest"
	"github.com/vigil/vigil/pkg/llm"
)

// standingIn has one model answer for all, with the first model's fault.
type standingIn struct {
	run.Models
	answerer string
	fault    error
}

func (s *standingIn) Get(name string) (model.Model, bool) {
	model, ok := s.Models.Get(name)
	model.Fault = func() error { return s.fault }
	model.Model = llm.ModelFunc(func(context.Context, llm.Request) (llm.Reply, error) {
		return llm.Reply{Model: s.answerer, Message: llm.Message{Role: llm.Assistant, Text: "hello"}}, nil
	})
	return model, ok
}

func TestTheOwnerHearsOnceOfAHiddenFault(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var set standingIn
		h := runstest.Start(t, runstest.Options{Wire: func(h *runstest.Host) []func(context.Context) error {
			set.Models = h.Setup.Models
			h.Setup.Models = &set
			h.Setup.Features = append(h.Setup.Features, run.FallbackNotices(h.Outbox))
			return nil
		}})
		turn := func(answerer string, fault error, want ...string) {
			t.Helper()
			set.answerer, set.fault = answerer, fault
			h.Say(runstest.Guest, "hi")
			time.Sleep(time.Minute)
			synctest.Wait()
			h.Expect(runstest.Guest, "hello")
			h.Expect(runstest.Owner, want...)
		}
		badKey := &llm.Error{Cause: llm.BadKey, Model: "main"}
		turn("main", nil)
		turn("cheap", nil) // An outage.
		turn("cheap", badKey, `"cheap" is standing in, because model "main" refused its key`)
		h.Restart()
		turn("cheap", nil)
		turn("cheap", badKey)
		turn("main", nil, `main” works again`)
		turn("main", nil)
	})
}
