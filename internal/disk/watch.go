// This file tells of a file's changes, so that nobody has to keep looking at it.

package disk

import (
	"os"
	"path/filepath"
	"runtime"

	"github.com/fsnotify/fsnotify"
)

// Watcher follows one file. It misses what the kernel does not see, such as an edit by another machine, so its
// user still looks now and then. The zero value is ready, and is for one goroutine.
type Watcher struct {
	notify  *fsnotify.Watcher
	path    string
	changed chan struct{}
}

// Watch returns a channel that receives once the file at path may have been made, changed, replaced or removed.
// Call it before each reading of the file. It returns nil if the file cannot be watched.
func (w *Watcher) Watch(path string) <-chan struct{} {
	if w.notify == nil {
		notify, err := fsnotify.NewWatcher()
		if err != nil {
			return nil
		}
		w.notify, w.changed = notify, make(chan struct{}, 1)
		go forward(notify, w.changed)
	}
	// On macOS, watching a folder takes a descriptor for each of its entries.
	if _, err := os.Lstat(path); err != nil && runtime.GOOS == "linux" {
		path = filepath.Dir(path)
	}
	if path != w.path {
		_ = w.notify.Remove(w.path) // It fails if that file is gone.
		w.path = path
	}
	if w.notify.Add(path) != nil {
		return nil
	}
	return w.changed
}

// forward takes an error for a change too, since it means that some were lost.
func forward(from *fsnotify.Watcher, changed chan<- struct{}) {
	for open := true; open; {
		select {
		case _, open = <-from.Events:
		case _, open = <-from.Errors:
		}
		select {
		case changed <- struct{}{}:
		default:
		}
	}
}

// Close ends the watching.
func (w *Watcher) Close() error {
	if w.notify == nil {
		return nil
	}
	return w.notify.Close()
}
