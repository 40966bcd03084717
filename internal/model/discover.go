package model

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/model/ollama"
	"github.com/vigil/vigil/internal/model/wire"
	"github.com/vigil/vigil/pkg/llm"
)

const (
	discoveredName = "main"
	probeTimeout   = 2 * time.Second
	// nextLlamaCPPURL has the port that llama-server has announced as its future default.
	nextLlamaCPPURL = "http://127.0.0.1:9931/v1"
)

// Discover finds a model for a first run: a provider whose usual key variable is set, or else a local
// Ollama or llama.cpp server. The result is fit to write to config.json: its key reads "${VARIABLE}".
func Discover(ctx context.Context) (config.Model, bool) {
	ollamaServer, _ := config.PresetOf("ollama")
	llamaCPP, _ := config.PresetOf("llama.cpp")
	return discover(ctx, os.Getenv, ollamaServer.BaseURL, llamaCPP.BaseURL, nextLlamaCPPURL)
}

func discover(
	ctx context.Context, getenv func(string) string, ollamaURL string, llamaCPPURLs ...string,
) (config.Model, bool) {
	for _, name := range config.Providers() {
		if p, _ := config.PresetOf(name); p.NeedsKey && strings.TrimSpace(getenv(p.KeyEnv)) != "" {
			return config.Model{
				Name: discoveredName, Provider: name, Model: p.DefaultModel, APIKey: "${" + p.KeyEnv + "}",
			}, true
		}
	}
	if model, ok := findOllama(ctx, ollamaURL); ok {
		return model, true
	}
	for _, address := range llamaCPPURLs {
		if model, ok := findLlamaCPP(ctx, address); ok {
			return model, true
		}
	}
	return config.Model{}, false
}

// findOllama takes the first model that can use tools, preferring one that is loaded.
// If there is none, it takes the first that can be guided.
func findOllama(ctx context.Context, baseURL string) (config.Model, bool) {
	var loaded, installed struct {
		Models []struct {
			Name   string
			Window int64 `json:"context_length"`
		}
	}
	if !probe(ctx, baseURL, "/api/tags", nil, &installed) {
		return config.Model{}, false
	}
	probe(ctx, baseURL, "/api/ps", nil, &loaded)
	var toolless config.Model
	for _, m := range slices.Concat(loaded.Models, installed.Models) {
		var shown struct {
			Capabilities []string
			Parameters   string
		}
		if !probe(ctx, baseURL, "/api/show", map[string]string{"model": m.Name}, &shown) {
			continue
		}
		// The model's own context length is no guide: the machine may lack the memory for it.
		var window int64
		_, setting, _ := strings.Cut(shown.Parameters, "num_ctx")
		_, _ = fmt.Sscan(setting, &window)
		model := config.Model{
			Name: discoveredName, Provider: "ollama", Model: m.Name, BaseURL: baseURL,
			Vision: new(slices.Contains(shown.Capabilities, "vision")),
		}
		if usual, _ := config.PresetOf("ollama"); max(m.Window, window) > usual.Window {
			model.ContextWindow = max(m.Window, window)
		}
		if shown.Capabilities == nil || slices.Contains(shown.Capabilities, "tools") { // Old versions list none.
			return model, true
		}
		if !toolless.Guided && slices.Contains(shown.Capabilities, "completion") {
			toolless = model
			toolless.Guided = true
		}
	}
	return toolless, toolless.Guided
}

func findLlamaCPP(ctx context.Context, baseURL string) (config.Model, bool) {
	var list struct{ Data []struct{ ID string } }
	var props struct {
		Settings *struct {
			Window int64 `json:"n_ctx"`
		} `json:"default_generation_settings"`
		Modalities struct{ Vision bool }
	}
	// Many other programs listen on its port.
	if !probe(ctx, baseURL, "/props", nil, &props) || props.Settings == nil ||
		!probe(ctx, baseURL, "/v1/models", nil, &list) || len(list.Data) == 0 {
		return config.Model{}, false
	}
	return config.Model{
		Name: discoveredName, Provider: "llama.cpp", Model: list.Data[0].ID, BaseURL: baseURL,
		ContextWindow: props.Settings.Window, Vision: &props.Modalities.Vision,
	}, true
}

// probe reads JSON from a path at the server's root, posting question if there is one.
func probe(ctx context.Context, baseURL, path string, question map[string]string, answer any) bool {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	method, body := http.MethodGet, []byte(nil)
	if question != nil {
		method = http.MethodPost
		body, _ = json.Marshal(question)
	}
	req, err := http.NewRequestWithContext(ctx, method, ollama.Root(baseURL)+path, bytes.NewReader(body))
	if err != nil {
		return false
	}
	resp, err := (&wire.Client{Endpoint: llm.Endpoint{BaseURL: baseURL}}).Do(req)
	if err != nil {
		return false
	}
	defer resp.Body.Close()
	return json.NewDecoder(resp.Body).Decode(answer) == nil
}
