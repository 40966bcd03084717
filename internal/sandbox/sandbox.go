package sandbox

import (
	"path/filepath"
	"sync"
)

// The versions of Landlock that added the features we use. On older kernels seccomp covers the last two.
const (
	landlockRefer    = 2 // Linux 5.19: moving files between folders
	landlockTruncate = 3 // Linux 6.2
	landlockSignals  = 6 // Linux 6.12
)

// Sandbox holds files and commands to grants. One serves a whole process, and is safe for concurrent use.
type Sandbox struct {
	private []string
	// landlock is the version of Landlock that confines commands, or 0 if nothing does.
	landlock int
	system   *systemRules
	// writing serializes the writes to each file. A hash of the file's path picks the lock.
	writing    *[32]sync.Mutex
	protection Protection
	readOnly   bool
	recorder   Recorder
	// searching is set behind the Files that Searching returns.
	searching bool
	// listens reports whether a supervisor can make calls for its command.
	listens func() bool
}

// New returns a sandbox in which no grant reaches the private files and folders, wherever they lie.
func New(private ...string) *Sandbox {
	s := &Sandbox{landlock: landlockVersion(), system: &systemRules{}, writing: &[32]sync.Mutex{}}
	s.listens = sync.OnceValue(s.probeListener)
	for _, path := range private {
		if absolute, err := filepath.Abs(path); err == nil && path != "" {
			s.private = append(s.private, absolute)
		}
	}
	return s
}
