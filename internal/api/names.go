package api

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/sandbox"
)

const (
	tasksFile    = "HEARTBEAT.md"
	memoryFolder = "memory"
	factsFile    = memoryFolder + "/MEMORY.md"
	// maxDepth is as deep as recall searches.
	maxDepth = 8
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
	isNote := fs.ValidPath(name.Path) && strings.HasPrefix(name.Path, memoryFolder+"/") && isMarkdown(name.Path)
	if name.Path != tasksFile && !isNote {
		return nil, fmt.Errorf("%q cannot be edited here; %s and the .md files in %s/ can",
			name.Path, tasksFile, memoryFolder)
	}
	return e.Setup().Sandbox.Files(cfg.Grant(agent)), nil
}

func isMarkdown(name string) bool { return strings.EqualFold(path.Ext(name), ".md") }

// list has each workspace's MEMORY.md and then its notes, latest first. The default agent's MEMORY.md is there
// before it exists.
func (e Editor) list(cfg *config.Config) (all []Name) {
	seen := map[string]bool{}
	for i, agent := range slices.Concat([]config.Agent{cfg.DefaultAgent()}, cfg.Agents.Entries) {
		if seen[agent.Workspace] {
			continue
		}
		seen[agent.Workspace] = true
		found := notesIn(e.Setup().Sandbox.Files(cfg.Grant(agent)), memoryFolder, 0)
		if at := slices.IndexFunc(found, func(f Name) bool { return f.Path == factsFile }); at >= 0 {
			found = slices.Concat(found[at:at+1], found[:at], found[at+1:])
		} else if i == 0 {
			found = slices.Insert(found, 0, Name{Path: factsFile})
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
func notesIn(files *sandbox.Files, dir string, depth int) (found []Name) {
	entries, _ := files.ReadDir(dir)
	for _, entry := range slices.Backward(entries) {
		switch name := path.Join(dir, entry.Name()); {
		case strings.HasPrefix(entry.Name(), "."):
		case entry.IsDir() && depth < maxDepth:
			found = append(found, notesIn(files, name, depth+1)...)
		case isMarkdown(name):
			if _, err := files.Stat(name); err == nil {
				found = append(found, Name{Path: name})
			}
		}
	}
	return found
}
