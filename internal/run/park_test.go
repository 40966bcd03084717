package run_test

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"runtime"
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

// chatting is bubble for tests in which turns see their chat's history. wire may be nil.
func chatting(
	t *testing.T, config string, script runstest.Script, wire func(*runstest.Host), body func(*testing.T, *host),
) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		h := &host{}
		h.Host = runstest.Start(t, runstest.Options{
			Config: config,
			Script: script,
			Wire: func(core *runstest.Host) []func(context.Context) error {
				core.Setup.Features = append(core.Setup.Features, h.offerExec, history.Feature)
				if wire != nil {
					wire(core)
				}
				return nil
			},
		})
		body(t, h)
	})
}

// conversation gives a request's messages one line each.
func conversation(r request) (lines []string) {
	for _, m := range r.Messages {
		line, _, _ := strings.Cut(m.Text, "\n")
		for _, call := range m.Calls {
			line += "calls " + call.Name
		}
		lines = append(lines, string(m.Role)+": "+line)
	}
	return lines
}

func (h *host) open(t *testing.T, want int) []store.Request {
	t.Helper()
	open, err := h.Store.OpenRequests()
	if err != nil || len(open) != want {
		t.Fatalf("%d requests are open (%v), want %d", len(open), err, want)
	}
	return open
}

func talkingPastApproval(r request) reply {
	switch {
	case strings.HasPrefix(r.Prompt(), "clean up"):
		return risky(r)
	case strings.HasPrefix(r.Prompt(), "cancel that"):
		return r.Step("cancelled", call("runs", "action", "stop", "id", idAfter("stop and id", r.Prompt())))
	case strings.HasPrefix(r.Prompt(), "yes"):
		id := idAfter("stop and id", r.Prompt())
		return r.Step("tried", call("runs", "action", "steer", "id", id, "text", "allowed"),
			call("runs", "action", "answer", "id", id, "text", "allow"))
	}
	return reply{Text: "an answer"}
}

func TestTheChatGoesOnWhileATurnIsParked(t *testing.T) {
	chatting(t, "", talkingPastApproval, nil, func(t *testing.T, h *host) {
		h.tell("clean up")
		h.tell("what does that do?")
		h.Expect(owner, "asks to run", "an answer")
		asked := h.last(t, "what does that do?")
		expect(t, []string{asked.Prompt()}, `"risky *thing*"`)
		expect(t, conversation(asked), "user: clean up", "calls exec", "tool: Not done yet", "user: what does")

		err := h.Store.Write(func(tx *store.Tx) error { return tx.AddToHistory(owner, "a reminder", "") })
		if err != nil {
			t.Fatal(err)
		}
		h.Restart()
		h.press(t, owner, "Allow")
		h.tell("thanks")
		h.Expect(owner, "ran risky", "an answer")
		after := h.last(t, "thanks")
		expect(t, conversation(after), "user: what does", "assistant: an answer", "assistant: a reminder",
			"user: clean up", "calls exec", "tool: ran risky", "assistant: ran risky", "user: thanks")
		if after.Asks("Waiting") || h.executed.Load() != 1 {
			t.Fatalf("the prompt is %q after %d commands", after.Prompt(), h.executed.Load())
		}
	})
}

func TestACallThatIsAllowedWhileTheHistoryLoadsStillCountsAsWaiting(t *testing.T) {
	var filled []store.Step
	loadSlowly := func(_ context.Context, b *run.Builder) error {
		steps, err := b.DB.History(b.Run, store.Chat{}, 100)
		if err != nil || b.Label != "meanwhile" {
			return err
		}
		time.Sleep(time.Minute)
		filled, err = b.Conversation().FillWaiting(steps)
		return err
	}
	wire := func(core *runstest.Host) { core.Setup.Features = append(core.Setup.Features, loadSlowly) }
	chatting(t, "", talkingPastApproval, wire, func(t *testing.T, h *host) {
		h.tell("clean up")
		h.tell("meanwhile")
		h.press(t, owner, "Allow")
		history := request{Request: llm.Request{Messages: store.Messages(filled)}}
		expect(t, conversation(history), "user: clean up", "calls exec", "tool: Not done yet")
	})
}

func TestTheChatsModelCanCancelButNotApprove(t *testing.T) {
	chatting(t, "", talkingPastApproval, nil, func(t *testing.T, h *host) {
		h.tell("clean up")
		h.tell("yes")
		expect(t, h.last(t, "yes").Results(), "still waits", "only an owner can answer it, in person")
		h.tell("/allow " + h.open(t, 1)[0].Run)
		h.tell("cancel that")
		h.Expect(owner, "asks to run", "tried", "no longer open", "cancelled")
		expect(t, []string{h.press(t, owner, "Allow")}, "no longer open")
		h.Expect(owner)
		if h.executed.Load() != 0 {
			t.Fatal("the command ran")
		}
	})
}

func TestParkingKeepsAStepsOtherCallsInOrder(t *testing.T) {
	script := func(r request) reply {
		if r.Asks("child") {
			return reply{Text: "found"}.After(time.Minute)
		}
		if r.Asks("meanwhile") {
			return reply{Text: "an answer"}
		}
		return r.Step("done", awaited("child", ""), call("read_file", "path", "missing"),
			call("exec", "command", "risky one"), call("message", "content", "after it"))
	}
	chatting(t, "", script, nil, func(t *testing.T, h *host) {
		h.tell("begin")
		h.tell("meanwhile")
		pass(2 * time.Minute)
		h.Expect(owner, "asks to run", "an answer")
		h.press(t, owner, "Allow")
		h.Expect(owner, "after it", "done")
		expect(t, h.last(t, "begin").Results(), "found", "Error", "ran risky one", "Sent")
		if n := len(h.Requests("child")); n != 1 {
			t.Fatalf("the child was asked %d times", n)
		}
	})
}

func TestAnApprovalSpellsOutWhatCannotBeSeen(t *testing.T) {
	const command = "risky\u3164a\ufe0fb\U000e0100c\u202ed\r\u2800\n``` **e** [f](http://g.example)"
	bubble(t, "", func(r request) reply {
		return r.Step("", call("exec", "command", command))
	}, func(t *testing.T, h *host) {
		h.tell("do it")
		h.tell("/approvals")
		for _, shown := range h.Expect(owner, "asks to run", "Waiting for /allow") {
			expect(t, []string{shown, shown}, `risky\u3164a\ufe0fb\U000e0100c\u202ed\r\u2800`,
				"``` **e** [f](http://g.example)")
		}
	})
}

// booking spawns a run that asks a question, and reports what it was told.
func booking(r request) reply {
	switch prompt := r.Prompt(); {
	case strings.HasPrefix(prompt, "go"):
		return r.Step("started", spawn("book a seat"))
	case strings.HasPrefix(prompt, "book") && len(r.Results()) > 0:
		return reply{Text: r.Results()[0]}.After(time.Second / 2)
	case strings.HasPrefix(prompt, "book"):
		return r.Step("", call("ask_user", "question", "Aisle or window?", "choices",
			[]string{"aisle", "window"})).After(time.Second / 2)
	case r.Asks("pass it on"):
		return r.Step("I told it", call("runs", "action", "steer", "id", idAfter("steer, id", prompt), "text",
			"window"))
	}
	return reply{Text: "an answer"}
}

func TestEveryWayToAnswerAQuestion(t *testing.T) {
	for name, c := range map[string]struct {
		answer func(t *testing.T, h *host, id string)
		want   []string
	}{
		"button": {
			func(t *testing.T, h *host, _ string) { h.press(t, owner, "window") },
			[]string{"answered: window"},
		},
		"command": {
			func(_ *testing.T, h *host, id string) { h.tell("/answer " + id + " 2") },
			[]string{"Passed on", "answered: 2"},
		},
		"reply": {
			func(_ *testing.T, h *host, _ string) { h.Receive(h.replyTo(owner, "window, please")) },
			[]string{"Passed on", "answered: window, please"},
		},
		"model": {
			func(_ *testing.T, h *host, _ string) { h.tell("by the window") },
			[]string{"I told it", "answered: window"},
		},
		"expiry": {func(*testing.T, *host, string) { pass(time.Hour) }, []string{"There was no answer"}},
	} {
		t.Run(name, func(t *testing.T) {
			chatting(t, "", booking, nil, func(t *testing.T, h *host) {
				h.tell("go")
				h.Expect(owner, "started", "Aisle or window?")
				id := h.open(t, 1)[0].ID
				h.Restart()
				h.Say(guest, "/answer "+id+" aisle")
				h.Receive(h.replyTo(guest, "aisle"))
				h.tell("/runs")
				h.tell("/allow " + id)
				h.Expect(guest, "there is no run", "an answer")
				h.Expect(owner, "waiting for an answer", "answer that request with /answer")
				c.answer(t, h, id)
				pass(time.Second)
				h.tell("/answer " + id + " again")
				h.Expect(owner, append(c.want, "no longer open")...)
			})
		})
	}
}

func TestAnotherBackgroundRunCannotAnswerForTheUser(t *testing.T) {
	var asker string
	script := func(r request) reply {
		switch {
		case strings.HasPrefix(r.Prompt(), "start another"):
			return r.Step("started", spawn("meddle"))
		case strings.HasPrefix(r.Prompt(), "meddle"):
			return r.Step("NO_REPLY", call("runs", "action", "answer", "id", asker, "text", "aisle"),
				call("runs", "action", "steer", "id", asker, "text", "aisle"))
		}
		return booking(r)
	}
	bubble(t, "", script, func(t *testing.T, h *host) {
		h.tell("go")
		asker = h.open(t, 1)[0].Run
		h.tell("start another")
		expect(t, h.last(t, "meddle").Results(), "only the user can answer", "still waits")
		h.open(t, 1)
	})
}

func TestOnlyUnattendedRunsAreOfferedAskUser(t *testing.T) {
	bubble(t, "", delegating(answering("NO_REPLY"), spawn("spawned"), awaited("awaited", "")),
		func(t *testing.T, h *host) {
			h.tell("go")
			for prompt, want := range map[string]bool{"go": false, "spawned": true, "awaited": false} {
				if slices.Contains(h.last(t, prompt).ToolNames(), "ask_user") != want {
					t.Errorf("%s is offered %v", prompt, h.last(t, prompt).ToolNames())
				}
			}
		})
}

// bubbled counts the goroutines of synctest bubbles, which leaves out those that the test binary has anyway.
func bubbled() int {
	stacks := make([]byte, 16<<20)
	return len(regexp.MustCompile(`(?m)^goroutine .*synctest bubble`).FindAll(stacks[:runtime.Stack(stacks, true)], -1))
}

func TestAThousandParkedRunsHoldNoGoroutine(t *testing.T) {
	const n = 1000
	var calls []llm.Call
	for i := range n {
		calls = append(calls, spawn(fmt.Sprint("book seat ", i)))
	}
	config := `"agents": {"defaults": {"subagents": {"max_concurrent": 50, "max_per_tree": 1000}}}, "budget": ` +
		`{"background_tokens_per_day": 1000000000}`
	bubble(t, config, delegating(booking, calls...), func(t *testing.T, h *host) {
		pass(time.Second)
		idle := bubbled()
		h.tell("go")
		pass(10 * time.Minute)
		open := h.open(t, n)
		if parked := bubbled(); idle == 0 || parked > idle+10 { // The store's pool of readers may have grown.
			t.Fatalf("%d goroutines when idle, and %d with %d runs parked", idle, parked, n)
		}
		h.Chat.Take(owner)
		h.tell("/answer " + open[n/2].ID + " aisle")
		h.Expect(owner, "Passed on", "answered: aisle")
		pass(time.Hour)
		if left, err := h.Store.CountOpenRuns(); left != 0 || err != nil || len(h.Chat.Take(owner)) != n-1 {
			t.Fatalf("%d runs are left (%v), or not all have reported", left, err)
		}
	})
}

func TestAFeatureCanAskFromAroundAModelCall(t *testing.T) {
	wire := func(core *runstest.Host) {
		core.Engine.AddKind(run.RequestKind{
			Name:    "gate",
			Buttons: []run.Button{{Label: "Go on", Command: "allow"}, {Label: "Stop", Command: "deny"}},
		})
		core.Setup.Features = append(core.Setup.Features, func(_ context.Context, run *run.Builder) error {
			run.Use(agent.Middleware{Model: func(next llm.Model) llm.Model {
				return llm.ModelFunc(func(ctx context.Context, req llm.Request) (llm.Reply, error) {
					answer, err := run.Ask(store.Request{Kind: "gate", Title: "May I think?"})
					if err != nil || answer.Verdict != store.Allowed {
						return llm.Reply{}, errors.Join(err, errors.New("told to stop"))
					}
					return next.Generate(ctx, req)
				})
			}})
			return nil
		})
	}
	chatting(t, "", answering("a thought"), wire, func(t *testing.T, h *host) {
		h.tell("one")
		h.Restart()
		h.press(t, owner, "Go on")
		h.tell("two")
		h.tell("/always " + h.open(t, 1)[0].ID)
		h.press(t, owner, "Stop")
		h.Expect(owner, "May I think?", "a thought", "May I think?", "answer that request with /allow", "told to stop")
	})
}
