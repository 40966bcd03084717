// Package channel lists the chat platforms that Vigil speaks. A new one is a folder here and a line in Platforms.
package channel

import (
	"github.com/vigil/vigil/internal/channel/discord"
	"github.com/vigil/vigil/internal/channel/matrix"
	"github.com/vigil/vigil/internal/channel/platform"
	"github.com/vigil/vigil/internal/channel/slack"
	"github.com/vigil/vigil/internal/channel/telegram"
)

// Platforms is the list from which the config's keys and schema, init's flags and doctor's checks are made.
var Platforms = []*platform.Platform{
	telegram.Platform,
	discord.Platform,
	slack.Platform,
	matrix.Platform,
}

// Named returns the platform of that name, or nil if there is none.
func Named(name string) *platform.Platform {
	for _, p := range Platforms {
		if p.Name == name {
			return p
		}
	}
	return nil
}
