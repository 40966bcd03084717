// Package setup asks the questions of `vigil init`, `connect` and `key add`, and hands the answers to package connect.
// Each key is tried as it is entered, and nothing is written until all have worked.
package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/channel/platform"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/connect"
)

// Options are the command's flags. With a provider, a bot or the endpoint among them, no question is asked.
// A secret may be "${NAME}", which is checked by its value and written as it stands.
type Options struct {
	Model    config.Model
	Timezone string
	// Bots has the flags of each platform, by its name.
	Bots config.Channels
	// Endpoint turns the OpenAI-compatible endpoint on, as does an address for it to listen on.
	Endpoint       bool
	EndpointListen string
	// NoCheck contacts nobody.
	NoCheck bool
	// Serve starts a daemon to hear a pairing code, and returns the function that waits for its end, or nil if
	// one is running already.
	Serve func(ctx context.Context, home config.Home) (wait func() error, err error)
}

type guide struct {
	*dialogue
	// Options are updated with the answers. given keeps the model as the flags had it.
	Options
	given        config.Model
	lastProvider string
	search       config.Search
	api          config.API
	home         config.Home
	// identified holds the bots that their platforms have accepted, by the platform's name.
	identified map[string]platform.Bot
}

// Run sets a home up, and ends by offering to pair with each new bot.
func Run(ctx context.Context, home config.Home, o Options, in io.Reader, out io.Writer) error {
	g := &guide{
		dialogue: newDialogue(ctx, in, out), Options: o, given: o.Model, home: home,
		identified: map[string]platform.Bot{},
	}
	g.Endpoint = o.Endpoint || o.EndpointListen != ""
	scripted := o.Model.Provider != "" || g.Endpoint
	for _, bot := range o.Bots {
		scripted = scripted || requested(bot)
	}
	present, err := config.Load(home)
	var added config.Channels
	switch {
	case errors.Is(err, fs.ErrNotExist):
		added, err = g.create(scripted)
	case err == nil:
		added, err = g.extend(present, scripted)
	default:
		return fmt.Errorf("%w\nInit never overwrites a config: correct this one, or move it away", err)
	}
	if err == nil {
		err = g.saveEndpoint()
	}
	for _, name := range slices.Sorted(maps.Keys(added)) {
		if err == nil && len(*added[name].Users()) == 0 {
			err = g.pair(name, !scripted && g.terminal >= 0 && !o.NoCheck)
		}
	}
	if err == nil {
		g.say("\nNext: `vigil chat` to talk here, `vigil connect ADDRESS` to add your mail and calendar,\n" +
			"`vigil run` to start the daemon, or `vigil service install` to keep it running.")
	}
	return err
}

func (g *guide) create(scripted bool) (bots config.Channels, err error) {
	g.Model.Name = "main"
	switch {
	case !scripted:
		err = cmp.Or(g.until(g.askModel), g.until(g.askTimezone))
	case g.Model.Provider == "":
		err = errors.New("a first config needs a model; add --provider")
	default:
		err = g.checkModel()
	}
	if err == nil {
		bots, err = g.bots(&config.Config{}, scripted)
	}
	if err == nil {
		err = g.chooseSearch(scripted)
	}
	if err != nil {
		return nil, err
	}
	if err := connect.Create(g.home, g.draft(bots)); err != nil {
		return nil, err
	}
	g.say("Wrote %s.", g.home.ConfigFile())
	return bots, nil
}

func (g *guide) extend(present *config.Config, scripted bool) (config.Channels, error) {
	if m := g.Model; cmp.Or(m.Provider, m.Model, m.APIKey, m.BaseURL, g.Timezone) != "" {
		return nil, fmt.Errorf("%s exists, and init only adds a bot or the endpoint to it; "+
			"edit it, or move it away to start afresh", g.home.ConfigFile())
	}
	g.say("%s exists, and keeps its settings.", g.home.ConfigFile())
	g.Model = config.Model{Provider: "llama.cpp"} // A draft needs some model for its bot to be checked.
	bots, err := g.bots(present, scripted)
	if err != nil || len(bots) == 0 {
		return nil, err
	}
	if err := connect.AddBots(g.home, bots); err != nil {
		return nil, err
	}
	g.say("Added the bot to it.")
	return bots, nil
}

// bots returns the new bots by platform, each of them checked, and settles whether the endpoint is added.
func (g *guide) bots(present *config.Config, scripted bool) (config.Channels, error) {
	hasEndpoint := present.API.Address() != ""
	if g.Endpoint && hasEndpoint {
		return nil, fmt.Errorf("the endpoint is on already; its address and key are under api in %s",
			g.home.ConfigFile())
	}
	free := maps.Clone(g.Bots)
	for _, name := range slices.Sorted(maps.Keys(present.Channels)) {
		if free[name] != nil && requested(free[name]) {
			return nil, fmt.Errorf("there is a %s bot already; to change it, edit channels.%[1]s in %s", name,
				g.home.ConfigFile())
		}
		delete(free, name)
	}
	if !scripted {
		return g.askBot(free, !hasEndpoint)
	}
	maps.DeleteFunc(free, func(_ string, bot platform.Settings) bool { return !requested(bot) })
	for _, name := range slices.Sorted(maps.Keys(free)) {
		if err := complete(name, free[name]); err != nil {
			return nil, err
		}
	}
	if g.Endpoint {
		if err := g.checkEndpoint(); err != nil {
			return nil, err
		}
	}
	return free, namingFlags(g.checkBots(free), free)
}

// namingFlags has an error name the flags in place of their config keys, which have not been written yet.
func namingFlags(err error, bots config.Channels) error {
	if err == nil {
		return nil
	}
	text := err.Error()
	for name, bot := range bots {
		for _, field := range bot.Fields() {
			text = strings.ReplaceAll(text, "channels."+name+"."+field.Key, "--"+Flag(name, field))
		}
	}
	if text == err.Error() {
		return err
	}
	return errors.New(text)
}

// Flag names init's flag for one of a platform's fields, without the dashes in front.
func Flag(platformName string, field platform.Field) string {
	return platformName + "-" + strings.ReplaceAll(field.Key, "_", "-")
}

// complete takes a required setting that has no flag from its usual variable, and names the flags that are missing.
func complete(name string, bot platform.Settings) error {
	var missing []string
	for _, field := range bot.Fields() {
		if field.Question == "" {
			continue
		}
		*field.Value = cmp.Or(*field.Value, connect.Variable(field.Variable))
		if *field.Value == "" {
			missing = append(missing, fmt.Sprintf("--%s (%s)", Flag(name, field), field.Help))
		}
	}
	if len(missing) > 0 {
		return fmt.Errorf("a %s bot also needs %s", name, strings.Join(missing, " and "))
	}
	return nil
}

// requested reports whether the flags ask for a bot, which they do by giving one of its required settings.
func requested(bot platform.Settings) bool {
	return slices.ContainsFunc(bot.Fields(), func(f platform.Field) bool { return f.Question != "" && *f.Value != "" })
}

// draft is the config as it would be written.
func (g *guide) draft(bots config.Channels) *config.Config {
	cfg := &config.Config{Timezone: g.Timezone, Models: []config.Model{g.Model}, Channels: bots, API: g.api}
	cfg.Tools.Web.Search = g.search
	return cfg
}

// try loads the draft as the daemon would, and hands it to check. Its error holds no secret.
func (g *guide) try(bots config.Channels, check func(*config.Config) error) error {
	if g.err != nil {
		return g.err
	}
	cfg, err := connect.Load(g.home, g.draft(bots))
	if err != nil || g.NoCheck || check == nil {
		return err
	}
	return connect.Masked(cfg, check(cfg))
}

func (g *guide) checkModel() error {
	return g.try(nil, func(cfg *config.Config) error {
		needsGuidance, err := connect.TryModel(g.ctx, cfg.Models[0])
		if err == nil {
			g.say("The model %s answers.", cfg.Models[0].Model)
		}
		g.Model.Guided = needsGuidance
		if needsGuidance {
			g.say(`It cannot call tools by itself, so Vigil will guide it step by step ("guided": true).`)
		}
		return err
	})
}

func (g *guide) checkBots(bots config.Channels) error {
	return g.try(bots, func(cfg *config.Config) error {
		for name, channel := range cfg.AllChannels() {
			id, err := connect.Identify(g.ctx, channel.Settings)
			if err != nil {
				return err
			}
			g.say("The %s bot is @%s.", name, id.Name)
			g.identified[name] = id.Bot
			for _, advice := range id.Advice {
				if advice.Blocks {
					advice.Text = "PROBLEM: " + advice.Text
				}
				g.say("  - %s", advice.Text)
			}
		}
		return nil
	})
}
