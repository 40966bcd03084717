package run_test

import (
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/testkit/runstest"
)

func TestAReportIsSeenByTheTurnThatIsAskedAboutIt(t *testing.T) {
	script := func(r request) reply {
		switch {
		case strings.HasPrefix(r.Prompt(), "go"):
			return r.Step("started", spawn("research"), call("exec", "command", "slow"))
		case r.Asks("research"):
			return reply{Text: "three flights"}.After(5 * time.Second)
		}
		return reply{Text: "an answer"}
	}
	chatting(t, "", script, nil, func(t *testing.T, h *host) {
		h.tell("go")
		pass(10 * time.Second)
		h.tell("tell me more")
		pass(time.Minute)
		h.tell("thanks")
		h.Expect(owner, "three flights", "an answer", "an answer")
		want := []string{
			"user: go", "calls spawn", "tool: Spawned", "tool: ran slow", "assistant: three flights",
			"user: tell me more",
		}
		expect(t, conversation(h.last(t, "tell me more")), want...)
		expect(t, conversation(h.last(t, "thanks")), append(want, "assistant: an answer", "user: thanks")...)
	})
}

func TestSteeringContinuesASpawnedRunThatHasEnded(t *testing.T) {
	script := func(r request) reply {
		switch prompt := r.Prompt(); {
		case strings.HasPrefix(prompt, "go"):
			return r.Step("started", spawn("research"))
		case strings.HasPrefix(prompt, "research"):
			return r.Step("NO_REPLY", awaited("look up flights", ""),
				call("message", "content", "three flights")).After(time.Second / 4)
		case strings.HasPrefix(prompt, "and hotels?"):
			return r.Step("asked it", call("runs", "action", "steer",
				"id", idAfter("From run", r.Messages[len(r.Messages)-2-2*len(r.Results())].Text), "text", "now hotels"))
		case strings.HasPrefix(prompt, "now hotels"):
			return r.Step("two hotels", awaited("look up hotels", "")).After(time.Second / 4)
		}
		return reply{Text: "did " + r.Prompt()}
	}
	var treeEnds int
	wire := func(core *runstest.Host) {
		core.Engine.OnTreeEnd(func(_ *store.Tx, tree []store.Run) error {
			if tree[0].Label == "go" {
				treeEnds++
			}
			return nil
		})
	}
	chatting(t, `"agents": {"defaults": {"max_steps": 3}}`, script, wire, func(t *testing.T, h *host) {
		h.tell("go")
		if report := h.Expect(owner, "started", "three flights")[1]; report != "three flights" {
			t.Fatalf("the user reads %q", report)
		}
		h.Restart()
		h.tell("and hotels?")
		h.Expect(owner, "asked it", "two hotels")
		expect(t, conversation(h.last(t, "now hotels")), "user: research", "calls subagentcalls message",
			"did look up flights", "Sent", "NO_REPLY",
			"user: now hotels", "calls subagent", "did look up hotels")
		if treeEnds != 1 {
			t.Fatalf("the tree ended %d times", treeEnds)
		}
	})
}

func TestAContinuedRunDoesNotMakeTheCallThatWasStopped(t *testing.T) {
	script := delegating(func(r request) reply {
		if r.Asks("work") {
			return r.Step("", call("exec", "command", "slow"))
		}
		return reply{Text: "changed course"}
	}, spawn("work"))
	bubble(t, "", script, func(t *testing.T, h *host) {
		h.tell("go")
		id := idAfter("run", h.last(t, "go").Results()[0])
		h.tell("/stop " + id)
		h.Say(guest, "/steer "+id+" mine now")
		h.tell("/steer " + id + " something else")
		h.Expect(guest, "there is no run")
		h.Expect(owner, "started", "Stopped", "goes on", "changed course")
		if h.executed.Load() != 1 {
			t.Fatalf("the command began %d times", h.executed.Load())
		}
	})
}
