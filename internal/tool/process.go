package tool

import (
	"context"

	"github.com/vigil/vigil/pkg/agent"
)

// Process is a command that goes on after its call has returned.
type Process struct {
	Label string
	// Note is added to the call's result.
	Note string
	// Run returns when the command has ended. It is called at most once.
	Run func(ctx context.Context) (agent.Result, error)
	// Output returns the latest output. It may be called while Run runs.
	Output func() string
}
