package importer

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/config"
)

type openProvider struct {
	BaseURL, API string
	APIKey       any
	Headers      map[string]any
	Models       []openModel
}

type modelAlias struct{ Alias string }

type openModel struct {
	ID, Name                 string
	ContextWindow, MaxTokens int64
	Cost                     struct{ Input, Output, CacheRead, CacheWrite float64 }
}

// addModels carries the models that an agent uses or that the owner has listed, named "provider/model".
func (s *openClaw) addModels(agents []openAgent) {
	providers := map[string]openProvider{}
	for _, name := range slices.Sorted(maps.Keys(s.Models.Providers)) {
		providers[strings.ToLower(name)] = s.Models.Providers[name]
	}
	s.Models.Providers = providers
	var refs []string
	for _, agent := range append([]openAgent{s.Agents.Defaults}, agents...) {
		choice := s.resolve(agent.Model)
		refs = slices.Concat(refs, []string{choice.Primary}, choice.Fallbacks)
	}
	refs = append(refs, each(slices.Sorted(maps.Keys(s.Agents.Defaults.Models)), s.ref)...)
	for _, name := range slices.Sorted(maps.Keys(s.Models.Providers)) {
		refs = append(refs, each(s.Models.Providers[name].Models, func(m openModel) string {
			return name + "/" + m.ID
		})...)
	}
	logins := s.loginKeys(agents[0])
	if cmp.Or(refs...) == "" {
		refs = []string{"anthropic/", "openai/"} // with none named, a provider's usual model will do
	}
	for i, ref := range refs {
		if ref != "" && !slices.Contains(refs[:i], ref) {
			s.addRef(ref, logins)
		}
	}
	s.ensureModel()
}

func (s *openClaw) resolve(choice modelChoice) modelChoice {
	return modelChoice{s.ref(choice.Primary), each(choice.Fallbacks, s.ref)}
}

// ref spells a model as "provider/id", with the provider in lower case. It may be named by its alias or its id alone.
func (s *openClaw) ref(name string) string {
	name = strings.TrimSpace(name)
	if name == "" {
		return ""
	}
	for _, ref := range slices.Sorted(maps.Keys(s.Agents.Defaults.Models)) {
		if !strings.Contains(name, "/") && strings.EqualFold(s.Agents.Defaults.Models[ref].Alias, name) {
			name = ref
		}
	}
	if provider, id, found := strings.Cut(name, "/"); found {
		return strings.ToLower(provider) + "/" + id
	}
	for _, provider := range slices.Sorted(maps.Keys(s.Models.Providers)) {
		if slices.ContainsFunc(s.Models.Providers[provider].Models, func(m openModel) bool { return m.ID == name }) {
			return provider + "/" + name
		}
	}
	return "anthropic/" + name // OpenClaw's default provider
}

func (s *openClaw) addRef(ref string, logins map[string]string) {
	name, id, _ := strings.Cut(ref, "/")
	if slices.Contains(s.unreadProviders, name) { // Its key may not be meant for the provider's usual address.
		return
	}
	provider := s.Models.Providers[name]
	key := s.secret(provider.APIKey)
	variable := strings.ToUpper(strings.ReplaceAll(canonicalProvider(name), "-", "_")) + "_API_KEY"
	m := config.Model{
		Name: strings.TrimSuffix(ref, "/"), Provider: name, Model: id, BaseURL: provider.BaseURL,
		Headers: map[string]string{},
	}
	m.APIKey = cmp.Or(s.getenv(key), key, logins[name], s.getenv(variable)) // apiKey may be a variable's name
	for header, value := range provider.Headers {
		m.Headers[header] = s.secret(value)
	}
	switch api := provider.API; {
	case api == "anthropic-messages" || api == "" && name == "anthropic":
		m.API = config.Messages
	case api == "openai-responses":
		m.API = config.Responses
	case api == "ollama":
		m.Provider = api
	case api != "" && api != "openai-completions" && name != "google":
		s.leave("model "+ref, "Vigil does not speak %s", api)
		return
	}
	if i := slices.IndexFunc(provider.Models, func(m openModel) bool { return m.ID == id }); i >= 0 {
		provider.Models[i].describe(&m)
	}
	s.addModel(m)
}

func (from openModel) describe(m *config.Model) {
	m.ContextWindow = from.ContextWindow
	if from.MaxTokens < from.ContextWindow {
		m.MaxOutputTokens = from.MaxTokens
	}
	if cost := from.Cost; cost.Input+cost.Output > 0 {
		m.Price = &config.Price{Input: cost.Input, Output: cost.Output}
		if cost.CacheRead+cost.CacheWrite > 0 {
			m.Price.CacheRead, m.Price.CacheWrite = &cost.CacheRead, &cost.CacheWrite
		}
	}
}

// loginKeys returns an agent's stored API keys by provider. Subscription logins are OpenClaw's own.
func (s *openClaw) loginKeys(agent openAgent) map[string]string {
	dir := locate(s.user, s.Source, cmp.Or(agent.AgentDir, filepath.Join("agents", agent.ID, "agent")))
	var file struct{ Profiles object }
	if err := readOptional(filepath.Join(dir, "auth-profiles.json"), &file); err != nil {
		s.leave("stored keys", "%v", err)
	}
	if name := filepath.Join(dir, "openclaw-agent.sqlite"); exists(name) {
		s.leave("keys in "+name,
			"that store is not read; put each in a variable such as ANTHROPIC_API_KEY and import again")
	}
	keys := map[string]string{}
	for _, id := range slices.Sorted(maps.Keys(file.Profiles)) {
		var profile struct {
			Type, Provider string
			Key, KeyRef    any
		}
		if _, err := decode(file.Profiles[id], &profile); err != nil {
			s.leave("the stored key "+id, "%v", err)
		} else if profile.Type == "api_key" {
			name := strings.ToLower(profile.Provider)
			keys[name] = cmp.Or(keys[name], s.secret(profile.KeyRef), s.secret(profile.Key))
		}
	}
	return keys
}
