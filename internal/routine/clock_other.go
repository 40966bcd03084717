//go:build !linux

package routine

import "context"

// FollowClock does nothing here, so a clock that has jumped is noticed at the next idle look.
func FollowClock(context.Context, func()) error { return nil }
