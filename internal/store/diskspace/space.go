// Package diskspace tells how much room is left, and warns the owner before there is none.
package diskspace

import (
	"fmt"
	"syscall"

	"github.com/vigil/vigil/internal/config"
)

// Space is the room on a disk, in bytes.
type Space struct {
	// Free leaves out what only root may use.
	Free, Total int64
}

// Measure returns the space on the disk that holds a folder.
func Measure(dir string) (Space, error) {
	var fs syscall.Statfs_t
	if err := syscall.Statfs(dir, &fs); err != nil {
		return Space{}, fmt.Errorf("measure the disk of %s: %w", dir, err)
	}
	block := int64(fs.Bsize) //nolint:unconvert // Its type differs by platform.
	return Space{Free: int64(fs.Bavail) * block, Total: int64(fs.Blocks) * block}, nil
}

// lowMark is a tenth of the disk, between 64 MiB and 1 GiB, and on a tiny disk a half.
// It is zero for a file system that reports no size.
func (s Space) lowMark() int64 { return min(max(s.Total/10, 64<<20), 1<<30, s.Total/2) }

// Low reports whether the owner should make room.
func (s Space) Low() bool { return s.Free < s.lowMark() }

// recovered is well above Low, so that a disk which hovers at the mark is reported once.
func (s Space) recovered() bool { return s.Free >= s.lowMark()+s.lowMark()/4 }

// CanSpare reports whether a file of that size leaves the database enough room to go on.
func (s Space) CanSpare(size int64) bool { return s.Total == 0 || s.Free-size >= s.lowMark()/2 }

// Warning says what is left on the disk of a folder, and what to do.
func (s Space) Warning(dir string) string {
	return fmt.Sprintf("the disk that holds %s has only %d MiB free. "+
		"Make room soon: below %d MiB Vigil takes no more attachments, and on a full disk it stops. "+
		"Old backups in state/backups and files in attachments/ are the first to look at",
		dir, s.Free>>20, s.lowMark()/2>>20)
}

// Folders returns one folder on each disk that Vigil writes to.
func Folders(cfg *config.Config) (dirs []string) {
	candidates := []string{cfg.Home.State(), cfg.Home.Guests()}
	for _, agent := range cfg.Agents.Entries {
		candidates = append(candidates, agent.Workspace)
	}
	seen := map[uint64]bool{}
	for _, dir := range candidates {
		var info syscall.Stat_t
		if syscall.Stat(dir, &info) != nil {
			continue
		}
		if device := uint64(info.Dev); !seen[device] { //nolint:unconvert // Its type differs by platform.
			seen[device], dirs = true, append(dirs, dir)
		}
	}
	return dirs
}
