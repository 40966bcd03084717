package memory

import (
	"io/fs"
	"sync"
	"time"

	"github.com/vigil/vigil/internal/disk"
)

const maxCached = 2 << 20

// unchanged caches the notes. Opening years of them at every search would cost far more than listing them.
var unchanged cache

// cache holds the content of files for as long as those stay the same.
type cache struct {
	mu    sync.Mutex
	files map[string]cached
	size  int
}

type cached struct {
	info fs.FileInfo
	text string
}

// get returns what load did for the same key and the same version of the file.
func (c *cache) get(key string, entry fs.DirEntry, load func() (string, error)) (string, error) {
	info, err := entry.Info()
	if err != nil || !info.Mode().IsRegular() || time.Since(info.ModTime()) < disk.TimeStep {
		return load()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	old, ok := c.files[key]
	if ok && disk.SameVersion(old.info, info) {
		return old.text, nil
	}
	text, err := load()
	if size := c.size - len(old.text) + len(text); err == nil && size <= maxCached {
		if c.files == nil {
			c.files = map[string]cached{}
		}
		c.files[key], c.size = cached{info, text}, size
	}
	return text, err
}
