package files

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/vigil/vigil/internal/sandbox"
	"github.com/vigil/vigil/internal/store"
)

// A file is marked if it changed within an exposed span, or if it holds what a marked file held. It stays so until it
// is deleted or emptied. Marks are in the store, and reach it by the journal, together with the changes.

const (
	// cutOff is the exposure of a command that a crash ended. Nothing tells what it had read by then.
	cutOff = "a command that a crash cut off"
	// unknown is the exposure of what may be marked, if the marks cannot be read.
	unknown = "a file whose origin could not be checked"
	// contentLife is how long a marked content is known at least, in case it turns up under another name.
	contentLife = 365 * 24 * time.Hour
)

// marks are exposures by path, and by the size of a content. In a batch, an empty one takes a path's mark off.
type marks struct {
	Paths    map[string]string
	Contents map[int64][]store.ContentMark
	// Names are those of new files, folders and links, and the links' targets. They hold wherever they turn up.
	Names map[string]string
	// Roots are those of the exposed runs that may have given the Names.
	Roots []string
}

func newMarks() marks {
	return marks{Paths: map[string]string{}, Contents: map[int64][]store.ContentMark{}, Names: map[string]string{}}
}

func (m marks) empty() bool { return len(m.Paths)+len(m.Contents)+len(m.Names) == 0 }

func (m marks) set(path string, e entry, source string) {
	m.Paths[path] = source
	m.Contents[e.Size] = append(m.Contents[e.Size], store.ContentMark{
		Size: e.Size, Inode: int64(e.Inode), Modified: e.Modified, Changed: e.Changed, Hash: e.Hash, Exposure: source,
	})
}

func (m marks) enter(tx *store.Tx) (err error) {
	for path, source := range m.Paths {
		err = errors.Join(err, tx.SetFileExposure(path, source))
	}
	for name, source := range m.Names {
		err = errors.Join(err, tx.MarkName(name, source, m.Roots))
	}
	for _, contents := range m.Contents {
		for _, c := range contents {
			err = errors.Join(err, tx.AddContentMark(c))
		}
	}
	return err
}

// exposureOfContent returns the exposure of a file that is one of the marked ones, or a later copy of one.
// An earlier file with the same content is where that content came from.
func exposureOfContent(marked []store.ContentMark, e entry, hash func() string) string {
	for _, c := range marked {
		moved := c.Inode == int64(e.Inode) && c.Modified == e.Modified
		if moved || c.Hash != "" && e.Changed >= c.Changed && c.Hash == hash() {
			return c.Exposure
		}
	}
	return ""
}

// markedPaths returns the exposures of all marked paths. The caller holds mu.
func (k *Keeper) markedPaths() (map[string]string, error) {
	stored, err := k.Store.FileMarks()
	paths := make(map[string]string, len(stored))
	for _, m := range stored {
		paths[m.Path] = m.Exposure
	}
	for _, b := range k.found {
		maps.Copy(paths, b.Marks.Paths)
	}
	maps.DeleteFunc(paths, func(_, source string) bool { return source == "" })
	return paths, err
}

// markedContents returns the marks of contents of a size. The caller holds mu.
func (k *Keeper) markedContents(size int64) ([]store.ContentMark, error) {
	marked, err := k.Store.ContentMarks(size, size)
	for _, b := range k.found {
		marked = append(marked, b.Marks.Contents[size]...)
	}
	return marked, err
}

// writerOf returns the exposure of an open span that may have written to a path. A write that names the path
// explains it fully. Among commands nothing tells which it was, so any exposed one counts.
func (k *Keeper) writerOf(path string, exposures map[*span]string) (source string) {
	for _, s := range k.open {
		if s.Precision == exact && s.Paths[path] {
			return exposures[s]
		}
		if s.covers(path) {
			source = cmp.Or(source, exposures[s])
		}
	}
	return source
}

func (k *Keeper) exposures() map[*span]string {
	exposures := map[*span]string{}
	for _, s := range k.open {
		exposures[s] = s.exposure()
	}
	return exposures
}

// mark returns how some findings change the marks. It is called before they are in the index.
func (k *Keeper) mark(found []*finding) marks {
	next, exposures := newMarks(), k.exposures()
	for s, source := range exposures {
		if source != "" {
			next.Roots = append(next.Roots, s.By.Root)
		}
	}
	for _, f := range found {
		if f.unseen || !f.now.Exists || f.old.Exists && f.old.Link == f.now.Link {
			continue
		}
		if source := k.writerOf(f.path, exposures); source != "" {
			next.Names[filepath.Base(f.path)], next.Names[string(f.now.Link)] = source, source
		}
	}
	found = slices.DeleteFunc(slices.Clone(found), func(f *finding) bool {
		return !isFile(f.old.Version) && !isFile(f.now.Version) || sameContent(f.old.Version, f.now.Version)
	})
	if len(found) == 0 {
		return next
	}
	paths, err := k.markedPaths()
	k.fail(err)
	bySize := map[int64][]store.ContentMark{}
	for _, f := range found {
		if !isFile(f.now.Version) || f.now.Size == 0 {
			if paths[f.path] != "" {
				next.Paths[f.path] = ""
			}
			continue
		}
		source := cmp.Or(paths[f.path], k.writerOf(f.path, exposures))
		if source == "" {
			if _, known := bySize[f.now.Size]; !known {
				bySize[f.now.Size], err = k.markedContents(f.now.Size)
				k.fail(err)
			}
			source = exposureOfContent(bySize[f.now.Size], f.now, func() string { return f.now.Hash })
		}
		if source != "" {
			next.set(f.path, f.now, source)
		}
	}
	return next
}

// markCache returns marks for what an exposed command has left in its cache, of which there is no index.
func markCache(s *span) marks {
	next, source := newMarks(), s.exposure()
	if s.Cache == "" || source == "" {
		return next
	}
	_ = filepath.WalkDir(s.Cache, func(path string, _ fs.DirEntry, _ error) error { // It skips what has gone.
		e, err := look(unix.AT_FDCWD, path)
		if err == nil && isFile(e.Version) && e.Size > 0 && e.changedWithinTick(s.Began) {
			next.set(path, e, source)
		}
		return nil
	})
	return next
}

// withMarks adds marks to a step, if there are any.
func (s step) withMarks(m marks) step {
	if !m.empty() {
		s.Found = append(s.Found, batch{Key: rand.Text(), Marks: m})
	}
	return s
}

// exposureOf returns the exposure of a file as it is now, even if no walk has seen it yet.
func (k *Keeper) exposureOf(path string) string {
	now, err := look(unix.AT_FDCWD, path)
	if err != nil || !isFile(now.Version) || now.Size == 0 {
		return ""
	}
	source, candidates, err := k.lookUp(path, now)
	if err != nil {
		return unknown
	}
	if source != "" {
		return source
	}
	return exposureOfContent(candidates, now, sync.OnceValue(func() string { return hashOf(path) }))
}

// lookUp returns a file's exposure, or else the marked contents that it could hold.
func (k *Keeper) lookUp(path string, now entry) (source string, candidates []store.ContentMark, err error) {
	k.lock()
	defer k.mu.Unlock()
	source, err = k.Store.FileExposure(path)
	for _, b := range k.found {
		if newer, ok := b.Marks.Paths[path]; ok {
			source = newer
		}
	}
	old := k.index.get(path)
	unchanged := old.sameStat(now) && (!old.Recent || old.Hash == hashOf(path))
	if source != "" || err != nil || unchanged {
		return source, nil, err
	}
	candidates, err = k.markedContents(now.Size)
	return k.writerOf(path, k.exposures()), candidates, err
}

// hashOf returns "" for a file that cannot be read.
func hashOf(path string) string {
	file, err := sandbox.OpenExactly(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	hash, _, err := copyHashed(io.Discard, file)
	if err != nil {
		return ""
	}
	return hash
}

// adoptMarks gives their content's mark to the files that were marked by path alone, such as a chat's attachments,
// so that a rename does not lose it.
func (k *Keeper) adoptMarks() error {
	k.lock()
	defer k.mu.Unlock()
	paths, err := k.markedPaths()
	next := newMarks()
	for path, source := range paths {
		if k.index.get(path).Exists {
			continue
		}
		now, lookErr := look(unix.AT_FDCWD, path)
		if lookErr != nil || !isFile(now.Version) || now.Size == 0 {
			continue
		}
		known, readErr := k.markedContents(now.Size)
		err = errors.Join(err, readErr)
		if exposureOfContent(known, now, func() string { return "" }) == "" {
			now.Hash = hashOf(path)
			next.set(path, now, source)
			next.Names[filepath.Base(path)] = source
		}
	}
	if !next.empty() {
		k.commit(step{}.withMarks(next))
	}
	return err
}

// pruneMarks forgets the paths that have gone, and the contents that are in no marked file and that no undo can bring
// back.
func (k *Keeper) pruneMarks() error {
	if err := k.deliver(); err != nil {
		return err
	}
	return k.Store.Write(func(tx *store.Tx) error {
		paths, pathsErr := tx.FileMarks()
		contents, err := tx.ContentMarks(0, math.MaxInt64)
		k.lock()
		defer k.mu.Unlock()
		if err = errors.Join(pathsErr, err); err != nil || len(k.open)+len(k.found) > 0 {
			return err
		}
		present := map[[2]int64]bool{} // By inode and time.
		for _, m := range paths {
			now, lookErr := look(unix.AT_FDCWD, m.Path)
			present[[2]int64{int64(now.Inode), now.Modified}] = true
			if lookErr == nil && !now.Exists {
				err = errors.Join(err, tx.SetFileExposure(m.Path, ""))
			}
		}
		for _, c := range contents {
			kept := c.Hash != "" && k.contents.has(Version{Exists: true, Hash: c.Hash, Size: c.Size})
			old := time.Duration(kernelTime()-c.Changed) > contentLife
			if old && !kept && !present[[2]int64{c.Inode, c.Modified}] {
				err = errors.Join(err, tx.RemoveContentMark(c))
			}
		}
		return err
	})
}
