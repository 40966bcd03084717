package run

import (
	"context"
	"sync/atomic"
)

// Reading is the exposure of a command that has no run, such as a watch's. The Policy's sandbox finds it in the
// command's context, and says how to learn what the command has opened.
type Reading struct{ find atomic.Value }

type readingKey struct{}

// WithReading returns the context in which to run such a command.
func WithReading(ctx context.Context) (context.Context, *Reading) {
	r := &Reading{}
	return context.WithValue(ctx, readingKey{}, r), r
}

// ReadingIn returns the Reading in a context, or nil.
func ReadingIn(ctx context.Context) *Reading {
	r, _ := ctx.Value(readingKey{}).(*Reading)
	return r
}

// Follow sets the function that ExposedBy asks.
func (r *Reading) Follow(find func() string) { r.find.Store(find) }

// ExposedBy returns the mark of a file that the command has opened by now, or "".
func (r *Reading) ExposedBy() string {
	if find, ok := r.find.Load().(func() string); ok {
		return find()
	}
	return ""
}
