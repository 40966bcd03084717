// Package config names the folder in which a Vigil keeps its config and its state.
// The config itself is a file, which docs/reference.md describes.
package config

import "github.com/vigil/vigil/internal/config"

// Home is the absolute path of the folder that holds everything of one Vigil.
type Home string

// ConfigFile is the path of config.json.
func (h Home) ConfigFile() string { return config.Home(h).ConfigFile() }
