// Package backup saves a home in one file, and puts it back.
//
// The file is a gzipped tar archive of:
//
//	manifest.json   first, so that any other file is refused at once
//	state/vigil.db  the database at one moment, if there is one
//	home/           the home without its state folder
//	outside/N/      each workspace that lies elsewhere
//
// The rest of the state folder is left out. That includes the old contents that undo keeps: they have a cap of their
// own, would crowd out the present files, and stay where they are in a restore.
package backup

import (
	"archive/tar"
	"bufio"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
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
	// SizeLimit, if set, is the size from which files were left out.
	SizeLimit int64 `json:"size_limit,omitempty"`
}

// DefaultFile names a new backup in the state folder, where no agent can read the keys in it.
func DefaultFile(home config.Home) string {
	return filepath.Join(home.Backups(), "vigil-"+time.Now().Format(stampLayout)+".tar.gz")
}

// Create writes a backup to a new file that only its owner can read. The file appears whole or not at all.
// The notes say what was left out.
func Create(ctx context.Context, home config.Home, file string) (notes []string, err error) {
	// A config that does not load, perhaps for want of a variable under cron, must not prevent a backup.
	cfg, err := config.Load(home)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if err != nil {
		notes = append(notes,
			"Any workspace outside the home is left out, because the config does not load: "+err.Error())
	}
	if err := errors.Join(os.MkdirAll(home.State(), 0o700), os.MkdirAll(filepath.Dir(file), 0o700)); err != nil {
		return nil, err
	}
	if file, err = filepath.Abs(file); err != nil {
		return nil, err
	}
	more, err := write(ctx, home, file, options{cfg: cfg})
	if err != nil {
		return nil, fmt.Errorf("no backup was made: %w", err)
	}
	made := store.Backup{File: file, Made: time.Now()}
	if err := store.SetManualBackup(home.State(), made); err != nil {
		more = append(more, "`vigil doctor` will not know of it: "+err.Error())
	}
	return append(notes, more...), nil
}

type options struct {
	// cfg is nil if the config does not load.
	cfg *config.Config
	// daily keeps the backup within its budget, and checks the database and then the file. It needs cfg.
	daily bool
}

func write(ctx context.Context, home config.Home, file string, o options) (notes []string, err error) {
	if _, err := os.Lstat(file); err == nil {
		return nil, fmt.Errorf("%s exists already; name a new file", file)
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
	m := manifest{Format: format, Created: time.Now(), Home: string(home)}
	p := &packer{ctx: ctx}
	p.skip(scratch.Name(), home.State(), home.ConfigFile())
	if o.cfg != nil {
		m.Outside = outsideWorkspaces(o.cfg)
		p.skip(o.cfg.BackupDir())
	}
	var out io.Writer = temp
	if o.daily {
		size, err := budget(o.cfg, filepath.Dir(file))
		if err := cmp.Or(err, checkPrivate(temp)); err != nil {
			return nil, err
		}
		// A copy of a damaged database can be sound, and yet lack rows.
		if err := store.Inspect(home.State(), (*store.Reader).CheckIntegrity); err != nil {
			return nil, err
		}
		m.SizeLimit = p.sizeLimit(ctx, append([]string{string(home)}, m.Outside...), size)
		out = sparing{temp, filepath.Dir(file)}
	}
	buffered := bufio.NewWriterSize(out, 256<<10)
	zipped := gzip.NewWriter(buffered)
	p.out = tar.NewWriter(zipped)
	err = cmp.Or(p.pack(home, m), p.out.Close(), zipped.Close(), buffered.Flush(), temp.Sync(), temp.Close())
	if err == nil && o.daily {
		err = verify(ctx, home, temp.Name())
	}
	if err != nil {
		return nil, err
	}
	if err := os.Rename(temp.Name(), file); err != nil {
		return nil, err
	}
	if dir, err := os.Open(filepath.Dir(file)); err == nil {
		_ = dir.Sync() // The name must be on the disk before older backups go. Not every file system can do this.
		dir.Close()
	}
	return p.notes, nil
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
