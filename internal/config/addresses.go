package config

import (
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/channel"
	"github.com/vigil/vigil/internal/channel/platform"
	"github.com/vigil/vigil/pkg/chat"
)

// checkChannels checks the channels' settings, and every address and id that the config holds.
func (c *Config) checkChannels(p *problems, agents []string) {
	for name := range c.Host.Channels {
		if slices.Contains(builtInChannels(), name) || name == APIChannel || name == "" || strings.Contains(name, ":") {
			p.add("host.channels."+name, "needs a name of its own, without a colon")
		}
	}
	configured := []string{chat.Terminal.Channel, chat.Web.Channel}
	for name, settings := range c.AllChannels() {
		configured = append(configured, name)
		for _, field := range settings.Fields() {
			if field.URL {
				p.checkURL("channels."+name+"."+field.Key, *field.Value)
			}
		}
		for i, id := range settings.AllowFrom {
			p.checkIDs(item("channels."+name+".allow_from", i), chat.Address{Channel: name, Chat: id})
		}
	}
	checkAddress := func(path string, a chat.Address) {
		p.checkChannel(path, a.Channel, configured)
		p.checkIDs(path, a)
	}
	for i, owner := range c.Owners {
		checkAddress(item("owners", i), owner)
		if !mayBePerson(owner) {
			p.add(item("owners", i), "is a group, but an owner is a person; use their user id")
		}
	}
	for i, user := range c.ChatGPT.Subscriber {
		checkAddress(item("chatgpt.subscriber", i), user)
	}
	if c.Heartbeat.DeliverTo != (chat.Address{}) {
		checkAddress("heartbeat.deliver_to", c.Heartbeat.DeliverTo)
	}
	c.checkPeople(p, checkAddress)
	for i, route := range c.Routes {
		path := item("routes", i)
		p.checkChannel(path+".channel", route.Channel, configured)
		p.checkIDs(path+".chat", chat.Address{Channel: route.Channel, Chat: route.Chat})
		p.checkIDs(path+".user", chat.Address{Channel: route.Channel, Chat: route.User})
		p.oneOf(path+".agent", "agent", route.Agent, agents)
	}
}

func builtInChannels() (names []string) {
	for _, p := range channel.Platforms {
		names = append(names, p.Name)
	}
	return append(names, chat.Terminal.Channel, chat.Web.Channel)
}

func (p *problems) checkChannel(path, name string, configured []string) {
	switch {
	case slices.Contains(configured, name):
	case channel.Named(name) != nil:
		p.add(path, "%s is not set up; add channels.%[1]s, or remove this", name)
	default:
		p.oneOf(path, "channel", name, builtInChannels())
	}
}

// checkIDs refuses ids that could never match. A host's channel may have any, and an empty Chat is one left out.
func (p *problems) checkIDs(path string, a chat.Address) {
	service := channel.Named(a.Channel)
	if service == nil || a.Chat == "" {
		return
	}
	if err := service.CheckAddress(a); err != nil {
		p.add(path, "%v; `vigil pair` admits a user without one", err)
	}
}

// kindOf asks the address's platform. Vigil cannot tell for a host's channel.
func kindOf(a chat.Address) platform.Kind {
	if service := channel.Named(a.Channel); service != nil {
		return service.Kind(a)
	}
	if a.IsLocal() {
		return platform.Private
	}
	return platform.Unknown
}

func mayBePerson(a chat.Address) bool { return a.Thread == "" && kindOf(a) != platform.Group }

func mayBeGroup(a chat.Address) bool { return kindOf(a) != platform.Private }
