package connect

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/vigil/vigil/internal/channel"
	"github.com/vigil/vigil/internal/config"
)

// AddBots saves bots that have been tried, each under its platform's name.
func AddBots(home config.Home, bots config.Channels) error {
	return save(home, func(e *edit) {
		for _, name := range slices.Sorted(maps.Keys(bots)) {
			e.set(bots[name], "channels", name)
		}
	})
}

// SaveBot tries a platform's bot with the values of its fields, and saves it. One that exists keeps its users.
// It keeps none of its fields, so that a saved token cannot be sent to a new address.
func SaveBot(ctx context.Context, home config.Home, name string, values map[string]string) (Identity, error) {
	p := channel.Named(name)
	if p == nil {
		return Identity{}, fmt.Errorf("there is no platform %q", name)
	}
	change := func(e *edit) {
		for _, field := range p.NewSettings().Fields() {
			if field.Question != "" && values[field.Key] == "" {
				e.err = fmt.Errorf("fill in %q", field.Question)
			}
			e.set(values[field.Key], "channels", name, field.Key)
		}
	}
	_, cfg, err := draft(home, change)
	if err != nil {
		return Identity{}, err
	}
	id, err := Identify(ctx, cfg.Channels[name])
	if err != nil {
		return id, Masked(cfg, err)
	}
	return id, save(home, change)
}
