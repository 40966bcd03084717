package run_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/memory"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/testkit/runstest"
	"github.com/vigil/vigil/pkg/agent"
	"github.com/vigil/vigil/pkg/chat"
	"github.com/vigil/vigil/pkg/llm"
)

func offering(name string, traits agent.Traits, do func(*run.Handle) (agent.Result, error)) run.Feature {
	return func(_ context.Context, run *run.Builder) error {
		tool := agent.NewTool(name, "", func(context.Context, struct{}) (agent.Result, error) { return do(run.Handle) })
		tool.Traits = agent.Always(traits)
		run.Offer(tool)
		return nil
	}
}

// oneStep has a turn make the calls with the features added, and returns their results and the log.
func oneStep(
	t *testing.T, features []run.Feature, calls ...llm.Call,
) (*runstest.Host, []string, *observer.ObservedLogs) {
	core, logs := observer.New(zap.ErrorLevel)
	h := runstest.Start(t, runstest.Options{
		Script: func(r runstest.Request) runstest.Reply {
			if r.Asks("recall") {
				return r.Step("Found.", runstest.Call("recall", "query", "zebra"))
			}
			return r.Step("Done.", calls...)
		},
		Wire: func(h *runstest.Host) []func(context.Context) error {
			h.Engine.Log, h.Setup.Features = zap.New(core), append(h.Setup.Features, features...)
			return nil
		}})
	h.Say(runstest.Owner, "go")
	time.Sleep(time.Minute)
	return h, h.Requests("go")[1].Results(), logs
}

func TestACallWaitsForAnEarlierOneThatWrites(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		draw := offering("draw", agent.Traits{Writes: true}, func(run *run.Handle) (agent.Result, error) {
			time.Sleep(5 * time.Second)
			return agent.Text("drawn"), run.Files.WriteFile("chart.txt", []byte("a chart"))
		})
		_, results, _ := oneStep(t, []run.Feature{draw}, runstest.Call("draw"),
			runstest.Call("read_file", "path", "chart.txt"),
			runstest.Call("message", "content", "Here", "files", []string{"chart.txt"}))
		if !slices.EqualFunc(results, []string{"drawn", "a chart", "Sent."}, strings.Contains) {
			t.Errorf("results = %q", results)
		}
	})
}

func TestAToolsPanicIsLoggedAndNoEffectIsDropped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		effect := func(name string, effect run.Effect) run.Feature {
			return offering(name, agent.Traits{}, func(*run.Handle) (agent.Result, error) {
				return agent.Result{Text: "ok", Effect: effect}, nil
			})
		}
		h, results, logs := oneStep(t, []run.Feature{
			offering("boom", agent.Traits{}, func(*run.Handle) (agent.Result, error) {
				panic("boom " + runstest.Secret)
			}),
			effect("plain", func(tx *store.Tx, _ *agent.Result) error {
				return store.MailCursors.Set(tx, "applied", "yes")
			}),
			effect("odd", func(*store.Tx, *agent.Result) error { return errors.New("it cannot be applied") }),
		}, runstest.Call("boom"), runstest.Call("plain"), runstest.Call("odd"))
		if !slices.EqualFunc(results, []string{
			"internal error: boom [secret]",
			"ok",
			"cannot be applied",
		}, strings.Contains) {
			t.Errorf("results = %q", results)
		}
		if note, _ := store.MailCursors.Get(h.Store.Reader, "applied"); note != "yes" {
			t.Error("the effect was dropped")
		}
		all := logs.FilterMessage("panic").All()
		if len(all) != 1 || !strings.Contains(all[0].ContextMap()["stack"].(string), "tools_test.go") {
			t.Errorf("log = %v", all)
		}
	})
}

func TestOnlyAMessageThatWasSentIsRecalled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h, _, _ := oneStep(t, []run.Feature{memory.Feature},
			runstest.Call("message", "content", "an unsent zebra", "files", []string{"missing.png"}),
			runstest.Call("message", "content", "a striped zebra"))
		h.Say(runstest.Owner, "recall")
		synctest.Wait()
		found := h.Requests("recall")[1].Results()[0]
		if !strings.Contains(found, "assistant: a striped zebra") || strings.Contains(found, "unsent") {
			t.Errorf("found %q", found)
		}
	})
}

func TestAvailableToolsAreThoseThatTheFeaturesOffer(t *testing.T) {
	own := agent.NewTool("own", "", func(context.Context, struct{}) (agent.Result, error) {
		return agent.Result{}, nil
	})
	h := runstest.Start(t, runstest.Options{Config: `"agents": {"defaults": {"excluded_tools": ["write_file"]}}`,
		Wire: func(h *runstest.Host) []func(context.Context) error {
			h.Setup.Features = append(h.Setup.Features, run.HostTools([]agent.Tool{own}))
			return nil
		}})
	available := func(user chat.Address) []string {
		as, err := access.Of(h.Setup.Config, h.Store.Reader, user, user, false)
		if err != nil {
			t.Fatal(err)
		}
		names, err := h.Engine.AvailableTools(t.Context(), as, store.Turn, store.Spawn)
		if err != nil {
			t.Fatal(err)
		}
		return names
	}
	want := strings.Fields("message read_file edit_file list_dir grep runs spawn subagent task ask_user own")
	if got := available(runstest.Owner); !slices.Equal(got, want) {
		t.Errorf("the owner has %q, want %q", got, want)
	}
	if got := available(runstest.Guest); slices.Contains(got, "own") {
		t.Errorf("a guest has %q", got)
	}
}
