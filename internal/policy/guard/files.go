package guard

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"unicode/utf8"

	"github.com/vigil/vigil/internal/disk"
	"github.com/vigil/vigil/internal/store"
)

// Limits on a workspace's instruction files, skills included.
const (
	MaxEntries = 10_000
	MaxBytes   = 32 << 20
)

var errTooMuch = fmt.Errorf("that is over the limit of %d files and folders or %d MiB", MaxEntries, MaxBytes>>20)

// entries are files, folders and links by their paths in a workspace.
type entries = map[string]store.FileState

// reading is some entries, with their contents by hash.
type reading struct {
	entries  entries
	contents map[string][]byte
}

// read describes some paths of a workspace, in any letter case, and all beneath them. It follows no link.
// Of the folders on the way to them, it lists only those that are something else.
func read(dir string, names []string) (reading, error) {
	r := reading{entries{}, map[string][]byte{}}
	var size int64
	folded := make([]string, len(names)) // Once, since the workspace's top folder may hold thousands of files.
	for i, name := range names {
		folded[i] = filepath.Clean(disk.Fold(name))
	}
	leadsToOne := func(name string) bool {
		name = disk.Fold(name)
		return slices.ContainsFunc(folded, func(w string) bool { return disk.InsideClean(w, name) })
	}
	var walk func(folder string, whole bool) error
	walk = func(folder string, whole bool) error {
		children, err := os.ReadDir(filepath.Join(dir, folder))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		for _, child := range children {
			name := path.Join(folder, child.Name())
			wanted := whole || slices.ContainsFunc(names, func(w string) bool { return strings.EqualFold(name, w) })
			if !wanted && !leadsToOne(name) {
				continue
			}
			if wanted || !child.IsDir() {
				if r.entries[name], err = r.describe(filepath.Join(dir, name)); err != nil {
					return fmt.Errorf("%q: %w", name, err)
				}
				size += r.entries[name].Size
				if size > MaxBytes || len(r.entries) > MaxEntries {
					return errTooMuch
				}
			}
			if child.IsDir() {
				if err := walk(name, wanted); err != nil {
					return err
				}
			}
		}
		return nil
	}
	return r, walk(".", false)
}

// describe returns the state of a path. If that is a file, it also stores its content in the reading.
func (r reading) describe(name string) (s store.FileState, err error) {
	info, err := os.Lstat(name)
	if err != nil {
		return s, err
	}
	s = store.FileState{Exists: true, Mode: info.Mode() & (fs.ModeType | fs.ModePerm)}
	switch {
	case s.Mode.IsDir():
	case s.Mode.Type() == fs.ModeSymlink:
		s.Mode = fs.ModeSymlink
		s.Link, err = os.Readlink(name)
	case s.Mode.IsRegular():
		file, err := os.OpenFile(name, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
		if err != nil {
			return s, err
		}
		defer file.Close()
		data, err := io.ReadAll(io.LimitReader(file, MaxBytes+1))
		if err != nil {
			return s, err
		}
		s.Hash, s.Size = hash(data), int64(len(data))
		r.contents[s.Hash] = data
	default:
		err = errors.New("it is a pipe, socket or device; remove it")
	}
	if err == nil && !utf8.ValidString(name+s.Link) {
		err = errors.New("its name is not UTF-8; rename it")
	}
	return s, err
}

// compare lists the differences, with each folder before what it holds.
func compare(from, to entries) (changes []store.FileChange) {
	for _, name := range allPaths(from, to) {
		if from[name] != to[name] {
			changes = append(changes, store.FileChange{Path: name, From: from[name], To: to[name]})
		}
	}
	return changes
}

func allPaths(a, b entries) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b)))))
}
