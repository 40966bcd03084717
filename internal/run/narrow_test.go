package run_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/testkit/runstest"
	"github.com/vigil/vigil/pkg/llm"
)

const (
	withKey = `"credentials": {"SHOP": {"value": "shop-key-0123456789", "hosts": ["shop.example"]}}`
	narrow  = `"agents": {"defaults": {"excluded_tools": ["mcp_*", "cron"], "subagents": {"excluded_tools": ["grep"]}}},
		"tools": {"deny_paths": ["**/*.pem"], "allow_read_paths": ["/usr/share"]}`
	withMail = `"tools": {"mail": [{"server": "imap.example", "username": "ann", "password": "mail-password-1"}]}`
)

// changes are edits of the config, with whether each takes something from a run and from a command.
var changes = map[string]struct {
	before, after string
	run, command  bool
}{
	"nothing":          {before: withKey + "," + narrow, after: withKey + "," + narrow},
	"a key is added":   {after: withKey},
	"a limit is lower": {after: `"agents": {"defaults": {"subagents": {"max_per_tree": 9}}}`},
	"a key is removed": {before: withKey, run: true, command: true},
	"a key is changed": {withKey, strings.Replace(withKey, "0123", "3210", 1), true, true},
	"a path is denied": {after: `"tools": {"deny_paths": ["diary.md"]}`, run: true, command: true},
	"no network":       {`"tools": {"exec": {"network": true}}`, `"tools": {"exec": {"network": false}}`, true, true},
	"another tool":     {after: `"agents": {"defaults": {"excluded_tools": ["grep"]}}`, run: true},
	"an account":       {before: withMail, run: true},
	"a trusted host":   {before: `"tools": {"trusted_hosts": ["docs.example"]}`, run: true, command: true},
	"an MCP server":    {before: `"mcp_servers": {"notes": {"command": "notes-server"}}`, run: true},
}

func TestWorkThatLosesARightIsInterruptedAndGoesOn(t *testing.T) {
	child := func(r request) reply {
		if results := r.Results(); len(results) > 0 {
			return reply{Text: results[0]}
		}
		return r.Step("", call("exec", "command", "slow"))
	}
	starts := map[string]llm.Call{
		"turn": call("exec", "command", "slow"), "spawn": spawn("child"), "subagent": awaited("child", ""),
	}
	for name, change := range changes {
		for kind, start := range starts {
			t.Run(name+"/"+kind, func(t *testing.T) {
				bubble(t, change.before, delegating(child, start), func(t *testing.T, h *host) {
					h.tell("go")
					h.Reload(change.after)
					pass(time.Second)
					if open, _ := h.Store.CountOpenRuns(); (open == 0) != change.run {
						t.Errorf("%d runs are open", open)
					}
					pass(time.Hour)
					want := "ran slow"
					if change.run {
						want = "outcome is unknown"
					}
					got := strings.Join(append(h.Chat.Take(owner), h.last(t, "go").Results()...), "\n")
					if !strings.Contains(got, want) || !strings.Contains(got, "started") || h.executed.Load() != 1 {
						t.Errorf("after %d commands: %q", h.executed.Load(), got)
					}
				})
			})
		}
	}
}

func TestACommandThatLosesARightIsEnded(t *testing.T) {
	for name, change := range changes {
		t.Run(name, func(t *testing.T) {
			withBuildUnder(t, change.before, "build", func(h *runstest.Host, _ string) {
				h.Reload(change.after)
				pass(time.Second)
				if change.command {
					h.Expect(owner, "a change of settings took away a right")
					return
				}
				pass(10 * time.Minute)
				h.Expect(owner, "2 tests failed")
			})
		})
	}
}

func TestAnAwaitedChildThatAloneLosesAPathCannotReadIt(t *testing.T) {
	agents := func(more string) string {
		return `"agents": {"entries": [{"id": "main", "default": true}, {"id": "reader"` + more + `}]}`
	}
	child := func(r request) reply {
		if results := r.Results(); len(results) > 0 {
			return reply{Text: "read: " + results[0]}
		}
		return r.Step("", call("read_file", "path", "diary.md")).After(time.Minute)
	}
	bubble(t, agents(""), delegating(child, awaited("child", "reader")), func(t *testing.T, h *host) {
		h.Write("workspace/diary.md", "Dear diary")
		h.tell("go")
		h.Reload(agents(`, "sandbox": {"deny_paths": ["diary.md"]}`))
		pass(time.Hour)
		h.Expect(owner, "started")
		results := h.last(t, "go").Results()
		expect(t, results, "read: Error")
		expect(t, results, "deny_paths")
	})
}

func TestWorkWithoutARunEndsWithItsRight(t *testing.T) {
	people := func(mayMessage string) string {
		return `"people": [{"user": "` + runstest.Guest.String() + `", "name": "Bea",
			"may_message": [` + mayMessage + `]}]`
	}
	for name, c := range map[string]struct {
		before, after string
		ends          bool
	}{
		"a path is denied":   {after: `"tools": {"deny_paths": ["diary.md"]}`, ends: true},
		"a contact is lost":  {people(`"owners"`), people(""), true},
		"a contact is added": {people(""), people(`"owners"`), false},
	} {
		t.Run(name, func(t *testing.T) {
			bubble(t, c.before, nil, func(t *testing.T, h *host) {
				as, err := access.Of(h.CurrentConfig(), h.Store.Reader, runstest.Guest, runstest.Guest, false)
				ctx, release := h.Engine.WhileGranted(t.Context(), h.Engine.Setup(), as)
				defer release()
				h.Reload(c.after)
				pass(time.Second)
				if err != nil || (ctx.Err() != nil) != c.ends {
					t.Errorf("got %v, %v", context.Cause(ctx), err)
				}
			})
		})
	}
}

func TestAChildWhoseAgentIsRemovedEnds(t *testing.T) {
	const both = `"agents": {"entries": [{"id": "main", "default": true}, {"id": "reader"}]}`
	child := func(r request) reply { return r.Step("", call("read_file", "path", "diary.md")).After(time.Minute) }
	bubble(t, both, delegating(child, awaited("child", "reader")), func(t *testing.T, h *host) {
		h.tell("go")
		h.Reload("")
		pass(time.Second)
		if open, err := h.Store.CountOpenRuns(); open != 0 || err != nil {
			t.Errorf("%d runs are open, %v", open, err)
		}
		h.Expect(owner, "started")
		expect(t, h.last(t, "go").Results(), "reader")
	})
}
