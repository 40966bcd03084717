package platform

import (
	"slices"
	"strings"

	"github.com/vigil/vigil/pkg/chat"
)

// Commander is a chat.Host that also has commands which its menu leaves out, such as those that answer a request.
type Commander interface {
	HasCommand(name string) bool
}

// IsCommand reports whether a name, without its slash, is one of the host's commands.
func IsCommand(host chat.Host, name string) bool {
	if commander, ok := host.(Commander); ok && commander.HasCommand(name) {
		return true
	}
	return slices.ContainsFunc(host.Commands(), func(c chat.Command) bool { return strings.EqualFold(c.Name, name) })
}

// Settler is a chat.Host that can say whether the request behind a button has been decided.
type Settler interface {
	IsSettled(button chat.Button) bool
}

// Settled reports whether the buttons that a reply was offered can be taken away, once the host has received it.
func Settled(host chat.Host, reply chat.Incoming) bool {
	settler, ok := host.(Settler)
	return ok && len(reply.Offered) > 0 && settler.IsSettled(reply.Offered[0])
}

// ThumbAsWord returns "yes" for a thumb up and "no" for a thumb down, in any skin tone, and other text as it is.
func ThumbAsWord(text string) string {
	switch strings.TrimRight(strings.TrimSpace(text), "\ufe0f🏻🏼🏽🏾🏿") {
	case "👍":
		return "yes"
	case "👎":
		return "no"
	}
	return text
}
