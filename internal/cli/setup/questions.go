package setup

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/internal/channel"
	"github.com/vigil/vigil/internal/config"
)

// otherProvider is any server that speaks OpenAI's chat completions.
const otherProvider = "other"

// variable refers to an environment variable if it is set, which keeps its value out of the config.
func variable(name string) string {
	if strings.TrimSpace(os.Getenv(name)) == "" {
		return ""
	}
	return "${" + name + "}"
}

// usualProvider is the first whose key is in the environment.
func usualProvider() string {
	names := config.Providers()
	return names[max(0, slices.IndexFunc(names, func(name string) bool {
		known, _ := config.PresetOf(name)
		return variable(known.KeyEnv) != ""
	}))]
}

func (g *guide) askModel() error {
	choices := append(config.Providers(), otherProvider)
	name := strings.ToLower(g.ask("Model provider ("+strings.Join(choices, ", ")+")",
		cmp.Or(g.lastProvider, usualProvider())))
	if !slices.Contains(choices, name) {
		return fmt.Errorf("choose one of %s", strings.Join(choices, ", "))
	}
	g.lastProvider = name
	known, _ := config.PresetOf(name)
	m := config.Model{
		Name: g.Model.Name, Provider: cmp.Or(known.Name, "openai"), BaseURL: g.given.BaseURL,
		APIKey: g.given.APIKey,
	}
	if !known.NeedsKey {
		m.BaseURL = g.ask("Address of its OpenAI-compatible API", cmp.Or(m.BaseURL, known.BaseURL))
		if m.BaseURL == "" {
			return errors.New("it needs an address, like http://localhost:1234/v1")
		}
	}
	if m.APIKey == "" && (known.NeedsKey || name == otherProvider) {
		m.APIKey = g.askSecret("API key", variable(known.KeyEnv))
	}
	m.Model = g.ask("Model", cmp.Or(g.given.Model, known.DefaultModel))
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
				*field.Value = g.askSecret(field.Question, variable(field.Variable))
			default:
				*field.Value = g.ask(field.Question, cmp.Or(*field.Value, variable(field.Variable)))
			}
		}
		chosen = config.Channels{name: bot}
		return g.checkBots(chosen)
	})
	return chosen, err
}
