package app

import "github.com/vigil/vigil/internal/undo/files"

// wireFileUndo puts the keeping of files around the policy, and around the changes that an owner accepts.
func (d *Daemon) wireFileUndo() {
	d.fileUndo = files.New(files.Options{
		Home:   d.options.Home,
		Store:  d.store,
		Outbox: d.outbox,
		Ledger: d.ledger,
		Limits: func() files.Limits { return files.LimitsOf(d.config()) },
	})
	d.engine.SetPolicy(d.fileUndo.Around(d.outside))
	d.guard.Track, d.memory.Track = d.fileUndo.Track, d.fileUndo.Track
}
