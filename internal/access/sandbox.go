package access

import (
	"path/filepath"
	"slices"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/disk"
	"github.com/vigil/vigil/internal/sandbox"
	"github.com/vigil/vigil/internal/store"
)

// NewSandbox returns the sandbox of a home, in which no grant reaches its config, keys, state or daily backups.
func NewSandbox(cfg *config.Config) *sandbox.Sandbox {
	home := cfg.Home
	private := []string{home.ConfigFile(), home.State(), filepath.Join(string(home), "imported")}
	backups, _ := store.Backups(home.State()) // The daily backup reports a list that cannot be read.
	dirs := []string{cfg.BackupDir()}
	for _, backup := range backups { // Some may lie where backup.folder pointed before.
		dirs = append(dirs, filepath.Dir(backup.File))
	}
	for _, dir := range dirs {
		if !disk.Inside(dir, home.State()) && !slices.Contains(private, dir) {
			private = append(private, dir)
		}
	}
	return sandbox.New(private...)
}
