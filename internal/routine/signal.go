// This file lets any number of goroutines wait for the next time that something happens.

package routine

import "sync/atomic"

// Signal wakes all who wait for it. Its zero value is ready, and costs nothing while nobody waits.
type Signal struct{ waiting atomic.Pointer[chan struct{}] }

// Next returns a channel that the next Fire closes.
func (s *Signal) Next() <-chan struct{} {
	for {
		if waiting := s.waiting.Load(); waiting != nil {
			return *waiting
		}
		s.waiting.CompareAndSwap(nil, new(make(chan struct{})))
	}
}

// Awaited reports whether Next has been called since the last Fire.
func (s *Signal) Awaited() bool { return s.waiting.Load() != nil }

// Fire never blocks.
func (s *Signal) Fire() {
	if waiting := s.waiting.Swap(nil); waiting != nil {
		close(*waiting)
	}
}
