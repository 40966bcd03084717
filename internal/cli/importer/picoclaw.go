package importer

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// picoConfig covers versions 0 to 3 of PicoClaw's config.json.
type picoConfig struct {
	Version, BuildInfo any
	Agents             struct {
		Defaults picoDefaults
		List     []picoAgent
		Dispatch struct{ Rules []picoRule }
	}
	Bindings              []binding
	ModelList             []picoModel
	Providers             map[string]picoModel
	Channels, ChannelList map[string]object
	Tools                 picoTools
	Heartbeat             struct {
		Enabled  *bool
		Interval int
	}
	Isolation struct{ Enabled bool }
}

type picoChannel struct {
	Enabled        bool
	Type           string
	AllowFrom      []string
	Token, BaseURL string
	Settings       struct{ Token, BaseURL string }
}

type picoRule struct {
	Name, Agent string
	When        struct {
		Channel, Account, Space, Chat, Topic, Sender string
		Mentioned                                    *bool
	}
}

type picoClaw struct {
	*Plan
	picoConfig
	security picoSecurity
	// dir holds the config, and user is what "~" stands for.
	dir, user string
}

// PicoClaw plans an import from PicoClaw's home or config file. Empty means its usual place.
func PicoClaw(source string) (*Plan, error) {
	user, _ := os.UserHomeDir() // without one, the usual place is simply not found
	usual := cmp.Or(os.Getenv("PICOCLAW_HOME"), filepath.Join(user, ".picoclaw"))
	file, err := findConfig(cmp.Or(source, os.Getenv("PICOCLAW_CONFIG"), usual), "config.json")
	if err != nil {
		return nil, err
	}
	s := &picoClaw{Plan: newPlan(filepath.Dir(file)), dir: filepath.Dir(file), user: user}
	if source == "" {
		s.Plan = newPlan(usual)
	}
	if err := s.read(file); err != nil {
		return nil, err
	}
	s.addModels()
	if err := s.addChannels(); err != nil {
		return nil, err
	}
	s.addTools()
	s.addAgents()
	s.addRoutes(s.rules())
	s.addHeartbeat()
	s.addJobs(filepath.Join(s.workspace(), "cron", "jobs.json"))
	return s.finish()
}

func (s *picoClaw) read(file string) error {
	document, err := readJSON(file)
	if err != nil {
		return err
	}
	root, ok := document.(object)
	if !ok {
		return fmt.Errorf("%s is not a JSON object, so it is not PicoClaw's config", file)
	}
	applyPicoEnvironment(root)
	dropUnreadable[picoModel](s.Plan, "model", lookup(root, "modelList"))
	dropUnreadable[picoModel](s.Plan, "provider", lookup(root, "providers"))
	dropUnreadable[mcpServer](s.Plan, "MCP server", lookup(root, "tools", "mcp", "servers"))
	dropUnreadable[picoChannel](s.Plan, "channel", lookup(root, "channels"))
	dropUnreadable[picoChannel](s.Plan, "channel", lookup(root, "channelList"))
	if err := s.decodeSettings("", root, &s.picoConfig); err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	return s.security.read(filepath.Join(s.dir, ".security.yml"))
}

func (s *picoClaw) addChannels() error {
	channels := s.ChannelList
	if len(channels) == 0 {
		channels = s.Channels
	}
	for _, name := range slices.Sorted(maps.Keys(channels)) {
		var c picoChannel
		if _, err := decode(channels[name], &c); err != nil {
			return fmt.Errorf("channel %s: %w", name, err)
		}
		platform := cmp.Or(c.Type, name)
		switch {
		case !c.Enabled:
		case !slices.Contains(platforms, platform) || s.channel(platform) != nil:
			s.leave("channel "+name, "Vigil has one Telegram bot and one Discord bot")
		default:
			if err := s.decodeSettings(name, channels[name], &c); err != nil {
				return err
			}
			if len(c.AllowFrom) == 0 {
				c.AllowFrom = []string{"*"} // which is what an empty list means to PicoClaw
			}
			variable := "PICOCLAW_CHANNELS_" + strings.ToUpper(platform)
			token := s.secret(os.Getenv(variable+"_TOKEN"), s.security.ChannelList[name].Settings.Token,
				s.security.Channels[name].Token, c.Settings.Token, c.Token)
			s.addChannel(platform, token, cmp.Or(os.Getenv(variable+"_BASE_URL"), c.Settings.BaseURL, c.BaseURL),
				c.AllowFrom)
		}
	}
	return nil
}

func (s *picoClaw) rules() []rule {
	if len(s.Agents.Dispatch.Rules) == 0 {
		return bindingRules(s.Bindings)
	}
	var rules []rule
	for _, r := range s.Agents.Dispatch.Rules {
		w := r.When
		inexact := w.Space+w.Topic != "" || w.Mentioned != nil || !isMainAccount(w.Account)
		if inexact || w.Channel+w.Chat+w.Sender+w.Account != "" { // a rule with no condition matches nothing
			rules = append(rules, rule{
				channel: w.Channel, chat: w.Chat, user: w.Sender, agent: r.Agent, inexact: inexact,
			})
		}
	}
	return rules
}

func (s *picoClaw) addHeartbeat() {
	beat := &s.Config.Heartbeat
	if !on(s.Heartbeat.Enabled) {
		beat.Enabled = new(false)
	}
	if minutes := s.Heartbeat.Interval; minutes != 0 {
		beat.Interval = time.Duration(max(minutes, 5)) * time.Minute
	}
	if _, planned := s.Files[mainWorkspace+"/HEARTBEAT.md"]; planned {
		s.leave("the heartbeat's chat",
			"it was whichever wrote last; now it is the owner's, unless you set heartbeat.deliver_to")
	}
}

func (s *picoClaw) addJobs(name string) {
	for _, job := range s.readJobs(name) {
		job.Schedule.TZ = "" // PicoClaw stores it, but runs every job in the system's zone
		s.addJob(job, job.Payload.Deliver)
	}
}
