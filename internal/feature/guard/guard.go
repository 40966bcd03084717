// Package guard keeps a narrower run from instructing a wider one through a workspace's files.
//
// Before a narrower run's call can write, the instruction files go into the store as a snapshot, and a window opens.
// Calls that overlap share one window, and while it is open instructions are read from the snapshot.
// When the last call ends, or at the next start after a crash, what has changed is stored as a proposal
// for an owner, and the files are put back.
package guard

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"go.uber.org/zap"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/outbox"
	"github.com/vigil/vigil/internal/runs"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/secret"
	"github.com/vigil/vigil/pkg/agent"
	"github.com/vigil/vigil/pkg/chat"
)

const memoryFile = "memory/MEMORY.md"

// instructions are the guarded paths of every workspace.
var instructions = []string{"AGENTS.md", "HEARTBEAT.md", "SOUL.md", "USER.md", memoryFile, "skills"}

// Options are a Guard's dependencies.
type Options struct {
	Store   *store.Store
	Outbox  *outbox.Outbox
	Secrets *secret.Masker
	Log     *zap.Logger
	Setup   func() *runs.Setup
	// AskIn returns the chat in which to ask an owner about work in another.
	AskIn func(*store.Reader, chat.Address) (chat.Address, error)
}

// Guard watches the instruction files.
type Guard struct {
	Options
	workspaces sync.Map
}

// New returns a Guard.
func New(o Options) *Guard { return &Guard{Options: o} }

// Recover settles what a crash left open. It is called before any run resumes.
func (g *Guard) Recover() error {
	db := g.Store
	windows, err := db.Windows()
	if err != nil {
		return err
	}
	for _, window := range windows {
		before, err := db.Snapshot(window.Workspace)
		if err != nil {
			return err
		}
		w := g.workspace(window.Workspace)
		w.authors, w.snapshot, w.busy = window.Authors, &before, true
		if _, err := w.settle(); err != nil { // The snapshot stays in force, and the next call tries again.
			g.Log.Error("instruction files were not put back", zap.Error(err))
		}
	}
	return db.Write(func(tx *store.Tx) error { return errors.Join(tx.DropIdleSnapshots(), tx.KeepContents(nil)) })
}

// Around runs work that can write files, such as a watch command, and holds back what it changes for a wider agent.
// It must not be called within a write to the store.
func (g *Guard) Around(as access.Identity, do func() error) error {
	by := store.Author{Agent: as.Agent.ID, Chat: as.Chat}
	_, err := g.around(context.Background(), by, exposed(g.Setup().Config, as.Grant), "", do)
	return err
}

// Feature wraps a run's tools. A tool's Gate stays outside the window.
func (g *Guard) Feature(_ context.Context, run *runs.Active) error {
	by := store.Author{Agent: run.As.Agent.ID, Run: run.ID, Chat: run.Address}
	narrowerIn, home := exposed(run.Setup.Config, run.As.Grant), g.workspace(run.As.Grant.Workspace)
	run.Wrap(func(tool agent.Tool) agent.Tool {
		guarded := tool
		guarded.Run = func(ctx context.Context, args json.RawMessage) (result agent.Result, err error) {
			do := func() (err error) {
				result, err = tool.Run(ctx, args)
				return err
			}
			traits := tool.TraitsOf(args)
			aimed := home.guards(traits.Path)
			switch {
			case !traits.Writes && aimed:
				err = home.read(ctx, do)
				return result, err
			case !traits.Writes:
				return tool.Run(ctx, args)
			}
			dirs, alone := narrowerIn, ""
			if aimed && !slices.Contains(dirs, home.dir) {
				dirs, alone = slices.Sorted(slices.Values(append(slices.Clone(dirs), home.dir))), home.dir
			}
			notes, err := g.around(ctx, by, dirs, alone, do)
			if notes != "" && err != nil {
				return result, fmt.Errorf("%w%s", err, notes)
			}
			result.Text += notes
			return result, err
		}
		return guarded
	})
	return nil
}

// around runs do inside the window of each workspace, and returns what the model is to be told.
// In the one called alone it has the right to change instructions, and waits until no window is open instead.
// The workspaces are sorted, so that no two calls can wait for each other.
func (g *Guard) around(ctx context.Context, by store.Author, dirs []string, alone string, do func() error) (notes string, err error) {
	if len(dirs) == 0 {
		return "", do()
	}
	w := g.workspace(dirs[0])
	rest := func() (err error) {
		notes, err = g.around(ctx, by, dirs[1:], alone, do)
		return err
	}
	if w.dir == alone {
		err = w.alone(ctx, rest)
		return notes, err
	}
	if err := w.enter(ctx, by); err != nil {
		return "", err
	}
	defer func() {
		note, leaveErr := w.leave()
		if err = errors.Join(err, leaveErr); note != "" {
			notes += "\n[" + note + "]"
		}
	}()
	err = rest()
	return notes, err
}

// listed joins the first few names.
func listed(names []string) string {
	const most = 8
	shown := make([]string, min(len(names), most))
	for i := range shown {
		shown[i] = visible(names[i])
	}
	if len(names) > most {
		shown = append(shown, fmt.Sprintf("and %d more", len(names)-most))
	}
	return strings.Join(shown, ", ")
}
