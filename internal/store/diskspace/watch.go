package diskspace

import (
	"context"

	"github.com/vigil/vigil/internal/channel/outbox"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/disk"
	"github.com/vigil/vigil/internal/routine"
	"github.com/vigil/vigil/internal/store"
)

// OriginPrefix and a folder are the origin of the fault that a full disk raises.
const OriginPrefix = "disk:"

// Watcher tells the owner once that a disk is filling up, and again only after room has been made in between.
type Watcher struct {
	Store  *store.Store
	Outbox *outbox.Outbox
	// Config returns the config in force.
	Config func() *config.Config
	// Measure is disk.Measure, except in tests.
	Measure func(dir string) (disk.Space, error)
}

// Serve watches until ctx ends. It writes to the store only at its start, and when something changes.
func (w Watcher) Serve(ctx context.Context) error {
	low := map[string]bool{}
	for {
		for _, dir := range Folders(w.Config()) {
			space, err := w.Measure(dir)
			was, known := low[dir]
			if err != nil || !space.Low() && !space.Ample() || known && was == space.Low() {
				continue
			}
			low[dir] = space.Low()
			if err := w.Store.Write(func(tx *store.Tx) error { return w.record(tx, dir, space) }); err != nil {
				delete(low, dir) // It is tried again. A store that has failed stops the daemon by itself.
			}
		}
		if !routine.Sleep(ctx, routine.UntilIdleLook()) {
			return nil
		}
	}
}

func (w Watcher) record(tx *store.Tx, dir string, space disk.Space) error {
	key := OriginPrefix + dir
	if space.Low() {
		return w.Outbox.Fault(tx, outbox.ToOwner, key, key, "⚠️ Running out of space: "+Warning(dir, space)+".")
	}
	_, err := tx.ClearFaults(key)
	return err
}
