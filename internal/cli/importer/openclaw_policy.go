package importer

import (
	"maps"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/sandbox"
)

type openTools struct {
	toolPolicy
	ByProvider         map[string]toolPolicy
	Subagents, Sandbox struct{ Tools toolPolicy }
	Exec               openExec
	Web                struct {
		Search struct {
			Enabled  *bool
			Provider string
			APIKey   any
		}
		Fetch toggle
	}
}

type openExec struct {
	Security, Ask, Mode        string
	TimeoutSec, TimeoutSeconds int
}

type execApprovals struct {
	Defaults openExec
	Agents   map[string]openExec
}

func (e openExec) asks() bool {
	return e.Security == "allowlist" || e.Ask == "always" || e.Ask == "on-miss" && e.Security != "full" ||
		e.Mode != "" && e.Mode != "full"
}

// toolPolicy is one layer of OpenClaw's rules. A tool must pass every layer.
type toolPolicy struct {
	Profile                string
	Allow, AlsoAllow, Deny []string
}

// layers includes the rules for single providers, which here hold for all.
func (t openTools) layers() []toolPolicy {
	layers := append(slices.Collect(maps.Values(t.ByProvider)), t.toolPolicy)
	if !on(t.Web.Search.Enabled) {
		layers = append(layers, toolPolicy{Deny: []string{"web_search"}})
	}
	if !on(t.Web.Fetch.Enabled) {
		layers = append(layers, toolPolicy{Deny: []string{"web_fetch"}})
	}
	return layers
}

// sandboxPolicies replace a container's limits: its own tool rules, and what it could do to the workspace.
func sandboxPolicies(access string, own, global openTools) []toolPolicy {
	policies := []toolPolicy{own.Sandbox.Tools, global.Sandbox.Tools}
	if len(own.Sandbox.Tools.Allow)+len(global.Sandbox.Tools.Allow) == 0 {
		policies = append(policies, toolPolicy{Allow: []string{"group:fs", "group:runtime", "group:sessions"}})
	}
	switch access {
	case "rw":
		return policies
	case "ro":
		return append(policies, toolPolicy{Deny: []string{"write", "edit", "exec"}})
	}
	return append(policies, toolPolicy{Deny: []string{"group:fs", "group:memory", "exec"}})
}

func (p toolPolicy) permits(c counterpart) bool {
	matches := func(patterns ...string) bool {
		set := sandbox.NamesOf(each(patterns, strings.ToLower)...)
		return set.Has(c.openClaw) || set.Has("group:"+c.openClawGroup) ||
			slices.Contains(patterns, "group:openclaw") ||
			c.openClaw == "exec" && set.Has("bash") || c.openClaw == "cron" && set.Has("automations")
	}
	inProfile := map[string]bool{
		"": true, "full": true,
		"coding":    matches("group:fs", "group:runtime", "group:sessions", "group:memory", "group:web", "cron"),
		"messaging": matches("message"),
	}[p.Profile]
	allowed := inProfile && (len(p.Allow) == 0 || matches(p.Allow...))
	return (allowed || matches(p.AlsoAllow...)) && !matches(p.Deny...)
}

// leavesMCPAlone is false if the policy may keep out any tool of an MCP server.
func (p toolPolicy) leavesMCPAlone() bool {
	return (p.Profile == "" || p.Profile == "full") && (len(p.Allow) == 0 || slices.Contains(p.Allow, "*")) &&
		!slices.ContainsFunc(p.Deny, func(name string) bool {
			return strings.Contains(name, "__") || strings.Contains(name, "*") || name == "group:plugins" ||
				name == "bundle-mcp"
		})
}

// refused lists Vigil's tools that any of the policies keeps out.
func (s *openClaw) refused(policies []toolPolicy) []string {
	names := toolsWhere(func(c counterpart) bool {
		return slices.ContainsFunc(policies, func(p toolPolicy) bool { return !p.permits(c) })
	})
	if len(s.Config.MCPServers) > 0 &&
		slices.ContainsFunc(policies, func(p toolPolicy) bool { return !p.leavesMCPAlone() }) {
		s.leave("rules on MCP tools",
			`where tools were limited, "mcp_*" is in excluded_tools; narrow that to let some in`)
		names = append(names, "mcp_*")
	}
	return names
}
