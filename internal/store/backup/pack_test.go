package backup

import (
	"archive/tar"
	"bytes"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/vigil/vigil/internal/config"
)

// meddled is a file to which something happens just before it is read.
type meddled struct {
	*os.File
	meddle func() error
}

func (m meddled) Read(p []byte) (int, error) {
	if err := m.meddle(); err != nil {
		return 0, err
	}
	return m.File.Read(p)
}

func TestAFileThatChangesOrFailsHidesNoOthers(t *testing.T) {
	dir := t.TempDir()
	root, err := os.OpenRoot(dir)
	must(t, err)
	defer root.Close()
	name := filepath.Join(dir, "log")
	for _, size := range []int64{1000, maxInMemory + 1} {
		for what, c := range map[string]struct {
			meddle func() error
			stored int64 // -1 if it is left out
			note   string
		}{
			"shrinks": {func() error { return os.Truncate(name, 10) }, 10, "shrank"},
			"grows":   {func() error { return os.Truncate(name, 2*size) }, size, ""},
			"fails": {func() error { return &fs.PathError{Op: "read", Path: name, Err: syscall.EIO} }, -1,
				"log: input/output error"},
		} {
			if size > maxInMemory {
				c.stored = size
			}
			must(t, os.WriteFile(name, make([]byte, size), 0o600))
			file, err := os.Open(name)
			must(t, err)
			var archive bytes.Buffer
			p := &packer{ctx: t.Context(), out: tar.NewWriter(&archive)}
			must(t, p.addFile(root, "log", meddled{file, c.meddle}))
			file.Close()
			must(t, p.addText("next", []byte("text")))
			must(t, p.out.Close())

			sizes, in := map[string]int64{"log": -1}, tar.NewReader(&archive)
			for entry, err := in.Next(); err == nil; entry, err = in.Next() {
				sizes[entry.Name], _ = io.Copy(io.Discard, in)
			}
			notes := strings.Join(p.notes, "\n")
			noted := strings.Contains(notes, c.note) && (notes == "") == (c.note == "")
			if sizes["log"] != c.stored || sizes["next"] != 4 || !noted {
				t.Errorf("a file of %d bytes that %s gave %v, with the notes %q", size, what, sizes, notes)
			}
		}
	}
}

func TestOddFilesSurviveARoundTripAndLeftoversGo(t *testing.T) {
	from, to, destination := config.Home(t.TempDir()), config.Home(t.TempDir()), t.TempDir()
	must(t, os.WriteFile(from.ConfigFile(), []byte(`{"models": [{"provider": "llama.cpp"}]}`), 0o600))
	must(t, os.Mkdir(from.Workspace(), 0o700))
	must(t, syscall.Mkfifo(filepath.Join(from.Workspace(), "pipe"), 0o600))
	must(t, os.Symlink("loop", filepath.Join(from.Workspace(), "loop")))
	names := []string{"two\nlines", strings.Repeat("ü", 120), `back\slash`, "-rf"}
	for _, name := range names {
		must(t, os.WriteFile(filepath.Join(from.Workspace(), name), []byte(name), 0o400))
	}
	must(t, os.WriteFile(filepath.Join(destination, ".vigil-backup-77"), []byte("half"), 0o600))
	must(t, os.MkdirAll(filepath.Join(to.State(), "restoring-77", homeDir), 0o700))

	file := filepath.Join(destination, "backup")
	if notes, err := Create(t.Context(), from, file); err != nil || len(notes) > 0 {
		t.Fatalf("got %q, %v", notes, err)
	}
	_, err := Restore(t.Context(), to, file, nil)
	must(t, err)
	for _, name := range names {
		if text, err := os.ReadFile(filepath.Join(to.Workspace(), name)); string(text) != name {
			t.Errorf("%q holds %q, %v", name, text, err)
		}
	}
	beside, _ := os.ReadDir(destination)
	state, _ := os.ReadDir(from.State())
	staged, _ := filepath.Glob(filepath.Join(to.State(), "restoring-*"))
	if len(beside) != 1 || len(state) != 1 || len(staged) > 0 { // The state has the note of the backup.
		t.Errorf("left behind: %v, %v, %v", beside, state, staged)
	}
}
