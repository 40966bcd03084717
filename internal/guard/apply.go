package guard

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"time"

	"github.com/vigil/vigil/internal/markup"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/agent"
)

// restore turns the files as they are now into the snapshot's.
func (w *workspace) restore(now entries) error {
	return apply(w.dir, compare(now, w.snapshot.Entries), func(c store.FileChange) ([]byte, time.Time, error) {
		data, err := w.engine.Store.Content(c.To.Hash)
		return data, time.Unix(0, w.snapshot.Entries[c.Path].Modified), err
	})
}

// setAside is the way back when the files cannot be read or undone one by one, for whatever cause.
// It renames them, which loses nothing and stores nothing, and writes the snapshot afresh.
func (w *workspace) setAside(cause error) (note string, err error) {
	_ = os.Chmod(w.dir, 0o700) // If that was needed and fails, so does the next line.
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
	return note, w.engine.Store.Write(func(tx *store.Tx) error {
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
			err = errors.Join(err, root.Chmod(name, 0o700), rename(root, name, watched, suffix))
		default:
			err = errors.Join(err, root.Rename(name, name+suffix))
		}
	}
	return err
}

// accept applies a proposal, unless a file has changed since. Lines that it only adds to a file's end join whatever is there.
func (w *workspace) accept(db *store.Reader, p store.Proposal) error {
	now, err := read(w.dir, paths(p.Changes), store.Snapshot{})
	if err != nil {
		return err
	}
	var todo []store.FileChange
	var stale []string
	merged, removed := map[string][]byte{}, map[string]bool{}
	for _, c := range p.Changes {
		current := now.Entries[c.Path].FileState
		delete(now.Entries, c.Path)
		if current == c.To {
			continue
		}
		if current != c.From {
			added, ok := appended(db, c)
			if !ok || !current.Exists || !current.Mode.IsRegular() {
				stale = append(stale, c.Path)
			}
			text := now.contents[current.Hash]
			if len(text) > 0 && !bytes.HasSuffix(text, []byte("\n")) {
				added = append([]byte("\n"), added...)
			}
			merged[c.Path], c.From, c.To.Mode = slices.Concat(text, added), current, current.Mode
		}
		todo, removed[c.Path] = append(todo, c), c.From.Mode.IsDir() && !c.To.Mode.IsDir()
	}
	for _, name := range allPaths(now.Entries, nil) {
		if removed[path.Dir(name)] {
			stale = append(stale, name)
		}
	}
	if len(stale) > 0 {
		return fmt.Errorf("%s changed after this was proposed", listed(stale))
	}
	return apply(w.dir, todo, func(c store.FileChange) (data []byte, _ time.Time, err error) {
		if data = merged[c.Path]; data == nil {
			data, err = db.Content(c.To.Hash)
		}
		return data, time.Time{}, err
	})
}

// appended returns the lines that a change adds to the end of a file, if it does no more than that.
func appended(db *store.Reader, c store.FileChange) ([]byte, bool) {
	from, fromErr := db.Content(c.From.Hash)
	to, toErr := db.Content(c.To.Hash)
	added, ok := bytes.CutPrefix(to, from)
	sameFile := c.From.Hash != "" && c.From.Mode == c.To.Mode || !c.From.Exists && c.Path == memoryFile
	wholeLines := len(from) == 0 || bytes.HasSuffix(from, []byte("\n")) || bytes.HasPrefix(added, []byte("\n"))
	return added, fromErr == nil && toErr == nil && ok && len(added) > 0 && sameFile && wholeLines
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
