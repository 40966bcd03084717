package app

import (
	"github.com/vigil/vigil/pkg/agent"
	"github.com/vigil/vigil/pkg/chat"
	"github.com/vigil/vigil/pkg/llm"
)

// Host is what a program that embeds Vigil adds to it. The config still decides who may use each part.
type Host struct {
	// Tools are offered to the runs whose grant allows them, and never to guests.
	// A list of tools in the config can name one once host.tools declares it.
	Tools []agent.Tool
	// Channels are keyed by the first part of their addresses. Each serves while host.channels lists it, with
	// its users.
	Channels map[string]chat.Channel
	// Models answer in place of the config's models of the same names, which still give the window, price and
	// fallbacks.
	Models map[string]llm.Model
}
