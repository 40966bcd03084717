// Package diskspace warns the owner before a disk is full.
package diskspace

import (
	"fmt"
	"syscall"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/disk"
)

// Warning says what is left on the disk of a folder, and what to do.
func Warning(dir string, s disk.Space) string {
	left := fmt.Sprintf("only %d MiB free", s.Free>>20)
	if s.FreeFiles < 2*s.ReserveFiles() {
		left = fmt.Sprintf("room for only %d more files", s.FreeFiles)
	}
	return fmt.Sprintf("the disk that holds %s has %s. Make room soon: below %d MiB Vigil takes no more "+
		"attachments and ends commands that write, and on a disk that stays full it stops. "+
		"Look first at what commands wrote lately, at attachments/ and at state/backups",
		dir, left, s.Reserve()>>20)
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
