package telegram

import (
	"context"
	"net/url"
	"sync/atomic"

	"github.com/vigil/vigil/pkg/chat"
)

// botName is the bot's username. It is stored, so that a link can be made with no connection.
type botName struct {
	memory chat.Memory
	key    string
	known  atomic.Pointer[string]
}

func (n *botName) get(ctx context.Context) (name string) {
	if known := n.known.Load(); known != nil {
		return *known
	}
	if n.memory != nil {
		name, _ = n.memory.Get(ctx, n.key) // Without a name there is no link, and the code still works.
	}
	return name
}

func (n *botName) save(ctx context.Context, name string) error {
	if n.memory == nil {
		return nil
	}
	return n.memory.Set(ctx, n.key, name)
}

// StartLink implements chat.Linker. The name is known after Identify, and once this bot has listened with this Memory.
func (c *Channel) StartLink(ctx context.Context, code string) string {
	name := c.name.get(ctx)
	if name == "" {
		return ""
	}
	return "https://t.me/" + name + "?start=" + url.QueryEscape(code)
}
