package sandbox

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/vigil/vigil/internal/disk"
)

// The functions here take paths that were checked and had no links in them. A command may have added a link since, so
// they work through an os.Root on the file's own folder, and make sure that they opened what was checked.

var errMoved = errors.New("the path changed while it was being opened, or its links form a loop")

var errIrregular = errors.New("this is a pipe, socket or device, not a regular file")

// readFlags open a file without following a link, which os.Root would do even to a denied neighbour.
const readFlags = unix.O_RDONLY | unix.O_NOFOLLOW | unix.O_NONBLOCK | unix.O_CLOEXEC

// openDir opens a folder, after making it and those above it if create is set.
func openDir(path string, create bool) (*os.Root, error) {
	dir, err := os.OpenRoot(path + "/.") // With the dot, a FIFO fails instead of blocking.
	if create && errors.Is(err, fs.ErrNotExist) {
		if err = makeDir(path); err == nil {
			dir, err = os.OpenRoot(path + "/.")
		}
	}
	if err != nil {
		return nil, err
	}
	if err := confirm(dir, path); err != nil {
		dir.Close()
		return nil, err
	}
	return dir, nil
}

func makeDir(path string) error {
	parent, err := openDir(filepath.Dir(path), true)
	if err != nil {
		return err
	}
	defer parent.Close()
	if err := parent.Mkdir(filepath.Base(path), 0o755); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// confirm asks the kernel where dir really is.
func confirm(dir *os.Root, path string) error {
	file, err := dir.Open(".")
	if err != nil {
		return err
	}
	defer file.Close()
	actual, err := pathOf(int(file.Fd()))
	if err == nil && disk.Fold(actual) != disk.Fold(path) {
		return errMoved
	}
	return err
}

func openRegular(path string) (*os.File, error) {
	dir, err := openDir(filepath.Dir(path), false)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	if _, err := statRegular(dir, path); err != nil { // Merely opening a device can set something off.
		return nil, err
	}
	folder, err := dir.Open(".")
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	fd, err := unix.Openat(int(folder.Fd()), filepath.Base(path), readFlags, 0)
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(fd), path)
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		file.Close()
		return nil, errMoved
	}
	return file, nil
}

func statRegular(dir *os.Root, path string) (fs.FileInfo, error) {
	info, err := dir.Lstat(filepath.Join(".", filepath.Base(path)))
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, syscall.EISDIR
	case info.Mode()&fs.ModeSymlink != 0:
		return nil, errMoved
	case !info.Mode().IsRegular():
		return nil, errIrregular
	}
	return info, nil
}

func readRegular(path string, maxBytes int64) ([]byte, error) {
	file, err := openRegular(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() <= maxBytes {
		data := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
		_, err := data.ReadFrom(io.LimitReader(file, max(maxBytes, maxBytes+1)))
		if int64(data.Len()) <= maxBytes {
			return data.Bytes(), err
		}
	}
	return nil, fmt.Errorf("%w: the limit is %d bytes", ErrTooLarge, maxBytes)
}

// replace writes a new file beside path, and renames it into place once it is on the disk.
func replace(path string, data []byte) error {
	dir, err := openDir(filepath.Dir(path), true)
	if err != nil {
		return err
	}
	defer dir.Close()
	old, err := statRegular(dir, path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if old != nil && old.Mode()&0o222 == 0 {
		return refusal("the file's mode is read-only")
	}
	return disk.Replace(dir, filepath.Base(path), 0o644, func(file *os.File) error {
		if old != nil {
			// Only root can keep another's ownership, and some file systems have no modes.
			owner := old.Sys().(*syscall.Stat_t)
			_ = file.Chown(int(owner.Uid), int(owner.Gid))
			_ = file.Chmod(old.Mode().Perm())
		}
		_, err := file.Write(data)
		return err
	})
}
