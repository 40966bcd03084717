package config

import (
	"cmp"
	"slices"
	"strings"
)

// APIChannel is the first part of the endpoint's addresses: api:AGENT is its user, and api:AGENT:ID a conversation.
const APIChannel = "api"

// PlainModel is the endpoint's model for titles and the like, which has no tools. No agent's id has a dot.
const PlainModel = "vigil.plain"

// DefaultAPIListen is where the endpoint listens unless the config says otherwise.
const DefaultAPIListen = "127.0.0.1:8790"

// A key has at least minKeyLength characters, and minKeyVariety different ones.
const (
	minKeyLength  = 24
	minKeyVariety = 8
)

// API is the OpenAI-compatible endpoint. Without it, no port is open.
type API struct {
	Listen string `json:"listen,omitempty" jsonschema:"Address and port. Default: 127.0.0.1:8790."`
	Key    string `json:"key" jsonschema:"What clients give as their API key: 24 or more random characters. Whoever has it is an owner."`
}

// Address is where to listen, or empty if the endpoint is off.
func (a API) Address() string {
	if a == (API{}) {
		return ""
	}
	return cmp.Or(a.Listen, DefaultAPIListen)
}

func (a API) check(p *problems, taken ...string) {
	if a.Address() == "" {
		return
	}
	const advice = "`openssl rand -hex 24` makes a good one"
	variety := len(slices.Compact(slices.Sorted(slices.Values([]byte(a.Key)))))
	switch {
	case strings.ContainsFunc(a.Key, func(r rune) bool { return r <= ' ' || r > '~' }):
		p.add("api.key", "has a space, a line end or a sign that clients cannot send; %s", advice)
	case len(a.Key) < minKeyLength || variety < minKeyVariety:
		p.add("api.key", "needs at least %d random characters, since whoever has it is an owner; %s",
			minKeyLength, advice)
	}
	switch {
	case !hasPort(a.Address()):
		p.add("api.listen", "must be an address and a port, like %q", DefaultAPIListen)
	case slices.Contains(taken, a.Address()):
		p.add("api.listen", "is also where the page or the webhooks listen; choose another port")
	}
}
