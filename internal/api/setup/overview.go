package setup

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"sync"

	"github.com/vigil/vigil/internal/api"
	"github.com/vigil/vigil/internal/channel"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/connect"
)

// Overview is what a home has, and what can be added. It has no items until there is a config.
type Overview struct {
	Items     []Item             `json:"items"`
	Providers []connect.Provider `json:"providers"`
	Platforms []Platform         `json:"platforms"`
}

// Item is a model, a bot, the endpoint, a part of an account or a key.
type Item struct {
	Kind   connect.Kind `json:"kind"`
	Name   string       `json:"name"`
	Detail string       `json:"detail,omitempty"`
}

// Health is the outcome of an item's check. Detail says what is wrong, or what holds.
type Health struct {
	Item
	Works bool `json:"works"`
}

// Platform is the form for a bot.
type Platform struct {
	Name   string  `json:"name"`
	Help   string  `json:"help"`
	Fields []Field `json:"fields"`
}

// Field is one line of that form. One with no question is optional.
type Field struct {
	Key      string `json:"key"`
	Question string `json:"question"`
	Help     string `json:"help"`
	Secret   bool   `json:"secret"`
}

func (s *service) show(context.Context, api.None) (Overview, error) {
	o := Overview{Items: []Item{}, Providers: connect.Providers()}
	for _, p := range channel.Platforms {
		form := Platform{Name: p.Name, Help: p.SetupHelp}
		for _, f := range p.NewSettings().Fields() {
			form.Fields = append(form.Fields, Field{f.Key, f.Question, f.Help, f.Secret})
		}
		o.Platforms = append(o.Platforms, form)
	}
	cfg, err := config.Load(s.home)
	if errors.Is(err, fs.ErrNotExist) {
		return o, nil
	}
	if err != nil {
		return o, err
	}
	for _, check := range connect.Checks(cfg) {
		o.Items = append(o.Items, Item{Kind: check.Kind, Name: check.Subject})
	}
	for _, name := range slices.Sorted(maps.Keys(cfg.Credentials)) {
		o.Items = append(o.Items, Item{connect.KeyKind, name, connect.DescribeKey(cfg, name)})
	}
	return o, nil
}

// check runs all checks side by side.
func (s *service) check(ctx context.Context, _ api.None) ([]Health, error) {
	cfg, err := config.Load(s.home)
	if err != nil {
		return nil, err
	}
	checks := connect.Checks(cfg)
	found := make([]Health, len(checks))
	var running sync.WaitGroup
	for i, check := range checks {
		running.Go(func() {
			outcome, err := check.Try(ctx)
			if err != nil {
				outcome.Well = connect.Masked(cfg, err).Error()
			}
			found[i] = Health{Item{check.Kind, check.Subject, outcome.Well}, err == nil}
			for _, advice := range outcome.Advice {
				if advice.Blocks {
					found[i].Detail, found[i].Works = advice.Text, false
				}
			}
		})
	}
	running.Wait()
	return found, nil
}
