// This file waits in a way that can be cancelled.

package routine

import (
	"context"
	"time"
)

// Sleep waits until d has passed or ctx has ended, and reports whether ctx is still alive.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err() == nil
}
