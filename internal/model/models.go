// Package model turns the models of config.json into ones that can be relied on:
// each speaks its provider's format, retries temporary failures, and hands over to its fallbacks.
package model

import (
	"cmp"
	"fmt"
	"slices"

	"go.uber.org/zap"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/pkg/llm"
)

// Model is a configured model with its retries and fallbacks.
type Model struct {
	llm.Model
	Name string
	// Window is the size of its context, in tokens.
	Window int64
	// Vision says whether it takes images. If not, it is told of each in words.
	Vision bool
	// Guided marks a small model, which needs short instructions.
	Guided bool
	// Fault returns what keeps the model itself from answering until its owner acts, such as a bad key, or nil.
	Fault func() error

	plan *plan
}

// RequestLimit is how many tokens of a window a request may take. It leaves a sixth for the answer.
func RequestLimit(window int64) int64 { return window - window/6 }

// Set is all the configured models. It is safe for concurrent use.
type Set struct {
	names   []string
	models  map[string]Model
	members map[string]*member
	prices  map[string]*config.Price
}

// New prepares the models without contacting any.
// The models in own, by name, answer in place of the configured providers.
func New(cfgs []config.Model, own map[string]llm.Model, log *zap.Logger) (*Set, error) {
	set := &Set{models: map[string]Model{}, members: map[string]*member{}, prices: map[string]*config.Price{}}
	for _, cfg := range cfgs {
		if set.members[cfg.Name] != nil {
			return nil, fmt.Errorf("two models are named %q; rename one", cfg.Name)
		}
		model, err := connect(cfg)
		if err != nil {
			return nil, err
		}
		if own[cfg.Name] != nil {
			model.Model = own[cfg.Name]
		}
		set.members[cfg.Name] = &member{Model: model, log: log}
		set.names = append(set.names, cfg.Name)
		set.prices[cfg.Name] = cfg.Price
	}
	for _, cfg := range cfgs {
		models := chain{set.members[cfg.Name]}
		for _, name := range cfg.Fallbacks {
			if set.members[name] == nil {
				return nil, fmt.Errorf("model %q falls back on %q, which is not among the models %q",
					cfg.Name, name, set.names)
			}
			if !slices.Contains(models, set.members[name]) {
				models = append(models, set.members[name])
			}
		}
		model := models[0].Model
		model.Model, model.Fault = models, models[0].fault
		set.models[cfg.Name] = model
	}
	return set, nil
}

// Get returns the model of that name.
func (s *Set) Get(name string) (Model, bool) {
	model, ok := s.models[name]
	return model, ok
}

// Names lists the models in the order of config.json.
func (s *Set) Names() []string { return slices.Clone(s.names) }

// Cost prices a model's usage, or returns zero if it has no price.
// Cached tokens without a price of their own cost as much as other input.
func (s *Set) Cost(name string, u llm.Usage) float64 {
	p := s.prices[name]
	if p == nil {
		return 0
	}
	read, write := *cmp.Or(p.CacheRead, &p.Input), *cmp.Or(p.CacheWrite, &p.Input)
	input := float64(u.Input)*p.Input + float64(u.CacheRead)*read + float64(u.CacheWrite)*write
	return (input + float64(u.Output)*p.Output) / 1e6
}
