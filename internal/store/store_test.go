package store

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

var testNotes = Notes[string, string]{"test"}

func openIn(t *testing.T, dir string) *Store {
	t.Helper()
	s, err := Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	return s
}

func TestOneWriteDoesNotSpoilThoseThatShareItsCommit(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "odd ?#%20 name")
	s := openIn(t, dir)
	var writing sync.WaitGroup
	for i := range 90 {
		writing.Go(func() {
			var told bool
			err := s.Write(func(tx *Tx) error {
				tx.After(func() { told = true })
				err := testNotes.Set(tx, fmt.Sprint("n", i), "kept")
				switch i % 3 {
				case 1:
					return errors.New("changed my mind")
				case 2:
					panic("oh no")
				}
				return err
			})
			if good := i%3 == 0; (err == nil) != good || told != good {
				t.Errorf("write %d: error %v, told %t", i, err, told)
			}
		})
	}
	writing.Wait()
	s.Close()
	if err := s.Write(func(*Tx) error { return nil }); !errors.Is(err, errClosed) {
		t.Errorf("a write after Close gave %v", err)
	}
	notes, err := testNotes.All(openIn(t, dir).Reader)
	if err != nil || len(notes) != 30 || notes["n3"] != "kept" {
		t.Errorf("reopened, the notes are %v, %v", notes, err)
	}
}

// As when a command is typed while the daemon starts for the first time.
func TestANewDatabaseCanBeOpenedByManyAtOnce(t *testing.T) {
	for range 40 {
		dir := t.TempDir()
		var opening sync.WaitGroup
		for range 4 {
			opening.Go(func() {
				s, err := Open(dir)
				if err == nil {
					err = s.Close()
				}
				if err != nil {
					t.Error(err)
				}
			})
		}
		opening.Wait()
	}
}

func TestCommitsAreDurable(t *testing.T) {
	err := openIn(t, t.TempDir()).Write(func(tx *Tx) error {
		mode, _ := one[string](tx.Reader, "PRAGMA journal_mode")
		level, err := one[int](tx.Reader, "PRAGMA synchronous")
		if mode != "wal" || level != 2 {
			t.Errorf("journal_mode is %q and synchronous %d, want wal and 2 (FULL)", mode, level)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestFullDiskEndsTheStoreAndKeepsNothingOfTheWrite(t *testing.T) {
	dir := t.TempDir()
	s := openIn(t, dir)
	err := s.Write(func(tx *Tx) error {
		_, err := one[int](tx.Reader, "PRAGMA max_page_count = 1")
		_ = errors.Join(err, testNotes.Set(tx, "before", "x"), testNotes.Set(tx, "big", strings.Repeat("x", 1<<20)),
			testNotes.Set(tx, "after", "x"))
		return nil // Even a caller that overlooks the error is not told that all is well.
	})
	if err == nil || !strings.Contains(err.Error(), "free some space") || !errors.Is(s.Watch(t.Context()), err) {
		t.Fatalf("error is %v", err)
	}
	s.Close()
	if notes, err := testNotes.All(openIn(t, dir).Reader); err != nil || len(notes) != 0 {
		t.Errorf("notes are %v, %v", notes, err)
	}
}

func TestDamagedFileIsNamedAndLeftAlone(t *testing.T) {
	dir, junk := t.TempDir(), bytes.Repeat([]byte("not a database "), 500)
	if err := os.WriteFile(filepath.Join(dir, FileName), junk, 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := Open(dir); err == nil || !strings.Contains(err.Error(), "vigil restore") {
		t.Errorf("error is %v", err)
	}
	if now, _ := os.ReadFile(filepath.Join(dir, FileName)); !bytes.Equal(now, junk) {
		t.Error("the file was changed")
	}
}

func TestNewerFormatIsRefused(t *testing.T) {
	dir := t.TempDir()
	s := openIn(t, dir)
	if err := s.Write(func(tx *Tx) error { return tx.exec("PRAGMA user_version = 999") }); err != nil {
		t.Fatal(err)
	}
	s.Close()
	if _, err := Open(dir); err == nil || !strings.Contains(err.Error(), "install a newer Vigil") {
		t.Errorf("error is %v", err)
	}
}
