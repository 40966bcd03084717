package config

import (
	"fmt"
	"os"
	"path/filepath"
)

// Home is the absolute path of the folder that holds everything of one Vigil.
type Home string

// FindHome returns $VIGIL_HOME, or else ~/.vigil. The folder need not exist.
func FindHome() (Home, error) {
	dir := os.Getenv("VIGIL_HOME")
	if dir == "" {
		user, err := os.UserHomeDir()
		if err != nil {
			return "", fmt.Errorf("%w; set VIGIL_HOME to the folder that Vigil should use", err)
		}
		dir = filepath.Join(user, ".vigil")
	}
	dir, err := filepath.Abs(dir)
	return Home(dir), err
}

// ConfigFile is the path of config.json.
func (h Home) ConfigFile() string { return filepath.Join(string(h), "config.json") }

// State is the folder of the database, the lock and the socket.
func (h Home) State() string { return filepath.Join(string(h), "state") }

// LockFile is held by the daemon, and by a restore.
func (h Home) LockFile() string { return filepath.Join(h.State(), "lock") }

// ChannelFolder is where a chat platform keeps what must stay on this machine.
func (h Home) ChannelFolder(name string) string { return filepath.Join(h.State(), "channels", name) }

// Backups is the default folder for backups.
func (h Home) Backups() string { return filepath.Join(h.State(), "backups") }

// Workspace is the default workspace.
func (h Home) Workspace() string { return filepath.Join(string(h), "workspace") }

// Guests is the folder that holds a workspace for each guest chat.
func (h Home) Guests() string { return filepath.Join(string(h), "guests") }
