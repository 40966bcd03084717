package run_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/vigil/vigil/internal/testkit/runstest"
	"github.com/vigil/vigil/pkg/agent"
	"github.com/vigil/vigil/pkg/chat"
	"github.com/vigil/vigil/pkg/llm"
	"github.com/vigil/vigil/pkg/subagent"
)

func awaited(prompt, kind string) llm.Call {
	return call("subagent", "prompt", prompt, "subagent_type", kind)
}

func TestSubagentsRunInParallelAndReturnOnlyTheirText(t *testing.T) {
	child := func(r request) reply {
		return r.Step("summary", call("read_file", "path", "big.txt")).After(10 * time.Second)
	}
	script := delegating(child, awaited("for helper", "helper"), awaited("for anybody", "unheard-of"),
		awaited("for coder", "coder"))
	bubble(t, team, script, func(t *testing.T, h *host) {
		events, cancel := h.Engine.Subscribe()
		defer cancel()
		h.Write("workspace/big.txt", "tool-output")
		h.Say(owner, "go")
		pass(20 * time.Second)
		h.Expect(owner, "started")
		parent := h.last(t, "go")
		expect(t, parent.Results(), "summary", "summary", "Subagent error: refused by subagents.allowlist")
		if parent.Holds("tool-output") || !h.last(t, "for helper").Holds("tool-output") ||
			h.last(t, "for helper").Model != "cheap" {
			t.Error("the child's tool output is in the wrong request, or it ran on the wrong model")
		}
		expect(t, h.last(t, "for helper").ToolNames(), "exec", "list_dir", "read_file")
		expect(t, h.last(t, "for anybody").ToolNames(), "list_dir", "read_file")
		expect(t, []string{parent.Tools[4].Description}, "- general-purpose: a copy of you\n- helper: Helps out.")

		root, children, kept := (<-events).ExecutionID, 0, 0
		for len(events) > 0 {
			e := <-events
			if e.Type == agent.Created && e.ParentID == root {
				children++
			}
			list, _ := e.Details[subagent.EventsKey].([]any)
			kept += len(list)
		}
		if children != 2 || kept != 8 {
			t.Errorf("%d children were announced, and %d of their events kept", children, kept)
		}
	})
}

func TestConfiguredGeneralPurposeTakesUnknownTypes(t *testing.T) {
	config := `"agents": {"entries": [{"id": "main", "subagents": {"allowlist": ["default"]}}, {"id": ` +
		`"general-purpose", "model": "cheap"}]}`
	bubble(t, config, delegating(answering("done"), awaited("child", "unheard-of")), func(t *testing.T, h *host) {
		h.tell("go")
		if model := h.last(t, "child").Model; model != "cheap" {
			t.Errorf("it ran on %s", model)
		}
	})
}

func TestFinishedChildrenAreNotRunAgain(t *testing.T) {
	child := func(r request) reply {
		if r.Asks("quick") {
			return reply{Text: "was quick"}
		}
		return echo(r)
	}
	script := delegating(child, awaited("quick one", ""), call("task", "descriptions", []string{"quick two", "slow"}))
	bubble(t, "", script, func(t *testing.T, h *host) {
		h.tell("go")
		h.Restart()
		pass(time.Minute)
		h.Expect(owner, "started")
		expect(t, h.last(t, "go").Results(), "was quick", "was quick\n\n## Task 2\n[Explorer: 1 steps]\nre slow")
		if n := len(h.Requests("quick")); n != 2 {
			t.Errorf("the two quick children made %d requests", n)
		}
	})
}

func TestExplorer(t *testing.T) {
	config := `"agents": {"defaults": {"explorer_model": "cheap", "subagents": {"allowlist": []}}}`
	child := func(request) reply { return reply{Text: "found it", Calls: []llm.Call{call("grep", "pattern", "x")}} }
	bubble(t, config, delegating(child, call("task", "description", "look around")), func(t *testing.T, h *host) {
		h.Write("workspace/USER.md", "user-marker")
		h.tell("go")
		expect(t, h.last(t, "go").Results(), "[Explorer: 5 steps]\nfound it")
		explorer := h.last(t, "look around")
		expect(t, explorer.ToolNames(), "grep", "read_file")
		if explorer.Model != "cheap" || !explorer.NoToolUse || explorer.Holds("user-marker") {
			t.Errorf("its last request is %+v", explorer)
		}
	})
	bubble(t, `"agents": {"defaults": {"excluded_tools": ["grep"]}}`, answering("ok"), func(t *testing.T, h *host) {
		h.tell("hi")
		if slices.Contains(h.last(t, "hi").ToolNames(), "task") {
			t.Error("task is offered without grep")
		}
	})
}

func TestAwaitedChildrenTakeNoSlot(t *testing.T) {
	child := func(r request) reply {
		if r.Asks("middle") {
			return r.Step("all done", awaited("inner", ""))
		}
		return reply{Text: "inner done", Delay: time.Second}
	}
	bubble(t, `"agents": {"defaults": {"subagents": {"max_concurrent": 1}}}`, delegating(child, spawn("middle")),
		func(_ *testing.T, h *host) {
			h.tell("go")
			h.Expect(owner, "started", "all done")
		})
}

// BenchmarkParallelChildren times a turn through the real engine and store. Only the children's model takes
// time: a second.
func BenchmarkParallelChildren(b *testing.B) {
	for _, children := range []int{1, 10} {
		b.Run(fmt.Sprint(children), func(b *testing.B) {
			answered := make(chan struct{})
			child := func(request) reply { return reply{Text: "done", Delay: time.Second} }
			h := runstest.New(b, runstest.Options{
				Script: delegating(child, slices.Repeat([]llm.Call{awaited("child", "")}, children)...),
			})
			h.Chat.Fail = func(chat.Outgoing) error { answered <- struct{}{}; return nil }
			h.Start()
			for b.Loop() {
				h.Say(owner, "go")
				<-answered
			}
		})
	}
}
