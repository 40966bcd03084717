package backup

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"go.uber.org/zap"

	"github.com/vigil/vigil/internal/channel/outbox"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/routine"
	"github.com/vigil/vigil/internal/store"
)

const (
	period = 24 * time.Hour
	// firstLook leaves the time after a start to the work that has waited for it.
	firstLook = 2 * time.Minute
	// lookInterval is short because timers stand still while a machine sleeps.
	lookInterval  = 10 * time.Minute
	retryInterval = time.Hour
	// maxNotes is how many notes of one backup are kept.
	maxNotes = 5
)

// Origin is the origin of the fault that a failed backup raises.
const Origin = "backup"

// Daily makes a backup each day, checks it, and only then removes its older ones.
type Daily struct {
	Store  *store.Store
	Outbox *outbox.Outbox
	Log    *zap.Logger
	// Config returns the config in force.
	Config func() *config.Config
}

// Serve works until ctx ends. The owner hears once of a failure, and once of files that are left out.
func (d Daily) Serve(ctx context.Context) error {
	for wait := firstLook; routine.Sleep(ctx, wait); {
		wait = lookInterval
		if err := d.backUpIfDue(ctx, d.Config()); err != nil && ctx.Err() == nil {
			wait = retryInterval
			d.Log.Error("the daily backup failed", zap.Error(err))
			notice := fmt.Sprintf("⚠️ The daily backup failed: %v. Vigil tries again every hour.", err)
			_ = d.Store.Write(func(tx *store.Tx) error { // A store that has failed stops the daemon by itself.
				return d.Outbox.Fault(tx, outbox.ToOwner, Origin, Origin, notice)
			})
		}
	}
	return nil
}

func (d Daily) backUpIfDue(ctx context.Context, cfg *config.Config) error {
	if !*cfg.Backup.Enabled {
		return d.clearFault()
	}
	earlier, err := store.Backups(cfg.Home.State())
	if err != nil {
		return err
	}
	if len(earlier) > 0 && isCurrent(earlier[0], cfg) {
		return d.clearFault()
	}
	if err := prepareFolder(cfg, earlier); err != nil {
		return err
	}
	made, err := d.backUp(ctx, cfg)
	if err != nil {
		return err
	}
	all := slices.Insert(earlier, 0, made)
	if err := store.SetBackups(cfg.Home.State(), all); err != nil {
		return errors.Join(err, os.Remove(made.File)) // Unlisted, it would never be removed.
	}
	kept, err := rotate(all, cfg.Backup)
	if err := errors.Join(err, store.SetBackups(cfg.Home.State(), kept)); err != nil {
		return fmt.Errorf("it was made, but older ones were not cleared away: %w", err)
	}
	return d.Store.Write(func(tx *store.Tx) error {
		return errors.Join(d.Outbox.Recovered(tx, outbox.ToOwner, Origin, "The daily backup"), d.tellNotes(tx, made))
	})
}

// isCurrent is false for a backup from the future, or a clock that was once wrong would put the next one off.
func isCurrent(b store.Backup, cfg *config.Config) bool {
	_, err := os.Stat(b.File)
	age := time.Since(b.Made)
	return err == nil && age >= 0 && age < period && filepath.Dir(b.File) == cfg.BackupDir()
}

// clearFault ends a fault that has passed with no new backup. It writes nothing if there is none.
func (d Daily) clearFault() error {
	causes, err := d.Store.FaultCauses(Origin)
	if err != nil || len(causes) == 0 {
		return err
	}
	return d.Store.Write(func(tx *store.Tx) error {
		_, err := tx.ClearFaults(Origin)
		return err
	})
}

// backUp names the database first, so that the name is in the backup, and comes back with a restore.
func (d Daily) backUp(ctx context.Context, cfg *config.Config) (made store.Backup, err error) {
	err = d.Store.Write(func(tx *store.Tx) error {
		id, err := store.DatabaseID.Get(tx.Reader)
		made.Database = cmp.Or(id, rand.Text()[:8])
		return cmp.Or(err, store.DatabaseID.Set(tx, made.Database))
	})
	if err != nil {
		return made, err
	}
	made.Made = time.Now().In(cfg.Location())
	name := fmt.Sprintf("daily-%s-%s.tar.gz", made.Made.Format(stampLayout), made.Database)
	made.File = filepath.Join(cfg.BackupDir(), name)
	notes, err := write(ctx, cfg.Home, made.File, options{cfg: cfg, daily: true})
	if err != nil {
		return made, err
	}
	made.Notes = notes[:min(len(notes), maxNotes)]
	if len(notes) > maxNotes {
		made.Notes = append(made.Notes, fmt.Sprintf("Further notes: %d.", len(notes)-maxNotes))
	}
	if cfg.Backup.Folder != "" && sameDisk(cfg.Backup.Folder, cfg.Home.State()) {
		made.Notes = append(made.Notes, "backup.folder lies on Vigil's own disk. If it should not, mount the other.")
	}
	info, err := os.Stat(made.File)
	if err != nil {
		return made, err
	}
	made.Size = info.Size()
	return made, nil
}

// tellNotes knows a note by what precedes its colon, since the rest changes from day to day.
func (d Daily) tellNotes(tx *store.Tx, made store.Backup) error {
	var problems []outbox.Problem
	for _, note := range made.Notes {
		kind, _, _ := strings.Cut(note, ":")
		problems = append(problems, outbox.Problem{Cause: kind, Text: note})
	}
	return d.Outbox.Problems(tx, Origin+":notes", "⚠️ The daily backup was made, but:", problems...)
}

// rotate removes the backups that are past the limits, but never the latest. It leaves alone those of another database,
// such as one that was lost and begun afresh, and those on a disk that is not there.
func rotate(all []store.Backup, limits config.Backup) (kept []store.Backup, err error) {
	count, size := 0, int64(0)
	for _, b := range all {
		_, dirErr := os.Stat(filepath.Dir(b.File))
		if _, fileErr := os.Lstat(b.File); dirErr == nil && errors.Is(fileErr, fs.ErrNotExist) {
			continue
		}
		if dirErr != nil || b.Database != all[0].Database {
			kept = append(kept, b)
			continue
		}
		count++
		size += b.Size
		if count == 1 || count <= limits.Keep && size <= int64(limits.MaxMiB)<<20 {
			kept = append(kept, b)
		} else if removeErr := os.Remove(b.File); removeErr != nil {
			kept = append(kept, b)
			err = errors.Join(err, removeErr)
		}
	}
	return kept, err
}
