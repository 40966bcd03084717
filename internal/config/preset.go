// This file holds what is known about each model provider, so that its name and a key are enough.

package config

import "slices"

// The wire formats, as config.json names them under "api".
const (
	Chat      = "chat"
	Responses = "responses"
	Messages  = "messages"
	Ollama    = "ollama"
)

// Preset is a provider's defaults.
type Preset struct {
	Name    string
	BaseURL string
	// API is the wire format spoken at BaseURL.
	API string
	// KeyEnv is the variable that usually holds the key.
	KeyEnv string
	// NeedsKey is about BaseURL. A server at another address may need none.
	NeedsKey bool
	// DefaultModel is empty where it depends on what the owner has installed.
	DefaultModel string
	// CheapModel suits the explorer. It may be empty.
	CheapModel string
	// Window is a context size, in tokens, that the provider's usual models have at least.
	Window int64
	// Vision says whether its usual models take images.
	Vision bool
}

// Local reports whether the provider is a server that people run themselves.
func (p Preset) Local() bool { return !p.NeedsKey && p.KeyEnv == "" }

// presets is in the order in which a first run looks for a model.
var presets = []Preset{
	{
		Name: "anthropic", BaseURL: "https://api.anthropic.com", API: Messages, KeyEnv: "ANTHROPIC_API_KEY",
		NeedsKey: true, DefaultModel: "claude-sonnet-5-5", CheapModel: "claude-haiku-4-5",
		Window: 200_000, Vision: true,
	},
	{
		Name: "openai", BaseURL: "https://api.openai.com/v1", API: Responses, KeyEnv: "OPENAI_API_KEY", NeedsKey: true,
		DefaultModel: "gpt-5.6-terra", CheapModel: "gpt-5.6-luna", Window: 128_000, Vision: true,
	},
	{
		Name: "openrouter", BaseURL: "https://openrouter.ai/api/v1", API: Chat, KeyEnv: "OPENROUTER_API_KEY",
		NeedsKey: true, DefaultModel: "openrouter/auto", Window: 128_000, Vision: true,
	},
	{
		Name: "gemini", BaseURL: "https://generativelanguage.googleapis.com/v1beta/openai", API: Chat,
		KeyEnv: "GEMINI_API_KEY", NeedsKey: true,
		DefaultModel: "gemini-flash-latest", CheapModel: "gemini-flash-lite-latest", Window: 1_000_000, Vision: true,
	},
	{
		Name: "deepseek", BaseURL: "https://api.deepseek.com", API: Chat, KeyEnv: "DEEPSEEK_API_KEY", NeedsKey: true,
		DefaultModel: "deepseek-flash", Window: 128_000, Vision: true,
	},
	{
		Name: "groq", BaseURL: "https://api.groq.com/openai/v1", API: Chat, KeyEnv: "GROQ_API_KEY", NeedsKey: true,
		DefaultModel: "openai/gpt-oss-120b", CheapModel: "openai/gpt-oss-20b", Window: 128_000,
	},
	{
		Name: "mistral", BaseURL: "https://api.mistral.ai/v1", API: Chat, KeyEnv: "MISTRAL_API_KEY", NeedsKey: true,
		DefaultModel: "mistral-medium-latest", CheapModel: "mistral-small-latest", Window: 128_000, Vision: true,
	},
	{Name: "ollama", BaseURL: "http://127.0.0.1:11434/v1", API: Ollama, Window: 8192},
	// llama.cpp answers with the model that it has loaded, whatever the name.
	{Name: "llama.cpp", BaseURL: "http://127.0.0.1:8080/v1", API: Chat, DefaultModel: "default", Window: 8192},
}

// PresetOf returns a provider's preset.
func PresetOf(provider string) (Preset, bool) {
	if provider == ChatGPT {
		return planPreset, true
	}
	i := slices.IndexFunc(presets, func(p Preset) bool { return p.Name == provider })
	if i < 0 {
		return Preset{}, false
	}
	return presets[i], true
}

// Providers lists the providers that take a key or none, hosted ones first.
func Providers() []string {
	names := make([]string, len(presets))
	for i, p := range presets {
		names[i] = p.Name
	}
	return names
}
