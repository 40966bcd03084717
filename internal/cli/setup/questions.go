package setup

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/internal/channel"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/connect"
)

func (g *guide) askModel() error {
	providers := connect.Providers()
	var names []string
	for _, p := range providers {
		names = append(names, p.Name)
	}
	withKey := slices.IndexFunc(providers, func(p connect.Provider) bool { return p.Key != "" })
	name := strings.ToLower(g.ask("Model provider ("+strings.Join(names, ", ")+")",
		cmp.Or(g.lastProvider, names[max(0, withKey)])))
	if !slices.Contains(names, name) {
		return fmt.Errorf("choose one of %s", strings.Join(names, ", "))
	}
	g.lastProvider = name
	p := providers[slices.Index(names, name)]
	baseURL := g.given.BaseURL
	if p.AsksURL {
		baseURL = g.ask("Address of its OpenAI-compatible API", cmp.Or(baseURL, p.BaseURL))
	}
	m, err := p.NewModel("", baseURL, g.given.APIKey)
	if err != nil {
		return err
	}
	if m.APIKey == "" && p.AsksKey {
		m.APIKey = g.askSecret("API key", p.Key)
	}
	m.Model = g.ask("Model", cmp.Or(g.given.Model, p.Model))
	g.Model = m
	return g.checkModel()
}

func (g *guide) askTimezone() error {
	g.Timezone = g.ask(fmt.Sprintf("Time zone, like Europe/Berlin (empty for the system's, where it is %s)",
		time.Now().Format("15:04 MST")), g.Timezone)
	err := g.try(nil, nil)
	if err != nil {
		g.Timezone = ""
	}
	return err
}

// askBot sets up at most one of the platforms that have no bot yet.
func (g *guide) askBot(free config.Channels) (chosen config.Channels, err error) {
	if len(free) == 0 {
		return nil, nil
	}
	choices, name := strings.Join(slices.Sorted(maps.Keys(free)), ", ")+" or none", "none"
	err = g.until(func() error {
		answer := strings.ToLower(g.ask("Chat platform ("+choices+")", name))
		bot, known := free[answer]
		chosen = nil
		if answer == "none" {
			return nil
		}
		if !known {
			return fmt.Errorf("choose %s", choices)
		}
		name = answer
		g.say("%s", channel.Named(name).SetupHelp)
		for _, field := range bot.Fields() {
			switch {
			case field.Question == "":
			case field.Secret:
				*field.Value = g.askSecret(field.Question, connect.Variable(field.Variable))
			default:
				*field.Value = g.ask(field.Question, cmp.Or(*field.Value, connect.Variable(field.Variable)))
			}
		}
		chosen = config.Channels{name: bot}
		return g.checkBots(chosen)
	})
	return chosen, err
}
