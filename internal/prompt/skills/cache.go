package skills

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/vigil/vigil/internal/disk"
	"github.com/vigil/vigil/internal/sandbox"
)

// Cache saves each run from reading every skill, since checking a path against a grant takes dozens of system calls.
// It reads again as soon as a file or folder has changed. The zero Cache is empty.
type Cache struct {
	scans sync.Map // A *cached for each grant's paths.
}

type cached struct {
	entries []entry
	// seen has each path as it was before it was read, or nil if it was not there.
	seen map[string]fs.FileInfo
}

// Load is the package's Load, for the workspace as grant sees it.
func (c *Cache) Load(grant sandbox.Grant, workspace fs.FS, keys Keys) ([]Skill, []Problem) {
	key := fmt.Sprintf("%q %q %q %q %t",
		grant.Workspace, grant.ReadPaths, grant.WritePaths, grant.DenyPaths, grant.Unrestricted)
	if old, ok := c.scans.Load(key); ok && old.(*cached).isCurrent() {
		return assess(old.(*cached).entries, keys)
	}
	now, keep := &cached{seen: map[string]fs.FileInfo{}}, true
	now.entries = scan(workspace, func(name string) {
		name = filepath.Join(grant.Workspace, name)
		info, err := os.Stat(name)
		now.seen[name] = info
		keep = keep && (err != nil || time.Since(info.ModTime()).Abs() > disk.TimeStep)
	})
	if keep && len(now.entries) > 0 {
		c.scans.Store(key, now)
	} else {
		c.scans.Delete(key)
	}
	return assess(now.entries, keys)
}

func (c *cached) isCurrent() bool {
	for name, was := range c.seen {
		if is, _ := os.Stat(name); !disk.SameVersion(was, is) {
			return false
		}
	}
	return true
}
