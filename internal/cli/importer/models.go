package importer

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/config"
)

// modelChoice is written as a name, or as an object.
type modelChoice struct {
	Primary   string
	Fallbacks []string
}

func (m *modelChoice) UnmarshalText(text []byte) error {
	m.Primary = string(text)
	return nil
}

var providerAliases = map[string]string{
	"gpt": "openai", "claude": "anthropic", "anthropic-messages": "anthropic", "google": "gemini", "glm": "zhipu",
	"z.ai": "zai", "z-ai": "zai",
	"qwen-portal": "qwen", "tongyi": "qwen", "kimi": "moonshot", "doubao": "volcengine",
}

// usualAddresses are where the sources look for each provider that speaks a format of Vigil's.
var usualAddresses = map[string]string{
	"openai":       "https://api.openai.com/v1",
	"anthropic":    "https://api.anthropic.com/v1",
	"gemini":       "https://generativelanguage.googleapis.com/v1beta",
	"openrouter":   "https://openrouter.ai/api/v1",
	"deepseek":     "https://api.deepseek.com/v1",
	"groq":         "https://api.groq.com/openai/v1",
	"mistral":      "https://api.mistral.ai/v1",
	"cerebras":     "https://api.cerebras.ai/v1",
	"nvidia":       "https://integrate.api.nvidia.com/v1",
	"zhipu":        "https://open.bigmodel.cn/api/paas/v4",
	"zai":          "https://api.z.ai/api/coding/paas/v4",
	"moonshot":     "https://api.moonshot.cn/v1",
	"qwen":         "https://dashscope.aliyuncs.com/compatible-mode/v1",
	"volcengine":   "https://ark.cn-beijing.volces.com/api/v3",
	"minimax":      "https://api.minimaxi.com/v1",
	"qwen-intl":    "https://dashscope-intl.aliyuncs.com/compatible-mode/v1",
	"qwen-us":      "https://dashscope-us.aliyuncs.com/compatible-mode/v1",
	"venice":       "https://api.venice.ai/api/v1",
	"shengsuanyun": "https://router.shengsuanyun.com/api/v1",
	"siliconflow":  "https://api.siliconflow.cn/v1",
	"vivgrid":      "https://api.vivgrid.com/v1",
	"longcat":      "https://api.longcat.chat/openai",
	"modelscope":   "https://api-inference.modelscope.cn/v1",
	"mimo":         "https://api.xiaomimimo.com/v1",
	"avian":        "https://api.avian.io/v1",
	"novita":       "https://api.novita.ai/openai",

	"alibaba-coding":           "https://coding-intl.dashscope.aliyuncs.com/v1",
	"alibaba-coding-anthropic": "https://coding-intl.dashscope.aliyuncs.com/apps/anthropic",

	"gpt4free": "http://localhost:1337/v1",
	"ollama":   "http://localhost:11434/v1",
	"vllm":     "http://localhost:8000/v1",
	"lmstudio": "http://localhost:1234/v1",
	"litellm":  "http://localhost:4000/v1",
}

// foreignProviders sign in, or speak, in ways that Vigil does not.
var foreignProviders = []string{
	"azure", "bedrock", "github-copilot", "github_copilot", "copilot", "antigravity", "claude-cli", "codex-cli",
	"elevenlabs",
}

func canonicalProvider(name string) string {
	name = strings.ToLower(name)
	return cmp.Or(providerAliases[name], name)
}

// addModel takes a model whose Provider and BaseURL are still the source's.
func (p *Plan) addModel(m config.Model) {
	what, provider := "model "+m.Name, canonicalProvider(m.Provider)
	usual := usualAddresses[provider]
	address := cmp.Or(strings.TrimRight(m.BaseURL, "/"), usual)
	known, hasPreset := config.PresetOf(provider)
	switch {
	case address == "" || slices.Contains(foreignProviders, provider):
		p.leave(what, "Vigil does not know the provider %s; if it has an OpenAI-compatible address, add it by hand",
			m.Provider)
		return
	case address == usual && strings.HasPrefix(usual, "https") && m.APIKey == "":
		p.leave(what, "no API key was found, and a login cannot be carried; add the model with an api_key")
		return
	case hasPreset && (address == usual || address+"/v1" == usual):
		m.Provider, m.BaseURL, m.API = provider, "", ""
	case m.API == config.Messages:
		m.Provider, m.BaseURL, m.API = "anthropic", strings.TrimSuffix(address, "/v1"), ""
	case provider == "ollama":
		m.Provider, m.BaseURL = provider, strings.TrimSuffix(address, "/v1")+"/v1"
	default:
		m.Provider, m.BaseURL = "openai", address
	}
	if m.Provider == "anthropic" && m.BaseURL == "" {
		m.Model = strings.ReplaceAll(m.Model, ".", "-") // both sources accept claude-sonnet-4.6; the API does not
	}
	p.masker.Add(m.APIKey)
	m.Headers = literals(m.Headers)
	m.APIKey = config.Literal(m.APIKey)
	if m.APIKey != "" && m.APIKey == os.Getenv(known.KeyEnv) {
		m.APIKey = "${" + known.KeyEnv + "}" // it was never on disk, so it stays off it
	}
	p.try(what, func(c *config.Config) { c.Models = append(c.Models, m) })
}

// ensureModel lets the rest be imported although no model could be.
func (p *Plan) ensureModel() {
	if len(p.Config.Models) == 0 {
		p.Config.Models = []config.Model{{Name: "local", Provider: "llama.cpp"}}
		p.leave("models",
			"none could be carried, so config.json names a local llama.cpp server; put your own model there")
	}
}

func (p *Plan) modelIndex(name string) int {
	return slices.IndexFunc(p.Config.Models, func(m config.Model) bool { return m.Name == name })
}

// choose returns the first model of the choice that was carried, with the others as its fallbacks.
func (p *Plan) choose(choice modelChoice) string {
	names := slices.DeleteFunc(append([]string{choice.Primary}, choice.Fallbacks...), func(name string) bool {
		return p.modelIndex(name) < 0
	})
	if choice.Primary != "" && p.modelIndex(choice.Primary) < 0 {
		p.leave("the choice of model "+choice.Primary, "that model was not carried, so another answers in its place")
	}
	if len(names) == 0 {
		return ""
	}
	first := &p.Config.Models[p.modelIndex(names[0])]
	for _, name := range names[1:] {
		if name != first.Name && !slices.Contains(first.Fallbacks, name) {
			first.Fallbacks = append(first.Fallbacks, name)
		}
	}
	return first.Name
}
