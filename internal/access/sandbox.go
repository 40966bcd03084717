package access

import (
	"path/filepath"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/sandbox"
)

// NewSandbox returns the sandbox of a home, in which no grant reaches its config, keys or state.
func NewSandbox(home config.Home) *sandbox.Sandbox {
	return sandbox.New(home.ConfigFile(), home.State(), filepath.Join(string(home), "imported"))
}
