package store

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/vigil/vigil/internal/disk"
)

// backupsName is the list of daily backups. It lies beside the database, because it is needed when that is damaged.
const backupsName = "backups.json"

// manualName lists the latest backup that a person has made. It is no daily one, and is never cleared away.
const manualName = "backup-by-hand.json"

// Backup is a backup that has been made.
type Backup struct {
	File string    `json:"file"`
	Made time.Time `json:"made"`
	Size int64     `json:"size"`
	// Database is the DatabaseID of the database in it.
	Database string `json:"database"`
	// Notes say what it lacks.
	Notes []string `json:"notes,omitempty"`
}

// Backups lists the daily backups of the state folder dir, the latest first.
func Backups(dir string) ([]Backup, error) { return readBackups(filepath.Join(dir, backupsName)) }

// LatestBackup returns the latest daily backup, or a later one by hand that is still there. Its File is empty if
// there is none.
func LatestBackup(dir string) (latest Backup, err error) {
	daily, err := Backups(dir)
	if len(daily) > 0 {
		latest = daily[0]
	}
	manual, manualErr := readBackups(filepath.Join(dir, manualName))
	for _, b := range manual {
		if _, err := os.Stat(b.File); err == nil && b.Made.After(latest.Made) {
			latest = b
		}
	}
	return latest, errors.Join(err, manualErr)
}

func readBackups(file string) (all []Backup, err error) {
	data, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err == nil {
		err = json.Unmarshal(data, &all)
	}
	if err != nil {
		return nil, fmt.Errorf("read the list of backups: %w; delete %s to begin a new one", err, file)
	}
	return all, nil
}

// SetBackups replaces the list.
func SetBackups(dir string, all []Backup) error {
	return writeBackups(filepath.Join(dir, backupsName), all)
}

// SetManualBackup notes a backup that a person has made.
func SetManualBackup(dir string, b Backup) error {
	return writeBackups(filepath.Join(dir, manualName), []Backup{b})
}

func writeBackups(file string, all []Backup) error {
	data, err := json.MarshalIndent(all, "", "\t")
	if err != nil {
		return err
	}
	return disk.WritePrivate(file, data)
}

// fixDamage says how to get a sound database back.
func (s *Store) fixDamage() string {
	const afresh = "or move the state folder away to start afresh"
	latest, _ := LatestBackup(filepath.Dir(s.path)) // Without the list, the advice is only less exact.
	if latest.File == "" {
		return "no backup is known, so run `vigil restore` with one of your own, " + afresh
	}
	return fmt.Sprintf("the latest backup is of %s, so run `vigil restore '%s'`, %s",
		latest.Made.Format("2006-01-02 15:04 MST"), strings.ReplaceAll(latest.File, "'", `'\''`), afresh)
}
