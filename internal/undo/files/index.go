package files

import (
	"io/fs"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

// entry is what the last walk found at a path. The zero value stands for nothing.
type entry struct {
	Version
	// Changed is the inode's change time in nanoseconds, which no program can set back.
	Changed int64
	// Recent is set if the file was read so soon after a change that another could leave its times as they are.
	Recent bool
	// Made is set if a run created it, and nobody else has changed it since.
	Made bool
	// Unlisted is set for a folder that could not be read, so that what is in it is not known.
	Unlisted bool
}

// entryOf describes a file, folder or link, without its content. Pipes, sockets and devices count as nothing.
func entryOf(stat *unix.Stat_t) entry {
	mode := fs.FileMode(stat.Mode) & fs.ModePerm
	if stat.Mode&unix.S_ISUID != 0 {
		mode |= fs.ModeSetuid
	}
	if stat.Mode&unix.S_ISGID != 0 {
		mode |= fs.ModeSetgid
	}
	if stat.Mode&unix.S_ISVTX != 0 {
		mode |= fs.ModeSticky
	}
	switch stat.Mode & unix.S_IFMT {
	case unix.S_IFDIR:
		return entry{Version: Version{Exists: true, Mode: mode | fs.ModeDir}}
	case unix.S_IFLNK:
		return entry{Version: Version{Exists: true, Mode: fs.ModeSymlink}}
	case unix.S_IFREG:
		version := Version{
			Exists: true, Mode: mode, Size: stat.Size, Modified: stat.Mtim.Nano(), Inode: stat.Ino,
		}
		return entry{Version: version, Changed: stat.Ctim.Nano()}
	}
	return entry{}
}

// sameStat reports whether two entries agree in all that can be known without reading a file.
func (e entry) sameStat(other entry) bool {
	return e.Exists == other.Exists && e.Mode == other.Mode && e.Link == other.Link && e.Changed == other.Changed &&
		sameInode(e.Version, other.Version)
}

// changedWithinTick reports whether a change after the moment now could still get the time that the file has.
// Kernels stamp files by a clock that ticks every few milliseconds, and some file systems keep whole seconds, or two.
func (e entry) changedWithinTick(now int64) bool {
	tick := 50 * time.Millisecond
	if e.Changed%int64(time.Second) == 0 {
		tick += 2 * time.Second
	}
	return now-e.Changed < int64(tick)
}

// kernelTime reads the clock that stamps files, which time.Now is not under test.
func kernelTime() int64 {
	var now unix.Timeval
	_ = unix.Gettimeofday(&now) // If it fails, every file counts as recent.
	return now.Nano()
}

// index holds an entry for every path that has been walked, and for the folders above it.
type index struct {
	// folders holds entries by their folder's path, and then by name.
	folders map[string]map[string]entry
	// users counts the entries that have each hash, and size adds up those contents.
	users map[string]int
	size  int64
}

func newIndex() index {
	return index{folders: map[string]map[string]entry{}, users: map[string]int{}}
}

func (x *index) get(path string) entry { return x.folders[filepath.Dir(path)][filepath.Base(path)] }

func (x *index) set(path string, e entry) {
	dir, name := filepath.Dir(path), filepath.Base(path)
	if old := x.folders[dir][name]; old.Hash != "" {
		x.users[old.Hash]--
		if x.users[old.Hash] == 0 {
			delete(x.users, old.Hash)
			x.size -= old.Size
		}
	}
	if e.Hash != "" {
		x.users[e.Hash]++
		if x.users[e.Hash] == 1 {
			x.size += e.Size
		}
	}
	if !e.Exists {
		delete(x.folders[dir], name)
		if len(x.folders[dir]) == 0 {
			delete(x.folders, dir)
		}
		return
	}
	if x.folders[dir] == nil {
		x.folders[dir] = map[string]entry{}
	}
	x.folders[dir][name] = e
}
