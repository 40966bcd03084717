package guard

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/disk"
	"github.com/vigil/vigil/internal/sandbox"
)

// widerWorkspaces lists, in order, the workspaces that a grant can write and from which a wider agent takes
// instructions. Lacking the excused tools does not make the grant narrower.
func widerWorkspaces(cfg *config.Config, grant sandbox.Grant, excused ...string) (dirs []string) {
	consider := func(dir string, reader sandbox.Grant) {
		reader.Workspace = "" // Each has a workspace, which makes neither the wider.
		if !grant.Covers(reader.Without(excused...)) && reaches(grant, dir) {
			dirs = append(dirs, dir)
		}
	}
	for _, root := range cfg.Agents.Entries {
		if !root.Default && !slices.ContainsFunc(cfg.Routes, func(r config.Route) bool { return r.Agent == root.ID }) {
			continue
		}
		rights := cfg.Grant(root)
		consider(root.Workspace, rights)
		for _, child := range cfg.Agents.Entries { // A child takes its character from its own agent's workspace.
			if child.Workspace != root.Workspace && rights.Agents.Has(child.ID) {
				consider(child.Workspace, rights.Child(cfg.Grant(child)))
			}
		}
	}
	guests := cfg.Home.Guests()
	if guest := access.GuestGrant(cfg.Grant(cfg.DefaultAgent()), ""); !grant.Covers(guest) && reaches(grant, guests) {
		entries, _ := os.ReadDir(guests) // There is none before the first guest.
		for _, entry := range entries {
			if entry.IsDir() {
				consider(filepath.Join(guests, entry.Name()), guest)
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(dirs)))
}

// reaches reports whether a grant may write in some part of a folder.
func reaches(grant sandbox.Grant, dir string) bool {
	writable := slices.Concat(grant.WritePaths, []string{grant.Workspace})
	return grant.Unrestricted || slices.ContainsFunc(writable, func(path string) bool {
		a, b := disk.RealPath(path), disk.RealPath(dir)
		return disk.InsideFold(a, b) || disk.InsideFold(b, a)
	})
}
