// Package scheduler starts HEARTBEAT.md's tasks and the jobs made in chat when they fall due.
package scheduler

import (
	"context"

	"github.com/vigil/vigil/internal/command"
	"github.com/vigil/vigil/internal/runs"
)

// Options are a Scheduler's dependencies.
type Options struct {
	Engine *runs.Engine
	// Fetch and NewMail look at a watched URL and at the mail, under the current config.
	Fetch   func(ctx context.Context, url string) (string, error)
	NewMail func(ctx context.Context, position string) (listing, next string, err error)
}

// Scheduler fires what is due while Serve runs.
type Scheduler struct{ Options }

// New returns a Scheduler that is not serving yet.
func New(o Options) *Scheduler { return &Scheduler{o} }

// Serve runs until ctx ends.
func (s *Scheduler) Serve(ctx context.Context) error { <-ctx.Done(); return nil }

// Feature offers the cron tool.
func (s *Scheduler) Feature(context.Context, *runs.Active) error { return nil }

// Commands show and control the schedule.
func (s *Scheduler) Commands() command.Table { return nil }
