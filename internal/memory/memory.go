// Package memory is what the assistant knows beyond the conversation in sight.
package memory

import (
	"context"

	"github.com/vigil/vigil/internal/runs"
)

// Feature gives a run its memory and the tools for it.
func Feature(context.Context, *runs.Active) error { return nil }
