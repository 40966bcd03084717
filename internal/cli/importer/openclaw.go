package importer

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vigil/vigil/pkg/config"
)

// openConfig covers the known generations of openclaw.json. A secret is text or a reference, hence any.
type openConfig struct {
	Meta, Wizard, Env, Auth any
	Agents                  struct {
		Defaults openAgent
		List     []openAgent
		Entries  map[string]openAgent
	}
	Bindings []binding
	Models   struct{ Providers map[string]openProvider }
	Channels map[string]any
	Tools    openTools
	MCP      struct{ Servers map[string]mcpServer }
	Secrets  struct {
		Providers map[string]struct{ Source, Path, Mode string }
	}
	Skills struct {
		Entries map[string]toggle
		Load    struct{ ExtraDirs []string }
	}
	Plugins struct {
		Entries map[string]struct {
			Config struct{ WebSearch struct{ APIKey, BaseURL any } }
		}
	}
}

type openChannel struct {
	Enabled                      *bool
	BotToken, Token              any
	TokenFile, APIRoot, DMPolicy string
	AllowFrom                    []string
	DM                           struct {
		Enabled   *bool
		Policy    string
		AllowFrom []string
	}
	Accounts map[string]any
}

type openClaw struct {
	*Plan
	openConfig
	// env holds the variables from files. The process's own come first.
	env map[string]string
	// user is what "~" stands for.
	user string
	// folders holds each agent's workspace under Vigil's home.
	folders map[string]string
}

// OpenClaw plans an import from OpenClaw's state folder or config file. Empty means its usual place.
func OpenClaw(source string) (*Plan, error) {
	user, _ := os.UserHomeDir() // without one, the usual place is simply not found
	user = cmp.Or(os.Getenv("OPENCLAW_HOME"), user)
	usual := filepath.Join(user, ".openclaw")
	if old := filepath.Join(user, ".clawdbot"); !exists(usual) && exists(old) {
		usual = old
	}
	usual = cmp.Or(os.Getenv("OPENCLAW_STATE_DIR"), usual)
	file, err := findConfig(cmp.Or(source, os.Getenv("OPENCLAW_CONFIG_PATH"), usual), "openclaw.json", "clawdbot.json")
	if err != nil {
		return nil, err
	}
	s := &openClaw{Plan: newPlan(filepath.Dir(file)), user: user, env: map[string]string{}, folders: map[string]string{}}
	if source == "" {
		s.Plan = newPlan(usual)
	}
	if err := s.read(file); err != nil {
		return nil, err
	}
	agents := s.roster(filepath.Base(file) == "clawdbot.json")
	s.addModels(agents)
	if err := s.addChannels(); err != nil {
		return nil, err
	}
	s.addTools()
	if err := s.addAgents(agents); err != nil {
		return nil, err
	}
	s.addRoutes(s.rules(agents[0]))
	s.addHeartbeat(agents)
	s.addJobs()
	return s.finish()
}

func (s *openClaw) addChannels() error {
	for _, name := range slices.Sorted(maps.Keys(s.Channels)) {
		block, isObject := s.Channels[name].(object)
		if !isObject || block["enabled"] == false || name == "defaults" {
			continue
		}
		if !slices.Contains(platforms, name) {
			s.leave("channel "+name, "Vigil has one Telegram bot and one Discord bot")
			continue
		}
		var c openChannel
		if err := s.decodeSettings(name, block, &c); err != nil {
			return fmt.Errorf("channel %s: %w", name, err)
		}
		for _, account := range slices.Sorted(maps.Keys(c.Accounts)) {
			if account != "default" {
				s.leave(name+" account "+account, "Vigil has one bot on each platform, and takes the default one")
			} else if own, ok := c.Accounts[account].(object); ok {
				merged := maps.Clone(block)
				maps.Copy(merged, own)
				c = openChannel{Accounts: c.Accounts}
				if err := s.decodeSettings(name, merged, &c); err != nil {
					return fmt.Errorf("channel %s: %w", name, err)
				}
			}
		}
		if on(c.Enabled) {
			s.addChannel(name, s.token(name, c), c.APIRoot, s.senders(name, c))
			s.leave("the rules for "+name+" groups", "allowed users are answered on a mention in any group, as guests; add a route to give a group more")
		}
	}
	return nil
}

func (s *openClaw) token(platform string, c openChannel) string {
	if c.TokenFile != "" {
		data, err := readText(locate(s.user, s.Source, c.TokenFile))
		if err != nil {
			s.leave(platform+" tokenFile", "%v", err)
		}
		return strings.TrimSpace(string(data))
	}
	return cmp.Or(s.secret(c.BotToken), s.secret(c.Token), s.getenv(strings.ToUpper(platform)+"_BOT_TOKEN"))
}

// senders are those who may write to the bot in private.
func (s *openClaw) senders(platform string, c openChannel) []string {
	policy, senders := cmp.Or(c.DMPolicy, c.DM.Policy, "pairing"), c.AllowFrom
	if senders == nil {
		senders = c.DM.AllowFrom
	}
	if policy == "disabled" || !on(c.DM.Enabled) {
		return nil
	}
	if policy != "pairing" {
		return senders
	}
	for _, name := range []string{platform + "-allowFrom.json", platform + "-default-allowFrom.json"} {
		var paired struct{ AllowFrom []string }
		if err := readOptional(filepath.Join(s.Source, "credentials", name), &paired); err != nil {
			s.leave("paired users", "%v", err)
		}
		senders = append(senders, paired.AllowFrom...)
	}
	return senders
}

// rules narrows a binding of a whole channel to private chats, because OpenClaw keeps groups out by other means.
func (s *openClaw) rules(main openAgent) (rules []rule) {
	for _, r := range bindingRules(s.Bindings) {
		// A route would lift a contained chat to the rights of the owner's own.
		r.inexact = r.inexact || agentID(r.agent) == main.ID && s.contained(main)
		if channel := s.channel(r.channel); r.chat != "" || r.inexact {
			rules = append(rules, r)
		} else if channel != nil {
			for _, r.chat = range channel.AllowFrom {
				rules = append(rules, r)
			}
		}
	}
	return rules
}

func (s *openClaw) addTools() {
	exec, search := s.Tools.Exec, s.Tools.Web.Search
	s.Config.Tools.Exec.Timeout = seconds(cmp.Or(exec.TimeoutSeconds, exec.TimeoutSec))
	name := cmp.Or(search.Provider, "brave")
	plugin := s.Plugins.Entries[name].Config.WebSearch
	key := cmp.Or(s.secret(plugin.APIKey), s.secret(search.APIKey), s.getenv(strings.ToUpper(name)+"_API_KEY"))
	if s.masker.Add(key); key != "" || search.Provider != "" {
		s.try("search engine "+name, func(c *config.Config) {
			c.Tools.Web.Search = config.Search{Provider: name, APIKey: literal(key), BaseURL: s.secret(plugin.BaseURL)}
		})
	}
	for _, name := range slices.Sorted(maps.Keys(s.MCP.Servers)) {
		if server := s.MCP.Servers[name]; on(server.Enabled) {
			s.addMCPServer(name, server)
		} else {
			s.leave("MCP server "+name, "it was switched off")
		}
	}
}
