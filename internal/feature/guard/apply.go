package guard

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/markup"
	"github.com/vigil/vigil/pkg/agent"
)

// restore turns the files as they are now into the snapshot's.
func (w *workspace) restore(now entries) error {
	return apply(w.dir, compare(now, w.snapshot.Entries), func(c store.FileChange) ([]byte, time.Time, error) {
		data, err := w.Store.Content(c.To.Hash)
		return data, time.Unix(0, w.snapshot.Entries[c.Path].Modified), err
	})
}

// setAside is the way back when the files cannot be read or undone one by one, for whatever cause.
// It renames them, which loses nothing and stores nothing, and writes the snapshot afresh.
func (w *workspace) setAside(cause error) (note string, err error) {
	unlock(w.dir)
	root, err := openRoot(w.dir)
	if err != nil {
		return "", err
	}
	defer root.Close()
	suffix := ".held-" + agent.NewID()
	if err := rename(root, ".", w.snapshot.Watched, suffix); err != nil {
		return "", err
	}
	if err := w.restore(nil); err != nil {
		return "", err
	}
	note = fmt.Sprintf("The instruction files in %s were changed, and the change could not be held for approval: %v. "+
		"They are back as they were, and the changed ones lie beside them with names that end in %s.", w.dir, cause, suffix)
	if time.Since(w.warned) < time.Hour {
		return note, nil
	}
	w.warned = time.Now()
	return note, w.Store.Write(func(tx *store.Tx) error {
		return w.tell(tx, w.authors, markup.Escape(fmt.Sprintf("⚠️ %s At work: %s.", note, authors(w.authors))))
	})
}

// rename adds a suffix to all that survey would list in a folder, without looking inside it.
func rename(root *os.Root, folder string, watched []string, suffix string) error {
	children, err := fs.ReadDir(root.FS(), folder)
	for _, child := range children {
		name := path.Join(folder, child.Name())
		switch onTheWay := slices.ContainsFunc(watched, func(w string) bool { return within(w, name) }); {
		case !onTheWay:
		case child.IsDir() && !slices.ContainsFunc(watched, func(w string) bool { return within(name, w) }):
			unlock(filepath.Join(root.Name(), name))
			err = errors.Join(err, rename(root, name, watched, suffix))
		default:
			err = errors.Join(err, root.Rename(name, name+suffix))
		}
	}
	return err
}

// unlock gives us a folder back whose mode a command has changed. If that fails, so does what follows.
func unlock(dir string) {
	if info, err := os.Stat(dir); err == nil {
		_ = os.Chmod(dir, info.Mode()|0o700)
	}
}

// apply makes changes, and returns once they are on the disk. content gives a file's data and, unless it is now, its time.
func apply(dir string, changes []store.FileChange, content func(store.FileChange) ([]byte, time.Time, error)) error {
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
		if folders[path.Dir(c.Path)] = true; c.To.Exists {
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

func create(root *os.Root, c store.FileChange, content func(store.FileChange) ([]byte, time.Time, error)) error {
	switch err := root.MkdirAll(path.Dir(c.Path), 0o700); {
	case err != nil:
		return err
	case c.To.Mode.IsDir():
		return errors.Join(root.MkdirAll(c.Path, 0o700), root.Chmod(c.Path, 0o700))
	case c.To.Link != "":
		return root.Symlink(c.To.Link, c.Path)
	}
	data, modified, err := content(c)
	if err != nil {
		return err
	}
	temp := path.Join(path.Dir(c.Path), ".vigil-"+agent.NewID()) // A new file, which shares nothing with a hard link.
	file, err := root.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	defer root.Remove(temp)   //nolint:errcheck // Gone already, unless something failed.
	_ = file.Chmod(c.To.Mode) // Some file systems have no modes.
	_, err = file.Write(data)
	if err = errors.Join(err, root.Chtimes(temp, modified, modified), file.Sync(), file.Close()); err != nil {
		return err
	}
	return root.Rename(temp, c.Path)
}

func openRoot(dir string) (*os.Root, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	return os.OpenRoot(dir)
}
