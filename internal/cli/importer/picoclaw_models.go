package importer

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/config"
)

type picoModel struct {
	ModelName, Provider, Model, APIBase, APIKey string
	APIKeys, Fallbacks                          []string
	Enabled                                     bool
	AuthMethod, ThinkingLevel                   string
	CustomHeaders                               map[string]string
	// Unreadable marks what is left of an entry that could not be decoded.
	Unreadable bool
}

func (m picoModel) providerAndID() (provider, id string) {
	if m.Provider != "" {
		return m.Provider, m.Model
	}
	prefix, id, found := strings.Cut(m.Model, "/")
	name := canonicalProvider(prefix)
	if found && (usualAddresses[name] != "" || slices.Contains(foreignProviders, name)) {
		return prefix, id
	}
	return "openai", m.Model
}

func (s *picoClaw) addModels() {
	defaults := &s.Agents.Defaults
	defaults.ModelName = cmp.Or(defaults.ModelName, defaults.Model.Primary)
	if len(s.ModelList) == 0 {
		s.listProviders()
	}
	used := slices.Concat([]string{defaults.ModelName}, defaults.ModelFallbacks, defaults.Model.Fallbacks)
	for _, agent := range s.Agents.List {
		used = append(append(used, agent.Model.Primary), agent.Model.Fallbacks...)
	}
	for _, m := range s.ModelList {
		used = append(used, m.Fallbacks...)
	}
	used = each(used, s.modelName)
	// Entries that share a name are alternatives, so the later ones become fallbacks.
	seen, fallbacks := map[string]int{}, map[string][]string{}
	for _, m := range s.ModelList {
		keys := slices.Concat(s.security.ModelList[fmt.Sprint(m.ModelName, ":", seen[m.ModelName])].APIKeys,
			s.security.ModelList[m.ModelName].APIKeys)
		if len(keys) == 0 {
			keys = append(m.APIKeys, m.APIKey)
		}
		seen[m.ModelName]++
		if m.Unreadable {
			continue
		}
		name := m.ModelName
		if s.modelIndex(name) >= 0 {
			name = fmt.Sprint(name, "-", seen[name])
		}
		fallbacks[m.ModelName] = slices.Concat(fallbacks[m.ModelName], []string{name}, m.Fallbacks)
		// A fresh config lists dozens of templates that nobody has set up.
		if key := s.secret(slices.Clone(keys)...); key != "" || m.Enabled || slices.Contains(used, name) {
			s.addModel(s.convert(m, name, key))
		}
		if len(slices.DeleteFunc(keys, func(key string) bool { return key == "" })) > 1 {
			s.leave("further keys of model "+name, "a model has one key; add a fallback for each of the others")
		}
	}
	for _, m := range s.Config.Models {
		s.chooseNamed(m.Name, fallbacks[m.Name])
	}
	s.ensureModel()
}

// modelName finds a model that is named by its id, with or without its provider.
func (s *picoClaw) modelName(name string) string {
	if name == "" || slices.ContainsFunc(s.ModelList, func(m picoModel) bool { return m.ModelName == name }) {
		return name
	}
	for _, m := range s.ModelList {
		if provider, id := m.providerAndID(); name == id || strings.EqualFold(name, provider+"/"+id) {
			return m.ModelName
		}
	}
	return name
}

func (s *picoClaw) chooseNamed(primary string, fallbacks []string) string {
	return s.choose(modelChoice{s.modelName(primary), each(fallbacks, s.modelName)})
}

func (s *picoClaw) convert(m picoModel, name, key string) config.Model {
	model := config.Model{
		Name: name, BaseURL: m.APIBase, APIKey: key, Headers: m.CustomHeaders,
		ContextWindow: s.Agents.Defaults.ContextWindow,
	}
	model.Provider, model.Model = m.providerAndID()
	if model.Provider == "anthropic-messages" || model.Provider == "alibaba-coding-anthropic" {
		model.API = config.Messages
	}
	if slices.Contains([]string{"low", "medium", "high", "xhigh"}, m.ThinkingLevel) {
		model.ReasoningEffort = m.ThinkingLevel
	}
	return model
}

// listProviders turns version 0's providers into a model list. Only the one in use names a model.
func (s *picoClaw) listProviders() {
	defaults := s.Agents.Defaults
	var names []string
	for _, name := range slices.Sorted(maps.Keys(s.Providers)) {
		if m := s.Providers[name]; m.APIKey+m.APIBase+m.AuthMethod != "" {
			names = append(names, name)
		}
	}
	// A model such as "glm-4" or "groq/llama" begins with the name of its provider.
	prefix, _, _ := strings.Cut(strings.Replace(defaults.ModelName, "-", "/", 1), "/")
	chosen := slices.IndexFunc(names, func(name string) bool {
		return canonicalProvider(name) == canonicalProvider(cmp.Or(defaults.Provider, prefix))
	})
	if chosen < 0 {
		chosen = max(0, slices.Index(names, "openrouter"))
	}
	for i, name := range names {
		m := s.Providers[name]
		m.ModelName, m.Provider, m.Enabled = name, name, true
		if i == chosen {
			m.ModelName, m.Model = cmp.Or(defaults.ModelName, name), strings.TrimPrefix(defaults.ModelName, name+"/")
		} else if known, _ := config.PresetOf(canonicalProvider(name)); known.DefaultModel == "" {
			s.leave("provider "+name, "the config names no model for it")
			continue
		}
		s.ModelList = append(s.ModelList, m)
	}
}
