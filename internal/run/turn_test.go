package run_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/testkit/runstest"
	"github.com/vigil/vigil/pkg/agent"
	"github.com/vigil/vigil/pkg/chat"
	"github.com/vigil/vigil/pkg/llm"
)

func echo(r request) reply {
	words, _, _ := strings.Cut(r.Prompt(), "\n\n[Now")
	return reply{Text: "re " + words, Delay: 10 * time.Second}
}

func TestChatsRunSideBySideAndTheirTurnsInOrder(t *testing.T) {
	bubble(t, "", echo, func(_ *testing.T, h *host) {
		group := chat.Address{Channel: "telegram", Chat: "-200"}
		for _, user := range []chat.Address{owner, guest} {
			h.Receive(chat.Incoming{
				Address: group,
				Group:   true,
				From:    chat.User{ID: user.Chat, Name: "U" + user.Chat},
				Text:    "hi",
			})
		}
		h.Say(owner, "private")
		pass(10 * time.Second)
		h.Expect(owner, "re private")
		h.Expect(group, "re U1001: hi")
		pass(10 * time.Second)
		h.Expect(group, "re U1002: hi")
	})
}

func TestMessagesJoinATurnAtItsNextStepOrStartAnother(t *testing.T) {
	script := func(r request) reply {
		if r.Asks("first") {
			return reply{Calls: []llm.Call{call("exec", "command", "work")}}
		}
		return echo(r)
	}
	bubble(t, "", script, func(t *testing.T, h *host) {
		h.tell("first")
		h.tell("second")
		h.tell("third")
		pass(time.Minute)
		h.tell("too late to join")
		pass(time.Minute)
		h.Expect(owner, "re second\n\nthird", "re too late to join")
		if !h.last(t, "third").Holds("ran work") {
			t.Error("the messages did not join the turn")
		}
	})
}

func TestWhoeverAsksHearsSomething(t *testing.T) {
	for want, script := range map[string]runstest.Script{
		"empty answer":     answering(""),
		"Nothing to add":   answering("NO_REPLY"),
		"refused its key":  func(request) reply { return reply{Err: &llm.Error{Cause: llm.BadKey, Model: "main"}} },
		"internal error":   func(request) reply { panic("oh no") },
		"limit of steps":   busy(""),
		"repeating myself": func(request) reply { return reply{Calls: []llm.Call{call("list_dir", "path", ".")}} },
		"beside the call": func(r request) reply {
			if len(r.Results()) > 0 {
				return reply{}
			}
			return reply{Text: "beside the call", Calls: []llm.Call{call("list_dir", "path", ".")}}
		},
		"by message": func(r request) reply { return r.Step("", call("message", "content", "by message")) },
	} {
		bubble(t, "", script, func(_ *testing.T, h *host) {
			h.tell("hi")
			h.Expect(owner, want)
			h.Script = answering("fine")
			h.tell("again")
			h.Expect(owner, "fine")
		})
	}
}

func TestSystemPromptIsStableAndTheTimeIsInTheUserMessage(t *testing.T) {
	config := `"timezone": "Asia/Tokyo", "agents": {"entries": [{"id": "main", "system_prompt": "entry-marker"}]}`
	bubble(t, config, answering("ok"), func(t *testing.T, h *host) {
		h.Write("workspace/AGENTS.md", "\ufeffagents-marker\r\n<!-- guidance -->\r\n")
		h.Write("workspace/SOUL.md", "<!-- only a comment -->")
		h.Write("workspace/USER.md", "user-marker")
		h.tell("one")
		pass(time.Hour)
		h.tell("two")
		first, second := h.last(t, "one"), h.last(t, "two")
		if first.System != second.System ||
			!strings.HasSuffix(first.System, "entry-marker\n\n# AGENTS.md\nagents-marker\n\n# USER.md\nuser-marker") {
			t.Errorf("system prompts are %q and %q", first.System, second.System)
		}
		expect(t, []string{second.Prompt()}, "Saturday 2000-01-01 10:00 JST")
	})
}

func TestRestartContinuesFromTheLastStep(t *testing.T) {
	script := func(r request) reply {
		return r.Step("done", call("message", "content", "on it"), call("exec", "command", "deploy"))
	}
	bubble(t, "", script, func(t *testing.T, h *host) {
		h.tell("go")
		h.Restart()
		pass(time.Minute)
		h.Expect(owner, "on it", "done")
		expect(t, h.last(t, "go").Results(), "Sent.", "outcome is unknown")
		if n := len(h.Requests("go")); n != 2 || h.executed.Load() != 1 {
			t.Errorf("%d requests, and the command ran %d times", n, h.executed.Load())
		}
	})
}

func TestRunThatNeverGetsFurtherIsGivenUp(t *testing.T) {
	bubble(t, "", echo, func(_ *testing.T, h *host) {
		h.tell("hi")
		for range 20 {
			h.Restart()
			pass(time.Second)
		}
		h.Expect(owner)
		h.Restart()
		pass(time.Minute)
		h.Expect(owner, "resumed 20 times")
	})
}

func TestStoredRightsAreNarrowedByTodaysConfigAndNeverWidened(t *testing.T) {
	const narrow = `"agents": {"entries": [{"id": "main", "tools": ["read_file", "spawn"]}]}`
	for _, configs := range [][2]string{{"", narrow}, {narrow, ""}} {
		bubble(t, configs[0], delegating(echo, spawn("child")), func(t *testing.T, h *host) {
			h.tell("go")
			h.Config = configs[1]
			h.Restart()
			pass(time.Second)
			expect(t, h.last(t, "child").ToolNames(), "read_file", "spawn")
		})
	}
}

func TestSecretsAreMaskedEverywhere(t *testing.T) {
	script := func(r request) reply {
		return r.Step("it is "+runstest.Secret, call("read_file", "path", "env"),
			call("read_file", "path", runstest.Secret),
			call("message", "content", "here", "files", []string{"env"})).After(5 * time.Second)
	}
	bubble(t, "", script, func(t *testing.T, h *host) {
		events, cancel := h.Engine.Subscribe()
		defer cancel()
		h.Write("workspace/env", "KEY="+runstest.Secret)
		h.Write("workspace/USER.md", runstest.Secret)
		h.tell("is it " + runstest.Secret)
		pass(time.Minute)
		h.Expect(owner, "here", "", "it is [secret]")
		var seen []any
		for len(events) > 0 {
			seen = append(seen, <-events)
		}
		run, _ := h.Store.Run(seen[0].(agent.Event).ExecutionID)
		steps, _ := h.Store.Steps(run.ID)
		all, _ := json.Marshal([]any{seen, run, steps, h.Chat.All("preview"), string(h.Chat.All("send")[1].File.Data)})
		if strings.Contains(string(all), "canary") || h.last(t, "is it").Holds("canary") {
			t.Errorf("the secret is in the request, or in %s", all)
		}
	})
}

func TestAttachmentsObeyTheGrant(t *testing.T) {
	script := func(r request) reply {
		return r.Step("done", call("message", "content", "a", "files", []string{"../private.txt"}),
			call("message", "content", "HEARTBEAT_OK"))
	}
	bubble(t, "", script, func(t *testing.T, h *host) {
		h.Write("private.txt", "x")
		h.tell("go")
		h.Expect(owner, "done")
		expect(t, h.last(t, "go").Results(), "outside", "nothing was sent")
	})
}

func TestSlowReaderOfEventsSlowsNoRun(t *testing.T) {
	script := func(r request) reply { return r.Step("done", slices.Repeat([]llm.Call{call("nothing")}, 2100)...) }
	bubble(t, "", script, func(t *testing.T, h *host) {
		events, cancel := h.Engine.Subscribe()
		defer cancel()
		h.tell("go")
		h.Expect(owner, "done")
		for len(events) > 0 {
			<-events
		}
		h.Script = answering("ok")
		h.tell("again")
		if gap, next := <-events, <-events; gap.Type != run.Dropped || next.Type != agent.Created {
			t.Errorf("after the gap come %+v and %+v", gap, next)
		}
	})
}

func TestUsageIsRecordedForTheRunAndTheDay(t *testing.T) {
	config := `"models": [{"name": "main", "provider": "ollama", "model": "m",
			"price": {"input": 2, "output": 10, "cache_read": 1}}],
		"budget": {"turn_tokens": 20000000}`
	usage := llm.Usage{Input: 1e6, CacheRead: 3e6, Output: 1e6}
	bubble(t, config, func(request) reply { return reply{Usage: usage} }, func(t *testing.T, h *host) {
		h.tell("hi")
		run, _ := h.Store.Run(h.Chat.All("send")[0].Run)
		days, _ := h.Store.SpendingSince("")
		want := store.Spending{
			Day:   "2000-01-01",
			Agent: "main",
			Model: "main",
			Calls: 2,
			Usage: usage.Plus(usage),
			Cost:  30,
		}
		if !slices.Equal(days, []store.Spending{want}) || run.Usage != want.Usage || run.Cost != want.Cost {
			t.Errorf("the days have %+v, and the run %+v at %v", days, run.Usage, run.Cost)
		}
	})
}
