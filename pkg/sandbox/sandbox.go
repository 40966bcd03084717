package sandbox

import (
	"path/filepath"
	"sync"
)

// Sandbox holds files and commands to grants. One serves a whole process, and is safe for concurrent use.
type Sandbox struct {
	private []string
	// writing keeps the writes to one file in turn. A hash of its path picks the lock.
	writing [32]sync.Mutex
}

// New returns a sandbox in which no grant reaches the private files and folders, wherever they lie.
func New(private ...string) *Sandbox {
	s := &Sandbox{}
	for _, path := range private {
		if absolute, err := filepath.Abs(path); err == nil && path != "" {
			s.private = append(s.private, absolute)
		}
	}
	return s
}
