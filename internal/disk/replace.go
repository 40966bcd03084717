package disk

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// TempPrefix begins the name of a file that Replace is still writing.
const TempPrefix = ".vigil-"

// Replace atomically replaces the file called name. After a crash it is either the old file or the new one.
// fill writes it under a temporary name, and may change its mode, which begins as perm.
func Replace(dir *os.Root, name string, perm fs.FileMode, fill func(*os.File) error) error {
	temp := filepath.Join(filepath.Dir(name), TempPrefix+rand.Text())
	file, err := dir.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return err
	}
	defer dir.Remove(temp) //nolint:errcheck // Gone already, unless something failed.
	if err := errors.Join(fill(file), file.Sync(), file.Close()); err != nil {
		return err
	}
	return dir.Rename(temp, name)
}

// WritePrivate is Replace with data, for a file that only its owner may read.
func WritePrivate(path string, data []byte) error {
	dir, err := os.OpenRoot(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer dir.Close()
	return Replace(dir, filepath.Base(path), 0o600, func(file *os.File) error {
		_, err := file.Write(data)
		return err
	})
}
