package run_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/vigil/vigil/internal/api"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/testkit/runstest"
	"github.com/vigil/vigil/internal/tool"
	"github.com/vigil/vigil/pkg/agent"
	"github.com/vigil/vigil/pkg/chat"
	"github.com/vigil/vigil/pkg/llm"
)

// offerCommands has exec start a command of a minute in the background.
func offerCommands(h *runstest.Host) []func(context.Context) error {
	command := tool.Process{Label: "make", Run: func(ctx context.Context) (agent.Result, error) {
		select {
		case <-ctx.Done():
		case <-time.After(time.Minute):
		}
		return agent.Text("done"), ctx.Err()
	}}
	h.Setup.Features = append(h.Setup.Features, func(_ context.Context, run *run.Builder) error {
		run.Offer(agent.NewTool("exec", "", func(ctx context.Context, _ struct{}) (agent.Result, error) {
			return run.StartProcess(ctx, command), nil
		}))
		return nil
	})
	return nil
}

// endless is a model whose every run starts a command, and so another run. It keeps its own bill.
func endless(tokens int64, delay time.Duration, bill *atomic.Int64) runstest.Script {
	return func(r request) reply {
		answer := r.Step("Going on.", call("exec"))
		if strings.HasPrefix(r.Prompt(), "hello") {
			return reply{Text: "hi"}
		}
		answer.Usage = llm.Usage{Input: tokens - 10, Output: 10}
		bill.Add(tokens)
		return answer.After(delay)
	}
}

// However a chain is woven, and across restarts, one message costs at most a turn's limit and the background budget.
func TestADayEndsNearItsLimitInAChain(t *testing.T) {
	const tokens = 5000
	for seed := range *days {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := rand.New(rand.NewPCG(uint64(seed), 0))
				turn, background := int64(tokens*(5+r.IntN(10))), int64(tokens*(5+r.IntN(10)))
				first := []llm.Call{call("exec")}
				limit := turn
				if seed%2 == 1 {
					first = append(first, call("exec"), spawn("child"), awaited("child", ""))
					limit += background
				}
				var bill atomic.Int64
				h := runstest.Start(t, runstest.Options{
					Config: fmt.Sprintf(`"budget": {"turn_tokens": %d, "background_tokens_per_day": %d},
						"agents": {"defaults": {"subagents": {"max_per_tree": 200}}}`, turn, background),
					Script: delegating(endless(tokens, 0, &bill), first...),
					Wire:   offerCommands,
				})
				h.Say(owner, "go")
				for range 30 {
					pass(70 * time.Second)
					if r.IntN(4) == 0 {
						h.Restart()
					}
				}
				if got := bill.Load(); got > limit+2*tokens || got < limit/2 {
					t.Errorf("the bill is %d, and the limits allow %d", got, limit)
				}
			})
		})
	}
}

func TestGoingOnAllowsAChainAsMuchAgain(t *testing.T) {
	for _, budget := range []string{`"turn_tokens": 25000`, `"turn_time": "45s"`} {
		synctest.Test(t, func(t *testing.T) {
			var bill atomic.Int64
			h := runstest.Start(t, runstest.Options{
				Config: `"budget": {` + budget + `}`, Script: endless(5000, 10*time.Second, &bill), Wire: offerCommands,
			})
			h.Say(owner, "build")
			for _, want := range []int64{25_000, 50_000} {
				pass(20 * time.Minute)
				got := h.Chat.Take(owner)
				if bill.Load() != want {
					t.Fatalf("with %s the bill is %d, want %d: %q", budget, bill.Load(), want, got)
				}
				h.API.AddStatus(func() api.Health { return api.Health{} })
				h.Say(owner, "/status")
				pass(time.Second)
				h.Expect(owner, "An unfinished answer has used")
				h.Say(owner, "hello")
				pass(time.Second)
				h.Expect(owner, "hi")
				h.Restart()
				h.Say(owner, "/allow "+idAfter("/allow", got[len(got)-1]))
			}
		})
	}
}

func TestOnlyAPersonsLateMessageBeginsAFreshTree(t *testing.T) {
	slow := func(request) reply { return reply{Text: "done", Delay: time.Minute} }
	bubble(t, "", slow, func(t *testing.T, h *host) {
		openTurn := func() store.Run {
			turns, err := h.Store.OpenTurns(owner)
			if err != nil || len(turns) != 1 {
				t.Fatal(turns, err)
			}
			return turns[0]
		}
		h.tell("first")
		first := openTurn()
		steered := chat.Incoming{Text: "from another run"}
		err := h.Store.Write(func(tx *store.Tx) error { return tx.AddInput(first.ID, steered, llm.Brief{}, "") })
		if err != nil {
			t.Fatal(err)
		}
		pass(time.Minute)
		if next := openTurn(); next.ID == first.ID || next.Root != first.Root || next.Depth != 0 {
			t.Errorf("a run's message began %+v", next)
		}
		h.tell("second")
		pass(time.Minute)
		if next := openTurn(); next.Root != next.ID || next.ID == first.ID || next.Depth != 0 {
			t.Errorf("a person's message began %+v", next)
		}
	})
}
