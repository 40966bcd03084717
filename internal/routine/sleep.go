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

// idlePeriod is how often an idle daemon looks at what tells it of no change, such as the wall clock.
const idlePeriod = time.Minute

// UntilIdleLook is the wait until the next such look. All that use it wake together, which costs one waking.
func UntilIdleLook() time.Duration { return untilLookAfter(time.Now().UnixNano()) }

func untilLookAfter(unixNano int64) time.Duration {
	return idlePeriod - time.Duration(unixNano)%idlePeriod
}
