package config

import (
	"cmp"
	"strings"
)

// Search chooses a search engine: brave, tavily, searxng or duckduckgo.
type Search struct {
	Provider string `json:"provider,omitempty" enum:"brave,tavily,searxng,duckduckgo" jsonschema:"Default: duckduckgo, which needs no key."`
	APIKey   string `json:"api_key,omitempty" jsonschema:"Needed for brave and tavily."`
	BaseURL  string `json:"base_url,omitempty" jsonschema:"Needed for searxng."`
}

// searchURLs are those of the engines that need no base_url.
var searchURLs = map[string]string{
	"duckduckgo": "https://html.duckduckgo.com",
	"brave":      "https://api.search.brave.com",
	"tavily":     "https://api.tavily.com",
}

// Engine is the provider in force.
func (s Search) Engine() string { return strings.ToLower(cmp.Or(s.Provider, "duckduckgo")) }

// URL is where searches go.
func (s Search) URL() string { return cmp.Or(s.BaseURL, searchURLs[s.Engine()]) }

func (s Search) check(p *problems, path string) {
	p.checkURL(path+".base_url", s.BaseURL)
	switch {
	case s.Provider == "" && s.APIKey != "":
		p.add(path+".provider", `is missing; say whose key this is: "brave" or "tavily"`)
	case (s.Provider == "brave" || s.Provider == "tavily") && s.APIKey == "":
		p.add(path+".api_key", "is missing; %s needs a key", s.Provider)
	case s.Provider == "searxng" && s.BaseURL == "":
		p.add(path+".base_url", "is missing; add the address of your SearXNG")
	}
}
