// This file makes the working folders of backups and restores, and removes those that a kill left behind.
// A folder is locked for as long as its process lives, which tells one in use from one that was abandoned.

package backup

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/vigil/vigil/internal/config"
)

const (
	backupPrefix   = ".vigil-backup-"
	snapshotPrefix = "snapshot-"
	restorePrefix  = "restoring-"
	// linkPrefix names a link in the state folder to a backup's working folder, which may be anywhere.
	linkPrefix = "backing-up-"
)

// WorkDir is a working folder that only its owner can read.
type WorkDir struct {
	locked *os.File
	link   string
}

// Name returns the folder's path.
func (d *WorkDir) Name() string { return d.locked.Name() }

// Remove deletes the folder. What it cannot delete is left to the next CleanWorkDirs.
func (d *WorkDir) Remove() {
	if os.RemoveAll(d.Name()) == nil && d.link != "" {
		_ = os.Remove(d.link)
	}
	d.locked.Close()
}

// workDirForBackup cleans up, and makes a folder in the one where the backup will lie.
func workDirForBackup(home config.Home, destination string) (*WorkDir, error) {
	destination, err := filepath.Abs(destination)
	if err != nil {
		return nil, err
	}
	CleanWorkDirs(home)
	removeAbandoned(destination, backupPrefix)
	d, err := create(destination, backupPrefix)
	if err != nil {
		return nil, err
	}
	link := filepath.Join(home.State(), linkPrefix+strings.TrimPrefix(filepath.Base(d.Name()), backupPrefix))
	if os.Symlink(d.Name(), link) == nil { // Without it, the next backup to the same place still cleans up.
		d.link = link
	}
	return d, nil
}

// workDirForSnapshot makes a folder for a copy of the database.
func workDirForSnapshot(home config.Home) (*WorkDir, error) {
	return create(home.State(), snapshotPrefix)
}

// workDirForRestore cleans up, and makes a folder to unpack a backup in.
func workDirForRestore(home config.Home) (*WorkDir, error) {
	CleanWorkDirs(home)
	return create(home.State(), restorePrefix)
}

func create(parent, prefix string) (*WorkDir, error) {
	for {
		name, err := os.MkdirTemp(parent, prefix)
		if err != nil {
			return nil, err
		}
		dir, err := os.Open(name)
		if err == nil {
			// On a file system without locks this fails, as does removeAbandoned, which then leaves the folder alone.
			_ = syscall.Flock(int(dir.Fd()), syscall.LOCK_SH)
			if _, err = os.Lstat(name); err == nil {
				return &WorkDir{locked: dir}, nil
			}
			dir.Close()
		}
		if !errors.Is(err, os.ErrNotExist) { // Or else another process cleaned it away before it was locked.
			return nil, err
		}
	}
}

// CleanWorkDirs removes the abandoned working folders of a home's backups and restores, as far as it can.
func CleanWorkDirs(home config.Home) {
	removeAbandoned(home.State(), snapshotPrefix)
	removeAbandoned(home.State(), restorePrefix)
	removeAbandoned(home.Backups(), backupPrefix)
	for _, link := range numbered(home.State(), linkPrefix) {
		target, err := os.Readlink(link)
		if err != nil {
			continue
		}
		removeAbandoned(filepath.Dir(target), backupPrefix)
		if _, err := os.Lstat(target); errors.Is(err, os.ErrNotExist) {
			_ = os.Remove(link)
		}
	}
}

func removeAbandoned(parent, prefix string) {
	for _, name := range numbered(parent, prefix) {
		file, err := os.OpenFile(name, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
		if err != nil {
			continue
		}
		if syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil {
			_ = os.RemoveAll(name)
		}
		file.Close()
	}
}

// numbered lists the paths in a folder that are named as os.MkdirTemp names them: the prefix, and then only digits.
func numbered(parent, prefix string) (paths []string) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		number, ok := strings.CutPrefix(entry.Name(), prefix)
		if ok && number != "" && strings.Trim(number, "0123456789") == "" {
			paths = append(paths, filepath.Join(parent, entry.Name()))
		}
	}
	return paths
}
