package guard

import (
	"path/filepath"
	"slices"

	"github.com/vigil/vigil/internal/disk"
	"github.com/vigil/vigil/internal/store"
)

// snapshot is a workspace's instruction files as they stood before a call that is under way.
// The Guard's mu covers it until it is released.
type snapshot struct {
	reading
	dir string
}

// keep registers a snapshot, so that OwnerSaved updates it until it is released. The caller holds mu.
func (g *Guard) keep(dir string, files reading) *snapshot {
	s := &snapshot{files, dir}
	g.snapshots[s] = true
	return s
}

// release returns what has changed since a snapshot, but for an owner's edits, and the files as they are now.
func (g *Guard) release(s *snapshot, reread func(dir string) (reading, error)) ([]store.FileChange, reading, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	delete(g.snapshots, s)
	now, err := reread(s.dir)
	return compare(s.entries, now.entries), now, err
}

// discard releases a snapshot that nobody will compare.
func (g *Guard) discard(s *snapshot) {
	g.mu.Lock()
	defer g.mu.Unlock()
	delete(g.snapshots, s)
}

// OwnerSaved records that an owner has changed a file, which is named by its real path, so that no call under
// way gets the blame. If a call had changed the file before, the whole change is still reported. Held changes
// stay held.
func (g *Guard) OwnerSaved(path string, before, after []byte) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for s := range g.snapshots {
		name, err := filepath.Rel(disk.RealPath(s.dir), path)
		was := s.entries[name]
		changedEarlier := was.Hash != hash(before) && (was.Exists || len(before) > 0)
		if err != nil || !filepath.IsLocal(name) || changedEarlier || !s.covers(name) {
			continue
		}
		if now, err := s.describe(path); err == nil && now.Hash == hash(after) {
			s.entries[name] = now
		}
	}
}

// covers reports whether a file is an instruction file. A daily note, for example, is not.
func (s *snapshot) covers(name string) bool {
	return s.entries[name].Exists || slices.Contains(instructions, name)
}
