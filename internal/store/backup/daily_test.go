package backup_test

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/sandbox"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/store/backup"
	"github.com/vigil/vigil/internal/testkit/runstest"
)

const day = 24 * time.Hour

type home struct {
	*runstest.Host
	t *testing.T
}

// daily runs a test beside a daemon that makes backups, with these members in the config's "backup".
func daily(t *testing.T, settings string, test func(h home)) {
	synctest.Test(t, func(t *testing.T) {
		h := home{t: t, Host: runstest.Start(t, runstest.Options{
			Config: `"backup": {` + settings + `}`,
			Wire: func(h *runstest.Host) []func(context.Context) error {
				d := backup.Daily{Store: h.Store, Outbox: h.Outbox, Log: h.Log, Config: h.CurrentConfig}
				return []func(context.Context) error{d.Serve}
			},
		})}
		h.must(os.WriteFile(h.Home.ConfigFile(), []byte("{}"), 0o600))
		test(h)
	})
}

func (h home) must(err error) {
	h.t.Helper()
	if err != nil {
		h.t.Fatal(err)
	}
}

// after lets time pass, and checks how many backups are then listed, and that each is there and private.
func (h home) after(d time.Duration, want int) []store.Backup {
	h.t.Helper()
	time.Sleep(d)
	synctest.Wait()
	all, err := store.Backups(h.Home.State())
	if err != nil || len(all) != want {
		h.t.Fatalf("got %+v, %v; want %d backups", all, err, want)
	}
	for _, b := range all {
		if info, err := os.Stat(b.File); err != nil || info.Mode().Perm() != 0o600 {
			h.t.Errorf("%s: %v, %v", b.File, info, err)
		}
	}
	return all
}

func TestBackupsAreDailyAndOnlyTheirOwnAreRemoved(t *testing.T) {
	daily(t, `"keep": 2`, func(h home) {
		h.after(time.Minute, 0)
		first := h.after(2*time.Minute, 1)[0]
		foreign := strings.Replace(first.File, "daily-2000", "daily-1999", 1)
		h.must(os.WriteFile(foreign, nil, 0o600))
		h.Restart()
		h.after(23*time.Hour, 1)
		h.after(2*time.Hour, 2)
		h.Stop()
		time.Sleep(9 * day)
		h.Start()
		if latest := h.after(3*time.Minute, 2)[0]; time.Since(latest.Made) > time.Hour {
			h.t.Errorf("after downtime the latest is %+v", latest)
		}
		_, foreignErr := os.Stat(foreign)
		if _, err := os.Stat(first.File); err == nil || foreignErr != nil {
			h.t.Errorf("the oldest: %v; another's: %v", err, foreignErr)
		}
		h.Expect(runstest.Owner)
	})
}

func TestADamagedOrLostDatabaseLeavesTheGoodBackup(t *testing.T) {
	daily(t, `"keep": 1`, func(h home) {
		good := h.after(time.Hour, 1)[0]
		h.Stop()
		file := filepath.Join(h.Home.State(), store.FileName)
		data, err := os.ReadFile(file)
		h.must(err)
		h.must(os.WriteFile(file, bytes.Repeat([]byte("x"), len(data)), 0o600))
		if _, err := store.Open(h.Home.State()); !strings.Contains(fmt.Sprint(err), "vigil restore '"+good.File+"'") {
			h.t.Errorf("got %v", err)
		}

		// The header's count of free pages is wrong, which only a full check finds.
		copy(data[36:], []byte{0, 0, 0, 99})
		h.must(os.WriteFile(file, data, 0o600))
		h.Start()
		if kept := h.after(2*day, 1)[0]; kept.File != good.File {
			h.t.Errorf("the good backup gave way to %+v", kept)
		}
		h.Expect(runstest.Owner, good.File)

		h.Stop()
		h.must(os.Remove(file))
		h.Start()
		h.after(3*day, 2)
		h.Stop()
		_, err = backup.Restore(h.t.Context(), h.Home, good.File, nil)
		h.must(err)
		h.Start()
	})
}

func TestAMissingDiskIsReportedOnce(t *testing.T) {
	mount := filepath.Join(t.TempDir(), "usb")
	daily(t, fmt.Sprintf(`"folder": %q`, mount), func(h home) {
		h.after(day, 0)
		h.Expect(runstest.Owner, "mount its disk")
		h.must(os.Mkdir(mount, 0o755))
		made := h.after(2*time.Hour, 1)[0]
		h.Expect(runstest.Owner, "works again", "Vigil's own disk")

		moved := &config.Config{Home: h.Home}
		for _, cfg := range []*config.Config{h.CurrentConfig(), moved} {
			files := access.NewSandbox(cfg).Files(sandbox.Grant{Workspace: mount, Unrestricted: true})
			if _, err := files.Open(made.File); err == nil {
				h.t.Errorf("an agent can read a backup, with backup.folder %q", cfg.Backup.Folder)
			}
		}

		h.must(os.Rename(filepath.Dir(made.File), mount+"-away"))
		time.Sleep(3 * day)
		h.Expect(runstest.Owner, "mount its disk")
		if entries, _ := os.ReadDir(mount); len(entries) > 0 {
			h.t.Errorf("the empty mount point got %v", entries)
		}
	})
}

func TestALargeWorkspaceLosesOnlyItsLargestFiles(t *testing.T) {
	daily(t, `"max_mib": 8`, func(h home) {
		h.Write("workspace/notes.md", "before")
		h.Write("workspace/film.mp4", strings.Repeat("x", 5<<20))
		h.after(time.Hour, 1)
		h.Write("workspace/second.mp4", strings.Repeat("x", 6<<20))
		latest := h.after(day, 2)[0]
		h.Expect(runstest.Owner, "film.mp4")
		h.Write("workspace/notes.md", "after")
		h.Stop()
		_, err := backup.Restore(h.t.Context(), h.Home, latest.File, nil)
		h.must(err)
		notes, _ := os.ReadFile(filepath.Join(h.Home.Workspace(), "notes.md"))
		if _, err := os.Stat(filepath.Join(h.Home.Workspace(), "film.mp4")); err != nil || string(notes) != "before" {
			h.t.Errorf("after a restore, the notes are %q, and the film: %v", notes, err)
		}
		h.Start()
	})
}

func TestABackupLeavesTheReserveAlone(t *testing.T) {
	var free atomic.Int64
	free.Store(600 << 20)
	backup.SetFree(t, free.Load)
	daily(t, "", func(h home) {
		h.after(day, 0)
		h.Expect(runstest.Owner, "make room")
		free.Store(2 << 30)
		h.after(2*time.Hour, 1)
		h.Expect(runstest.Owner, "works again")
	})
}
