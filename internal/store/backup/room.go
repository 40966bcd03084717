// This file decides where a daily backup may go, and how much it may hold.

package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/disk"
	"github.com/vigil/vigil/internal/store"
)

// prepareFolder makes the backups' folder only once. If it has gone since, what is left is likely an empty mount point.
func prepareFolder(cfg *config.Config, earlier []store.Backup) error {
	dir := cfg.BackupDir()
	used := slices.ContainsFunc(earlier, func(b store.Backup) bool { return filepath.Dir(b.File) == dir })
	_, err := os.Stat(dir)
	if errors.Is(err, fs.ErrNotExist) && (!used || cfg.Backup.Folder == "") {
		err = os.Mkdir(dir, 0o700)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s is missing; mount its disk, make the folder on a new disk, or change backup.folder", dir)
	}
	return err
}

func sameDisk(a, b string) bool {
	var first, second syscall.Stat_t
	return syscall.Stat(a, &first) == nil && syscall.Stat(b, &second) == nil && first.Dev == second.Dev
}

// checkPrivate refuses a file whose disk has ignored its mode, as FAT does.
func checkPrivate(file *os.File) error {
	info, err := file.Stat()
	if err == nil && info.Mode().Perm()&0o077 != 0 {
		return errors.New("other users could read it on that disk; mount it with umask=077, or change backup.folder")
	}
	return err
}

// measure is replaced in tests.
var measure = disk.Measure

// room returns how much may be written to the disk of dir, which is an error if it is less than needed.
// It stays clear of the reserve, where commands are ended.
func room(dir string, needed int64) (int64, error) {
	space, err := measure(dir)
	if err != nil || space.Total == 0 {
		return math.MaxInt64, err
	}
	free := space.Free - space.Reserve()*3/2
	if free < needed {
		return 0, fmt.Errorf("the disk of %s lacks %d MiB; make room, or set backup.folder to another disk",
			dir, (needed-free)>>20+1)
	}
	return free, nil
}

// sparing is a file in dir that fails rather than fill its disk.
type sparing struct {
	file io.Writer
	dir  string
}

func (s sparing) Write(data []byte) (int, error) {
	if _, err := room(s.dir, int64(len(data))); err != nil {
		return 0, err
	}
	return s.file.Write(data)
}

// budget returns how many bytes of files a daily backup in dir may hold, besides the config and the database.
func budget(cfg *config.Config, dir string) (int64, error) {
	var database int64
	for _, suffix := range []string{"", "-wal"} {
		if info, err := os.Stat(filepath.Join(cfg.Home.State(), store.FileName+suffix)); err == nil {
			database += info.Size()
		}
	}
	if _, err := room(cfg.Home.State(), database); err != nil { // Its copy is made and checked there.
		return 0, err
	}
	free, err := room(dir, database)
	return max(0, min(int64(cfg.Backup.MaxMiB)<<20/2-database, (free-2*database)/2)), err
}

// sizeLimit returns the size from which files must be left out for the rest to fit in the budget, or 0 if all fit.
// Notes and memory are small, so they are the last to go.
func (p *packer) sizeLimit(ctx context.Context, dirs []string, budget int64) int64 {
	totals := map[int64]int64{}
	for _, dir := range dirs {
		_ = fs.WalkDir(os.DirFS(dir), ".", func(_ string, entry fs.DirEntry, err error) error {
			if err != nil {
				return nil //nolint:nilerr // Packing notes what cannot be read.
			}
			switch info, err := entry.Info(); {
			case err != nil:
			case info.IsDir() && p.skips(info):
				return fs.SkipDir
			case info.Mode().IsRegular():
				totals[info.Size()] += info.Size()
			}
			return ctx.Err()
		})
	}
	for _, size := range slices.Sorted(maps.Keys(totals)) {
		budget -= totals[size]
		if budget < 0 {
			return size
		}
	}
	return 0
}
