package guard

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing/fstest"
	"time"

	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/sandbox"
)

// Trusted is a runs.Setup's Trusted: a grant's workspace, without the changes that no owner has approved.
// It is an fs.StatFS and an fs.ReadDirFS, may be kept, and may be used within a write to the store.
func (g *Guard) Trusted(grant sandbox.Grant) fs.FS {
	return trusted{g.workspace(grant.Workspace), g.Setup().Sandbox.Files(grant)}
}

type trusted struct {
	w     *workspace
	files *sandbox.Files
}

// Open reads a file whole, since a window may open before the caller gets to it.
func (t trusted) Open(name string) (fs.File, error) {
	return serve(t, name, func(target string) (fs.File, error) {
		info, err := t.files.Stat(target)
		if err != nil {
			return nil, err
		}
		data, err := t.files.ReadFile(target, maxBytes)
		if err != nil {
			return nil, err
		}
		return fstest.MapFS{name: {Data: data, Mode: info.Mode(), ModTime: info.ModTime()}}.Open(name)
	}, func(_ string, e store.FileEntry) (fs.File, error) {
		data, err := t.w.Store.Content(e.Hash)
		if err != nil {
			return nil, err
		}
		return fstest.MapFS{name: {Data: data, Mode: e.Mode, ModTime: time.Unix(0, e.Modified)}}.Open(name)
	})
}

func (t trusted) Stat(name string) (fs.FileInfo, error) {
	return serve(t, name, t.files.Stat,
		func(_ string, e store.FileEntry) (fs.FileInfo, error) { return info{path.Base(name), e}, nil })
}

func (t trusted) ReadDir(name string) ([]fs.DirEntry, error) {
	return serve(t, name, t.files.ReadDir,
		func(folder string, _ store.FileEntry) (children []fs.DirEntry, _ error) {
			for child, e := range t.w.snapshot.Entries {
				if base, ok := strings.CutPrefix(child, folder+"/"); ok && !strings.Contains(base, "/") && !t.denied(child) {
					children = append(children, fs.FileInfoToDirEntry(info{base, e}))
				}
			}
			slices.SortFunc(children, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
			return children, nil
		})
}

func (t trusted) denied(name string) bool { return t.files.Denied(filepath.Join(t.w.dir, name)) }

// serve answers from the snapshot if one is in force and covers the name, and else from the disk.
func serve[T any](t trusted, name string, live func(string) (T, error), kept func(string, store.FileEntry) (T, error)) (none T, _ error) {
	if !fs.ValidPath(name) {
		return none, &fs.PathError{Op: "open", Path: name, Err: fs.ErrInvalid}
	}
	t.w.mu.RLock()
	defer t.w.mu.RUnlock()
	s := t.w.snapshot
	if s == nil {
		// Every run asks for several files that most workspaces lack, and checking a path against a grant takes dozens of system calls.
		if _, err := os.Lstat(filepath.Join(t.w.dir, name)); errors.Is(err, fs.ErrNotExist) {
			return none, err
		}
		return live(name)
	}
	target := resolve(s.Workspace, s.Entries, name)
	if !slices.ContainsFunc(s.Watched, func(w string) bool { return within(target, w) }) {
		return live(target) // Not by its name, since a link on the way may have been replaced.
	}
	if t.denied(name) || t.denied(target) {
		return none, &fs.PathError{Op: "open", Path: name, Err: fs.ErrPermission}
	}
	if e, ok := s.Entries[target]; ok {
		return kept(target, e)
	}
	for other, e := range s.Entries {
		if runtime.GOOS == "darwin" && strings.EqualFold(other, target) {
			return kept(other, e)
		}
	}
	return none, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
}

// info is a snapshot's entry as an fs.FileInfo.
type info struct {
	name  string
	entry store.FileEntry
}

func (i info) Name() string       { return i.name }
func (i info) Size() int64        { return i.entry.Size }
func (i info) Mode() fs.FileMode  { return i.entry.Mode }
func (i info) ModTime() time.Time { return time.Unix(0, i.entry.Modified) }
func (i info) IsDir() bool        { return i.entry.Mode.IsDir() }
func (i info) Sys() any           { return nil }
