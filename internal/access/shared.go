package access

import (
	"path/filepath"
	"slices"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/sandbox"
)

// sharedGrant is a guest's grant in the agent's own workspace. It adds the calendar, and denies USER.md and memory/,
// which are about the owner. Commands and MCP servers stay excluded, since nothing could keep them from those files.
func sharedGrant(cfg *config.Config, full sandbox.Grant) sandbox.Grant {
	g := GuestGrant(full, full.Workspace)
	calendar := func(tools sandbox.Names) sandbox.Names { return tools.Intersect(sandbox.NamesOf("calendar")) }
	g.Tools, g.ChildTools = g.Tools.Union(calendar(full.Tools)), g.ChildTools.Union(calendar(full.ChildTools))
	g.DenyPaths = slices.Clone(g.DenyPaths)
	for _, agent := range cfg.Agents.Entries {
		private := func(r config.Route) bool { return r.Agent == agent.ID && !r.Shared }
		if !agent.Default && !slices.ContainsFunc(cfg.Routes, private) {
			continue
		}
		g.DenyPaths = append(g.DenyPaths, filepath.Join(agent.Workspace, "USER.md"),
			filepath.Join(agent.Workspace, "memory"))
		if agent.Workspace == g.Workspace {
			g = g.Without("remember")
		}
	}
	return g
}

// Visitor reports whether an identity is a guest's or a shared route's, and so may not see the owner's private data.
func (s Identity) Visitor() bool { return s.Guest || s.Shared }

// ChangesSettings reports whether an identity may see the settings and propose changes: an owner's, in private.
func (s Identity) ChangesSettings() bool { return s.PrivateOwner() && !s.Visitor() }
