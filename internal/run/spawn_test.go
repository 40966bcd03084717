package run_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/testkit/runstest"
	"github.com/vigil/vigil/pkg/llm"
)

func TestRulesOfDelivery(t *testing.T) {
	message, list := call("message", "content", "by message"), call("list_dir", "path", ".")
	report := strings.Repeat("A line of the report. ", 200) + "The end."
	for name, c := range map[string]struct {
		child runstest.Script
		want  []string
	}{
		"final text": {answering("42"), []string{"42"}},
		"message": {
			func(r request) reply { return r.Step("finished", message) },
			[]string{"by message"},
		},
		"silence":          {answering("**NO_REPLY**"), nil},
		"text and a token": {answering("Disk is full. HEARTBEAT_OK"), []string{"Disk is full."}},
		"empty":            {answering(""), []string{"empty answer"}},
		"failure": {
			func(request) reply { return reply{Err: errors.New("no luck")} },
			[]string{"“child” failed (run "},
		},
		"timeout": {
			func(request) reply { return reply{Delay: time.Hour} },
			[]string{"timed out after working for 15m"},
		},
		"out of steps":     {busy(""), []string{"out of steps after 25 (max_steps)"}},
		"in the last step": {busy(report), []string{report + "\n\n(This took all the steps"}},
		"repeating": {
			func(request) reply { return reply{Calls: []llm.Call{list}} },
			[]string{"kept repeating itself"},
		},
		"beside a call": {
			replies(reply{Text: report, Calls: []llm.Call{list}}, reply{Text: "Saved."}),
			[]string{report + "\n\nSaved."},
		},
		"briefly, beside a call": {
			replies(reply{Text: "Checking is empty.", Calls: []llm.Call{list}}, reply{Text: report}),
			[]string{"Checking is empty.\n\n" + report},
		},
		"beside a call, then silence": {
			replies(reply{Text: report, Calls: []llm.Call{list}}, reply{Text: "NO_REPLY"}),
			nil,
		},
		"message, then the same": {
			replies(reply{Calls: []llm.Call{message}}, reply{Calls: []llm.Call{list}}, reply{Text: "By message."}),
			[]string{"by message"},
		},
		"failed message": {func(r request) reply {
			return r.Step("finished", call("message", "content", "x", "files", []string{"missing"}))
		}, []string{"finished"}},
		"message, then more work": {func(r request) reply {
			return []reply{
				{Calls: []llm.Call{message}}, {Calls: []llm.Call{list}}, {Text: "finished"},
			}[len(r.Results())]
		}, []string{"by message", "finished"}},
	} {
		t.Run(name, func(t *testing.T) {
			slow := func(r request) reply { answer := c.child(r); return answer.After(answer.Delay + 2*time.Second) }
			bubble(t, "", delegating(slow, spawn("child")), func(t *testing.T, h *host) {
				h.tell("go private-detail")
				h.Expect(owner, "started")
				pass(time.Hour)
				h.Expect(owner, c.want...)
				if len(h.Requests("go")) != 2 || h.last(t, "child").Holds("private-detail") {
					t.Error("the parent was woken, or the child saw the chat")
				}
				history, _ := h.Store.History(store.Run{Address: owner, Turn: 2, ID: "next"}, store.Chat{FirstTurn: 2},
					100)
				if len(history) != len(c.want) {
					t.Errorf("the next turn gets %+v, want only what was delivered", history)
				}
			})
		})
	}
}

func TestFailuresPastThreeAreSummedUp(t *testing.T) {
	failing := func(request) reply { return reply{Err: errors.New("no luck"), Delay: time.Second} }
	bubble(t, "", delegating(failing, slices.Repeat([]llm.Call{spawn("child")}, 7)...), func(_ *testing.T, h *host) {
		h.tell("go")
		h.Expect(owner, "started", "no luck", "no luck", "no luck", "4 more subagents failed, 7 in all")
	})
}

const team = `"agents": {"entries": [
	{"id": "main", "system_prompt": "root-marker",
			 "tools": ["spawn", "subagent", "task", "message", "read_file", "grep"],
	 "subagents": {"allowlist": ["default", "helper"], "delegable_tools": ["exec"],
			  "shared_tools": ["list_dir"], "excluded_tools": ["grep"]}},
	{"id": "helper", "description": "Helps out.", "model": "cheap", "workspace": "other",
			 "tools": ["exec", "read_file", "write_file", "grep", "message"]},
	{"id": "coder"}]}`

func TestChildIsItsTargetWithinItsParentsRights(t *testing.T) {
	child := func(r request) reply { return r.Step("done", call("read_file", "path", "note.txt")) }
	target := func(id string) llm.Call { return call("spawn", "prompt", "for "+id, "target_agent_id", id) }
	bubble(t, team, delegating(child, target("helper"), target("coder"), target("nobody"), target("default")),
		func(t *testing.T, h *host) {
			h.Write("workspace/note.txt", "the parent's note")
			h.Write("workspace/AGENTS.md", "root-file")
			h.Write("other/AGENTS.md", "helper-file")
			h.Write("other/USER.md", "other-user")
			h.tell("go")
			parent, helper := h.last(t, "go"), h.last(t, "for helper")
			expect(t, parent.Results(), "Spawned", `may not start "coder"; allowed ids: [default, helper]`,
				`no agent "nobody"`, "Spawned")
			expect(t, parent.ToolNames(), "grep", "message", "read_file", "spawn", "subagent", "task")
			expect(t, helper.ToolNames(), "exec", "list_dir", "message", "read_file")
			expect(t, h.last(t, "for default").ToolNames(), "list_dir", "message", "read_file", "spawn", "subagent")
			expect(t, helper.Results(), "the parent's note")
			if helper.Model != "cheap" || !helper.Holds("helper-file") || helper.Holds("root-") ||
				helper.Holds("other-user") {
				t.Errorf("the helper ran on %s with %q", helper.Model, helper.System)
			}
			sent := h.Chat.All("send")
			started := slices.IndexFunc(sent, func(s runstest.Shown) bool { return s.Piece == "started" })
			steps, _ := h.Store.Steps(sent[started].Run)
			if !slices.ContainsFunc(steps, func(s store.Step) bool {
				return s.Details.Tool[access.RefusedBy] == "subagents.allowlist"
			}) {
				t.Error("the trace does not say which rule refused")
			}
		})
}

func TestLimitsOnDepthAndTreeSize(t *testing.T) {
	nesting := func(r request) reply {
		prompt, _, _ := strings.Cut(r.Prompt(), "\n")
		return r.Step("NO_REPLY", spawn("deeper "+prompt))
	}
	bubble(t, "", delegating(nesting, spawn("child")), func(t *testing.T, h *host) {
		h.tell("go")
		expect(t, h.last(t, "deeper child").Results(), "refused by subagents.max_depth")
	})
	config := `"agents": {"defaults": {"subagents": {"max_per_tree": 3}}}`
	bubble(t, config, delegating(answering("done"), slices.Repeat([]llm.Call{spawn("child")}, 5)...),
		func(t *testing.T, h *host) {
			h.tell("go")
			expect(t, slices.Sorted(slices.Values(h.last(t, "go").Results())), "max_per_tree", "max_per_tree",
				"Spawned", "Spawned", "Spawned")
		})
}

func TestQueueIsStoredAndNeitherItNorDowntimeCountsAsWork(t *testing.T) {
	config := `"agents": {"defaults": {"subagents": {"max_concurrent": 2, "timeout": "15s"}}}`
	bubble(t, config, delegating(echo, slices.Repeat([]llm.Call{spawn("child")}, 5)...), func(t *testing.T, h *host) {
		h.tell("go")
		h.Expect(owner, "started")
		if n := len(h.Requests("child")); n != 2 {
			t.Fatalf("%d children are working", n)
		}
		h.Stop()
		pass(time.Hour)
		h.Start()
		h.Say(guest, "chat goes on")
		pass(10 * time.Second)
		h.Expect(guest, "re chat goes on")
		h.Expect(owner, "re child", "re child")
		pass(20 * time.Second)
		h.Expect(owner, "re child", "re child", "re child")
	})
}
