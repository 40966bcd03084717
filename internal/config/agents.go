package config

import (
	"cmp"
	"iter"
	"reflect"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/sandbox"
)

const (
	defaultsPath = "agents.defaults"
	// selfID stands for a copy of the caller.
	selfID = "default"
	// firstID is the agent that exists when there are no entries.
	firstID = "main"
)

var builtinTools = []string{
	"message", "read_file", "write_file", "edit_file", "list_dir", "grep", "exec", "web_search", "web_fetch",
	"cron", "runs", "recall", "remember", "spawn", "subagent", "task", "mail", "calendar",
	"mail_save", "mail_draft", "mail_send", "mail_sort", "calendar_edit", "manual", "settings", "ask_user", "browser",
	"undo",
}

// ToolNames lists the built-in tools and the Host's. Those of MCP servers are known only once they run.
func (c *Config) ToolNames() []string { return slices.Concat(builtinTools, c.Host.Tools) }

// Agent returns the entry with this id.
func (c *Config) Agent(id string) (Agent, bool) {
	i := slices.IndexFunc(c.Agents.Entries, func(a Agent) bool { return a.ID == id })
	if i < 0 {
		return Agent{}, false
	}
	return c.Agents.Entries[i], true
}

// DefaultAgent returns the entry that is marked as the default, or else the first.
func (c *Config) DefaultAgent() Agent {
	return c.Agents.Entries[max(0, slices.IndexFunc(c.Agents.Entries, func(a Agent) bool { return a.Default }))]
}

// agentSettings yields the defaults and each entry, with its path in the file.
func (c *Config) agentSettings() iter.Seq2[string, *AgentSettings] {
	return func(yield func(string, *AgentSettings) bool) {
		more := yield(defaultsPath, &c.Agents.Defaults)
		for i := 0; more && i < len(c.Agents.Entries); i++ {
			more = yield(item("agents.entries", i), &c.Agents.Entries[i].AgentSettings)
		}
	}
}

// checkAgents returns the ids of the agents.
func (c *Config) checkAgents(p *problems, models []string) []string {
	if len(c.Agents.Entries) == 0 {
		c.Agents.Entries = []Agent{{ID: firstID}}
	}
	ids := c.checkEntries(p)
	targets := slices.Concat(ids, []string{selfID, "general-purpose", "*"})
	for at, s := range c.agentSettings() {
		if s.Model != "" {
			p.oneOf(at+".model", "model", s.Model, models)
		}
		if s.ExplorerModel != "" {
			p.oneOf(at+".explorer_model", "model", s.ExplorerModel, models)
		}
		for i, id := range s.Subagents.Allowlist {
			p.oneOf(item(at+".subagents.allowlist", i), "agent", id, targets)
		}
		c.checkTools(p, at+".tools", s.Tools)
		c.checkTools(p, at+".excluded_tools", s.ExcludedTools)
		c.checkTools(p, at+".subagents.delegable_tools", s.Subagents.DelegableTools)
		c.checkTools(p, at+".subagents.shared_tools", s.Subagents.SharedTools)
		c.checkTools(p, at+".subagents.excluded_tools", s.Subagents.ExcludedTools)
		s.Sandbox.Exec.check(p, at+".sandbox.exec")
	}
	return ids
}

func (c *Config) checkEntries(p *problems) (ids []string) {
	seen, hasDefault := map[string]bool{}, false
	for i, a := range c.Agents.Entries {
		at, folded := item("agents.entries", i), strings.ToLower(a.ID)
		switch {
		case len(a.ID) > maxName || strings.Trim(folded, "abcdefghijklmnopqrstuvwxyz0123456789-_") != "":
			p.add(at+".id", "must be at most %d letters, digits, - and _", maxName)
		case folded == selfID:
			p.add(at+".id",
				`"default" is reserved for a copy of the caller; choose another id, and set "default": true`)
		case seen[folded]:
			p.add(at+".id", "two agents are called %q; give each an id of its own", a.ID)
		}
		if a.Default && hasDefault {
			p.add(at+".default", "only one agent can be the default; remove one mark")
		}
		ids, seen[folded], hasDefault = append(ids, a.ID), true, hasDefault || a.Default
	}
	return ids
}

func (c *Config) checkTools(p *problems, at string, names []string) {
	for i, name := range names {
		if !strings.Contains(name, "*") && !strings.HasPrefix(name, "mcp_") {
			p.oneOf(item(at, i), "tool", name, c.ToolNames())
		}
	}
}

// completeAgents gives each entry the settings that it inherits, and works out its grant.
func (c *Config) completeAgents() {
	defaults := &c.Agents.Defaults
	defaults.Model = cmp.Or(defaults.Model, c.Models[0].Name)
	inherit(reflect.ValueOf(&defaults.Sandbox).Elem(), reflect.ValueOf(c.Tools.Sandbox))
	defaultID := c.DefaultAgent().ID
	c.grants = map[string]sandbox.Grant{}
	for i := range c.Agents.Entries {
		a := &c.Agents.Entries[i]
		inherit(reflect.ValueOf(&a.AgentSettings).Elem(), reflect.ValueOf(*defaults))
		a.Default = a.ID == defaultID
		c.grants[a.ID] = c.grant(*a)
	}
	for _, s := range c.agentSettings() {
		if s.ExplorerModel == "" {
			s.ExplorerModel = c.explorerFor(s.Model)
		}
	}
}

// inherit fills each unset field of own from base. An empty list is set, and stays empty.
func inherit(own, base reflect.Value) {
	if own.Kind() == reflect.Struct {
		for i := range own.NumField() {
			inherit(own.Field(i), base.Field(i))
		}
	} else if own.IsZero() {
		own.Set(base)
	}
}
