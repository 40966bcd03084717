package importer

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/sandbox"
)

// openAgent is an agent, or the defaults.
type openAgent struct {
	ID, Name, Workspace, AgentDir, UserTimezone string
	Default                                     bool
	Model                                       modelChoice
	Models                                      map[string]modelAlias
	Skills                                      []string
	Heartbeat                                   *openHeartbeat
	Tools                                       openTools
	Sandbox                                     struct {
		Mode, WorkspaceAccess string
		Docker                struct{ Network string }
	}
	Subagents struct {
		AllowAgents                                     []string
		RequireAgentID                                  bool
		MaxConcurrent, MaxSpawnDepth, RunTimeoutSeconds int
	}
}

// roster lists the agents, the default one first, each with its id and the full path of its workspace.
func (s *openClaw) roster(clawdbot bool) []openAgent {
	agents := s.Agents.List
	for _, id := range slices.Sorted(maps.Keys(s.Agents.Entries)) {
		agent := s.Agents.Entries[id]
		agent.ID, agent.Default = id, agent.Default || id == "main"
		agents = append(agents, agent)
	}
	agents = defaultFirst(agents, func(a openAgent) bool { return a.Default })
	usual := "workspace"
	if clawdbot {
		usual = "~/clawd"
	}
	for i := range agents {
		a := &agents[i]
		a.ID = agentID(a.ID)
		if i == 0 {
			a.Workspace = cmp.Or(a.Workspace, s.Agents.Defaults.Workspace, usual)
		}
		a.Workspace = locate(s.user, s.Source, cmp.Or(a.Workspace, usual+"-"+a.ID))
	}
	return agents
}

func (s *openClaw) addAgents(agents []openAgent) error {
	var approvals execApprovals
	if err := readOptional(filepath.Join(s.Source, "exec-approvals.json"), &approvals); err != nil {
		return err
	}
	from, defaults := s.Agents.Defaults, &s.Config.Agents.Defaults
	s.try("the time zone", func(c *config.Config) { c.Timezone = from.UserTimezone })
	defaults.Model = s.choose(s.resolve(from.Model))
	defaults.Subagents.MaxConcurrent = from.Subagents.MaxConcurrent
	defaults.Subagents.Timeout = seconds(from.Subagents.RunTimeoutSeconds)
	defaults.Subagents.MaxDepth = new(cmp.Or(from.Subagents.MaxSpawnDepth, 1))
	s.leave("access outside the workspace",
		"agents are held to their workspaces; list more under tools.allow_read_paths and tools.allow_write_paths")
	ids, folders := each(agents, func(a openAgent) string { return a.ID }), workspaces{}
	for i, agent := range agents {
		folder, fresh := folders.name(agent.Workspace, agent.ID)
		s.folders[agent.ID] = folder
		if fresh {
			s.addFiles(agent, folder)
		}
		entry := config.Agent{ID: agent.ID, Default: i == 0, Description: config.Literal(agent.Name)}
		entry.Workspace, entry.Model = folder, s.choose(s.resolve(agent.Model))
		entry.Subagents.Allowlist = s.allowlistOf(agent, ids)
		s.restrict(&entry, agent, []openExec{
			s.Tools.Exec, agent.Tools.Exec, approvals.Defaults, approvals.Agents["*"], approvals.Agents[agent.ID],
		})
		s.Config.Agents.Entries = append(s.Config.Agents.Entries, entry)
	}
	return nil
}

func (s *openClaw) allowlistOf(agent openAgent, ids []string) []string {
	allowed := agent.Subagents.AllowAgents
	if allowed == nil {
		allowed = s.Agents.Defaults.Subagents.AllowAgents
	}
	if allowed == nil {
		allowed = []string{agent.ID}
	}
	list := allowlist(allowed, ids)
	if !agent.Subagents.RequireAgentID && !s.Agents.Defaults.Subagents.RequireAgentID {
		return list
	}
	if list[0] == "*" {
		return ids
	}
	return list[1:]
}

// restrict takes from an entry whatever any of OpenClaw's layers of policy took from the agent.
func (s *openClaw) restrict(entry *config.Agent, agent openAgent, execRules []openExec) {
	global := s.Tools
	if agent.Tools.Profile != "" {
		global.Profile = ""
	}
	policies := slices.Concat(global.layers(), agent.Tools.layers())
	for _, rules := range execRules {
		if rules.Security == "deny" || rules.Mode == "deny" {
			policies = append(policies, toolPolicy{Deny: []string{"exec"}})
		} else if rules.asks() {
			entry.Sandbox.Exec.Approval = sandbox.ApproveAlways
			s.leave("the approved commands of "+agent.ID, `each command asks until you choose "Always allow"`)
		}
	}
	forChildren := []toolPolicy{s.Tools.Subagents.Tools, agent.Tools.Subagents.Tools}
	if s.contained(agent) {
		own, base := agent.Sandbox, s.Agents.Defaults.Sandbox
		contained := sandboxPolicies(cmp.Or(own.WorkspaceAccess, base.WorkspaceAccess), agent.Tools, s.Tools)
		if entry.Default && cmp.Or(own.Mode, base.Mode) == "non-main" { // the owner's own chat ran outside it
			forChildren = append(forChildren, contained...)
		} else {
			policies = append(policies, contained...)
		}
		if cmp.Or(own.Docker.Network, base.Docker.Network, "none") == "none" {
			entry.Sandbox.Exec.Network = new(false)
		}
		s.leave("the container of "+agent.ID,
			"Vigil has none, so what ran in it loses the tools and the network that would now reach further")
	}
	entry.ExcludedTools, entry.Subagents.ExcludedTools = s.refused(policies), s.refused(forChildren)
}

// contained reports whether some or all of an agent's work ran in a container.
func (s *openClaw) contained(agent openAgent) bool {
	return cmp.Or(agent.Sandbox.Mode, s.Agents.Defaults.Sandbox.Mode, "off") != "off"
}

func (s *openClaw) addFiles(agent openAgent, folder string) {
	dir := agent.Workspace
	s.addWorkspace(dir, folder, "IDENTITY.md", "TOOLS.md", "BOOTSTRAP.md", ".agents", ".openclaw")
	s.appendFile(filepath.Join(dir, "IDENTITY.md"), folder+"/SOUL.md")
	s.appendFile(filepath.Join(dir, "TOOLS.md"), folder+"/AGENTS.md")
	if name := filepath.Join(dir, "BOOT.md"); exists(name) {
		s.leave(name, "it is copied, but Vigil runs nothing at start; move its tasks to HEARTBEAT.md")
	}
	list := agent.Skills
	if list == nil {
		list = s.Agents.Defaults.Skills
	}
	places := append([]string{filepath.Join(dir, "skills"), filepath.Join(dir, ".agents", "skills"), "~/.agents/skills",
		"skills"}, s.Skills.Load.ExtraDirs...)
	s.addSkills(folder, func(name string) bool { return listed(list, name) && on(s.Skills.Entries[name].Enabled) },
		each(places, func(place string) string { return locate(s.user, s.Source, place) })...)
}

func seconds(n int) time.Duration { return time.Duration(max(0, n)) * time.Second }
