package memory

import (
	"io/fs"
	"os"
	"sync"
	"time"
)

const (
	maxCached = 2 << 20
	// settled is the coarsest clock of a file system. A younger file could change again and keep its time.
	settled = 2 * time.Second
)

// unchanged caches the notes. Opening years of them at every search would cost far more than listing them.
var unchanged cache

// cache holds the content of files for as long as their identity, size and time stay the same.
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
	if err != nil || !info.Mode().IsRegular() || time.Since(info.ModTime()) < settled {
		return load()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	old, ok := c.files[key]
	if ok && os.SameFile(old.info, info) && old.info.ModTime().Equal(info.ModTime()) && old.info.Size() == info.Size() {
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
