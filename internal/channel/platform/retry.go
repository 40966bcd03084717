package platform

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/vigil/vigil/internal/routine"
	"github.com/vigil/vigil/pkg/chat"
)

// The usual bounds of Pauses.
const (
	FirstPause   = 250 * time.Millisecond
	LongestPause = time.Minute
)

// Pauses are the waits between attempts, each about twice the last.
type Pauses struct{ gaps backoff.ExponentialBackOff }

// NewPauses returns pauses that grow from first to longest.
func NewPauses(first, longest time.Duration) *Pauses {
	return &Pauses{backoff.ExponentialBackOff{
		InitialInterval: first, MaxInterval: longest, Multiplier: 2, RandomizationFactor: 0.25,
	}}
}

// Reset makes the next pause the first.
func (p *Pauses) Reset() { p.gaps.Reset() }

// After waits out a failure, for longer if that is a rate limit which asks so. It reports whether ctx still lasts.
func (p *Pauses) After(ctx context.Context, failure error) bool {
	wait := p.gaps.NextBackOff()
	if limited, ok := errors.AsType[*chat.RateLimitError](failure); ok {
		wait = max(wait, limited.Wait)
	}
	return routine.Sleep(ctx, wait)
}

// AfterConnection is After for a connection that was made at a time. One that has lasted starts the pauses afresh.
func (p *Pauses) AfterConnection(ctx context.Context, made time.Time, failure error) bool {
	if time.Since(made) > time.Minute {
		p.Reset()
	}
	return p.After(ctx, failure)
}

// IsFinalStatus reports whether a file server's refusal would be the same on another attempt.
func IsFinalStatus(status int) bool {
	return status < http.StatusInternalServerError && status != http.StatusTooManyRequests
}
