package sandbox

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/vigil/vigil/internal/disk"
)

// ErrTooLarge is the cause of an error for a file that exceeds the caller's limit.
var ErrTooLarge = errors.New("the file is too large")

const maxPath = 4096

// refusal is an error that counts as fs.ErrPermission.
type refusal string

func (r refusal) Error() string      { return string(r) }
func (refusal) Is(target error) bool { return target == fs.ErrPermission }

// Files is the file system as a grant sees it. A relative path starts in the workspace, and ~ is the user's home.
// Errors are *fs.PathError with the path as it was given, and a refusal is fs.ErrPermission.
type Files struct {
	box   *Sandbox
	grant Grant
}

// Files returns the files that g may use. It does no I/O, and there is nothing to close.
func (s *Sandbox) Files(g Grant) *Files { return &Files{s, g} }

// Resolve returns the absolute path, with links followed, of something that the grant may read. It need not exist.
func (f *Files) Resolve(path string) (string, error) {
	target, err := f.check(path, false)
	return target, pathError("open", path, err)
}

// Denied reports whether an absolute path is denied or private by its name, wherever links in it may lead.
func (f *Files) Denied(path string) bool {
	r := f.box.reach(f.grant)
	return r.hides(path) || r.denies(path)
}

// Open opens a regular file for reading.
func (f *Files) Open(path string) (*os.File, error) {
	return readChecked(f, path, func(target string) (*os.File, error) {
		defer f.recordRead(target)
		return openRegular(target)
	})
}

// ReadFile returns a regular file's content, or ErrTooLarge if that is more than maxBytes.
func (f *Files) ReadFile(path string, maxBytes int64) ([]byte, error) {
	return readChecked(f, path, func(target string) ([]byte, error) {
		defer f.recordRead(target)
		return readRegular(target, maxBytes)
	})
}

// Stat describes what path leads to.
func (f *Files) Stat(path string) (fs.FileInfo, error) {
	return readChecked(f, path, func(target string) (fs.FileInfo, error) {
		dir, err := openDir(filepath.Dir(target), false)
		if err != nil {
			return nil, err
		}
		defer dir.Close()
		return dir.Lstat(filepath.Join(".", filepath.Base(target)))
	})
}

// ReadDir lists a folder by name, leaving out what is denied or private. It does not follow the links among the
// entries.
func (f *Files) ReadDir(path string) ([]fs.DirEntry, error) {
	return readChecked(f, path, func(target string) ([]fs.DirEntry, error) {
		dir, err := openDir(target, false)
		if err != nil {
			return nil, err
		}
		defer dir.Close()
		entries, err := fs.ReadDir(dir.FS(), ".")
		r := f.box.reach(f.grant).within(target)
		return slices.DeleteFunc(entries, func(entry fs.DirEntry) bool {
			path := filepath.Join(target, entry.Name())
			return r.hides(path) || r.denies(path)
		}), err
	})
}

// WriteFile creates or replaces a file, and the folders above it. A file keeps its mode.
// Whatever happens, a reader finds all of the old content or all of the new.
func (f *Files) WriteFile(path string, data []byte) error {
	return f.write(path, func(string) ([]byte, error) { return data, nil })
}

// Edit replaces an existing file of at most maxBytes with what change makes of it.
// No other write through this Sandbox comes between the two, so change must make none.
func (f *Files) Edit(path string, maxBytes int64, change func(old []byte) ([]byte, error)) error {
	return f.write(path, func(target string) ([]byte, error) {
		old, err := readRegular(target, maxBytes)
		if err != nil {
			return nil, err
		}
		f.recordRead(target)
		return change(old)
	})
}

// creating keeps two runs that both find a file missing from replacing each other's first line.
var creating sync.Mutex

// EditOrCreate is Edit for a file that may be missing. Then, and only then, change gets nil.
func (f *Files) EditOrCreate(path string, maxBytes int64, change func(old []byte) ([]byte, error)) error {
	creating.Lock()
	defer creating.Unlock()
	if err := f.Edit(path, maxBytes, change); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	first, err := change(nil)
	if err != nil {
		return err
	}
	return f.WriteFile(path, first)
}

func (f *Files) write(path string, content func(target string) ([]byte, error)) error {
	target, err := f.check(path, true)
	if err != nil {
		return pathError("write", path, err)
	}
	if kept := f.box.protected(); kept.covers(target) {
		defer f.box.recordWrite(target)()
		data, err := content(target)
		if err == nil {
			err = f.box.protection.Write(target, data)
		}
		return pathError("write", path, err)
	} else if kept.leadsTo(target) || kept.mayBecome(target) {
		return pathError("write", path, refusal("this name is reserved; choose another"))
	}
	lock := &f.box.writing[crc32.ChecksumIEEE([]byte(disk.Fold(target)))%uint32(len(f.box.writing))]
	lock.Lock()
	defer lock.Unlock()
	defer f.box.recordWrite(target)()
	data, err := content(target)
	if err == nil {
		err = replace(target, data)
	}
	return pathError("write", path, err)
}

func readChecked[T any](f *Files, path string, read func(target string) (T, error)) (result T, err error) {
	target, err := f.Resolve(path)
	if err != nil {
		return result, err
	}
	result, err = read(target)
	return result, pathError("read", path, err)
}

// check returns where path leads, if the grant allows that.
func (f *Files) check(path string, write bool) (string, error) {
	if len(path) > maxPath {
		return "", syscall.ENAMETOOLONG
	}
	path = f.absolute(path)
	r, target := f.box.reach(f.grant), disk.RealPath(path)
	switch {
	case r.hides(target):
		return "", refusal("this is private to the daemon, and no agent may use it")
	case r.denies(target) || r.denies(filepath.Clean(path)):
		return "", refusal("the owner has closed this path with deny_paths")
	case r.unrestricted || insideAny(target, r.write) || !write && insideAny(target, r.read):
		return target, nil
	case insideAny(target, r.read):
		return "", refusal("this path is read-only; the owner can add it to allow_write_paths")
	}
	return "", refusal(fmt.Sprintf("outside the workspace (%s); "+
		"the owner can add it to allow_read_paths or allow_write_paths", f.grant.Workspace))
}

func (f *Files) absolute(path string) string {
	if home, err := os.UserHomeDir(); err == nil && (path == "~" || strings.HasPrefix(path, "~/")) {
		path = home + path[1:]
	}
	if !filepath.IsAbs(path) {
		path = f.grant.Workspace + "/" + path
	}
	return path
}

func pathError(op, path string, err error) error {
	if err == nil {
		return nil
	}
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	return &fs.PathError{Op: op, Path: path, Err: err}
}
