// A command can become exposed while it runs, so its change to an instruction file is on the disk until it is taken
// back. This file keeps the change from instructing anybody meanwhile, and takes it back after a crash.

package guard

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/disk"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/llm"
)

// cutOff is the exposure of a command that a crash ended. Nothing tells what it had read by then.
const cutOff = "a command that a crash cut off"

// window lasts from the start of a call until its changes in one workspace have been taken back.
type window struct {
	was       *snapshot
	names     []string
	exposedBy func() string
	// planted is the call's exposure, once it is known to have changed something. The Guard's mu covers it.
	planted string
}

// planting is the latest window of a workspace that has ended with a change, and the number of those.
type planting struct {
	count  int
	source string
}

func (g *Guard) closeWindow(w *window) {
	g.mu.Lock()
	defer g.mu.Unlock()
	delete(g.windows, w)
	if w.planted != "" {
		g.plantings[w.was.dir] = planting{g.plantings[w.was.dir].count + 1, w.planted}
	}
}

// Reading is called before a workspace's instruction files are read, and plantedBy after. That returns the exposure
// of a call whose change may have been among what was read, or "".
func (g *Guard) Reading(dir string) (plantedBy func() string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	before := g.plantings[dir]
	return func() string {
		g.mu.Lock()
		defer g.mu.Unlock()
		for w := range g.windows {
			if w.was.dir == dir && w.planted == "" && w.exposedBy() != "" {
				now, _ := read(dir, w.names) // Past a limit, what was read up to there is compared.
				if !maps.Equal(w.was.entries, now.entries) {
					w.planted = w.exposedBy()
				}
			}
			if w.was.dir == dir && w.planted != "" {
				return w.planted
			}
		}
		if latest := g.plantings[dir]; latest != before {
			return latest.source
		}
		return ""
	}
}

// FollowReading is called before each request. It exposes a run whose prompt or results may hold another's
// planted change.
func (h *Hold) FollowReading([]llm.Message) {
	if h.run.KnownExposure() == "" {
		h.run.Expose(h.plantedBy())
	}
}

// History is what Recover needs of undo.
type History interface {
	CutOff(run store.Run) ([]store.FileChange, error)
	Content(hash string) ([]byte, error)
}

// Recover takes back, and holds, what the commands that a crash cut off had changed in the instruction files.
// It is called at start, before any run goes on and before HEARTBEAT.md is read.
func (g *Guard) Recover(cfg *config.Config, history History) error {
	runs, err := g.Store.OpenRuns()
	if err != nil || cfg.Tools.OutsideContent != config.OutsideAsk {
		return err
	}
	var dirs []string
	for _, agent := range cfg.Agents.Entries {
		dirs = append(dirs, agent.Workspace)
	}
	slices.Sort(dirs)
	for _, record := range runs {
		left, err := history.CutOff(record)
		if err != nil {
			return err
		}
		if len(left) == 0 {
			continue
		}
		for _, dir := range slices.Compact(slices.Clone(dirs)) {
			if err := g.recoverIn(dir, record, left, history); err != nil {
				g.warnOfUnheld(record.ID, dir, err)
			}
		}
	}
	return nil
}

func (g *Guard) recoverIn(dir string, record store.Run, left []store.FileChange, history History) error {
	names := g.namesIn(dir)
	now, unread := read(dir, names)
	was := &snapshot{reading{maps.Clone(now.entries), map[string][]byte{}}, dir}
	problems := []error{unread}
	var targets []string
	for _, c := range left {
		name, err := filepath.Rel(disk.RealPath(dir), c.Path)
		guarded := slices.ContainsFunc(names, func(above string) bool { return disk.InsideFold(name, above) })
		// A file that has changed since is the owner's, and so may be what a new folder holds by now.
		if err != nil || !guarded || now.entries[name] != c.To || c.To.Mode.IsDir() && !c.From.Exists {
			continue
		}
		if c.From.Exists && c.From.Mode.IsRegular() {
			if was.contents[c.From.Hash], err = history.Content(c.From.Hash); err != nil {
				problems = append(problems, fmt.Errorf("there is no copy of %s: %w", listed([]string{name}), err))
				continue
			}
		}
		was.entries[name] = c.From
		targets = append(targets, c.Path)
	}
	if changes := compare(was.entries, now.entries); len(changes) > 0 {
		if g.Track != nil { // With this in the ledger, no later start takes back what an owner has accepted.
			defer g.Track(store.Change{Run: record.ID, Root: record.Root, Chat: record.Address}, targets...)()
		}
		by := store.Author{Agent: record.Agent, Run: record.ID, Chat: record.Address}
		_, err := g.holdChanges(by, cutOff, was, now, changes)
		problems = append(problems, err)
	}
	return errors.Join(problems...)
}
