package model

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/model/guided"
	"github.com/vigil/vigil/internal/model/ollama"
	"github.com/vigil/vigil/pkg/llm"
	"github.com/vigil/vigil/pkg/llm/anthropic"
	"github.com/vigil/vigil/pkg/llm/openai"
)

const (
	// unknownWindow is for a server that no preset describes.
	unknownWindow = 32_768
	// localIdleTimeout lets a small machine load a model and read a long prompt.
	localIdleTimeout = 10 * time.Minute
	// ollamaChatWindow is what Ollama gives a client that cannot ask for more.
	ollamaChatWindow = 4096
	// guidedTemperature keeps a small model's choices steady. Local servers default to 0.8.
	guidedTemperature = 0.2
)

// connect returns a model that makes one attempt, with no retries or fallbacks.
func connect(cfg config.Model) (Model, error) {
	p, err := presetFor(cfg)
	if err != nil {
		return Model{}, fmt.Errorf("model %q: %w", cfg.Name, err)
	}
	endpoint := llm.Endpoint{
		Name: cfg.Name, Provider: p.Name, Model: cmp.Or(cfg.Model, p.DefaultModel),
		BaseURL: cmp.Or(cfg.BaseURL, p.BaseURL), APIKey: strings.TrimSpace(cfg.APIKey), Headers: cfg.Headers,
		MaxOutputTokens: cfg.MaxOutputTokens, Temperature: cfg.Temperature, ReasoningEffort: cfg.ReasoningEffort,
		IdleTimeout: cfg.IdleTimeout,
	}
	if !p.NeedsKey {
		endpoint.IdleTimeout = cmp.Or(cfg.IdleTimeout, localIdleTimeout)
	}
	api := cmp.Or(cfg.API, p.API)
	if p.API == config.Ollama && api != config.Ollama {
		p.Window = ollamaChatWindow
	}
	window := cmp.Or(cfg.ContextWindow, p.Window)
	if cfg.Guided {
		if api != config.Chat && api != config.Ollama {
			const advice = `"guided" is for local models, and needs the api chat or ollama; remove it`
			return Model{}, fmt.Errorf("model %q: %s", cfg.Name, advice)
		}
		endpoint.Temperature = cmp.Or(cfg.Temperature, new(guidedTemperature))
		// Otherwise the model would think anew for each question of a step. Other servers may refuse "none".
		if p.Local() {
			endpoint.ReasoningEffort = cmp.Or(cfg.ReasoningEffort, "none")
		}
	}
	var model llm.Model
	var subscribed *plan
	switch api {
	case config.Ollama:
		model = ollama.New(endpoint, window)
	case config.Chat:
		model = openai.Chat(endpoint)
	case config.Responses:
		model = openai.Responses(endpoint)
		if p.Name == config.ChatGPT {
			subscribed = newPlan(endpoint, cfg.Home)
			model = subscribed
		}
	case config.Messages:
		model = anthropic.New(endpoint)
	default:
		return Model{}, fmt.Errorf("model %q: api is %q; use chat, responses, messages or ollama", cfg.Name, cfg.API)
	}
	if cfg.Guided {
		model = guided.New(model)
	}
	vision := *cmp.Or(cfg.Vision, &p.Vision)
	model = withImages(model, vision)
	return Model{
		Model: model, Name: cfg.Name, Window: window, Vision: vision, Guided: cfg.Guided, plan: subscribed,
	}, nil
}

// presetFor returns the preset of a model's provider. "openai" with a base_url means chat completions,
// with the preset of the provider that owns the host, if there is one.
func presetFor(cfg config.Model) (config.Preset, error) {
	p, ok := config.PresetOf(cfg.Provider)
	if !ok {
		return p, fmt.Errorf("provider is %q; use one of %s", cfg.Provider, strings.Join(config.Providers(), ", "))
	}
	if cfg.BaseURL == "" {
		return p, nil
	}
	base, err := url.Parse(cfg.BaseURL)
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
		return p, fmt.Errorf("base_url must be an http or https address, such as %s", p.BaseURL)
	}
	if p.Name != "openai" {
		return p, nil
	}
	p.Window, p.NeedsKey = unknownWindow, cfg.APIKey != ""
	for _, name := range config.Providers() {
		known, _ := config.PresetOf(name)
		if known.NeedsKey && strings.HasPrefix(known.BaseURL+"/", "https://"+base.Host+"/") {
			p = known
		}
	}
	p.API = config.Chat
	return p, nil
}
