package importer

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/config"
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
	Secrets  struct{ Providers map[string]secretProvider }
	Skills   struct {
		Entries map[string]toggle
		Load    struct{ ExtraDirs []string }
	}
	Plugins struct{ Entries map[string]openPlugin }
}

type secretProvider struct{ Source, Path, Mode string }

type openPlugin struct {
	Config struct{ WebSearch struct{ APIKey, BaseURL any } }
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
	Accounts       map[string]any
	DefaultAccount string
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
	// unreadProviders are those whose settings could not be read, in lower case.
	unreadProviders []string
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
	s := &openClaw{
		Plan: newPlan(filepath.Dir(file)), user: user, env: map[string]string{}, folders: map[string]string{},
	}
	if source == "" {
		s.Plan = newPlan(usual)
	}
	if err := s.read(file); err != nil {
		return nil, err
	}
	agents := s.roster(filepath.Base(file) == "clawdbot.json")
	s.addModels(agents)
	s.addChannels()
	s.addTools()
	if err := s.addAgents(agents); err != nil {
		return nil, err
	}
	s.addRoutes(s.rules(agents[0]))
	s.addHeartbeat(agents)
	s.addJobs()
	return s.finish()
}

func (s *openClaw) addChannels() {
	for _, name := range slices.Sorted(maps.Keys(s.Channels)) {
		block, isObject := s.Channels[name].(object)
		if !isObject || block["enabled"] == false || name == "defaults" {
			continue
		}
		if !slices.Contains(platforms, name) {
			s.leave("channel "+name, "Vigil has one Telegram bot and one Discord bot")
			continue
		}
		c, account, err := s.bot(name, block)
		if err != nil {
			s.leave("channel "+name, "%v", err)
		} else if on(c.Enabled) {
			s.addChannel(name, s.token(name, c, account), c.APIRoot, s.senders(name, c, account))
			s.leave("the rules for "+name+" groups",
				"allowed users are answered on a mention in any group, as guests; add a route to give a group more")
		}
	}
}

const defaultAccount = "default"

// bot returns the settings of the account that is carried: the default one, or else the first that is switched on.
func (s *openClaw) bot(platform string, block object) (c openChannel, account string, err error) {
	if err := s.decodeSettings(platform, block, &c); err != nil {
		return c, "", err
	}
	names := slices.Sorted(maps.Keys(c.Accounts))
	enabled := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return lookup(c.Accounts[name], "enabled") == false
	})
	switch account = defaultAccount; {
	case slices.Contains(enabled, c.DefaultAccount):
		account = c.DefaultAccount
	case len(enabled) > 0 && !slices.Contains(enabled, account) && s.token(platform, c, account) == "":
		account = enabled[0]
	}
	for _, name := range names {
		if name != account {
			s.leave(platform+" account "+name, "Vigil has one bot on each platform, and takes the account %q", account)
		}
	}
	merged := maps.Clone(block)
	if account != defaultAccount {
		maps.DeleteFunc(merged, func(key string, _ any) bool { return strings.Contains(strings.ToLower(key), "token") })
		for i := range s.Bindings { // The bindings of this bot now apply, and not those of the default one.
			if m := &s.Bindings[i].Match; m.Channel == platform && m.AccountID == account {
				m.AccountID = defaultAccount
			} else if m.Channel == platform && m.AccountID != "*" {
				m.AccountID = "another"
			}
		}
	}
	own, _ := c.Accounts[account].(object)
	maps.Copy(merged, own)
	c = openChannel{}
	err = s.decodeSettings(platform, merged, &c)
	return c, account, err
}

func (s *openClaw) token(platform string, c openChannel, account string) string {
	if c.TokenFile != "" {
		data, err := readText(locate(s.user, s.Source, c.TokenFile))
		if err != nil {
			s.leave(platform+" tokenFile", "%v", err)
		}
		return strings.TrimSpace(string(data))
	}
	token := cmp.Or(s.secret(c.BotToken), s.secret(c.Token))
	if token == "" && account == defaultAccount {
		return s.getenv(strings.ToUpper(platform) + "_BOT_TOKEN")
	}
	return token
}

// senders are those who may write to the bot in private.
func (s *openClaw) senders(platform string, c openChannel, account string) []string {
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
	lists := []string{platform + "-" + account + "-allowFrom.json"}
	if account == defaultAccount {
		lists = slices.Insert(lists, 0, platform+"-allowFrom.json")
	}
	for _, name := range lists {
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
		channel := s.channel(r.channel)
		if r.chat != "" || r.inexact {
			rules = append(rules, r)
		} else if channel != nil {
			for _, r.chat = range *channel.Users() {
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
	s.masker.Add(key)
	if key != "" || search.Provider != "" {
		s.try("search engine "+name, func(c *config.Config) {
			c.Tools.Web.Search = config.Search{
				Provider: name, APIKey: config.Literal(key), BaseURL: s.secret(plugin.BaseURL),
			}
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
