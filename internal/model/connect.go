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
			return Model{}, fmt.Errorf(`model %q: "guided" is for local models, and needs the api chat or ollama; remove it`, cfg.Name)
		}
		endpoint.Temperature = cmp.Or(cfg.Temperature, new(guidedTemperature))
		if p.Local() { // A model would think anew for each question of a step. Other servers may refuse the word.
			endpoint.ReasoningEffort = cmp.Or(cfg.ReasoningEffort, "none")
		}
	}
	var model llm.Model
	switch api {
	case config.Ollama:
		model = ollama.New(endpoint, window)
	case config.Chat:
		model = openai.Chat(endpoint)
	case config.Responses:
		model = openai.Responses(endpoint)
	case config.Messages:
		model = anthropic.New(endpoint)
	default:
		return Model{}, fmt.Errorf("model %q: api is %q; use chat, responses, messages or ollama", cfg.Name, cfg.API)
	}
	if cfg.Guided {
		model = guided.New(model)
	}
	vision := *cmp.Or(cfg.Vision, &p.Vision)
	return Model{Model: withImages(model, vision), Name: cfg.Name, Window: window, Vision: vision, Guided: cfg.Guided}, nil
}

// presetFor reads "openai" with a base_url as chat completions, at a known provider if the host is one's.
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
		if known, _ := config.PresetOf(name); known.NeedsKey && strings.HasPrefix(known.BaseURL+"/", "https://"+base.Host+"/") {
			p = known
		}
	}
	p.API = config.Chat
	return p, nil
}
