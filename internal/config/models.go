package config

import (
	"cmp"
	"os"
	"slices"
	"strings"
)

// ModelNames lists what the models are called.
func (c *Config) ModelNames() (names []string) {
	for _, m := range c.Models {
		names = append(names, m.Name)
	}
	return names
}

// completeModels fills in what each model leaves to its provider's preset.
func (c *Config) completeModels(p *problems) {
	if len(c.Models) == 0 {
		p.add("models", `is empty; add a model, like {"provider": "anthropic"}`)
	}
	for i := range c.Models {
		m, path := &c.Models[i], item("models", i)
		known, _ := PresetOf(m.Provider)
		m.Model = cmp.Or(m.Model, known.DefaultModel)
		m.Name = cmp.Or(m.Name, m.Model, m.Provider)
		if !p.oneOf(path+".provider", "provider", m.Provider, modelProviders()) {
			continue
		}
		if m.Model == "" {
			p.add(path+".model", "is missing; %s has no usual model, so name one", m.Provider)
		}
		if m.Provider == ChatGPT {
			c.completePlanModel(p, path, m)
			continue
		}
		if m.BaseURL != "" {
			continue // the provider's key must not go to another server
		}
		m.APIKey = cmp.Or(m.APIKey, strings.TrimSpace(os.Getenv(known.KeyEnv)))
		if m.APIKey == "" && known.NeedsKey {
			p.add(path+".api_key", "%s needs a key; set it here, or in the environment variable %s", m.Provider,
				known.KeyEnv)
		}
	}
}

func (c *Config) checkModels(p *problems, names []string) {
	p.checkTokenURL("chatgpt.issuer", c.ChatGPT.Issuer)
	seen := map[string]bool{}
	for i, m := range c.Models {
		path := item("models", i)
		if seen[m.Name] {
			p.add(path+".name", "two models are called %q; give each a name of its own", m.Name)
		}
		seen[m.Name] = true
		p.checkURL(path+".base_url", m.BaseURL)
		p.checkHeaders(path+".headers", m.Headers)
		for j, name := range m.Fallbacks {
			if p.oneOf(item(path+".fallbacks", j), "model", name, names) && name == m.Name {
				p.add(item(path+".fallbacks", j), "a model cannot be its own fallback; remove it")
			}
		}
		if m.Temperature != nil && *m.Temperature > 2 {
			p.add(path+".temperature", "must be between 0 and 2")
		}
		if m.ContextWindow > 0 && m.MaxOutputTokens >= m.ContextWindow {
			p.add(path+".max_output_tokens", "leaves no room for the request; make it less than context_window")
		}
	}
	priced := slices.ContainsFunc(c.Models, func(m Model) bool { return m.Price != nil })
	if limit := c.Budget.BackgroundCostPerDay; limit != nil && *limit > 0 && !priced {
		p.add("budget.background_cost_per_day", `would never be reached; give the models a "price"`)
	}
}

// explorerFor names the cheap model of the named model's provider, and adds it if it is not configured.
// Without one, the explorer is the named model itself.
func (c *Config) explorerFor(name string) string {
	own := c.Models[slices.IndexFunc(c.Models, func(m Model) bool { return m.Name == name })]
	known, _ := PresetOf(own.Provider)
	if own.BaseURL != "" || known.CheapModel == "" {
		return name
	}
	cheap := Model{
		Name: known.CheapModel, Provider: own.Provider, Model: known.CheapModel,
		APIKey: own.APIKey, Headers: own.Headers, Fallbacks: []string{name},
	}
	for _, m := range c.Models {
		if m.Provider == cheap.Provider && m.Model == cheap.Model && m.BaseURL == "" {
			return m.Name
		}
	}
	for slices.ContainsFunc(c.Models, func(m Model) bool { return m.Name == cheap.Name }) {
		cheap.Name += "-explorer"
	}
	c.Models = append(c.Models, cheap)
	return cheap.Name
}
