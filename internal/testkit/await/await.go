// Package await lets a test wait for a condition.
package await

import (
	"sync"
	"time"

	"github.com/vigil/vigil/internal/routine"
)

// Patience is how long a test waits for a fake before it fails.
const Patience = 30 * time.Second

// Mutex guards a fake's state, and tells of its changes. The zero value is ready.
type Mutex struct {
	sync.Mutex
	Changed routine.Signal
}

// Change locks. The function that it returns unlocks, and wakes whoever waits.
func (m *Mutex) Change() (unlock func()) {
	m.Lock()
	return func() {
		m.Changed.Fire()
		m.Unlock()
	}
}

// Until asks done after every change, without the lock, and reports whether it held within Patience.
func (m *Mutex) Until(done func() bool) bool {
	deadline := time.After(Patience)
	for {
		changed := m.Changed.Next()
		if done() {
			return true
		}
		select {
		case <-changed:
		case <-deadline:
			return false
		}
	}
}

// Within is for what tells of no change. It keeps asking done, and reports whether it held within the limit.
// It asks less often as the wait grows, so that it leaves a busy machine to what it waits for.
func Within(limit time.Duration, done func() bool) bool {
	began := time.Now()
	for !done() {
		waited := time.Since(began)
		if waited > limit {
			return false
		}
		time.Sleep(5*time.Millisecond + min(waited/10, 200*time.Millisecond))
	}
	return true
}
