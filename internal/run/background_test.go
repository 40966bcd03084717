package run_test

import (
	"context"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/testkit/runstest"
	"github.com/vigil/vigil/internal/tool"
	"github.com/vigil/vigil/pkg/agent"
)

// withBuild runs a test in which the chat has started a command of ten minutes, itself or through a spawn.
func withBuild(t *testing.T, ask string, test func(h *runstest.Host, id string)) {
	withBuildUnder(t, "", ask, test)
}

func withBuildUnder(t *testing.T, config, ask string, test func(h *runstest.Host, id string)) {
	synctest.Test(t, func(t *testing.T) {
		var begun, ended atomic.Int32
		build := tool.Process{
			Label:  "make",
			Output: func() string { return "compiling" },
			Run: func(ctx context.Context) (agent.Result, error) {
				begun.Add(1)
				defer ended.Add(1)
				select {
				case <-ctx.Done():
				case <-time.After(10 * time.Minute):
				}
				return agent.Text("2 tests failed"), ctx.Err()
			},
		}
		h := runstest.Start(t, runstest.Options{
			Config: config,
			Script: func(r runstest.Request) runstest.Reply {
				switch words := strings.Fields(r.Prompt()); {
				case r.Asks("has ended"):
					return runstest.Reply{Text: "Heard: " + r.Prompt()}
				case r.Asks("delegate"):
					return r.Step("On it.", runstest.Call("spawn", "prompt", "build the thing"))
				case len(r.Results()) > 0:
					return r.Step("Result: "+r.Results()[0], runstest.Call("exec"))
				case words[0] == "status":
					return r.Step("", runstest.Call("runs", "action", "status", "id", words[1]))
				}
				return r.Step("", runstest.Call("exec"))
			},
			Wire: func(h *runstest.Host) []func(context.Context) error {
				h.Setup.Features = append(h.Setup.Features, func(_ context.Context, run *run.Builder) error {
					run.Offer(agent.NewTool("exec", "Build.",
						func(ctx context.Context, _ struct{}) (agent.Result, error) {
							return run.StartProcess(ctx, build), nil
						}))
					return nil
				})
				return nil
			},
		})
		h.Say(runstest.Owner, ask)
		time.Sleep(time.Minute)
		said := strings.Join(h.Chat.Take(runstest.Owner), "\n")
		id := regexp.MustCompile(`Started as run (\w+)`).FindStringSubmatch(said)
		if id == nil {
			t.Fatal("the chat got:", said)
		}
		test(h, id[1])
		if begun.Load() != 1 || ended.Load() != 1 {
			t.Errorf("the command began %d times and ended %d times", begun.Load(), ended.Load())
		}
	})
}

func TestACommandInTheBackgroundIsShownAndItsAgentCarriesOn(t *testing.T) {
	withBuild(t, "build", func(h *runstest.Host, id string) {
		h.Say(runstest.Owner, "/runs")
		time.Sleep(time.Second)
		h.Expect(runstest.Owner, "running command")
		h.Say(runstest.Owner, "status "+id)
		time.Sleep(time.Second)
		h.Expect(runstest.Owner, "compiling")
		time.Sleep(10 * time.Minute)
		h.Expect(runstest.Owner, "2 tests failed")
	})
}

func TestASpawnsCommandIsFollowedUpWithItsTask(t *testing.T) {
	withBuild(t, "delegate", func(h *runstest.Host, _ string) {
		time.Sleep(10 * time.Minute)
		h.Expect(runstest.Owner, "Your task was: build the thing")
	})
}

func TestACommandInTheBackgroundCanBeStopped(t *testing.T) {
	withBuild(t, "build", func(h *runstest.Host, id string) {
		h.Say(runstest.Owner, "/stop "+id)
		time.Sleep(time.Second)
		h.Expect(runstest.Owner, "Stopped run")
	})
}

func TestACommandThatARestartEndedIsReportedAndNotRunAgain(t *testing.T) {
	withBuild(t, "build", func(h *runstest.Host, _ string) {
		h.Restart()
		time.Sleep(time.Hour)
		h.Expect(runstest.Owner, "Vigil was restarted")
	})
}

func TestAFollowUpAfterANewConversationGetsItsTask(t *testing.T) {
	withBuild(t, "build the thing", func(h *runstest.Host, _ string) {
		if err := h.Store.Write(func(tx *store.Tx) error { return tx.RestartChat(runstest.Owner) }); err != nil {
			t.Error(err)
		}
		time.Sleep(10 * time.Minute)
		h.Expect(runstest.Owner, "Your task was: build the thing")
	})
}
