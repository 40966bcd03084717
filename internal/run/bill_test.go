package run_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/vigil/vigil/internal/testkit/await"
	"github.com/vigil/vigil/internal/testkit/fakellm"
	"github.com/vigil/vigil/internal/testkit/runstest"
	"github.com/vigil/vigil/pkg/chat"
)

var days = flag.Int("days", 8, "how many seeded days TestADayEndsNearItsLimit tries")

// Money per million tokens.
const inputPrice, outputPrice = 3, 15

// provider is a faulty model service that keeps its own bill, which Vigil never sees.
type provider struct {
	mu     sync.Mutex
	random *rand.Rand
	// bytesPerToken is how it counts a request, and maxOutput is the most that it writes.
	bytesPerToken, maxOutput int
	// broken is the share of its streams that break, and children how many the chat starts.
	broken   float64
	children int
	// limited says that the config states maxOutput. Only then may a long reply be one that is not streamed.
	limited bool
	// chatCounts is set for a guest, whose allowance pays for chat too.
	chatCounts bool

	calls                      int
	tokens, cost               float64
	largestTokens, largestCost float64
}

func (p *provider) answer(req fakellm.Request) (reply fakellm.Reply) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.calls++
	usage := fakellm.Usage{Input: len(req.Raw) / p.bytesPerToken, Output: 20}
	reply.Usage = &usage
	if strings.HasPrefix(req.Prompt(), "go") {
		reply.Text = "started"
		for i := 0; i < p.children && len(req.Results()) == 0; i++ {
			tool := []string{"spawn", "spawn", "subagent"}[i%3]
			if !p.chatCounts {
				tool = "spawn"
			}
			reply.Calls = append(reply.Calls, fakellm.Call{
				Tool: tool,
				Args: map[string]string{"prompt": fmt.Sprint("child ", i)},
			})
		}
		if p.chatCounts {
			p.bill(usage)
		}
		return reply
	}
	usage.Output = p.maxOutput/2 + p.random.IntN(p.maxOutput/2)
	reply.Reasoning = strings.Repeat("hmm ", usage.Output)
	reply.Delay = time.Duration(p.random.IntN(20)) * time.Millisecond
	reply.Calls = []fakellm.Call{{Tool: "list_dir", Args: map[string]string{"path": fmt.Sprint("folder", p.calls)}}}
	switch luck := p.random.Float64(); {
	case luck < p.broken:
		reply.Broken = true
	case luck < p.broken+0.1:
		return fakellm.Reply{Status: http.StatusServiceUnavailable, Text: "overloaded"}
	case luck < p.broken+0.15:
		reply.Usage = &fakellm.Usage{Input: 1 << 62, Output: -1}
	case p.limited || usage.Output < 16_000:
		reply.Reasoning = ""
	}
	p.bill(usage)
	return reply
}

func (p *provider) bill(u fakellm.Usage) {
	tokens, cost := float64(u.Input+u.Output), float64(u.Input*inputPrice+u.Output*outputPrice)/1e6
	p.tokens, p.cost = p.tokens+tokens, p.cost+cost
	p.largestTokens, p.largestCost = max(p.largestTokens, tokens), max(p.largestCost, cost)
}

// Whatever breaks, and however many work at once, the provider's bill ends within a tenth of the limit plus one call.
func TestADayEndsNearItsLimit(t *testing.T) {
	for seed := range *days {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			r := rand.New(rand.NewPCG(uint64(seed), 0))
			p := &provider{random: r, bytesPerToken: 2 + r.IntN(3), maxOutput: []int{500, 4000, 15_000}[r.IntN(3)],
				broken: []float64{0, 0.3, 0.6, 1}[seed%4], children: 20 + r.IntN(30), limited: r.IntN(2) == 0}
			limit := float64((10 + r.IntN(20)) * (p.maxOutput + 2000))
			user, key, bill, largest := owner, "background_tokens_per_day", &p.tokens, &p.largestTokens
			switch seed % 3 {
			case 1:
				key, limit, bill, largest = "background_cost_per_day", limit*outputPrice/2e6, &p.cost, &p.largestCost
			case 2:
				user, key, p.chatCounts = guest, "guest_tokens_per_day", true
			}
			server, maxOutput := fakellm.Start(t, p.answer), ""
			if p.limited {
				maxOutput = fmt.Sprintf(`"max_output_tokens": %d,`, p.maxOutput)
			}
			model := func(name string) string {
				return fmt.Sprintf(`"name": %q, "provider": "openai", "api": %q, "model": "m", "base_url": %q,
		"context_window": 1000000, %s
					"price": {"input": %d, "output": %d}`, name, []string{"chat", "responses", "messages"}[r.IntN(3)],
					server.URL, maxOutput, inputPrice, outputPrice)
			}
			h := runstest.Start(t, runstest.Options{
				Config: fmt.Sprintf(`"models": [{%s, "fallbacks": ["fallback"]}, {%s}], "budget": {%q: %v},
				"agents": {"defaults": {"subagents": {"max_concurrent": 1000}}}`,
					model("main"), model("fallback"), key, limit),
			})
			workUntilIdle(t, h, user)

			p.mu.Lock()
			defer p.mu.Unlock()
			t.Logf("%s is %.6g; the bill is %.0f%% of it, after %d requests", key, limit, 100**bill/limit, p.calls)
			if *bill > limit*1.1+*largest || *bill < limit/3 {
				t.Errorf("the bill is %v, and its largest call %v", *bill, *largest)
			}
		})
	}
}

func workUntilIdle(t *testing.T, h *runstest.Host, user chat.Address) {
	t.Helper()
	h.Say(user, "go")
	var open int
	var err error
	await.Within(2*time.Minute, func() bool {
		open, err = h.Store.CountOpenRuns()
		return open == 0 || err != nil
	})
	if open > 0 || err != nil {
		t.Fatalf("%d runs are still open: %v", open, err)
	}
}

func TestAbsurdFiguresGiveWayToEstimates(t *testing.T) {
	server := fakellm.Start(t, func(fakellm.Request) fakellm.Reply {
		return fakellm.Reply{Text: "fine", Usage: &fakellm.Usage{Input: 1 << 62, Output: 1 << 61}}
	})
	h := runstest.Start(t, runstest.Options{
		Config: fmt.Sprintf(`"models": [{"provider": "openai", "model": "m", "base_url": %q}]`, server.URL),
	})
	workUntilIdle(t, h, owner)
	workUntilIdle(t, h, owner)
	sums, err := h.Store.SpendingSince("")
	if err != nil || len(sums) != 1 || sums[0].Calls != 2 || sums[0].Usage.Input < 100 ||
		sums[0].Usage.Total() > 20_000 {
		t.Errorf("the sums are %+v: %v", sums, err)
	}
}
