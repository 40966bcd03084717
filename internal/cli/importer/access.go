package importer

import (
	"maps"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/channel"
	"github.com/vigil/vigil/internal/channel/platform"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/pkg/chat"
)

// platforms are those whose settings the importer can read from the other programs.
var platforms = []string{"telegram", "discord"}

// channel returns nil for a platform that has not been carried over.
func (p *Plan) channel(name string) platform.Settings { return p.Config.Channels[name] }

func (p *Plan) channelNames() []string {
	return slices.DeleteFunc(slices.Clone(platforms), func(name string) bool { return p.channel(name) == nil })
}

// addChannel admits just those senders that the source names by id.
func (p *Plan) addChannel(name, token, baseURL string, senders []string) {
	what := "channel " + name
	p.masker.Add(token)
	if token == "" {
		p.leave(what, "its token was not found; run `vigil init` to add the bot")
		return
	}
	settings := channel.Named(name).NewSettings()
	values := map[string]string{"token": config.Literal(token), "base_url": baseURL}
	for _, field := range settings.Fields() {
		*field.Value = values[field.Key]
	}
	users := settings.Users()
	for _, sender := range senders {
		id, _, _ := strings.Cut(sender, "|") // "1001|ada"
		id = bareID(id, name, "tg", "user")
		if !isID(id) {
			p.leave(name+" sender "+sender,
				"Vigil admits users by id only, never by name or all at once; use `vigil pair`")
		} else if !slices.Contains(*users, id) {
			*users = append(*users, id)
		}
	}
	p.try(what, func(c *config.Config) {
		channels := config.Channels{} // A new map, so that a change that fails leaves no trace.
		maps.Copy(channels, c.Channels)
		channels[name] = settings
		c.Channels = channels
	})
}

// bareID removes those labels, as in "telegram:1001", that say nothing more.
func bareID(text string, labels ...string) string {
	text = strings.ToLower(strings.TrimSpace(text))
	for _, label := range labels {
		text = strings.TrimPrefix(text, label+":")
	}
	return text
}

func isID(text string) bool {
	digits := strings.TrimPrefix(text, "-")
	return digits != "" && strings.Trim(digits, "0123456789") == ""
}

// address reads a chat of a carried channel, in either source's spelling.
func (p *Plan) address(channel, target string) (chat.Address, bool) {
	target = bareID(target, channel, "tg", "user", "channel", "group", "direct")
	id, thread, threaded := strings.Cut(strings.Replace(target, ":topic:", "/", 1), "/")
	if p.channel(channel) == nil || !isID(id) || threaded && !isID(thread) {
		return chat.Address{}, false
	}
	return chat.Address{Channel: channel, Chat: id, Thread: thread}, true
}

// rule sends messages to an agent. An empty channel means each one.
type rule struct {
	channel, chat, user, agent string
	// inexact marks a rule with a condition that a route cannot express.
	inexact bool
}

// addRoutes takes rules in the order in which they apply.
func (p *Plan) addRoutes(rules []rule) {
	for _, channel := range p.channelNames() {
		for _, r := range rules {
			if r.channel != "" && !strings.EqualFold(r.channel, channel) {
				continue
			}
			what := channel + " routes from the one to " + r.agent + " onward"
			route := config.Route{
				Channel: channel, Chat: bareID(r.chat, "direct", "group", "channel"), User: bareID(r.user, channel),
				Agent: agentID(r.agent),
			}
			// A later rule would catch what this one was meant to, perhaps with more rights.
			if r.inexact {
				p.leave(what, "a route can match only a channel, a chat and a user; "+
					"write them by hand, or owners reach the default agent there")
				break
			}
			if !p.try(what, func(c *config.Config) { c.Routes = append(c.Routes, route) }) {
				break
			}
		}
	}
}

// agentID normalises as both sources do, and steps around the id that Vigil reserves.
func agentID(id string) string {
	words := strings.FieldsFunc(strings.ToLower(id), func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < '0' || r > '9') && r != '_' && r != '-'
	})
	switch id = strings.Join(words, "-"); id {
	case "":
		return "main"
	case "default":
		return "default-agent"
	}
	return id[:min(len(id), 64)]
}

// allowlist keeps the agents that exist. In both sources an agent may always start a copy of itself.
func allowlist(allowed, ids []string) []string {
	if slices.Contains(allowed, "*") {
		return []string{"*"}
	}
	return append([]string{"default"}, slices.DeleteFunc(each(allowed, agentID), func(id string) bool {
		return !slices.Contains(ids, id)
	})...)
}

// counterpart names the tool in each source that gives the same power as one of Vigil's.
type counterpart struct{ picoClaw, openClaw, openClawGroup string }

var counterparts = map[string]counterpart{
	"read_file":  {"read_file", "read", "fs"},
	"grep":       {"read_file", "read", "fs"},
	"list_dir":   {"list_dir", "read", "fs"},
	"write_file": {"write_file", "write", "fs"},
	"remember":   {"write_file", "write", "fs"},
	"edit_file":  {"edit_file", "edit", "fs"},
	"recall":     {"read_file", "memory_search", "memory"},
	"exec":       {"exec", "exec", "runtime"},
	"web_search": {"web_search", "web_search", "web"},
	"web_fetch":  {"web_fetch", "web_fetch", "web"},
	"message":    {"message", "message", "messaging"},
	"cron":       {"cron", "cron", "automation"},
	"spawn":      {"spawn", "sessions_spawn", "sessions"},
	"runs":       {"spawn", "subagents", "sessions"},
	"subagent":   {"subagent", "sessions_spawn", "sessions"},
	"task":       {"subagent", "sessions_spawn", "sessions"},
}

// toolsWhere lists Vigil's tools whose counterparts pass the test.
func toolsWhere(test func(counterpart) bool) []string {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(counterparts)), func(name string) bool {
		return !test(counterparts[name])
	})
	if len(names) == 0 {
		return nil
	}
	return names
}

// mcpServer is a server as both sources describe it.
type mcpServer struct {
	Enabled         *bool
	Type, Transport string
	Command, URL    string
	Args            []string
	Env, Headers    map[string]string
	EnvFile         string
}

func (p *Plan) addMCPServer(name string, s mcpServer) {
	server := config.MCPServer{
		Command: config.Literal(s.Command), Args: each(s.Args, config.Literal), Env: literals(s.Env),
		URL: config.Literal(s.URL), Headers: literals(s.Headers),
	}
	if s.Type == "sse" || s.Transport == "sse" {
		server.Type = "sse"
	}
	p.try("MCP server "+name, func(c *config.Config) {
		if c.MCPServers == nil {
			c.MCPServers = map[string]config.MCPServer{}
		}
		c.MCPServers[name] = server
	})
}

// binding is a rule in the form that OpenClaw and early PicoClaw share.
type binding struct {
	AgentID string
	Match   struct {
		Channel, AccountID, GuildID, TeamID string
		Peer                                struct{ Kind, ID string }
	}
}

// bindingRules puts bindings in the order in which they apply: the most specific first.
func bindingRules(bindings []binding) []rule {
	var byChat, byServer, byChannel []rule
	for _, b := range bindings {
		m := b.Match
		r := rule{channel: m.Channel, chat: m.Peer.ID, agent: b.AgentID}
		switch {
		case !isMainAccount(m.AccountID): // it is for a bot that was not carried
		case r.chat != "":
			byChat = append(byChat, r)
		case m.GuildID+m.TeamID != "":
			r.inexact = true
			byServer = append(byServer, r)
		default:
			byChannel = append(byChannel, r)
		}
	}
	return slices.Concat(byChat, byServer, byChannel)
}

func isMainAccount(id string) bool { return id == "" || id == "*" || id == "default" }
