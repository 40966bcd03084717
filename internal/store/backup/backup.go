// Package backup saves a home in one file, and puts it back.
//
// The file is a gzipped tar archive of:
//
//	manifest.json   first, so that any other file is refused at once
//	state/vigil.db  the database at one moment, if there is one
//	home/           the home without its state folder
//	outside/N/      each workspace that lies elsewhere
package backup

import (
	"archive/tar"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/disk"
	"github.com/vigil/vigil/internal/store"
)

const (
	format       = 1
	manifestName = "manifest.json"
	databaseName = "state/" + store.FileName
	homeDir      = "home"
	outsideDir   = "outside"
	stampLayout  = "20060102-150405"
)

type manifest struct {
	Format  int       `json:"vigil_backup"`
	Created time.Time `json:"created"`
	Home    string    `json:"home"`
	// Outside says where each folder under outside/ came from. Restore never writes there.
	Outside []string `json:"outside,omitempty"`
}

// DefaultFile names a new backup in the state folder, where no agent can read the keys in it.
func DefaultFile(home config.Home) string {
	return filepath.Join(home.State(), DefaultBackups, "vigil-"+time.Now().Format(stampLayout)+".tar.gz")
}

// Create writes a backup to a new file that only its owner can read. The file appears whole or not at all.
// The notes say what was left out.
func Create(ctx context.Context, home config.Home, file string) (notes []string, err error) {
	if _, err := os.Lstat(file); err == nil {
		return nil, fmt.Errorf("%s exists already; name a new file", file)
	}
	m := manifest{Format: format, Created: time.Now(), Home: string(home)}
	// A config that does not load, perhaps for want of a variable under cron, must not prevent a backup.
	switch cfg, err := config.Load(home); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, err
	case err != nil:
		notes = append(notes,
			"Any workspace outside the home is left out, because the config does not load: "+err.Error())
	default:
		m.Outside = outsideWorkspaces(cfg)
	}
	if err := errors.Join(os.MkdirAll(home.State(), 0o700), os.MkdirAll(filepath.Dir(file), 0o700)); err != nil {
		return nil, err
	}
	scratch, err := workDirForBackup(home, filepath.Dir(file))
	if err != nil {
		return nil, err
	}
	defer scratch.Remove()
	temp, err := os.CreateTemp(scratch.Name(), "archive")
	if err != nil {
		return nil, err
	}
	defer temp.Close()
	zipped := gzip.NewWriter(temp)
	p := &packer{ctx: ctx, out: tar.NewWriter(zipped), notes: notes}
	p.skip(scratch.Name(), home.State(), home.ConfigFile())
	if err := cmp.Or(p.pack(home, m), p.out.Close(), zipped.Close(), temp.Sync(), temp.Close()); err != nil {
		return nil, fmt.Errorf("no backup was made: %w", err)
	}
	return p.notes, os.Rename(temp.Name(), file)
}

func outsideWorkspaces(cfg *config.Config) (dirs []string) {
	home, _ := filepath.EvalSymlinks(string(cfg.Home))
	for _, agent := range cfg.Agents.Entries {
		dir, err := filepath.EvalSymlinks(agent.Workspace)
		if err == nil && !disk.Inside(dir, home) && !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}
