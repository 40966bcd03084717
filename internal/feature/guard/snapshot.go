package guard

import (
	"crypto/sha256"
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
	"time"
	"unicode/utf8"

	"golang.org/x/sys/unix"

	"github.com/vigil/vigil/internal/store"
)

const (
	maxEntries = 10_000
	maxBytes   = 32 << 20
	maxLinks   = 40
	// clockStep is the coarsest step of a file system's clock. Two writes within one can leave the same times.
	clockStep = 2 * time.Second
)

var errTooMuch = fmt.Errorf("they are over the limit of %d files and folders or %d MiB; move what is large out of skills/", maxEntries, maxBytes>>20)

type entries = map[string]store.FileEntry

// reading is a snapshot with the contents that had to be read for it, by hash.
type reading struct {
	store.Snapshot
	contents map[string][]byte
}

// take reads the instruction files, and whatever else in the workspace their links lead to.
func take(dir string, last store.Snapshot) (reading, error) {
	watched := slices.Clone(instructions)
	covered := func(name string) bool {
		return slices.ContainsFunc(watched, func(w string) bool { return within(name, w) })
	}
	for {
		known := len(watched)
		found, err := survey(dir, watched)
		if err != nil {
			return reading{}, err
		}
		names := slices.Clone(instructions)
		for name, entry := range found {
			if entry.Link != "" && covered(name) {
				names = append(names, name)
			}
		}
		for _, name := range slices.Sorted(slices.Values(names)) {
			if target := resolve(dir, found, name); filepath.IsLocal(target) && target != "." && !covered(target) {
				watched = append(watched, target)
			}
		}
		if known == len(watched) {
			return hashed(dir, watched, found, last)
		}
	}
}

// resolve follows the links that found holds. The result is relative to the workspace, though it may lie outside.
func resolve(dir string, found entries, name string) string {
	done, todo := ".", strings.Split(name, "/")
	for links := 0; len(todo) > 0; {
		next := path.Join(done, todo[0])
		link := found[next].Link
		if todo = todo[1:]; link == "" || links == maxLinks {
			done = next
			continue
		}
		if links++; filepath.IsAbs(link) {
			base := dir
			if !within(link, dir) {
				base = followed(dir)
			}
			link, _ = filepath.Rel(base, link) // Both are absolute.
			done = "."
		}
		todo = append(strings.Split(link, "/"), todo...)
	}
	return done
}

// survey describes the watched paths, in any letter case, and all beneath them. It follows no link and reads no file.
// Of the folders on the way to them, it lists only those that are something else.
func survey(dir string, watched []string) (entries, error) {
	found := entries{}
	var size int64
	var walk func(folder string, whole bool) error
	walk = func(folder string, whole bool) error {
		children, err := os.ReadDir(filepath.Join(dir, folder))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		for _, child := range children {
			name := path.Join(folder, child.Name())
			wanted := whole || slices.ContainsFunc(watched, func(w string) bool { return strings.EqualFold(name, w) })
			if !wanted && !slices.ContainsFunc(watched, func(w string) bool { return within(w, name) }) {
				continue
			}
			if wanted || !child.IsDir() {
				if found[name], err = describe(filepath.Join(dir, name)); err != nil {
					return err
				}
				if size += found[name].Size; size > maxBytes || len(found) > maxEntries {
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
	return found, walk(".", false)
}

func describe(file string) (store.FileEntry, error) {
	var stat unix.Stat_t
	err := unix.Lstat(file, &stat)
	e := store.FileEntry{Inode: stat.Ino, Modified: stat.Mtim.Nano(), Touched: stat.Ctim.Nano()}
	e.Exists, e.Mode = true, fs.FileMode(stat.Mode).Perm()
	switch kind := stat.Mode & unix.S_IFMT; {
	case err != nil:
	case kind == unix.S_IFREG:
		e.Size, e.HardLinked = stat.Size, stat.Nlink > 1
	case kind == unix.S_IFDIR:
		e.Mode |= fs.ModeDir
	case kind == unix.S_IFLNK:
		e.Mode = fs.ModeSymlink
		e.Link, err = os.Readlink(file)
	default:
		err = errors.New("it is a pipe, socket or device; remove it")
	}
	if err == nil && !utf8.ValidString(file+e.Link) {
		err = errors.New("its name is not UTF-8; rename it")
	}
	if err != nil {
		return e, fmt.Errorf("%q: %w", file, err)
	}
	return e, nil
}

// read is survey with the files' hashes.
func read(dir string, watched []string, last store.Snapshot) (reading, error) {
	found, err := survey(dir, watched)
	if err != nil {
		return reading{}, err
	}
	return hashed(dir, watched, found, last)
}

// hashed reads only the files that may have been touched since the last snapshot.
func hashed(dir string, watched []string, found entries, last store.Snapshot) (reading, error) {
	r := reading{store.Snapshot{Workspace: dir, Taken: time.Now(), Watched: watched, Entries: found}, map[string][]byte{}}
	for name, e := range found {
		old := last.Entries[name]
		if e.Hash = old.Hash; !e.Mode.IsRegular() {
			continue
		}
		if e != old || time.Unix(0, e.Touched).Add(clockStep).After(last.Taken) {
			file, err := os.OpenFile(filepath.Join(dir, name), os.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0)
			if err != nil {
				return r, err
			}
			data, err := io.ReadAll(io.LimitReader(file, maxBytes))
			if err = errors.Join(err, file.Close()); err != nil {
				return r, err
			}
			e.Hash, e.Size = fmt.Sprintf("%x", sha256.Sum256(data)), int64(len(data))
			r.contents[e.Hash] = data
		}
		found[name] = e
	}
	return r, nil
}

// touched lists the paths that are not as a snapshot found them, even if they have been changed back.
func touched(s *store.Snapshot) (paths []string) {
	now, err := survey(s.Workspace, s.Watched)
	if err != nil {
		return s.Watched
	}
	return slices.DeleteFunc(allPaths(s.Entries, now), func(name string) bool {
		old := s.Entries[name]
		old.Hash = ""
		return old == now[name]
	})
}

// compare lists the differences, with each folder before what it holds. A new hard link is one, though nothing else differs.
func compare(from, to entries) (changes []store.FileChange) {
	for _, name := range allPaths(from, to) {
		a, b := from[name], to[name]
		if a.FileState != b.FileState || a.HardLinked != b.HardLinked || a.HardLinked && a.Inode != b.Inode {
			changes = append(changes, store.FileChange{Path: name, From: a.FileState, To: b.FileState})
		}
	}
	return changes
}

func allPaths(a, b entries) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b)))))
}
