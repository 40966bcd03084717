// Package guard holds changes to instruction files, for runs that the gate does not let make them.
//
// Such a run gets a sandbox in which the instruction files are read-only. What it would write to them with a file tool
// becomes a proposal, which waits for an owner. Where the kernel could not be told in time, the change is taken back
// once the call has ended, and becomes a proposal too.
package guard

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"

	"go.uber.org/zap"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/channel/outbox"
	"github.com/vigil/vigil/internal/memory/folder"
	"github.com/vigil/vigil/internal/prompt"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/sandbox"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/secret"
	"github.com/vigil/vigil/pkg/agent"
)

const memoryFile = folder.Facts

// instructions are the guarded paths of every workspace.
var instructions = prompt.InstructionFiles

// Engine is what a Guard needs of a run.Engine.
type Engine interface {
	Setup() *run.Setup
	AddKind(kind run.RequestKind)
	Request(tx *store.Tx, request store.Request) (store.Request, error)
}

// Options are a Guard's dependencies.
type Options struct {
	Engine  Engine
	Store   *store.Store
	Outbox  *outbox.Outbox
	Secrets *secret.Masker
	Log     *zap.Logger
	// Track, if set, records for undo what happens to some paths until done is called.
	Track func(by store.Change, paths ...string) (done func())
}

// Guard protects the instruction files.
type Guard struct {
	Options
	mu sync.Mutex
	// snapshots are those that will be compared with the files once their calls end.
	snapshots map[*snapshot]bool
	// windows are the open ones, and plantings are by workspace.
	windows   map[*window]bool
	plantings map[string]planting
}

// New returns a Guard, and makes held changes known to its Engine.
func New(o Options) *Guard {
	g := &Guard{
		Options: o, snapshots: map[*snapshot]bool{}, windows: map[*window]bool{}, plantings: map[string]planting{},
	}
	o.Engine.AddKind(run.RequestKind{
		Name:     changeKind,
		Private:  true,
		MaxShown: maxAnnounced,
		OnAnswer: g.answered,
		Buttons:  []run.Button{{Label: "Accept", Command: "accept"}, {Label: "Reject", Command: "reject"}},
	})
	return g
}

// Sandbox returns the sandbox for work with an identity. The run is zero for a watch's command.
func (g *Guard) Sandbox(setup *run.Setup, as access.Identity, run store.Run) *sandbox.Sandbox {
	dirs := g.narrowerIn(setup, as, run)
	if len(dirs) == 0 {
		return setup.Sandbox
	}
	by := store.Author{Agent: as.Agent.ID, Run: run.ID, Chat: as.Chat}
	return setup.Sandbox.Protecting(sandbox.Protection{
		Paths: func() []string { return g.guardedIn(dirs...) },
		Write: func(path string, data []byte) error { return g.hold(by, "", dirs, path, data) },
	})
}

// narrowerIn lists the workspaces whose instruction files a run may not change.
func (g *Guard) narrowerIn(setup *run.Setup, as access.Identity, record store.Run) []string {
	var excused []string
	// A job loses cron so that it cannot multiply, not because it is trusted less.
	if !as.Grant.Tools.Has("cron") && setup.Config.Grant(as.Agent).Tools.Has("cron") {
		if root, err := g.Store.Run(record.Root); err == nil && run.PropsOf(root.Kind).LosesCron {
			excused = []string{"cron"}
		}
	}
	return widerWorkspaces(setup.Config, as.Grant, excused...)
}

// Confine guards the instruction files against a narrower run.
func (g *Guard) Confine(h *run.Handle) (run.Confinement, error) {
	c := run.Confinement{Sandbox: h.Sandbox, Files: h.Files}
	if c.Sandbox != h.Setup.Sandbox {
		c.Wrappers = append(c.Wrappers, g.coverCommands(h))
	}
	return c, nil
}

// coverCommands wraps the calls of a guarded run that write without naming a file, such as commands.
func (g *Guard) coverCommands(run *run.Handle) func(agent.Tool) agent.Tool {
	return func(tool agent.Tool) agent.Tool {
		guarded := tool
		guarded.Run = func(ctx context.Context, args json.RawMessage) (agent.Result, error) {
			traits := tool.TraitsOf(args)
			if !traits.Writes || traits.Path != "" {
				return tool.Run(ctx, args)
			}
			if traits.Destination != "" || !run.Sandbox.Confines() {
				defer g.observe(run)()
				return tool.Run(ctx, args)
			}
			return explainingRefusals(tool.Run(ctx, args))
		}
		return guarded
	}
}

// explainingRefusals adds to the result of a command that may have met a read-only instruction file.
func explainingRefusals(result agent.Result, err error) (agent.Result, error) {
	note := "\n[" + listed(instructions) + " and the scripts of watches are read-only to your commands. " +
		"To change one, use write_file, edit_file or remember.]"
	if strings.Contains(result.Text, "Permission denied") && !strings.Contains(result.Text, note) {
		result.Text += note
	}
	return result, err
}

// observe is for a call that the kernel cannot confine. The function that it returns tells an owner if
// instruction files have changed meanwhile. It undoes nothing, since the change may be the owner's own.
func (g *Guard) observe(run *run.Handle) (report func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	var before []*snapshot
	for _, dir := range g.narrowerIn(run.Setup, run.As, run.Run) {
		found, _ := read(dir, instructions) // Past a limit, what was read up to there is compared.
		before = append(before, g.keep(dir, found))
	}
	return func() {
		for _, was := range before {
			changes, _, _ := g.release(was, func(dir string) (reading, error) { return read(dir, instructions) })
			if len(changes) == 0 {
				continue
			}
			g.warn(fmt.Sprintf("%s in %s changed during a call by agent %s (run %s) that cannot be confined. "+
				"If that was not you, check the change: it is in effect.",
				listed(paths(changes)), was.dir, run.As.Agent.ID, run.ID))
		}
	}
}

func (g *Guard) warn(text string) {
	err := g.Store.Write(func(tx *store.Tx) error { return g.Outbox.Notify(tx, outbox.ToOwner, "", "⚠️ "+text) })
	if err != nil {
		g.Log.Error("a warning about instruction files could not be stored", zap.String("warning", text),
			zap.Error(err))
	}
}
