package model

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/internal/testkit/fakellm"
	"github.com/vigil/vigil/pkg/llm"
)

// The tests of this file are the contract that every wire format keeps.

func TestAnswer(t *testing.T) {
	eachFormat(t, func(b *bench) {
		text := "界" + strings.Repeat("long ", 40_000) + "end"
		got := b.ask(fakellm.Reply{
			Text: text, Reasoning: "hmm", Usage: &fakellm.Usage{Input: 5, Cached: 70, Output: 9},
		}, user("hi"))
		equal(b.T, "text is whole and was streamed", got.Message.Text == text && b.shown == text, true)
		equal(b.T, "reasoning and model", []string{got.Message.Reasoning, got.Model}, []string{"hmm", "main"})
		equal(b.T, "usage", got.Usage, llm.Usage{Input: 5, CacheRead: 70, Output: 9})
		sent := b.last()
		equal(b.T, "request", []any{sent.System, sent.Prompt(), sent.Tools},
			[]any{"Be brief.", "hi", []string{"read_file"}})
		equal(b.T, "key", strings.TrimPrefix(sent.Header.Get("Authorization"), "Bearer ")+sent.Header.Get("X-Api-Key"),
			testKey)
		equal(b.T, "length", sent.Header.Get("Content-Length"), fmt.Sprint(len(sent.Raw)))
		equal(b.T, "type", sent.Header.Get("Content-Type"), "application/json")
		equal(b.T, "sampling settings sent unasked", strings.Contains(sent.Raw, "temperature"), false)
	})
}

func TestUsageIsEstimatedWhenAbsent(t *testing.T) {
	eachFormat(t, func(b *bench) {
		got, err := b.try(b.Context(), fakellm.Reply{Text: "hello there", Usage: &fakellm.Usage{}}, hello())
		if err != nil || got.Usage.Input != hello().EstimateTokens() || got.Usage.Output == 0 {
			b.Errorf("usage = %+v, %v", got.Usage, err)
		}
	})
}

func TestThinkTagsAreReasoning(t *testing.T) {
	eachFormat(t, func(b *bench) {
		got := b.ask(fakellm.Reply{Text: "<think>plan</think>\n\nHi"}, user("hi")).Message
		equal(b.T, "text, shown, reasoning", []string{got.Text, b.shown, got.Reasoning}, []string{"Hi", "Hi", "plan"})
	})
}

func TestMalformedCallsLeaveAValidHistory(t *testing.T) {
	eachFormat(t, func(b *bench) {
		got := b.ask(fakellm.Reply{Reasoning: "hmm", Calls: []fakellm.Call{
			{Tool: "read_file", Args: `{"path":"a"}`, ID: "same"},
			{Tool: "read_file", Args: "", ID: "same"},
			{Tool: "read_file", Args: `{"path":`, ID: "read file!"},
			{Tool: "read_file", Args: `[1]`},
			{Tool: "", Args: `{}`},
			{Tool: "read file!", Args: `{}`},
		}}, user("hi")).Message
		var summary []string
		for _, call := range got.Calls {
			summary = append(summary, fmt.Sprint(call.Name, " ", string(call.Args), " ", call.Invalid != ""))
		}
		equal(b.T, "calls", summary, []string{
			`read_file {"path":"a"} false`, "read_file {} false", "read_file {} true", "read_file {} true",
			"unnamed {} true", "unnamed {} true",
		})
		b.ask(fakellm.Reply{Text: "ok"}, append([]llm.Message{user("hi")}, answered(got)...)...)
		equal(b.T, "results sent", len(b.last().Results()), 6)
	})
}

func TestCallsOfATruncatedReplyDoNotRun(t *testing.T) {
	eachFormat(t, func(b *bench) {
		got := b.ask(fakellm.Reply{Truncated: true, Calls: []fakellm.Call{{Tool: "read_file", Args: ""}}}, user("hi"))
		if !got.Truncated || !strings.Contains(got.Message.Calls[0].Invalid, "cut off") {
			b.Errorf("reply = %+v", got)
		}
	})
}

func TestNoToolUse(t *testing.T) {
	eachFormat(t, func(b *bench) {
		for _, tools := range [][]llm.Tool{nil, readFile} {
			_, err := b.try(b.Context(), fakellm.Reply{Text: "ok"},
				llm.Request{Messages: hello().Messages, Tools: tools, NoToolUse: true})
			equal(b.T, "error, ban, offer", []any{err, b.last().NoToolUse, b.last().Offers("read_file")},
				[]any{nil, tools != nil, tools != nil})
		}
	})
}

func TestRequestsShareTheirPrefix(t *testing.T) {
	eachFormat(t, func(b *bench) {
		history := []llm.Message{assistant("A reminder."), assistant("A report."), user("one"), user(" ")}
		previous := ""
		for step := range 6 {
			reply := fakellm.Reply{Reasoning: fmt.Sprint("a < b ", step), Text: "Let me look.\n"}
			if step%3 != 2 {
				reply.Calls = []fakellm.Call{
					{Tool: "read_file", Args: `{ "z": "a && b <\\u003c>",  "a": 1.0 }`, ID: "x:0"}, {Tool: "read_file"},
				}
			}
			got := b.ask(reply, history...)
			sent := strings.ReplaceAll(b.last().Raw, `,"cache_control":{"type":"ephemeral"}`, "") // Marks may move.
			if !strings.HasPrefix(sent, previous) {
				b.Fatalf("request %d\n%s\ndoes not start with\n%s", step, sent, previous)
			}
			previous = strings.TrimSuffix(sent, "]}")
			history = append(stored(b.T, history), answered(got.Message)...)
			if step%3 == 2 {
				history = append(history, assistant("News."))
			}
			if step%3 != 0 {
				history = append(history, user("more"))
			}
		}
		equal(b.T, "requests", len(b.Requests()), 6)
		for step := range 5 {
			if !slices.ContainsFunc(b.last().Messages,
				func(m fakellm.Message) bool { return m.Reasoning == fmt.Sprint("a < b ", step) }) {
				b.Errorf("the reasoning of step %d was not replayed", step)
			}
		}
	})
}

func TestAConversationMovesBetweenProviders(t *testing.T) {
	eachFormat(t, func(from *bench) {
		first := from.ask(fakellm.Reply{
			Reasoning: "private", Calls: []fakellm.Call{{Tool: "read_file", ID: "odd.id:" + strings.Repeat("x", 70)}},
		}, user("hi"))
		history := slices.Concat([]llm.Message{user("hi")}, answered(first.Message), answered(first.Message))
		eachFormat(from.T, func(to *bench) {
			to.cfg.Model = "other"
			to.ask(fakellm.Reply{Text: "ok"}, history...)
			if len(to.Requests()) != 1 || strings.Contains(to.last().Raw, "private") ||
				strings.Contains(to.last().Raw, "odd.id") {
				to.Errorf("%d requests, the last being %s", len(to.Requests()), to.last().Raw)
			}
		})
	})
}

func TestImages(t *testing.T) {
	photo := llm.Message{Role: llm.User, Images: []llm.Image{{MIME: "image/png", Data: []byte("png")}}}
	eachFormat(t, func(b *bench) {
		b.ask(fakellm.Reply{Text: "ok"}, photo)
		equal(b.T, "images", b.last().Messages[0].Images, []string{"data:image/png;base64,cG5n"})

		b.ask(fakellm.Reply{Status: 500, Text: "image input is not supported - hint: provide the mmproj"}, photo)
		equal(b.T, "after a refusal", b.last().Messages[0], fakellm.Message{Role: "user", Text: imageNote})

		b.cfg.Vision = new(false)
		b.ask(fakellm.Reply{Text: "ok"}, photo)
		equal(b.T, "without vision", b.last().Messages[0], fakellm.Message{Role: "user", Text: imageNote})
	})
}

func TestFailures(t *testing.T) {
	for name, tc := range map[string]struct {
		reply fakellm.Reply
		want  llm.Cause
	}{
		"key echoed":    {fakellm.Reply{Status: 401, Text: "Incorrect key " + testKey}, llm.BadKey},
		"broken stream": {fakellm.Reply{Text: "half an answer", Broken: true}, llm.Unavailable},
		"garbage":       {fakellm.Reply{Events: []string{`{"type":"message_start","x":`}}, llm.Unavailable},
		"error in a 200": {
			fakellm.Reply{
				Events: []string{`{"type":"error","error":{"type":"rate_limit_error","message":"` + testKey + `"}}`},
			}, llm.RateLimited,
		},
		"redirect": {
			fakellm.Reply{Status: http.StatusFound, Header: map[string]string{"Location": "/elsewhere/responses"}},
			llm.UnknownModel,
		},
		"too many calls": {
			fakellm.Reply{Calls: slices.Repeat([]fakellm.Call{{Tool: "a", Args: ""}}, 2001)}, llm.Runaway,
		},
	} {
		t.Run(name, func(t *testing.T) {
			eachFormat(t, func(b *bench) {
				_, err := b.try(b.Context(), tc.reply, hello())
				if llm.CauseOf(err) != tc.want || strings.Contains(err.Error(), testKey) || b.shown != "" ||
					len(b.Requests()) != 1 {
					b.Errorf("error = %v with %q on show after %d requests, want %s", err, b.shown, len(b.Requests()),
						tc.want)
				}
			})
		})
	}
}

func TestRetryAfterIsReported(t *testing.T) {
	eachFormat(t, func(b *bench) {
		_, err := b.try(b.Context(), fakellm.Reply{Status: 429, Header: map[string]string{"Retry-After": "1.5"}},
			hello())
		equal(b.T, "wait", retryAfter(err), 1500*time.Millisecond)
	})
}

func TestSilenceEndsACall(t *testing.T) {
	eachFormat(t, func(b *bench) {
		b.cfg.IdleTimeout = 20 * time.Millisecond
		_, err := b.try(b.Context(), fakellm.Reply{Hold: make(chan struct{})}, hello())
		if llm.CauseOf(err) != llm.Unavailable || !strings.Contains(err.Error(), "nothing came for 20ms") {
			b.Errorf("error = %v", err)
		}
	})
}

func TestAStoppedCallIsNotTheModelsFault(t *testing.T) {
	eachFormat(t, func(b *bench) {
		stopped := errors.New("stopped")
		ctx, cancel := context.WithTimeoutCause(b.Context(), 20*time.Millisecond, stopped)
		defer cancel()
		_, err := b.try(ctx, fakellm.Reply{Hold: make(chan struct{})}, hello())
		equal(b.T, "error", err, stopped)
	})
}

func TestStaleReasoningIsDroppedOnce(t *testing.T) {
	for api, refusal := range map[string]fakellm.Reply{
		"messages": {Reasoning: "new", Text: "two"}, // The fake refuses by itself, as the first message has changed.
		"responses": {
			Status: 400, Body: `{"error":{"message":"It could not be verified.","code":"invalid_encrypted_content"}}`,
		},
	} {
		b := newBench(t, api)
		first := b.ask(fakellm.Reply{Reasoning: "old", Text: "one"}, user("a long story")).Message
		history := []llm.Message{user("a summary"), first, user("go on")}
		history = stored(t, append(history, b.ask(refusal, history...).Message, user("and on")))
		b.ask(fakellm.Reply{Text: "three"}, history...)
		sent := b.last().Messages
		equal(t, api+": requests, old and new reasoning",
			[]any{len(b.Requests()), sent[1].Reasoning, sent[3].Reasoning}, []any{4, "", refusal.Reasoning})
	}
}
