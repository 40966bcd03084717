package disk

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"
)

func TestAWatcherSeesEveryWayOfSaving(t *testing.T) {
	ways := map[string]func(path, text string) error{
		"in place": func(path, text string) error { return os.WriteFile(path, []byte(text), 0o600) },
		"by a rename": func(path, text string) error {
			return errors.Join(os.WriteFile(path+".new", []byte(text), 0o600), os.Rename(path+".new", path))
		},
		"beside a backup": func(path, text string) error {
			return errors.Join(os.Rename(path, path+"~"), os.WriteFile(path, []byte(text), 0o600))
		},
	}
	for name, save := range ways {
		t.Run(name, func(t *testing.T) {
			file, link := filepath.Join(t.TempDir(), "file"), filepath.Join(t.TempDir(), "link")
			if err := errors.Join(os.WriteFile(file, nil, 0o600), os.Symlink(file, link)); err != nil {
				t.Fatal(err)
			}
			var w Watcher
			defer w.Close()
			for _, text := range []string{"one", "two", "three"} {
				changed := w.Watch(link)
				if err := save(file, text); err != nil {
					t.Fatal(err)
				}
				select {
				case <-changed:
				case <-time.After(time.Minute):
					t.Fatalf("no word of %q", text)
				}
			}
		})
	}
}

func TestAFileThatIsMadeIsNotMissed(t *testing.T) {
	var w Watcher
	defer w.Close()
	file := filepath.Join(t.TempDir(), "file")
	changed := w.Watch(file)
	if changed == nil && runtime.GOOS != "linux" {
		return // Its user keeps looking.
	}
	if err := os.WriteFile(file, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	select {
	case <-changed:
	case <-time.After(time.Minute):
		t.Error("no word of it")
	}
}
