package api

import (
	"fmt"
	"io/fs"
	"slices"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/memory/folder"
	"github.com/vigil/vigil/internal/sandbox"
	"github.com/vigil/vigil/internal/schedule/file"
)

// Name is a path in an agent's workspace.
type Name struct {
	// Agent is empty for the default agent.
	Agent string `json:"agent,omitempty"`
	Path  string `json:"path"`
}

// filesFor returns the file access for a file that may be edited. It has the agent's own rights, so a link cannot
// lead anywhere that the agent could not go.
func (e Editor) filesFor(cfg *config.Config, name Name) (*sandbox.Files, error) {
	agent, known := cfg.Agent(name.Agent)
	if name.Agent == "" {
		agent, known = cfg.DefaultAgent(), true
	}
	if !known {
		return nil, fmt.Errorf("there is no agent %q", name.Agent)
	}
	isNote := fs.ValidPath(name.Path) && folder.IsNote(name.Path)
	if name.Path != file.Name && !isNote {
		return nil, fmt.Errorf("%q cannot be edited here; %s and the .md files in %s/ can",
			name.Path, file.Name, folder.Name)
	}
	return e.Setup().Sandbox.Files(cfg.Grant(agent)), nil
}

// list has each workspace's MEMORY.md and then its notes, latest first. The default agent's MEMORY.md is there
// before it exists.
func (e Editor) list(cfg *config.Config) (all []Name) {
	seen := map[string]bool{}
	for i, agent := range slices.Concat([]config.Agent{cfg.DefaultAgent()}, cfg.Agents.Entries) {
		if seen[agent.Workspace] {
			continue
		}
		seen[agent.Workspace] = true
		found := notesIn(e.Setup().Sandbox.Files(cfg.Grant(agent)))
		if at := slices.IndexFunc(found, func(f Name) bool { return f.Path == folder.Facts }); at >= 0 {
			found = slices.Concat(found[at:at+1], found[:at], found[at+1:])
		} else if i == 0 {
			found = slices.Insert(found, 0, Name{Path: folder.Facts})
		}
		for _, f := range found {
			if i > 0 {
				f.Agent = agent.ID
			}
			all = append(all, f)
		}
	}
	return all
}

// notesIn goes backwards by name. What cannot be read is not there.
func notesIn(files *sandbox.Files) (found []Name) {
	for name := range folder.Notes(files) {
		if _, err := files.Stat(name); err == nil {
			found = append(found, Name{Path: name})
		}
	}
	return found
}
