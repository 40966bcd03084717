package backup

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/vigil/vigil/internal/config"
)

func TestCleanRemovesOnlyWhatAKillLeft(t *testing.T) {
	home, elsewhere := config.Home(t.TempDir()), t.TempDir()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	must(os.MkdirAll(home.Backups(), 0o700))
	kept := map[string]bool{}
	var killed, working []*WorkDir
	for _, list := range []*[]*WorkDir{&killed, &working} {
		backup, backupErr := workDirForBackup(home, elsewhere)
		snapshot, snapshotErr := workDirForSnapshot(home)
		restore, restoreErr := workDirForRestore(home)
		must(errors.Join(backupErr, snapshotErr, restoreErr))
		*list = []*WorkDir{backup, snapshot, restore}
		for _, d := range *list {
			must(os.WriteFile(filepath.Join(d.Name(), "half"), []byte("a key"), 0o600))
			kept[d.Name()] = list == &working
		}
		kept[backup.link] = list == &working
	}
	for _, d := range killed {
		d.locked.Close() // All that the end of a process does.
	}
	for name, keep := range map[string]bool{
		"backups/.vigil-backup-123": false, "backups/vigil-20260101-000000.tar.gz": true,
		"restore-20260101-000000-5": true, "snapshot-of-mine": true,
	} {
		must(os.WriteFile(filepath.Join(home.State(), name), nil, 0o600))
		kept[filepath.Join(home.State(), name)] = keep
	}

	CleanWorkDirs(home)
	for name, want := range kept {
		if _, err := os.Lstat(name); (err == nil) != want {
			t.Errorf("%s: kept should be %v, got %v", name, want, err)
		}
	}
	for _, d := range working {
		d.Remove()
	}
	if left, _ := os.ReadDir(elsewhere); len(left)+len(numbered(home.State(), linkPrefix)) > 0 {
		t.Errorf("left behind: %v, or a link", left)
	}
}
