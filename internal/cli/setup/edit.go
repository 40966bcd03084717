package setup

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/vigil/vigil/internal/config"
)

// addChannels adds bots to config.json, and leaves the rest of it as it is.
func addChannels(home config.Home, bots config.Channels) error {
	file, err := config.OpenText(home)
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(bots)) {
		bot, _ := json.Marshal(bots[name])
		if err := file.Set(string(bot), "channels", name); err != nil {
			return err
		}
	}
	return file.Save(home)
}
