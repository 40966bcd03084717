package files

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/vigil/vigil/internal/disk"
	"github.com/vigil/vigil/internal/sandbox"
)

// maxPath is the longest path that Linux opens. A folder that lies deeper counts as one that cannot be listed.
const maxPath = 4096

var tempNameLength = len(disk.TempPrefix + rand.Text())

// finding is a path whose entry may be out of date.
type finding struct {
	path     string
	old, now entry
	// unseen is set if it lies in a folder that could not be listed before, so that it need not be new.
	unseen bool
}

// walk compares the disk with the index. It reads no content, changes nothing, and follows no link.
type walk struct {
	index *index
	area  sandbox.Area
	// fits reports whether a file of that size, of which there is no copy yet, could be kept now.
	fits  func(size int64) bool
	found map[string]*finding
}

// run looks at each of the paths, and at all that lies under the area's roots.
func (w *walk) run(paths map[string]bool) []*finding {
	w.found = map[string]*finding{}
	reached := map[string]bool{"/": true}
	for _, path := range slices.Sorted(maps.Keys(paths)) { // A folder comes before what is in it.
		if !reached[filepath.Dir(path)] {
			continue
		}
		old := w.index.get(path)
		now, err := look(unix.AT_FDCWD, path)
		if err != nil {
			continue
		}
		now.Unlisted = old.Unlisted && now.Mode.IsDir()
		reached[path] = now.Mode.IsDir()
		if w.differs(old, now) {
			w.add(&finding{path: path, old: old, now: now})
		}
	}
	for _, root := range w.area.Roots {
		if reached[root] && w.area.Has(root) {
			w.root(root)
		}
	}
	return slices.SortedFunc(maps.Values(w.found), func(a, b *finding) int { return strings.Compare(a.path, b.path) })
}

func (w *walk) root(path string) {
	dir, err := sandbox.OpenDirExactly(path, false)
	if err != nil {
		return
	}
	defer dir.Close()
	if folder, err := dir.Open("."); err == nil {
		w.folder(folder, path, false)
	}
}

// folder walks an open folder and closes it. It reports whether it could be listed.
func (w *walk) folder(folder *os.File, dir string, unseen bool) bool {
	defer folder.Close()
	names, err := folder.Readdirnames(-1)
	if err != nil || len(dir) > maxPath {
		return false
	}
	fd, known, met := int(folder.Fd()), w.index.folders[dir], 0
	for _, name := range names {
		old := known[name]
		now, err := look(fd, name)
		if err != nil {
			return false
		}
		if old.Exists {
			met++
		}
		if !now.Mode.IsDir() && !w.differs(old, now) || isTemporary(name) {
			continue
		}
		path := filepath.Join(dir, name)
		if !w.area.Has(path) {
			continue
		}
		if now.Mode.IsDir() {
			sub, err := unix.Openat(fd, name, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
			now.Unlisted = err != nil || !w.folder(os.NewFile(uintptr(sub), path), path, unseen || old.Unlisted)
		}
		if w.differs(old, now) {
			w.add(&finding{path: path, old: old, now: now, unseen: unseen && !old.Exists})
		}
	}
	if met < len(known) {
		slices.Sort(names)
		for name, old := range known {
			if _, present := slices.BinarySearch(names, name); !present {
				w.add(&finding{path: filepath.Join(dir, name), old: old})
			}
		}
	}
	return true
}

func (w *walk) differs(old, now entry) bool {
	return !old.sameStat(now) || old.Recent || old.Unlisted != now.Unlisted ||
		isFile(old.Version) && old.Hash == "" && w.fits(old.Size)
}

// add notes a finding. If a folder has gone, so has all that was in it.
func (w *walk) add(f *finding) {
	w.found[f.path] = f
	if f.now.Mode.IsDir() {
		return
	}
	for name, old := range w.index.folders[f.path] {
		w.add(&finding{path: filepath.Join(f.path, name), old: old})
	}
}

// look describes what has that name in a folder, which may be nothing.
func look(folder int, name string) (entry, error) {
	var stat unix.Stat_t
	err := unix.Fstatat(folder, name, &stat, unix.AT_SYMLINK_NOFOLLOW)
	if errors.Is(err, fs.ErrNotExist) {
		return entry{}, nil
	} else if err != nil {
		return entry{}, err
	}
	e := entryOf(&stat)
	if e.Mode.Type() == fs.ModeSymlink {
		var target [maxPath]byte
		length, err := unix.Readlinkat(folder, name, target[:])
		if err != nil {
			return entry{}, err
		}
		e.Link = rawPath(target[:length])
	}
	return e, nil
}

// isTemporary reports whether a name is that of a file which Vigil is about to rename into place.
func isTemporary(name string) bool {
	return len(name) == tempNameLength && strings.HasPrefix(name, disk.TempPrefix)
}

// withFolders returns the paths and all the folders above them.
func withFolders(paths []string) map[string]bool {
	all := map[string]bool{}
	for _, path := range paths {
		for ; path != filepath.Dir(path) && !all[path]; path = filepath.Dir(path) {
			all[path] = true
		}
	}
	return all
}
