// This file tells a run's changes from those that others make meanwhile. The kernel does not say who has changed a
// file, so it goes by times, and a change that those leave in doubt is unsure.

package files

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// brief is the longest that a command may run for all that changes meanwhile to count as its work.
	brief = 3 * time.Second
	// stampLag is how far the time that a file is given may lag behind the clock.
	stampLag = 50 * time.Millisecond
)

// deathNote is the file that a command's supervisor writes once it has ended the command of a daemon that died.
func (k *Keeper) deathNote() string { return filepath.Join(filepath.Dir(k.journal.path), "ended") }

// afterCrash tells the open spans when their commands died, and clears away what a write had begun.
func (k *Keeper) afterCrash() {
	for _, s := range k.open {
		s.cutOff = true
		if s.walks() {
			s.until = k.timeOfDeath(s)
		}
		removeTemporaries(s.Paths)
	}
	_ = os.Remove(k.deathNote()) // An old one is older than any later span.
}

// timeOfDeath gives a supervisor a moment to end its command. It returns 0 if none says that it has, as after a loss
// of power.
func (k *Keeper) timeOfDeath(s *span) int64 {
	for range 20 {
		if note, _ := look(unix.AT_FDCWD, k.deathNote()); note.Changed >= s.Since-int64(stampLag) {
			return note.Changed
		}
		time.Sleep(stampLag)
	}
	return 0
}

// removeTemporaries removes the files beside some paths that were never renamed into place.
func removeTemporaries(paths map[string]bool) {
	cleaned := map[string]bool{}
	for path := range paths {
		if dir := filepath.Dir(path); !cleaned[dir] {
			cleaned[dir] = true
			items, _ := os.ReadDir(dir) // It may not have been made yet.
			for _, item := range items {
				if isTemporary(item.Name()) {
					_ = os.Remove(filepath.Join(dir, item.Name())) // One that stays does no harm.
				}
			}
		}
	}
}

// walks reports whether a span is over whole folders, and does not name what it writes.
func (s *span) walks() bool { return len(s.Area.Roots) > 0 }

// authorsOf returns the most precise of the open spans that cover a finding, one for each run.
// Where several commands ran at once, nothing tells which of them it was, so the undo of any puts it back.
func (k *Keeper) authorsOf(f *finding) (authors []*span) {
	for _, s := range k.open {
		switch {
		case f.unseen || !s.covers(f.path) || s.diedBefore(f):
		case len(authors) == 0 || s.Precision > authors[0].Precision:
			authors = []*span{s}
		case s.Precision < authors[0].Precision:
		case !slices.ContainsFunc(authors, func(other *span) bool { return other.By.Run == s.By.Run }):
			authors = append(authors, s)
		}
	}
	return authors
}

// diedBefore reports whether a file was written after a crash had ended the span's command.
func (s *span) diedBefore(f *finding) bool {
	return s.cutOff && s.walks() && s.until != 0 && isFile(f.now.Version) && f.now.Changed > s.until
}

// doubts reports whether somebody else may well have made a change within the span.
func (s *span) doubts(f *finding) bool {
	switch {
	case !s.walks():
		return s.cutOff && s.Restores == nil && isFile(f.now.Version) && f.now.Changed > s.Since+int64(brief)
	case s.Precision == background:
		return true
	case s.cutOff: // A file that is older than the span came with a folder that was moved, at any time.
		at := lastChange(f.path)
		return at > s.until || at < s.Since-int64(stampLag) || s.until > s.Since+int64(brief)
	case s.ahead != nil && s.until != 0 && lastChange(f.path) > s.until: // It came while the copies were made.
		return true
	}
	return cmp.Or(s.until, kernelTime()) > s.ready+int64(brief)
}

// lastChange returns when a path was last changed, or if it has gone, the nearest folder above it.
func lastChange(path string) int64 {
	var stat unix.Stat_t
	for unix.Lstat(path, &stat) != nil && path != filepath.Dir(path) {
		path = filepath.Dir(path)
	}
	return stat.Ctim.Nano()
}
