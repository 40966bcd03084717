package run_test

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/vigil/vigil/internal/channel/telegram"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/model/meter"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/pkg/llm"
)

// spawns starts n children, each with a prompt of its own.
func spawns(prompt string, n int) (calls []llm.Call) {
	for i := range n {
		calls = append(calls, spawn(fmt.Sprint(prompt, " ", i)))
	}
	return calls
}

// spending is a model that never finishes, and takes a second and so many tokens for each step.
func spending(tokens int64) func(request) reply {
	var step atomic.Int64
	return func(request) reply {
		look := call("list_dir", "path", fmt.Sprint("folder", step.Add(1)))
		return reply{Calls: []llm.Call{look}, Usage: llm.Usage{Input: tokens - 10, Output: 10}, Delay: time.Second}
	}
}

func TestBudgetStopsBackgroundWorkWithOneNotice(t *testing.T) {
	bubble(t, `"budget": {"background_tokens_per_day": 3000}`, delegating(spending(1000), spawns("child", 8)...),
		func(t *testing.T, h *host) {
			h.tell("go")
			pass(time.Minute)
			h.Expect(owner, "started", "Most went to: child ")
			sums, _ := h.Store.SpendingSince("")
			var background int64
			for _, sum := range sums {
				if sum.Background {
					background += sum.Usage.Total()
				}
			}
			if background != 3000 {
				t.Errorf("the sums are %+v", sums)
			}
			h.Restart()
			h.tell("go again")
			h.Expect(owner, "started")
			expect(t, h.last(t, "go again").Results()[:1], "refused by budget")
			if n := len(h.Requests("child")); n != 3 {
				t.Errorf("%d calls of 1,000 tokens were made", n)
			}

			pass(24 * time.Hour)
			h.tell("go tomorrow")
			if len(h.Requests("child")) == 3 {
				t.Error("the budget did not start afresh")
			}
		})
}

func TestBudgetInMoney(t *testing.T) {
	config := `"models": [{"name": "main", "provider": "ollama", "model": "m", "price": {"input": 1000, ` +
		`"output": 1000}}], "budget": {"background_cost_per_day": 2}`
	bubble(t, config, delegating(spending(1000), spawns("child", 8)...), func(t *testing.T, h *host) {
		h.tell("go")
		pass(time.Minute)
		h.Expect(owner, "started", "budget")
		if n := len(h.Requests("child")); n != 2 {
			t.Errorf("%d calls at 1.00 each", n)
		}
	})
}

func TestGuestHasAnAllowanceOfTheirOwn(t *testing.T) {
	var children []llm.Call
	for i := range 50 {
		children = append(children, call("subagent", "prompt", fmt.Sprint("loop ", i)))
	}
	loop := spending(45_000)
	script := func(r request) reply {
		switch {
		case r.Asks("loop"):
			return loop(r)
		case r.Asks("fan out"):
			return r.Step("done", children...)
		}
		return delegating(answering("report"), spawn("child"))(r)
	}
	bubble(t, `"budget": {"background_tokens_per_day": 10000}`, script, func(t *testing.T, h *host) {
		h.Say(guest, "fan out")
		pass(time.Hour)
		h.Expect(guest, "Your allowance for today is used up")
		h.Expect(owner, "telegram:1002 has used up today's allowance")

		h.Restart()
		calls := len(h.Requests(""))
		h.Say(guest, "hello?")
		pass(time.Second)
		h.Expect(guest, "Your allowance for today is used up")
		if len(h.Requests("")) != calls {
			t.Error("a call was made beyond the allowance")
		}
		h.tell("go")
		pass(time.Minute)
		if got := h.Chat.Take(owner); len(got) != 2 || !slices.Contains(got, "report") {
			t.Errorf("the owner got %q", got)
		}

		pass(24 * time.Hour)
		h.Say(guest, "hello again")
		pass(time.Second)
		h.Expect(guest, "report")
	})
}

func TestGuestsBackgroundWorkLeavesTheBudgetAlone(t *testing.T) {
	config := `"budget": {"background_tokens_per_day": 5000, "guest_tokens_per_day": 20000}`
	bubble(t, config, delegating(spending(1000), spawns("child", 3)...), func(t *testing.T, h *host) {
		h.Say(guest, "go")
		pass(time.Hour)
		if got := h.Chat.Take(guest); !strings.Contains(got[len(got)-1], "allowance") {
			t.Errorf("the guest got %q", got)
		}
		h.Expect(owner, "telegram:1002 has used up")
		before := len(h.Requests("child"))
		h.tell("go")
		pass(time.Hour)
		if n := len(h.Requests("child")) - before; before < 15 || before > 20 || n != 5 {
			t.Errorf("the guest's children made %d calls, and the owner's %d", before, n)
		}
	})
}

func TestBudgetOfZeroStopsGuestsBackgroundWorkToo(t *testing.T) {
	bubble(t, `"budget": {"background_tokens_per_day": 0}`, delegating(echo, spawn("child")),
		func(t *testing.T, h *host) {
			h.Say(guest, "go")
			pass(time.Minute)
			expect(t, h.last(t, "go").Results(), "refused by budget")
		})
}

func TestCallsThatAreNoRunCountAgainstTheBudget(t *testing.T) {
	bubble(t, `"budget": {"background_tokens_per_day": 1000}`, echo, func(t *testing.T, h *host) {
		attempt, err := meter.Begin(h.Engine.Metered(t.Context(), "index"), meter.Call{Model: "main", Input: 900})
		if err != nil {
			t.Fatal(err)
		}
		if sums, _ := h.Store.SpendingSince(""); len(sums) != 1 || sums[0].Usage.Input != 900 {
			t.Errorf("a crash now would leave %+v", sums)
		}
		attempt.Done(llm.Usage{Input: 700, Output: 300})
		sums, _ := h.Store.SpendingSince("")
		if len(sums) != 1 || sums[0].Origin != "index" || sums[0].Calls != 1 || sums[0].Usage.Total() != 1000 {
			t.Errorf("the sums are %+v", sums)
		}
		if _, err := meter.Begin(h.Engine.Metered(t.Context(), "index"), meter.Call{Model: "main"}); err == nil {
			t.Error("a call began beyond the budget")
		}
	})
}

func TestCallThatAStopBreaksOffIsCharged(t *testing.T) {
	bubble(t, "", func(request) reply { return reply{Delay: time.Minute} }, func(t *testing.T, h *host) {
		h.tell("hello")
		h.Restart()
		if sums, _ := h.Store.SpendingSince(""); len(sums) != 1 || sums[0].Usage.Input == 0 {
			t.Errorf("the sums are %+v", sums)
		}
	})
}

func TestGuestWhoIsRemovedKeepsNoRun(t *testing.T) {
	bubble(t, "", delegating(spending(100), spawns("child", 12)...), func(t *testing.T, h *host) {
		h.Say(guest, "go")
		pass(2500 * time.Millisecond)
		h.Expect(guest, "started")
		setup, cfg := *h.Setup, *h.Setup.Config
		cfg.Channels = config.Channels{"telegram": &telegram.Settings{AllowFrom: []string{owner.Chat}}}
		setup.Config = &cfg
		calls := len(h.Requests(""))
		h.Engine.Configure(&setup)
		pass(time.Hour)
		h.Expect(guest)
		if open, _ := h.Store.CountOpenRuns(); open > 0 || len(h.Requests("")) > calls {
			t.Errorf("%d runs are open, after %d more calls", open, len(h.Requests(""))-calls)
		}
	})
}

func TestAJobIsChargedWithItsChildren(t *testing.T) {
	script := func(r request) reply {
		if r.Asks("the job") {
			return r.Step("handed on", spawn("its child"))
		}
		return reply{Text: "done"}
	}
	bubble(t, "", delegating(script, spawn("the job")), func(t *testing.T, h *host) {
		h.tell("go")
		pass(time.Minute)
		sums, sumsErr := h.Store.SpendingSince("")
		spenders, err := run.LoadSpenders(h.Store.Reader, sums)
		if sumsErr != nil || err != nil {
			t.Fatal(sumsErr, err)
		}
		calls := map[string]int{}
		for _, sum := range sums {
			calls[spenders.Name(sum)] += sum.Calls
		}
		if len(calls) != 2 || calls["(chat)"] != 2 || calls["the job"] != 3 {
			t.Errorf("the calls are %v", calls)
		}
	})
}
