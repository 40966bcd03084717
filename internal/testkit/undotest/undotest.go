// Package undotest adds the ledger and undo to a runstest.Host.
package undotest

import (
	"context"

	"github.com/vigil/vigil/internal/api/changes"
	"github.com/vigil/vigil/internal/testkit/runstest"
	"github.com/vigil/vigil/internal/undo"
)

// Wire is for a Host's Wire. It adds /undo, and returns the loops to run. The caller adds its kinds to the ledger,
// and then calls Recover if it tests crashes.
func Wire(h *runstest.Host) (*undo.Undoer, []func(context.Context) error) {
	undoer := &undo.Undoer{
		Ledger: undo.NewLedger(h.Store), Engine: h.Engine, Outbox: h.Outbox, Secrets: h.Secrets, Log: h.Log,
	}
	undoer.Register()
	changes.AddUndo(h.API, undoer)
	return undoer, []func(context.Context) error{undoer.Serve}
}
