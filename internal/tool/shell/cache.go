package shell

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/vigil/vigil/internal/sandbox"
)

// cacheLife is how long a cache is kept after its last command.
const cacheLife = 14 * 24 * time.Hour

// CacheFor returns the folder in root where commands with these rights keep their caches.
// Only equal rights share one, because a cache holds code that later commands run.
// A guarded run, which may not change instruction files, is kept apart from one that may.
func CacheFor(root string, grant sandbox.Grant, guarded bool) string {
	rights, _ := json.Marshal([]any{grant, guarded}) // A grant always has a JSON form.
	sum := sha256.Sum256(rights)
	return filepath.Join(root, fmt.Sprintf("%x", sum[:16]))
}

// useCache returns the folder, or "" if there can be none, so that the command gets a temporary one.
// Making a new cache removes those that have gone unused, such as the caches of rights that have since changed.
func useCache(dir string) string {
	if dir == "" || os.Chtimes(dir, time.Time{}, time.Now()) == nil {
		return dir
	}
	others, _ := os.ReadDir(filepath.Dir(dir))
	for _, other := range others {
		if info, err := other.Info(); err == nil && time.Since(info.ModTime()) > cacheLife {
			_ = os.RemoveAll(filepath.Join(filepath.Dir(dir), other.Name())) // The next new cache tries again.
		}
	}
	if os.MkdirAll(dir, 0o700) != nil {
		return ""
	}
	return dir
}
