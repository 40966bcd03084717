package sandbox

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// ErrClosed is the Err of an Entry that is denied or private.
var ErrClosed error = refusal("closed to this agent")

// Entry is something that Walk has found. It is good only until the visit returns.
type Entry struct {
	// Path begins with the path that Walk was given. For what is closed, it is that of the folder which holds it.
	Path string
	Type fs.FileMode
	// Err says why it cannot be looked into.
	Err error

	folder int
	name   string
}

// Walk visits all that lies beneath a folder, by name, and follows no link. A visit may return fs.SkipDir for a folder;
// any other error ends the walk. A folder that cannot be listed is visited again, with an Err.
//
// The grant's paths are resolved once, and each entry is opened through its folder's descriptor. So a link that
// appears meanwhile leads nowhere, and a file costs a few system calls.
func (f *Files) Walk(path string, visit func(Entry) error) error {
	target, err := f.Resolve(path)
	if err != nil {
		return err
	}
	root, err := openDir(target, false)
	if err != nil {
		return pathError("read", path, err)
	}
	defer root.Close()
	top, err := root.Open(".")
	if err != nil {
		return pathError("read", path, err)
	}
	defer top.Close()
	start := Entry{Path: filepath.Clean(path), Type: fs.ModeDir, folder: int(top.Fd()), name: "."}
	return walk(start, f.box.reach(f.grant), merged([]string{target, filepath.Clean(f.absolute(path))}), visit)
}

// walk goes through a folder that is open to r. spelled holds its real path, and the one by which it was reached.
func walk(dir Entry, r reach, spelled []string, visit func(Entry) error) error {
	folder, entries, err := dir.list()
	if err != nil {
		dir.Err = err
		return visit(dir)
	}
	defer folder.Close()
	r = r.within(spelled...)
	fd := int(folder.Fd())
	for _, found := range entries {
		entry := Entry{Path: filepath.Join(dir.Path, found.Name()), Type: found.Type(), folder: fd, name: found.Name()}
		paths := make([]string, len(spelled))
		for i, parent := range spelled {
			paths[i] = strings.TrimSuffix(parent, "/") + "/" + entry.name
		}
		if slices.ContainsFunc(paths, func(path string) bool { return r.hides(path) || r.denies(path) }) {
			entry = Entry{Path: dir.Path, Type: fs.ModeIrregular, Err: ErrClosed}
		}
		err := visit(entry)
		if err == nil && entry.Type.IsDir() {
			err = walk(entry, r, paths, visit)
		}
		if err != nil && !errors.Is(err, fs.SkipDir) {
			return err
		}
	}
	return nil
}

func (e Entry) list() (*os.File, []fs.DirEntry, error) {
	if len(e.Path) > maxPath {
		return nil, nil, syscall.ENAMETOOLONG
	}
	fd, err := unix.Openat(e.folder, e.name, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, nil, err
	}
	folder := os.NewFile(uintptr(fd), e.Path)
	entries, err := folder.ReadDir(-1)
	if err != nil {
		folder.Close()
		return nil, nil, err
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return folder, entries, nil
}

// Open opens a regular file for reading. The caller has to call Show before it passes on any of the content.
func (e Entry) Open() (io.ReadCloser, error) {
	switch {
	case e.Err != nil:
		return nil, e.Err
	case !e.Type.IsRegular():
		return nil, errIrregular
	}
	fd, err := unix.Openat(e.folder, e.name, readFlags, 0)
	if err != nil {
		return nil, err
	}
	var info unix.Stat_t
	if err := unix.Fstat(fd, &info); err != nil || info.Mode&unix.S_IFMT != unix.S_IFREG {
		unix.Close(fd)
		return nil, errMoved
	}
	return &rawFile{fd: fd}, nil
}

// rawFile is an open file without the system calls that an os.File spends on the poller.
// Once it has met its end, it does not ask the kernel again.
type rawFile struct {
	fd    int
	ended bool
}

func (f *rawFile) Read(p []byte) (int, error) {
	for !f.ended {
		switch n, err := unix.Read(f.fd, p); {
		case errors.Is(err, unix.EINTR):
		case err != nil:
			return 0, err
		case n == 0 && len(p) > 0:
			f.ended = true
		default:
			return n, nil
		}
	}
	return 0, io.EOF
}

func (f *rawFile) Close() error { return unix.Close(f.fd) }
