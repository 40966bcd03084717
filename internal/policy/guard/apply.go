package guard

import (
	"errors"
	"os"
	"path"
	"slices"

	"github.com/vigil/vigil/internal/disk"
	"github.com/vigil/vigil/internal/store"
)

// apply makes changes, and returns once they are on the disk. content gives a file's data.
func apply(dir string, changes []store.FileChange, content func(store.FileChange) ([]byte, error)) error {
	if len(changes) == 0 {
		return nil
	}
	root, err := openRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, c := range slices.Backward(changes) {
		if c.From.Exists && (!c.To.Exists || c.From.Mode.Type() != c.To.Mode.Type() || c.From.Link != "") {
			if err := root.Remove(c.Path); err != nil {
				return err
			}
		}
	}
	folders := map[string]bool{}
	for _, c := range changes {
		folders[path.Dir(c.Path)] = true
		if c.To.Exists {
			if err := create(root, c, content); err != nil {
				return err
			}
		}
	}
	for _, c := range slices.Backward(changes) { // Last, since a folder may be read-only.
		if c.To.Mode.IsDir() {
			err = errors.Join(err, root.Chmod(c.Path, c.To.Mode.Perm()))
		}
	}
	for name := range folders {
		if folder, openErr := root.Open(name); openErr == nil { // Otherwise it has been removed.
			err = errors.Join(err, folder.Sync(), folder.Close())
		}
	}
	return err
}

func create(root *os.Root, c store.FileChange, content func(store.FileChange) ([]byte, error)) error {
	switch err := root.MkdirAll(path.Dir(c.Path), 0o700); {
	case err != nil:
		return err
	case c.To.Mode.IsDir():
		return errors.Join(root.MkdirAll(c.Path, 0o700), root.Chmod(c.Path, 0o700))
	case c.To.Link != "":
		return root.Symlink(c.To.Link, c.Path)
	}
	data, err := content(c)
	if err != nil {
		return err
	}
	// A new file, which shares nothing with a hard link.
	return disk.Replace(root, c.Path, 0o600, func(file *os.File) error {
		_ = file.Chmod(c.To.Mode) // Some file systems have no modes.
		_, err := file.Write(data)
		return err
	})
}

func openRoot(dir string) (*os.Root, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	return os.OpenRoot(dir)
}
