package connect

import (
	"context"
	"errors"
	"slices"
	"strconv"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/pkg/llm"
)

// OtherProvider is any server that speaks OpenAI's chat completions.
const OtherProvider = "other"

// Provider is a choice of where a model runs, with what has to be asked about it.
type Provider struct {
	Name string `json:"name"`
	// AsksURL is set for a server that people run or choose themselves. BaseURL is its usual address.
	AsksURL bool   `json:"asks_url"`
	BaseURL string `json:"base_url"`
	AsksKey bool   `json:"asks_key"`
	// Key is "${NAME}" if the provider's usual variable is set.
	Key   string `json:"key"`
	Model string `json:"model"`
}

// Providers lists the choices, hosted ones first.
func Providers() (all []Provider) {
	for _, name := range config.Providers() {
		known, _ := config.PresetOf(name)
		all = append(all, Provider{
			Name: name, AsksURL: !known.NeedsKey, BaseURL: known.BaseURL, AsksKey: known.NeedsKey,
			Key: Variable(known.KeyEnv), Model: known.DefaultModel,
		})
	}
	return append(all, Provider{Name: OtherProvider, AsksURL: true, AsksKey: true})
}

// NewModel returns the model that a person's answers describe.
func (p Provider) NewModel(id, baseURL, key string) (config.Model, error) {
	m := config.Model{Name: "main", Provider: p.Name, Model: id, BaseURL: baseURL, APIKey: key}
	if p.Name == OtherProvider {
		m.Provider = "openai"
	}
	if p.AsksURL && baseURL == "" {
		return m, errors.New("it needs an address, like http://localhost:1234/v1")
	}
	return m, nil
}

// Load reads a first config that is not saved yet, as the daemon would.
func Load(home config.Home, unsaved *config.Config) (*config.Config, error) {
	text, err := config.Encode(unsaved)
	if err != nil {
		return nil, err
	}
	return parseDraft(home, text)
}

// unsavedAdvice takes the place of advice that points to config.json, which does not have the model yet.
var unsavedAdvice = map[llm.Cause]string{
	llm.BadKey:       "the model refused its key; copy it again, and check that it is this provider's",
	llm.UnknownModel: "the model was not found; check its name and the address of its API",
	llm.RateLimited:  "the model is over its rate limit; try again later",
	llm.Unavailable:  "the model is not answering; check the address of its API and the network, or try again later",
}

// TryModel is CheckModel for a model that a person is entering.
func TryModel(ctx context.Context, m config.Model) (needsGuidance bool, err error) {
	needsGuidance, err = CheckModel(ctx, m)
	failed, ok := errors.AsType[*llm.Error](err)
	if !ok || unsavedAdvice[failed.Cause] == "" {
		return needsGuidance, err
	}
	text := unsavedAdvice[failed.Cause]
	if failed.Detail != "" {
		text += " (" + failed.Detail + ")"
	}
	return needsGuidance, errors.New(text)
}

// SaveModel tries a model, and puts it in place of the default. The time zone is for an empty home.
func SaveModel(ctx context.Context, home config.Home, m config.Model, timezone string) (config.Model, error) {
	first := &config.Config{Timezone: timezone, Models: []config.Model{m}}
	cfg, err := Load(home, first)
	if err != nil {
		return m, err
	}
	tried := cfg.Models[0]
	if !m.Guided {
		if m.Guided, err = TryModel(ctx, tried); err != nil {
			return m, Masked(cfg, err)
		}
	}
	m.Model = tried.Model
	if IsEmpty(home) {
		first.Models[0] = m
		return m, Create(home, first)
	}
	return m, save(home, func(e *edit) {
		isDefault := func(m config.Model) bool { return m.Name == e.before.Agents.Defaults.Model }
		i := slices.IndexFunc(e.before.Models, isDefault)
		old := e.before.Models[i]
		m.Name, m.Fallbacks = old.Name, old.Fallbacks // Agents may name it.
		if old.Provider == m.Provider && old.BaseURL == tried.BaseURL && old.Model == tried.Model {
			e.set(m.APIKey, "models", strconv.Itoa(i), "api_key")
		} else { // Its headers, prices and window were the other model's.
			e.set(m, "models", strconv.Itoa(i))
		}
	})
}
