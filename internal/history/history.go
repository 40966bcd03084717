// Package history gives a turn what was said before it.
package history

import (
	"context"

	"github.com/vigil/vigil/internal/runs"
	"github.com/vigil/vigil/internal/store"
)

// Feature loads a turn's history. Every other run starts with a fresh context.
func Feature(_ context.Context, run *runs.Active) error {
	if run.Kind != store.Turn {
		return nil
	}
	state, err := run.Engine.Store.Chat(run.Address)
	if err != nil {
		return err
	}
	steps, err := run.Engine.Store.History(run.Run, state.FirstTurn)
	run.Loop.History = store.Messages(steps)
	return err
}

// Compact is a runs.Setup's Compact.
func Compact(context.Context, *runs.Active) (string, error) { return "", nil }
