// Package await lets a test wait for a change in a fake.
package await

import (
	"time"

	"github.com/vigil/vigil/internal/routine"
)

// Patience is how long a test waits before it fails.
const Patience = 30 * time.Second

// Until asks done after every change, and reports whether it held within Patience.
func Until(changes *routine.Signal, done func() bool) bool {
	deadline := time.After(Patience)
	for {
		changed := changes.Next()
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
