package config

import (
	"path/filepath"

	"github.com/vigil/vigil/internal/disk"
)

// Backup sets up the daily backups.
type Backup struct {
	Enabled *bool  `json:"enabled,omitempty" jsonschema:"Default: true."`
	Folder  string `json:"folder,omitempty" jsonschema:"An existing folder, best on another disk, in which vigil-backups is made. Default: they go to state/backups."`
	Keep    int    `json:"keep,omitempty" jsonschema:"How many are kept. Default: 5."`
	MaxMiB  int    `json:"max_mib,omitempty" jsonschema:"Room for them all. One holds files of at most half of that, the smallest first. Default: 2048."`
}

// BackupDir is where the daily backups lie. It is a folder of their own, since no agent may reach it.
func (c *Config) BackupDir() string {
	if c.Backup.Folder == "" {
		return c.Home.Backups()
	}
	return filepath.Join(c.Backup.Folder, "vigil-backups")
}

// completeBackup needs the workspaces to be absolute already.
func (c *Config) completeBackup(p *problems) {
	if c.Backup.Keep == 0 {
		p.add("backup.keep", `must be at least 1; for no backups, set "enabled": false`)
	}
	if c.Backup.MaxMiB == 0 {
		p.add("backup.max_mib", `must be at least 1; for no backups, set "enabled": false`)
	}
	c.Backup.Folder = c.absolute(p, "backup.folder", c.Backup.Folder)
	if c.Backup.Folder == "" {
		return
	}
	inWorkspace := disk.InsideFold(c.BackupDir(), c.Home.Guests())
	for _, settings := range c.agentSettings() {
		inWorkspace = inWorkspace || settings.Workspace != "" && disk.InsideFold(c.BackupDir(), settings.Workspace)
	}
	if inWorkspace {
		p.add("backup.folder", "lies in a workspace, and backups hold your keys and chats; choose a folder outside")
	}
}
