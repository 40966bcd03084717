package disk

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestContainment(t *testing.T) {
	for _, c := range []struct {
		path, dir    string
		inside, fold bool
	}{
		{"/a/b", "/a", true, true},
		{"/a", "/a/", true, true},
		{"/a", "/", true, true},
		{"/ab", "/a", false, false},
		{"/a/../b", "/a", false, false},
		{"/a", "", false, false},
		{"/STATE/x", "/state", false, true},
		{"/cafe\u0301/x", "/caf\u00e9", false, true},
	} {
		if inside, fold := Inside(c.path, c.dir), InsideFold(c.path, c.dir); inside != c.inside || fold != c.fold {
			t.Errorf("%q in %q: Inside = %v, InsideFold = %v", c.path, c.dir, inside, fold)
		}
	}
}

func TestAFailedReplaceLeavesTheOldFileAndNoOther(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	if err := WritePrivate(path, []byte("old")); err != nil {
		t.Fatal(err)
	}
	dir, err := os.OpenRoot(filepath.Dir(path))
	if err != nil {
		t.Fatal(err)
	}
	defer dir.Close()
	full := errors.New("disk full")
	err = Replace(dir, "file", 0o600, func(f *os.File) error {
		_, err := f.WriteString("half")
		return errors.Join(err, full)
	})
	data, _ := os.ReadFile(path)
	entries, _ := os.ReadDir(filepath.Dir(path))
	if !errors.Is(err, full) || string(data) != "old" || len(entries) != 1 {
		t.Errorf("got %v, %q and %v", err, data, entries)
	}
}
