package run

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/vigil/vigil/internal/sandbox"
)

// Trusted opens a grant's workspace for reading instructions, which the Policy keeps narrower runs from changing.
// It is an fs.StatFS and an fs.ReadDirFS.
func (s *Setup) Trusted(grant sandbox.Grant) fs.FS {
	return workspace{grant.Workspace, s.Sandbox.Files(grant)}
}

type workspace struct {
	dir   string
	files *sandbox.Files
}

func (w workspace) Open(name string) (fs.File, error) {
	return inWorkspace(w, name, func(name string) (fs.File, error) {
		file, err := w.files.Open(name)
		if err != nil {
			return nil, err
		}
		return file, nil
	})
}

func (w workspace) Stat(name string) (fs.FileInfo, error) { return inWorkspace(w, name, w.files.Stat) }

func (w workspace) ReadDir(name string) ([]fs.DirEntry, error) {
	return inWorkspace(w, name, w.files.ReadDir)
}

func inWorkspace[T any](w workspace, name string, read func(string) (T, error)) (none T, _ error) {
	if !fs.ValidPath(name) {
		return none, &fs.PathError{Op: "open", Path: name, Err: fs.ErrInvalid}
	}
	// Every run asks for several files that most workspaces lack, and checking a path against a grant takes
	// dozens of system calls.
	if _, err := os.Lstat(filepath.Join(w.dir, name)); errors.Is(err, fs.ErrNotExist) {
		return none, err
	}
	return read(name)
}
