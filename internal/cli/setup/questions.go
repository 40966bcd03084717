package setup

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/internal/channel"
	"github.com/vigil/vigil/internal/channel/platform"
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

// askBot sets up at most one of the platforms that have no bot yet, or else the endpoint.
func (g *guide) askBot(free config.Channels, offerEndpoint bool) (chosen config.Channels, err error) {
	names := slices.Sorted(maps.Keys(free))
	if offerEndpoint {
		g.say("%s", endpointHelp)
		names = append(names, config.APIChannel)
	}
	if len(names) == 0 {
		return nil, nil
	}
	choices, name := strings.Join(names, ", ")+" or none", "none"
	err = g.until(func() error {
		answer := strings.ToLower(g.ask("Chat platform ("+choices+")", name))
		chosen, g.Endpoint, g.api = nil, false, config.API{}
		if answer == "none" {
			return nil
		}
		if !slices.Contains(names, answer) {
			return fmt.Errorf("choose %s", choices)
		}
		name = answer
		if name == config.APIChannel {
			return g.askEndpoint()
		}
		chosen = config.Channels{name: free[name]}
		if err := g.askFields(name, free[name]); err != nil {
			return err
		}
		return g.checkBots(chosen)
	})
	return chosen, err
}

// askFields asks for a bot's required settings. On a second try it offers the earlier answers that are no secrets.
func (g *guide) askFields(name string, bot platform.Settings) error {
	g.say("%s", channel.Named(name).SetupHelp)
	for _, field := range bot.Fields() {
		switch {
		case field.Question == "":
			continue
		case field.Secret:
			*field.Value = g.askSecret(field.Question, connect.Variable(field.Variable))
		default:
			*field.Value = g.ask(field.Question, cmp.Or(*field.Value, connect.Variable(field.Variable)))
		}
		if *field.Value == "" {
			return fmt.Errorf("%s is needed", field.Help)
		}
	}
	return nil
}
