// Package storetest opens real stores at less cost, for the many tests that need one and do not test its opening.
package storetest

import (
	"context"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"modernc.org/sqlite"

	"github.com/vigil/vigil/internal/store"
)

// unsynced holds the paths of the databases whose commits do not wait for the disk.
var unsynced sync.Map

func init() {
	sqlite.RegisterConnectionHook(func(conn sqlite.ExecQuerierContext, dsn string) error {
		if !isUnsynced(dsn) {
			return nil
		}
		_, err := conn.ExecContext(context.Background(), "PRAGMA synchronous = OFF", nil)
		return err
	})
}

func isUnsynced(dsn string) bool {
	address, err := url.Parse(dsn)
	if err != nil {
		return false
	}
	_, listed := unsynced.Load(address.Path)
	return listed
}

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

// Prepare readies dir for store.Open, and leaves a store that is there as it is.
// A test's commits then do not wait for the disk, which only a power cut could show. A benchmark's still do.
func Prepare(t testing.TB, dir string) {
	t.Helper()
	path := filepath.Join(dir, store.FileName)
	if err := createIfMissing(path); err != nil {
		t.Fatal(err)
	}
	if _, timed := t.(*testing.B); !timed {
		unsynced.Store(path, true)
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
