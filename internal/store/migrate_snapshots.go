// This file is the Go step of migration 20. Like a script it is frozen, so it has its own types and queries.
//
// Up to format 6, a narrower run's command could write to instruction files, which were put back from a snapshot
// once it had ended. A snapshot that is still stored means that Vigil was killed, or backed up, in between.

package store

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/disk"
)

// maxSnapshotBytes is the limit that format 6 had on a workspace's instruction files.
const maxSnapshotBytes = 32 << 20

// v6Snapshot holds the watched paths of a workspace, and all beneath them, as they were before the command.
type v6Snapshot struct {
	workspace string
	// authors is the JSON list of the runs that could write, and chat is that of the first.
	authors, chat string
	watched       []string
	files         map[string]v6File
}

func (s *v6Snapshot) fields() []any {
	return []any{&s.workspace, &s.authors, &s.chat, asJSON{&s.watched}, asJSON{&s.files}}
}

type v6File struct {
	Exists bool        `json:"exists,omitempty"`
	Mode   fs.FileMode `json:"mode,omitempty"`
	Hash   string      `json:"hash,omitempty"`
	Size   int64       `json:"size,omitempty"`
	Link   string      `json:"link,omitempty"`
}

type v6Change struct {
	Path string `json:"path"`
	From v6File `json:"from"`
	To   v6File `json:"to"`
}

// settleSnapshots turns what has changed since each snapshot into a held change, and puts the files back.
// Files that it cannot deal with are reported, and do not keep the database from opening.
func settleSnapshots(m *migrator) (done bool, _ error) {
	snapshots, err := all[v6Snapshot](m.tx.Reader, `SELECT workspace, authors, authors ->> '$[0].chat', watched, entries
		FROM snapshots JOIN windows USING (workspace)`)
	if err != nil {
		return false, err
	}
	for _, s := range snapshots {
		done, failure := s.settle(m.tx, m.locate)
		if failure != nil {
			err = s.tell(m.tx, fmt.Sprintf("⚠️ The instruction files in `%s` may hold a change that nobody approved, "+
				"and could not be put back (`%v`). Please check them.", s.workspace, failure))
		}
		if err != nil || failure == nil && !done {
			return false, err
		}
		if err := m.tx.exec(`DELETE FROM snapshots WHERE workspace = ?`, s.workspace); err != nil {
			return false, err
		}
	}
	return true, nil
}

// settle takes two calls: the first stores the change, so that it is on disk before the second overwrites the files.
func (s v6Snapshot) settle(tx *Tx, locate locator) (done bool, _ error) {
	dir, err := locate(s.workspace)
	if err != nil {
		return false, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return false, err
	}
	defer root.Close()
	changes, err := s.changes(tx, root)
	if err != nil || len(changes) == 0 {
		return true, err
	}
	described, _ := json.Marshal(changes) // Strings and numbers always encode.
	id := fmt.Sprintf("%x", sha256.Sum256(append(described, s.workspace...)))[:16]
	added, err := tx.changed(`INSERT OR IGNORE INTO requests (id, kind, key, address, title, reason, details)
		VALUES (?1, 'change', ?2 ->> '$[0].agent', 'terminal:local',
			printf('Held for your approval: agent %s changed files in %s', ?2 ->> '$[0].agent', ?3),
			printf('See it with /changes %s.', ?1),
			json_object('workspace', ?3, 'authors', json(?2), 'changes', json(?4)))`,
		id, s.authors, s.workspace, string(described))
	if err != nil || added {
		return false, err
	}
	if err := putBack(tx, root, changes); err != nil {
		return false, err
	}
	return true, s.tell(tx, "Instruction files changed during a command that was cut off, so I have put them back. "+
		"An owner can see the change, and accept it, with /changes "+id)
}

func (s v6Snapshot) tell(tx *Tx, markdown string) error {
	return tx.exec(`INSERT INTO outbox (key, address, run, text, buttons, file_name) VALUES (?, ?, '', ?, 'null', '')`,
		NewOutgoingKey(), s.chat, markdown)
}

// changes compares the files with the snapshot, and stores their contents. A folder comes before what it holds.
func (s v6Snapshot) changes(tx *Tx, root *os.Root) (changes []v6Change, _ error) {
	now := map[string]v6File{}
	var size int64
	err := fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		within := func(inner, outer string) bool {
			return strings.HasPrefix(strings.ToLower(inner)+"/", strings.ToLower(outer)+"/")
		}
		watched := slices.ContainsFunc(s.watched, func(w string) bool { return within(name, w) })
		onTheWay := slices.ContainsFunc(s.watched, func(w string) bool { return within(w, name) })
		switch {
		case !watched && !onTheWay && entry.IsDir():
			return fs.SkipDir
		case !watched && (!onTheWay || entry.IsDir()):
			return nil
		}
		now[name], err = keepFile(tx, root, name, maxSnapshotBytes-size)
		size += now[name].Size
		return err
	})
	names := slices.AppendSeq(slices.Collect(maps.Keys(now)), maps.Keys(s.files))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if s.files[name] != now[name] {
			changes = append(changes, v6Change{Path: name, From: s.files[name], To: now[name]})
		}
	}
	return changes, err
}

// keepFile describes a file, folder or link, and stores a file's content.
func keepFile(tx *Tx, root *os.Root, name string, maxSize int64) (v6File, error) {
	info, err := root.Lstat(name)
	switch {
	case err != nil:
		return v6File{}, err
	case info.IsDir():
		return v6File{Exists: true, Mode: fs.ModeDir | info.Mode().Perm()}, nil
	case info.Mode().Type() == fs.ModeSymlink:
		target, err := root.Readlink(name)
		return v6File{Exists: true, Mode: fs.ModeSymlink, Link: target}, err
	case !info.Mode().IsRegular() || info.Size() > maxSize:
		return v6File{}, fmt.Errorf("%q is too large, or not a regular file", name)
	}
	data, err := root.ReadFile(name)
	if err != nil {
		return v6File{}, err
	}
	hash := fmt.Sprintf("%x", sha256.Sum256(data))
	file := v6File{Exists: true, Mode: info.Mode().Perm(), Hash: hash, Size: int64(len(data))}
	return file, tx.exec(`INSERT OR IGNORE INTO contents VALUES (?, ?)`, hash, data)
}

// putBack undoes changes.
func putBack(tx *Tx, root *os.Root, changes []v6Change) (err error) {
	for _, c := range slices.Backward(changes) {
		if c.To.Exists && (!c.From.Exists || c.From.Mode.Type() != c.To.Mode.Type() || c.To.Link != "") {
			err = errors.Join(err, root.Remove(c.Path))
		}
	}
	for _, c := range changes {
		if c.From.Exists {
			err = errors.Join(err, root.MkdirAll(path.Dir(c.Path), 0o700), restoreFile(tx, root, c.Path, c.From))
		}
	}
	return err
}

func restoreFile(tx *Tx, root *os.Root, name string, was v6File) error {
	switch {
	case was.Mode.IsDir():
		return errors.Join(root.MkdirAll(name, 0o700), root.Chmod(name, was.Mode.Perm()))
	case was.Link != "":
		return root.Symlink(was.Link, name)
	}
	data, err := one[[]byte](tx.Reader, `SELECT data FROM contents WHERE hash = ?`, was.Hash)
	if err != nil {
		return err
	}
	return disk.Replace(root, name, was.Mode, func(file *os.File) error {
		_ = file.Chmod(was.Mode) // Some file systems have no modes.
		_, err := file.Write(data)
		return err
	})
}
