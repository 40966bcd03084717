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

// Backup is a daily backup that has been checked.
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
func Backups(dir string) (all []Backup, err error) {
	file := filepath.Join(dir, backupsName)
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
	data, err := json.MarshalIndent(all, "", "\t")
	if err != nil {
		return err
	}
	return disk.WritePrivate(filepath.Join(dir, backupsName), data)
}

// fixDamage says how to get a sound database back.
func (s *Store) fixDamage() string {
	const afresh = "or move the state folder away to start afresh"
	all, _ := Backups(filepath.Dir(s.path)) // Without the list, the advice is only less exact.
	if len(all) == 0 {
		return "no daily backup is known, so run `vigil restore` with one of your own, " + afresh
	}
	return fmt.Sprintf("the latest daily backup is of %s, so run `vigil restore '%s'`, %s",
		all[0].Made.Format("2006-01-02 15:04 MST"), strings.ReplaceAll(all[0].File, "'", `'\''`), afresh)
}
