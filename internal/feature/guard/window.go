package guard

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/vigil/vigil/internal/store"
)

const (
	maxAuthors = 20
	everyone   = math.MaxInt64
)

// workspace is one folder and its window.
type workspace struct {
	*Options
	dir string
	// access is shared by narrower calls, and taken whole by a call that needs the files as they are trusted.
	access *semaphore.Weighted

	// turn is held to enter or leave the window.
	turn    sync.Mutex
	calls   int
	authors []store.Author
	warned  time.Time

	// mu is taken within writes to the store, so it is never held across one.
	mu sync.RWMutex
	// snapshot is set while the files on the disk cannot be trusted, and busy from just before it is taken.
	snapshot *store.Snapshot
	busy     bool
}

func (g *Guard) workspace(dir string) *workspace {
	w, known := g.workspaces.Load(dir)
	if !known {
		w, _ = g.workspaces.LoadOrStore(dir, &workspace{Options: &g.Options, dir: dir, access: semaphore.NewWeighted(everyone)})
	}
	return w.(*workspace)
}

func (w *workspace) set(snapshot *store.Snapshot, busy bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.snapshot, w.busy = snapshot, busy
}

// enter returns nil once a crash would find the window open.
func (w *workspace) enter(ctx context.Context, by store.Author) error {
	if err := w.access.Acquire(ctx, 1); err != nil {
		return err
	}
	w.turn.Lock()
	defer w.turn.Unlock()
	if !slices.Contains(w.authors, by) && len(w.authors) < maxAuthors {
		w.authors = append(w.authors, by)
	}
	record := func(tx *store.Tx) error { return tx.SetWindow(store.Window{Workspace: w.dir, Authors: w.authors}) }
	var err error
	if w.snapshot == nil {
		err = w.open(record)
	} else {
		err = w.Store.Write(record)
	}
	if err != nil {
		w.access.Release(1)
		return fmt.Errorf("nothing was done, because the instruction files in %s cannot be guarded: %w", w.dir, err)
	}
	w.calls++
	return nil
}

func (w *workspace) open(record func(*store.Tx) error) error {
	db := w.Store
	w.set(nil, true)
	last, err := db.Snapshot(w.dir)
	var now reading
	if err == nil {
		now, err = take(w.dir, last)
	}
	if err == nil {
		err = db.Write(func(tx *store.Tx) error {
			if len(now.contents) == 0 && slices.Equal(now.Watched, last.Watched) && maps.Equal(now.Entries, last.Entries) {
				return record(tx)
			}
			return errors.Join(tx.SetSnapshot(now.Snapshot), tx.KeepContents(now.contents), record(tx))
		})
	}
	if err != nil {
		return errors.Join(err, w.close())
	}
	w.set(&now.Snapshot, true)
	return nil
}

// leave returns what the model is to be told. Only the last call puts files back, so no command can interfere with that.
func (w *workspace) leave() (note string, err error) {
	defer w.access.Release(1)
	w.turn.Lock()
	defer w.turn.Unlock()
	if w.calls--; w.calls == 0 {
		return w.settle()
	}
	if paths := touched(w.snapshot); len(paths) > 0 {
		note = fmt.Sprintf("Changes to %s are held: %s They are undone when the calls beside this one end, and the owner is asked.", listed(paths), why)
	}
	return note, nil
}

const why = "a run with fewer rights needs an owner's approval to change instruction files."

// settle proposes what has changed, puts it back and closes the window. If it fails, the snapshot stays in force.
func (w *workspace) settle() (note string, err error) {
	before := *w.snapshot
	now, err := read(w.dir, before.Watched, before)
	if err == nil {
		if note, err = w.propose(now, compare(before.Entries, now.Entries)); err != nil {
			return "", err
		}
		err = w.restore(now.Entries)
	}
	if err != nil {
		if note, err = w.setAside(err); err != nil {
			return "", fmt.Errorf("put back the instruction files in %s: %w", w.dir, err)
		}
	}
	return note, w.close()
}

// close applies what an owner has accepted meanwhile. It works within a write, as /accept does, so that none slips between.
func (w *workspace) close() error {
	return w.Store.Write(func(tx *store.Tx) error {
		w.authors = nil
		w.set(nil, false)
		return errors.Join(tx.CloseWindow(w.dir), w.applyAccepted(tx))
	})
}

// alone runs do once no window is open, and lets none open meanwhile.
func (w *workspace) alone(ctx context.Context, do func() error) error {
	if err := w.access.Acquire(ctx, everyone); err != nil {
		return err
	}
	defer w.access.Release(everyone)
	var err error
	w.turn.Lock()
	if w.snapshot != nil { // An earlier attempt failed.
		_, err = w.settle()
	}
	w.turn.Unlock()
	if err != nil {
		return err
	}
	return do()
}

// read runs do, which only reads. It waits and runs do again only if that may have seen a change that is not approved.
func (w *workspace) read(ctx context.Context, do func() error) error {
	clean, err := func() (bool, error) {
		w.turn.Lock()
		defer w.turn.Unlock()
		err := do()
		return w.snapshot == nil || len(touched(w.snapshot)) == 0, err
	}()
	if clean {
		return err
	}
	return w.alone(ctx, do)
}

// guards reports whether a path, as a tool takes it, is or leads to an instruction file.
func (w *workspace) guards(path string) bool {
	if path == "" {
		return false
	}
	if home, err := os.UserHomeDir(); err == nil && within(path, "~") {
		path = home + path[1:]
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(w.dir, path)
	}
	watched := instructions
	w.mu.RLock()
	if w.snapshot != nil {
		watched = w.snapshot.Watched
	}
	w.mu.RUnlock()
	dir, target := followed(w.dir), followed(path)
	return slices.ContainsFunc(watched, func(name string) bool {
		return within(path, filepath.Join(w.dir, name)) || within(target, filepath.Join(dir, name))
	})
}
