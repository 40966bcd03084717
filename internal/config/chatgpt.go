package config

import (
	"slices"

	"github.com/vigil/vigil/pkg/chat"
)

// ChatGPT is the provider of models that a ChatGPT plan pays for. It takes a sign-in in place of a key.
const ChatGPT = "chatgpt"

// planPreset is not among the presets that a first run looks for, since only a sign-in can set it up.
var planPreset = Preset{
	Name: ChatGPT, BaseURL: "https://api.openai.com/v1", API: Responses, NeedsKey: true, Window: 128_000, Vision: true,
}

// Plan says whom the ChatGPT plan serves. OpenAI's terms allow only its subscriber's own requests.
type Plan struct {
	Subscriber []chat.Address `json:"subscriber,omitempty" jsonschema:"The subscriber's own user on each channel, such as telegram:1001. Default: the first owner. The terminal and the page always count."`
	Background bool           `json:"background,omitempty" jsonschema:"The subscriber's consent that the plan is used for work that nobody waits for, such as HEARTBEAT.md and jobs. Default: false."`
	Issuer     string         `json:"issuer,omitempty" jsonschema:"Where the sign-in happens. Default: https://auth.openai.com."`
}

// modelProviders lists all that a model's provider may be.
func modelProviders() []string { return append(Providers(), ChatGPT) }

func (c *Config) completePlanModel(p *problems, path string, m *Model) {
	m.Home = c.Home
	p.checkTokenURL(path+".base_url", m.BaseURL)
	if m.APIKey != "" || m.Temperature != nil || m.MaxOutputTokens != 0 || m.Guided ||
		!slices.Contains([]string{"", Responses}, m.API) {
		p.add(path, `a ChatGPT plan takes no "api_key", "api", "temperature", "max_output_tokens" or "guided"`)
	}
}
