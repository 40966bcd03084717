package config

import (
	"slices"
	"testing"
	"time"

	"github.com/vigil/vigil/internal/sandbox"
)

func grantOf(t *testing.T, c *Config, id string) sandbox.Grant {
	t.Helper()
	a, ok := c.Agent(id)
	if !ok {
		t.Fatalf("no agent %q", id)
	}
	return c.Grant(a)
}

func held(set sandbox.Names, names ...string) []string {
	return slices.DeleteFunc(names, func(name string) bool { return !set.Has(name) })
}

func TestToolsAndAllowlists(t *testing.T) {
	c := parse(t, withModel(`"agents": {"defaults": {"subagents": {"allowlist": ["none"]}}, "entries": [
		{"id": "plain"},
		{"id": "none", "tools": [], "subagents": {"allowlist": []}},
		{"id": "lead", "default": true, "tools": ["web_*", "spawn"], "excluded_tools": ["web_fetch"],
		 "subagents": {"allowlist": "*", "delegable_tools": ["exec"], "shared_tools": ["mcp_a_b"],
			"excluded_tools": ["spawn"]}}]}`))
	equal(t, "default", c.DefaultAgent().ID, "lead")
	for id, want := range map[string][3][]string{
		"plain": {{"web_search", "web_fetch", "spawn", "exec", "mcp_a_b"},
			{"web_search", "web_fetch", "spawn", "exec", "mcp_a_b"}, {"none"}},
		"none": {{}, {}, {}},
		"lead": {{"web_search", "spawn"}, {"web_search", "exec", "mcp_a_b"}, {"none", "plain"}},
	} {
		g, tools := grantOf(t, c, id), []string{"web_search", "web_fetch", "spawn", "exec", "mcp_a_b"}
		equal(t, id, [3][]string{
			held(g.Tools, slices.Clone(tools)...), held(g.ChildTools, tools...), held(g.Agents, "none", "plain"),
		}, want)
	}
}

func TestAnEntryOnlyNarrowsTheToolsBlock(t *testing.T) {
	t.Setenv("HOME", "/home/ada")
	c := parse(t, withModel(`"tools": {"allow_read_paths": ["~/docs"], "deny_paths": ["**/.env", "private/"],
			"exec": {"network": false, "deny_patterns": ["a"]}},
		"agents": {"entries": [
			{"id": "wide", "sandbox": {"allow_read_paths": ["/"], "allow_write_paths": ["/etc"], "deny_paths": [],
				"exec": {"network": true, "approval": "never", "timeout": "1h", "deny_patterns": []}}},
			{"id": "narrow", "workspace": "other", "sandbox": {"allow_read_paths": ["~/docs/work"],
				"exec": {"approval": "always", "timeout": "5s"}}}]}`))
	wide, narrow := grantOf(t, c, "wide"), grantOf(t, c, "narrow")
	if plain := c.Grant(Agent{ID: "general-purpose", AgentSettings: c.Agents.Defaults}); !plain.Covers(wide) {
		t.Errorf("%+v is wider than %+v", wide, plain)
	}
	equal(t, "read", wide.ReadPaths, []string{"/home/ada/docs"})
	equal(t, "narrowed read", narrow.ReadPaths, []string{"/home/ada/docs/work"})
	equal(t, "denied", narrow.DenyPaths, []string{"/**/.env", "private"})
	equal(t, "exec", []any{narrow.Approval, narrow.ExecTimeout, narrow.Network, narrow.DenyPatterns}, []any{
		sandbox.ApproveAlways, 5 * time.Second, false, []string{"a"},
	})
}
