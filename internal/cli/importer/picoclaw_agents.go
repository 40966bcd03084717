package importer

import (
	"bytes"
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/vigil/vigil/internal/config"
)

type picoDefaults struct {
	Workspace, ModelName, Provider string
	RestrictToWorkspace            *bool
	Model                          modelChoice
	ModelFallbacks                 []string
	MaxToolIterations              int
	ContextWindow                  int64
	Subturn                        struct{ MaxDepth, MaxConcurrent, DefaultTimeoutMinutes int }
}

type picoAgent struct {
	ID, Name, Workspace string
	Default             bool
	Model               modelChoice
	Skills              []string
	Subagents           struct{ AllowAgents []string }
}

// picoProfile is the front matter of AGENT.md.
type picoProfile struct {
	Description, Model        string
	Tools, Skills, MCPServers []string
}

func (s *picoClaw) workspace() string {
	return locate(s.user, s.Source, cmp.Or(s.Agents.Defaults.Workspace, "workspace"))
}

func (s *picoClaw) addAgents() {
	from, defaults := s.Agents.Defaults, &s.Config.Agents.Defaults
	defaults.Model = s.chooseNamed(from.ModelName, slices.Concat(from.ModelFallbacks, from.Model.Fallbacks))
	defaults.MaxSteps = from.MaxToolIterations
	defaults.Subagents.MaxConcurrent = from.Subturn.MaxConcurrent
	defaults.Subagents.Timeout = time.Duration(from.Subturn.DefaultTimeoutMinutes) * time.Minute
	if from.Subturn.MaxDepth > 0 {
		defaults.Subagents.MaxDepth = &from.Subturn.MaxDepth
	}
	if !on(from.RestrictToWorkspace) && !s.Isolation.Enabled {
		defaults.RestrictToWorkspace = new(false)
	}
	agents := defaultFirst(s.Agents.List, func(a picoAgent) bool { return a.Default })
	ids, folders := each(agents, func(a picoAgent) string { return agentID(a.ID) }), workspaces{}
	for i, agent := range agents {
		dir := s.workspace()
		if agent.Workspace != "" {
			dir = locate(s.user, s.Source, agent.Workspace)
		} else if i > 0 && ids[i] != "main" {
			dir = filepath.Join(dir, "..", "workspace-"+ids[i])
		}
		profile, instructions := s.readProfile(dir)
		folder, fresh := folders.name(dir, ids[i])
		if fresh {
			s.addFiles(dir, folder, instructions)
			wanted := func(name string) bool { return listed(agent.Skills, name) && listed(profile.Skills, name) }
			s.addSkills(folder, wanted, filepath.Join(dir, "skills"), filepath.Join(s.Source, "skills"))
		}
		entry := config.Agent{
			ID: ids[i], Default: i == 0, Description: config.Literal(cmp.Or(profile.Description, agent.Name)),
		}
		entry.Workspace = folder
		entry.Model = s.chooseNamed(cmp.Or(profile.Model, agent.Model.Primary), agent.Model.Fallbacks)
		entry.Tools, entry.ExcludedTools = s.toolsOf(profile)
		entry.Subagents.Allowlist = allowlist(agent.Subagents.AllowAgents, ids)
		s.Config.Agents.Entries = append(s.Config.Agents.Entries, entry)
	}
}

// defaultFirst moves the default agent to the front. With no agents, there is one that sets nothing.
func defaultFirst[T any](agents []T, isDefault func(T) bool) []T {
	if len(agents) == 0 {
		return make([]T, 1)
	}
	i := max(0, slices.IndexFunc(agents, isDefault))
	return slices.Concat(agents[i:i+1], agents[:i], agents[i+1:])
}

// readProfile returns AGENT.md's two parts. If it cannot be read, the agent gets no tools.
func (s *picoClaw) readProfile(dir string) (profile picoProfile, body []byte) {
	name := filepath.Join(dir, "AGENT.md")
	if !exists(name) {
		return profile, nil
	}
	body, err := readText(name)
	if rest, found := bytes.CutPrefix(bytes.TrimSpace(body), []byte("---")); found {
		var front []byte
		front, body, _ = bytes.Cut(rest, []byte("\n---"))
		var fields object
		if err = yaml.Unmarshal(front, &fields); err == nil {
			_, err = decode(fields, &profile)
		}
		if tools, set := fields["tools"]; set && tools == nil {
			profile.Tools = []string{}
		}
	}
	if err != nil {
		s.leave("the tools in "+name, "the agent has none until you list them in config.json: %v", err)
		profile = picoProfile{Tools: []string{}}
	}
	return profile, body
}

func (s *picoClaw) addFiles(dir, folder string, instructions []byte) {
	except := []string{"sessions", "cron", "state", "state.json", "heartbeat.log", "AGENT.md", "IDENTITY.md"}
	if !exists(filepath.Join(dir, "AGENT.md")) {
		s.addWorkspace(dir, folder, except...)
		s.appendFile(filepath.Join(dir, "IDENTITY.md"), folder+"/SOUL.md")
		return
	}
	for _, ignored := range []string{"AGENTS.md", "IDENTITY.md"} {
		if exists(filepath.Join(dir, ignored)) {
			s.leave(filepath.Join(dir, ignored), "PicoClaw ignored it in favour of AGENT.md, which becomes AGENTS.md")
		}
	}
	s.addWorkspace(dir, folder, append(except, "AGENTS.md")...)
	s.appendText(instructions, folder+"/AGENTS.md")
}

func (s *picoClaw) toolsOf(profile picoProfile) (tools, excluded []string) {
	if profile.Tools != nil {
		tools = append([]string{}, toolsWhere(func(c counterpart) bool { return listed(profile.Tools, c.picoClaw) })...)
	}
	for _, name := range profile.Tools {
		if strings.HasPrefix(name, "mcp_") && !strings.Contains(name, "*") {
			tools = append(tools, name)
		}
	}
	excluded = toolsWhere(func(c counterpart) bool { return !s.Tools.has(c.picoClaw) })
	for _, server := range slices.Sorted(maps.Keys(s.Config.MCPServers)) {
		if !listed(profile.MCPServers, server) {
			excluded = append(excluded, mcpTools(server))
		}
	}
	return tools, excluded
}

// mcpTools is a glob that covers a server's tools, however the signs in its name are spelt there.
func mcpTools(server string) string {
	return "mcp_" + strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= '0' && r <= '9' {
			return r
		}
		return '*'
	}, server) + "_*"
}
