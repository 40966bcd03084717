package history_test

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/vigil/vigil/internal/memory/history"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/testkit/runstest"
	"github.com/vigil/vigil/pkg/agent"
	"github.com/vigil/vigil/pkg/llm"
)

type (
	request = runstest.Request
	reply   = runstest.Reply
)

var owner = runstest.Owner

const summing = "Now write the summary"

// server is a model that refuses what is over its real window, counted at its own density.
type server struct {
	configured, real, density int64
	answer, summary           runstest.Script
}

type host struct{ *runstest.Host }

func (s server) start(t testing.TB) host {
	return host{runstest.Start(t, runstest.Options{
		Config: fmt.Sprintf(`"models": [{"name": "main", "provider": "ollama", "model": "m", "context_window": %d}]`,
			s.configured),
		Wire: func(h *runstest.Host) []func(context.Context) error {
			h.Setup.Features = append(h.Setup.Features, history.Feature, signing)
			h.Engine.SetWork(store.Compact, history.Compact)
			return nil
		},
		Script: func(r request) (out reply) {
			tokens := r.EstimateTokens() * max(s.density, 1)
			switch {
			case tokens > s.configured:
				t.Errorf("sent %d tokens to a window of %d", tokens, s.configured)
			case !reflect.DeepEqual(r.Messages, agent.Mend(r.Messages)):
				t.Errorf("calls and results are not paired: %+v", r.Messages)
			}
			switch {
			case s.real > 0 && tokens > s.real:
				return reply{Err: &llm.Error{Cause: llm.Overflow}}
			case r.Asks(summing) && s.summary != nil:
				return s.summary(r)
			case r.Asks(summing):
				return reply{Text: "<summary>THE GIST</summary>"}
			case s.answer != nil:
				out = s.answer(r)
			default:
				out.Text = "ok"
			}
			out.Usage.Input = tokens
			return out
		},
	})}
}

// signing binds each reply to the size of what came before it, and refuses it after anything else.
func signing(_ context.Context, run *run.Builder) error {
	sign := func(before []llm.Message) string { return fmt.Sprint(llm.Request{Messages: before}.EstimateTokens()) }
	run.Fit(func(next llm.Model) llm.Model {
		return llm.ModelFunc(func(ctx context.Context, req llm.Request) (llm.Reply, error) {
			for i, m := range req.Messages {
				if m.Opaque != nil && m.Opaque.Source != sign(req.Messages[:i]) {
					return llm.Reply{}, fmt.Errorf("message %d is bound to a different conversation", i)
				}
			}
			out, err := next.Generate(ctx, req)
			out.Message.Opaque = &llm.Opaque{Source: sign(req.Messages), Data: []byte("{}")}
			return out, err
		})
	})
	return nil
}

func (h host) chat(text string, want ...string) {
	h.Say(owner, text)
	time.Sleep(time.Minute)
	synctest.Wait()
	h.Expect(owner, want...)
}

func (h host) turns(n, words int) {
	for i := range n {
		h.chat(fmt.Sprintf("turn-%d. %s", i, strings.Repeat("word ", words)), "ok")
	}
}

func (h host) last() request { return h.Requests("")[len(h.Requests(""))-1] }

func (h host) deliver(t testing.TB, n int) {
	err := h.Store.Write(func(tx *store.Tx) (err error) {
		for i := 0; i < n && err == nil; i++ {
			err = tx.AddToHistory(owner, fmt.Sprintf("news-%d.", i), "")
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

// breaks counts the requests that do not begin with the one before.
func (h host) breaks() (n int) {
	asked := slices.DeleteFunc(h.Requests(""), func(r request) bool { return r.Asks(summing) })
	for i, r := range asked[1:] {
		before := asked[i]
		if r.System != before.System || !reflect.DeepEqual(r.Tools, before.Tools) ||
			!reflect.DeepEqual(r.Messages[:min(len(before.Messages), len(r.Messages))], before.Messages) {
			n++
		}
	}
	return n
}

func bubble(t *testing.T, name string, f func(*testing.T)) {
	t.Run(name, func(t *testing.T) { synctest.Test(t, f) })
}

func threeCalls(r request) reply {
	list := runstest.Call("list_dir", "path", ".")
	return r.Step("ok", list, list, list).After(time.Second)
}

func TestCompaction(t *testing.T) {
	bubble(t, "30 turns of 3 calls in a small window", func(t *testing.T) {
		h := server{configured: 4096, answer: threeCalls}.start(t)
		h.turns(30, 30)
		summaries := h.Requests(summing)
		if len(summaries) < 2 || len(summaries) > 5 || h.breaks() != len(summaries) {
			t.Fatalf("%d summaries, %d new prefixes", len(summaries), h.breaks())
		}
		r := h.last()
		if !r.Holds("THE GIST") || r.Holds("turn-0.") ||
			!summaries[0].Holds("turn-0.") || !summaries[1].Holds("THE GIST") {
			t.Errorf("the summaries do not stand for the old turns: %+v", r.Messages)
		}
		for i := 1; i < 30; i++ {
			r := h.Requests(fmt.Sprintf("turn-%d.", i))[0]
			if !r.Holds(fmt.Sprintf("turn-%d.", i-1)) ||
				r.Messages[1].Role != llm.User && r.Holds("THE GIST") {
				t.Errorf("turn %d does not follow whole turns: %+v", i, r.Messages)
			}
		}
		if all, _ := h.Store.History(store.Run{Address: owner, Turn: 99}, store.Chat{}, 999); len(all) != 30*6 {
			t.Errorf("%d steps are stored", len(all))
		}
	})
	bubble(t, "the prefix holds through a delivery in mid-turn and a restart", func(t *testing.T) {
		h := server{configured: 128_000, answer: threeCalls}.start(t)
		h.Say(owner, "first")
		synctest.Wait()
		h.deliver(t, 1)
		time.Sleep(time.Minute)
		synctest.Wait()
		h.Expect(owner, "ok")
		h.Restart()
		h.turns(2, 1)
		if h.breaks() != 0 || !h.last().Holds("news-0.") {
			t.Errorf("%d new prefixes in %+v", h.breaks(), h.last().Messages)
		}
	})
	bubble(t, "by the provider's count", func(t *testing.T) {
		server{configured: 8192, density: 2}.start(t).turns(25, 100)
	})
	bubble(t, "with a window that is set too large", func(t *testing.T) {
		server{configured: 128_000, real: 4096}.start(t).turns(20, 300)
	})
	for _, failure := range []reply{
		{},
		{Err: &llm.Error{Cause: llm.Overflow}},
		{Err: &llm.Error{Cause: llm.Rejected}},
	} {
		bubble(t, fmt.Sprint("without a summary ", llm.CauseOf(failure.Err)), func(t *testing.T) {
			h := server{configured: 4096, summary: func(request) reply { return failure }}.start(t)
			h.turns(14, 150)
			state, _ := h.Store.Chat(owner)
			if !strings.Contains(state.Summary, "turn-0.") || !h.last().Holds("turn-12.") {
				t.Errorf("summary %q, request %+v", state.Summary, h.last().Messages)
			}
		})
	}
	bubble(t, "after a pile of deliveries", func(t *testing.T) {
		h := server{configured: 128_000}.start(t)
		h.chat("before", "ok")
		h.deliver(t, 1500)
		h.turns(2, 1)
		r, summaries := h.last(), h.Requests(summing)
		if len(summaries) != 1 ||
			!summaries[0].Holds("before") ||
			summaries[0].Holds("news-700.") ||
			!r.Holds("news-1499.") ||
			len(r.Messages) > 200 {
			t.Errorf("%d summaries, %d messages", len(summaries), len(r.Messages))
		}
	})
	bubble(t, "on request", func(t *testing.T) {
		h := server{configured: 128_000}.start(t)
		h.chat("/compact", "nothing")
		h.turns(2, 1)
		h.chat("/compact", "summed up")
		h.chat("next", "ok")
		if r := h.last(); !r.Holds("THE GIST") || r.Holds("turn-") {
			t.Errorf("got %+v", r.Messages)
		}
	})
	bubble(t, "a restart of the chat wins", func(t *testing.T) {
		h := server{configured: 128_000, summary: func(request) reply {
			return reply{Text: "<summary>THE GIST</summary>", Delay: time.Second}
		}}.start(t)
		h.turns(2, 1)
		h.Say(owner, "/compact")
		synctest.Wait()
		if err := h.Store.Write(func(tx *store.Tx) error {
			return tx.RestartChat(owner)
		}); err != nil { // It leaves the run going.
			t.Fatal(err)
		}
		h.chat("next", "summed up", "ok")
		if r := h.last(); len(r.Messages) != 1 {
			t.Errorf("got %+v", r.Messages)
		}
	})
}

func TestShortening(t *testing.T) {
	for _, s := range []server{{configured: 4096}, {configured: 32_000}, {configured: 128_000, real: 4096}} {
		for _, ask := range []string{"read it all", "hand it on"} {
			bubble(t, fmt.Sprint(ask, s.configured), func(t *testing.T) {
				steps := 0
				s.answer = func(r request) reply {
					if r.Asks("hand it on") {
						return r.Step("ok", runstest.Call("spawn", "prompt", "read it all"))
					}
					results := r.Results()
					if !r.Asks("read it all") || steps > 0 && !strings.Contains(results[len(results)-2], "FIRST") {
						t.Errorf("step %d lost its task or its latest result", steps)
					}
					steps++
					if steps > 20 {
						return reply{Text: "ok", Delay: time.Second}
					}
					return reply{Calls: []llm.Call{runstest.Call("read_file", "path", "big"),
						runstest.Call("write_file", "path", fmt.Sprint("out", steps),
							"content", strings.Repeat("\"é", 500))}}
				}
				h := s.start(t)
				h.Write("workspace/big", "FIRST\n"+strings.Repeat("a line of text\n", 500))
				if ask == "hand it on" {
					h.chat(ask, "ok", "ok")
				} else {
					h.chat(ask, "ok")
				}
				if ask != "hand it on" && s.configured == 32_000 && h.breaks() > 5 {
					t.Errorf("%d new prefixes", h.breaks())
				}
			})
		}
	}
	bubble(t, "a huge message and a huge prompt", func(t *testing.T) {
		h := server{configured: 4096}.start(t)
		h.Write("workspace/USER.md", strings.Repeat("likes tea\n", 3000))
		h.chat("START "+strings.Repeat("長", 50_000)+" END", "ok")
		if r := h.last(); !r.Asks("START") || !r.Asks("END") {
			t.Errorf("got %q", r.Prompt())
		}
		h.turns(3, 1)
	})
	bubble(t, "tools that do not fit", func(t *testing.T) { server{configured: 512}.start(t).chat("hi", "too small") })
}

// BenchmarkTurn times a message until its answer is stored. A chat is put back to its length every so often,
// compactions included.
func BenchmarkTurn(b *testing.B) {
	for _, length := range []struct{ turns, deliveries, cycle int }{
		{10, 0, 5},
		{10_000, 0, 1000},
		{10, 100_000, 1000},
	} {
		b.Run(fmt.Sprintf("turn=%d/deliveries=%d", length.turns, length.deliveries), func(b *testing.B) {
			var h host
			const text = "Could you look into that for me, and tell me what you think of it by tomorrow?"
			for i := 0; b.Loop(); i++ {
				if i%length.cycle == 0 {
					b.StopTimer()
					h = server{configured: 128_000}.start(b)
					h.fill(b, length.turns-2, text)
					h.deliver(b, length.deliveries)
					h.turn(text)
					b.StartTimer()
				}
				h.turn(text)
			}
		})
	}
}

func (h host) turn(text string) {
	h.Say(owner, text)
	for len(h.Chat.Take(owner)) == 0 {
		time.Sleep(50 * time.Microsecond)
	}
}

func (h host) fill(b *testing.B, turns int, text string) {
	err := h.Store.Write(func(tx *store.Tx) (err error) {
		for i := 0; i < turns && err == nil; i++ {
			run := store.Run{ID: fmt.Sprint(i), Kind: store.Turn, Address: owner}
			run.Turn, err = tx.NextTurn(owner)
			for _, role := range []llm.Role{llm.User, llm.Assistant} {
				if err == nil {
					err = tx.AddStep(run, llm.Message{Role: role, Text: text}, store.StepDetails{})
				}
			}
		}
		return err
	})
	if err != nil {
		b.Fatal(err)
	}
}
