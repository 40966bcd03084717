// Package trace explains what runs did, and what they cost.
package trace

import (
	"context"

	"github.com/vigil/vigil/internal/command"
	"github.com/vigil/vigil/internal/runs"
)

// Keeper exports and prunes traces while Serve runs.
type Keeper struct{ engine *runs.Engine }

// New returns the engine's Keeper.
func New(engine *runs.Engine) *Keeper { return &Keeper{engine} }

// Serve runs until ctx ends.
func (k *Keeper) Serve(ctx context.Context) error { <-ctx.Done(); return nil }

// Commands show traces and usage.
func (k *Keeper) Commands() command.Table { return nil }
