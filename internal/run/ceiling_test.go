package run_test

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/vigil/vigil/pkg/llm"
)

func TestTurnAsksAtItsLimitAndItsChildrenGoOn(t *testing.T) {
	var children []llm.Call
	for i := range 3 {
		children = append(children, call("subagent", "prompt", fmt.Sprint("child ", i)))
	}
	step := spending(10_000)
	script := delegating(func(r request) reply {
		if len(r.Results()) < 4 {
			return step(r)
		}
		return reply{Text: "child's answer"}
	}, children...)
	bubble(t, `"budget": {"turn_tokens": 80000}`, script, func(t *testing.T, h *host) {
		h.tell("go")
		pass(time.Minute)
		id := idAfter("/allow", h.Expect(owner, "budget.turn")[0])
		if n := len(h.Requests("child")); n < 7 || n > 9 {
			t.Errorf("%d calls of 10,000 tokens were made before asking", n)
		}
		h.Restart()
		h.tell("/allow " + id)
		pass(time.Minute)
		if got := h.Chat.Take(owner); got[len(got)-1] != "started" {
			t.Fatalf("the owner got %q", got)
		}
		expect(t, h.last(t, "go").Results(), "child's answer", "child's answer", "child's answer")
		if n := len(h.Requests("child")); n != 15 {
			t.Errorf("the children made %d calls for 15 steps", n)
		}
	})
}

func TestModelThatNeverFinishesHoldsNoTurn(t *testing.T) {
	var calls atomic.Int64
	script := func(r request) reply {
		if r.Asks("hello") {
			return reply{Text: "hi"}
		}
		calls.Add(1)
		return reply{Delay: 1000 * time.Hour}
	}
	bubble(t, "", script, func(t *testing.T, h *host) {
		h.Say(guest, "think")
		pass(31 * time.Minute)
		h.Expect(guest, "asked the owner")
		h.tell("/allow " + idAfter("/allow", h.Expect(owner, "in 30m0s")[0]))
		h.Chat.Take(owner)
		pass(31 * time.Minute)
		h.tell("/deny " + idAfter("/allow", h.Expect(owner, "in 1h0m0s")[0]))
		pass(time.Minute)
		if got := h.Chat.Take(guest); !strings.Contains(got[len(got)-1], "no owner let it go on") || calls.Load() != 2 {
			t.Errorf("after %d calls the guest got %q", calls.Load(), got)
		}
		h.Say(guest, "hello")
		pass(time.Second)
		h.Expect(guest, "hi")
	})
}
