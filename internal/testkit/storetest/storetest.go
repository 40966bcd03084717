// Package storetest opens real stores at less cost, for the many tests that need one and do not test its opening.
package storetest

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/vigil/vigil/internal/store"
)

// migrated returns the file of an empty store. Running every migration costs more than most tests do.
var migrated = sync.OnceValues(func() ([]byte, error) {
	dir, err := os.MkdirTemp("", "storetest")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	db, err := store.Open(dir)
	if err != nil {
		return nil, err
	}
	if err := db.Close(); err != nil {
		return nil, err
	}
	return os.ReadFile(filepath.Join(dir, store.FileName))
})

// Prepare puts an empty store of the current format in dir, unless one is there.
func Prepare(t testing.TB, dir string) {
	t.Helper()
	if err := createIfMissing(filepath.Join(dir, store.FileName)); err != nil {
		t.Fatal(err)
	}
}

// Open prepares and opens the store in dir, and closes it when the test ends.
func Open(t testing.TB, dir string) *store.Store {
	t.Helper()
	Prepare(t, dir)
	db, err := store.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := db.Close(); err != nil {
			t.Error(err)
		}
	})
	return db
}

func createIfMissing(path string) error {
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	empty, err := migrated()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, empty, 0o600)
}
