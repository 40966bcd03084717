// This file lets an owner read and save HEARTBEAT.md and the memory files from the page.
//
// A save names the version that it was typed over. If the file has changed since, nothing is written,
// and the answer holds a text with both edits for the owner to check and save.

package api

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/sandbox"
	"github.com/vigil/vigil/internal/text/secret"
)

// maxFile keeps a save, which carries the text twice, within a request to the daemon.
const maxFile = 384 << 10

var errChanged = errors.New("the file has changed")

// Editor lists, opens and saves the files.
type Editor struct {
	Setup   func() *run.Setup
	Secrets *secret.Masker
	// Saved is told that a file, named by its real path, has gone from one content to another. It must not block.
	Saved func(path string, before, after []byte)
}

// File is a file as the editor shows it: with "\n" for each line ending, and its secrets masked.
type File struct {
	Name
	Text string `json:"text"`
	// Version follows from the bytes on disk. A missing file is an empty one.
	Version string `json:"version"`
	// ReadOnly says why it cannot be saved, if it cannot.
	ReadOnly string `json:"read_only,omitempty"`
}

// Draft is what an owner has typed.
type Draft struct {
	Name
	Text string `json:"text"`
	// Version and Base are those of the File that it began as.
	Version string `json:"version"`
	Base    string `json:"base"`
}

// Outcome is what came of a save.
type Outcome struct {
	// File is what is on disk now.
	File File `json:"file"`
	// Conflict is set if nothing was written, because of a newer edit.
	Conflict *Conflict `json:"conflict,omitempty"`
}

// The operations behind the page's editor.
var (
	ListFiles = Declare[None, []Name]("memory", PrivateOwner, Reads, nil)
	OpenFile  = Declare[Name, File]("file", PrivateOwner, Reads, nil)
	SaveFile  = Declare[Draft, Outcome]("save-file", PrivateOwner, Writes, nil)
)

// AddEditor adds the operations behind the page's editor.
func (s *Service) AddEditor(e Editor) {
	Handle(s, ListFiles, func(c Call, _ None) ([]Name, error) { return e.list(c.Config), nil })
	Handle(s, OpenFile, e.open)
	Handle(s, SaveFile, e.save)
}

func (e Editor) open(c Call, name Name) (File, error) {
	files, err := e.filesFor(c.Config, name)
	if err != nil {
		return File{}, err
	}
	data, err := files.ReadFile(name.Path, maxFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return File{}, explain(name, err)
	}
	return e.show(name, data), nil
}

func (e Editor) show(name Name, data []byte) File {
	decoded := decode(data)
	f := File{Name: name, Text: e.Secrets.Mask(decoded.text), Version: versionOf(data)}
	if !decoded.exact {
		f.ReadOnly = name.Path + " is neither UTF-8 nor UTF-16, so a save here would damage it. " +
			"Convert it to UTF-8 in a text editor."
	}
	return f
}

func (e Editor) save(c Call, draft Draft) (Outcome, error) {
	files, err := e.filesFor(c.Config, draft.Name)
	if err != nil {
		return Outcome{}, err
	}
	target, err := ensure(files, draft.Path)
	if err != nil {
		return Outcome{}, err
	}
	var before, after []byte
	var refusal error // It needs no path in front of it.
	err = files.Edit(draft.Path, maxFile, func(old []byte) ([]byte, error) {
		before = old
		after, refusal = e.replacement(old, draft)
		return after, refusal
	})
	switch {
	case errors.Is(refusal, errChanged):
		current := e.show(draft.Name, before)
		return Outcome{File: current, Conflict: merge(draft.Base, current.Text, draft.Text)}, nil
	case refusal != nil:
		return Outcome{}, fmt.Errorf("nothing was saved: %w", refusal)
	case err != nil:
		return Outcome{}, explain(draft.Name, err)
	}
	e.Saved(target, before, after)
	return Outcome{File: e.show(draft.Name, after)}, nil
}

// replacement is the draft in the file's own encoding, with its secrets put back.
func (e Editor) replacement(old []byte, draft Draft) ([]byte, error) {
	current := e.show(draft.Name, old)
	switch {
	case current.ReadOnly != "":
		return nil, errors.New(current.ReadOnly)
	case current.Text == draft.Text: // As when a save is repeated because its answer was lost.
		return old, nil
	case current.Version != draft.Version:
		return nil, errChanged
	}
	if err := unresolved(draft.Text); err != nil {
		return nil, err
	}
	decoded := decode(old)
	text, err := e.Secrets.Restore(decoded.text, draft.Text)
	if err != nil {
		return nil, fmt.Errorf("%w; leave that line as it was, or type the secret in full", err)
	}
	data, err := decoded.encode(text)
	if len(data) > maxFile {
		return nil, fmt.Errorf("the text is over %d KiB; move a part of it to another file", maxFile>>10)
	}
	return data, err
}

// ensure creates a missing file empty, so that the first save is an edit like any other. It returns the file's
// real path.
func ensure(files *sandbox.Files, name string) (string, error) {
	target, err := files.Resolve(name)
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(filepath.Dir(target), 0o700); err != nil {
		return "", err
	}
	file, err := os.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return target, nil
	}
	if err != nil {
		return "", err
	}
	return target, file.Close()
}

func explain(name Name, err error) error {
	if errors.Is(err, sandbox.ErrTooLarge) {
		return fmt.Errorf("%s is over %d KiB, which is more than the page edits; open it in a text editor",
			name.Path, maxFile>>10)
	}
	return err
}

func versionOf(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data))[:32] }
