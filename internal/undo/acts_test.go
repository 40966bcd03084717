package undo_test

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/vigil/vigil/internal/proxy"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/testkit/runstest"
	"github.com/vigil/vigil/internal/testkit/undotest"
	"github.com/vigil/vigil/internal/undo"
	"github.com/vigil/vigil/pkg/agent"
	"github.com/vigil/vigil/pkg/llm"
)

func outwardTools(recorder undo.Recorder) []agent.Tool {
	tool := func(name string, traits agent.Traits, work func(context.Context) error) agent.Tool {
		t := agent.NewTool(name, "", func(ctx context.Context, _ struct{}) (agent.Result, error) {
			return agent.Text("ok"), work(ctx)
		})
		t.Traits = agent.Always(traits)
		return t
	}
	succeed := func(context.Context) error { return nil }
	outward := agent.Traits{Outward: true, Destination: "https://shop.test/buy?token=1"}
	denied := tool("denied", outward, succeed)
	denied.Gate = func(context.Context, json.RawMessage) error { return errors.New("no") }
	return []agent.Tool{
		tool("click", outward, succeed),
		tool("broken", outward, func(context.Context) error { return errors.New("timeout") }),
		denied,
		tool("look", agent.Traits{Destination: outward.Destination}, succeed),
		tool("sort", agent.Traits{Outward: true, Undoable: true}, succeed),
		tool("command", agent.Traits{Writes: true}, func(ctx context.Context) (err error) {
			hooks := recorder.RecordRequests(nil)(ctx)
			for _, method := range []string{"GET", "POST", "POST", ""} {
				err = errors.Join(err, hooks.Allow(ctx, proxy.Destination{Host: "api.test", Method: method}))
			}
			return err
		}),
	}
}

func TestAnUndoNamesWhatCannotBePutBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var calls []llm.Call
		for _, tool := range outwardTools(undo.Recorder{}) {
			calls = append(calls, runstest.Call(tool.Name))
		}
		h := runstest.Start(t, runstest.Options{
			Script: func(r runstest.Request) runstest.Reply { return r.Step("Finished.", calls...) },
			Wire: func(h *runstest.Host) []func(context.Context) error {
				undoer, loops := undotest.Wire(h)
				undoer.Ledger.Add(undo.Acts)
				offer := func(_ context.Context, run *run.Builder) error {
					run.Offer(outwardTools(undoer.Ledger.For(run.Handle))...)
					return nil
				}
				h.Setup.Features = append(h.Setup.Features, undoer.Ledger.RecordActs, offer)
				return loops
			},
		})
		for _, text := range []string{"go", "/undo"} {
			h.Say(runstest.Owner, text)
			synctest.Wait()
		}
		_, got, _ := strings.Cut(h.Expect(runstest.Owner, "Finished", "Not undone")[1], "\n")
		const want = "• acted through click (to shop.test): that cannot be put back\n" +
			"• may have acted through broken (to shop.test): that cannot be put back\n" +
			"• acted through a POST request (to api.test): that cannot be put back"
		if got != want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	})
}
