package guard

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/vigil/vigil/internal/disk"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/sandbox"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/agent"
)

// Hold keeps what instructs later runs from a run that may read outside content. Once the run is exposed, its changes
// to those files wait for an owner, but for those of a call that the gate has admitted.
type Hold struct {
	guard *Guard
	run   *run.Handle
	// narrower lists the workspaces whose instruction files the run may not change, exposed or not.
	narrower func() []string
	// dirs lists all the workspaces that the run can write.
	dirs func() []string
	// plantedBy is the Guard's Reading of the run's workspace, from before its prompt was made.
	plantedBy func() string
	// admitted has the keys of the calls that may write, and open is set while one of them runs, which is alone.
	admitted sync.Map
	open     atomic.Bool
	// saving is set while a call saves a file from outside, whose text is a stranger's even if the run is not exposed.
	saving atomic.Bool
	// unwatched is set once the run may start a command whose changes could not be taken back.
	unwatched atomic.Bool
}

// Hold adds to a run's confinement.
func (g *Guard) Hold(run *run.Handle, c *run.Confinement) (*Hold, error) {
	h := &Hold{guard: g, run: run, plantedBy: g.Reading(run.As.Grant.Workspace)}
	h.narrower = sync.OnceValue(func() []string { return g.narrowerIn(run.Setup, run.As, run.Run) })
	h.dirs = sync.OnceValue(func() []string {
		dirs := append([]string{run.As.Grant.Workspace}, h.narrower()...)
		for _, other := range run.Setup.Config.Agents.Entries {
			if reaches(run.As.Grant, other.Workspace) {
				dirs = append(dirs, other.Workspace)
			}
		}
		return slices.Compact(slices.Sorted(slices.Values(dirs)))
	})
	h.unwatched.Store(!run.Props.Attended)
	c.Files = h.protecting(h.closedToFileTools).Files(run.As.Grant)
	c.Sandbox = h.protecting(h.closedToCommands)
	c.Wrappers = append(c.Wrappers, h.wrap)
	return h, exposeByTask(run)
}

// Admit lets a call change instruction files, as far as its run could if it were not exposed.
func (h *Hold) Admit(call agent.Invocation) { h.admitted.Store(call.Key(), true) }

// CloseToCommands makes the files read-only to all of the run's further commands.
func (h *Hold) CloseToCommands() { h.unwatched.Store(true) }

func (h *Hold) closedToFileTools() bool {
	return h.saving.Load() || h.run.CallsExposedBy() != "" && !h.open.Load()
}

// closedToCommands is asked as a command starts. One can become exposed while it runs, when it is too late to close
// anything. In a chat, where an owner may well ask for a command that changes these files, takeBack sees to that.
func (h *Hold) closedToCommands() bool {
	return h.run.ExposedBy() != "" || h.unwatched.Load() && h.run.As.Grant.Network
}

// protecting returns a sandbox that keeps the run from the instruction files while a condition holds.
func (h *Hold) protecting(applies func() bool) *sandbox.Sandbox {
	return h.run.Setup.Sandbox.Protecting(sandbox.Protection{
		Paths: func() []string {
			if applies() {
				return h.guard.guardedIn(h.dirs()...)
			}
			return h.guard.guardedIn(h.narrower()...)
		},
		Write: func(target string, data []byte) error {
			return h.guard.hold(h.author(), h.run.CallsExposedBy(), h.dirs(), target, data)
		},
	})
}

func (h *Hold) author() store.Author {
	return store.Author{Agent: h.run.As.Agent.ID, Run: h.run.ID, Chat: h.run.Address}
}

func (h *Hold) wrap(tool agent.Tool) agent.Tool {
	held := tool
	held.Run = func(ctx context.Context, args json.RawMessage) (result agent.Result, err error) {
		if _, admitted := h.admitted.LoadAndDelete(agent.InvocationFrom(ctx).Key()); admitted {
			h.open.Store(true)
			defer h.open.Store(false)
		}
		traits := tool.TraitsOf(args)
		if traits.Writes && traits.Outside {
			h.saving.Store(true)
			defer h.saving.Store(false)
		}
		if !traits.Writes || traits.Path != "" {
			return tool.Run(ctx, args)
		}
		confined := traits.Destination == "" && h.run.Sandbox.Confines()
		if !confined || !h.closedToCommands() {
			takeBack := h.watchFiles()
			defer func() { result.Text += takeBack() }()
		}
		if confined && h.closedToCommands() {
			return explainingRefusals(tool.Run(ctx, args))
		}
		return tool.Run(ctx, args)
	}
	return held
}

// watchFiles is for a call that the kernel does not keep from the instruction files. If the run is exposed when the
// call has ended, the function that it returns turns what has changed into a proposal, and returns a note for the
// model.
func (h *Hold) watchFiles() (takeBack func() string) {
	var steps []func() string
	for _, dir := range h.dirs() {
		names := h.guard.namesIn(dir)
		h.guard.mu.Lock()
		files, unread := read(dir, names)
		was := h.guard.keep(dir, files)
		w := &window{was: was, names: names, exposedBy: h.run.ExposedBy}
		h.guard.windows[w] = true
		h.guard.mu.Unlock()
		if unread != nil {
			h.CloseToCommands()
		}
		steps = append(steps, func() string {
			defer h.guard.closeWindow(w)
			if h.run.ExposedBy() == "" {
				h.guard.discard(was)
				return ""
			}
			return h.takeBack(w, unread == nil)
		})
	}
	return func() (note string) {
		for _, step := range steps {
			note += step()
		}
		return note
	}
}

// takeBack stores the changes since a snapshot as a proposal, and only then removes them, so that nothing is lost.
// Of a reading that is not whole, only the entries that it has are compared.
func (h *Hold) takeBack(w *window, whole bool) (note string) {
	was, names, source := w.was, w.names, h.run.ExposedBy()
	changes, now, unread := h.guard.release(was, func(dir string) (reading, error) { return read(dir, names) })
	changes = slices.DeleteFunc(changes, func(c store.FileChange) bool {
		return !whole && !c.From.Exists || unread != nil && !c.To.Exists
	})
	err := unread
	if !whole && h.run.Sandbox.Confines() { // The kernel has kept commands from the rest.
		err = nil
	}
	if len(changes) > 0 {
		h.guard.mu.Lock()
		w.planted = source
		h.guard.mu.Unlock()
		var holdErr error
		if note, holdErr = h.guard.holdChanges(h.author(), source, was, now, changes); holdErr != nil {
			err = holdErr
		}
	}
	if err != nil {
		h.guard.warnOfUnheld(h.run.ID, was.dir, err)
	}
	return note
}

func (g *Guard) warnOfUnheld(run, dir string, err error) {
	g.warn(fmt.Sprintf("Run %s may have changed the instruction files in %s after it had read outside "+
		"content, and that could not be held: %v. Please check them, or /undo %[1]s", run, dir, err))
}

// namesIn lists the guarded paths that lie within a workspace, relative to it.
func (g *Guard) namesIn(dir string) (names []string) {
	for _, guarded := range g.guardedIn(dir) {
		if name, err := filepath.Rel(disk.RealPath(dir), guarded); err == nil && filepath.IsLocal(name) {
			names = append(names, name)
		}
	}
	return names
}

// holdChanges turns changes that are on the disk into a proposal.
func (g *Guard) holdChanges(
	by store.Author, exposure string, was *snapshot, now reading, changes []store.FileChange,
) (note string, _ error) {
	contents := map[string][]byte{}
	var opposite []store.FileChange
	for _, c := range changes {
		contents[c.From.Hash] = was.contents[c.From.Hash]
		contents[c.To.Hash] = now.contents[c.To.Hash]
		opposite = append(opposite, store.FileChange{Path: c.Path, From: c.To, To: c.From})
	}
	delete(contents, "")
	p := proposal{Workspace: was.dir, Authors: []store.Author{by}, Changes: changes, Exposure: exposure}
	request, err := g.propose(p, contents)
	if err != nil {
		return "", err
	}
	err = apply(was.dir, opposite, func(c store.FileChange) ([]byte, error) { return contents[c.To.Hash], nil })
	return fmt.Sprintf("\n[The change to %s is held, and not in effect: %s. It is with the owner as /changes %s]",
		listed(paths(changes)), why, request.ID), err
}

func afterReading(source string) string {
	return fmt.Sprintf("It had read text that a stranger could have written (%s).", source)
}
