package access

import (
	"path/filepath"
	"slices"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/sandbox"
)

// sharedGrant is a guest's grant in the agent's own workspace, with the calendar and without what is known of the owner.
// Commands and MCP servers stay out, since nothing could keep them from those files.
func sharedGrant(cfg *config.Config, full sandbox.Grant) sandbox.Grant {
	g := GuestGrant(full, full.Workspace)
	calendar := func(tools sandbox.Names) sandbox.Names { return tools.Intersect(sandbox.NamesOf("calendar")) }
	g.Tools, g.ChildTools = g.Tools.Union(calendar(full.Tools)), g.ChildTools.Union(calendar(full.ChildTools))
	g.DenyPaths = slices.Clone(g.DenyPaths)
	for _, agent := range cfg.Agents.Entries {
		if !agent.Default && !slices.ContainsFunc(cfg.Routes, func(r config.Route) bool { return r.Agent == agent.ID && !r.Shared }) {
			continue
		}
		g.DenyPaths = append(g.DenyPaths, filepath.Join(agent.Workspace, "USER.md"), filepath.Join(agent.Workspace, "memory"))
		if agent.Workspace == g.Workspace {
			g = g.Without("remember")
		}
	}
	return g
}

// Visitor reports whether an identity is kept from what is the owner's alone, as a guest or a shared route is.
func (s Identity) Visitor() bool { return s.Guest || s.Shared }

// ChangesSettings reports whether an identity may see the settings and propose changes: an owner's, in private.
func (s Identity) ChangesSettings() bool { return s.Owner && !s.Group && !s.Visitor() }
