package config

import (
	"fmt"
	"iter"
	"maps"
	"reflect"
	"slices"

	"github.com/go-viper/mapstructure/v2"
	"github.com/tailscale/hujson"

	"github.com/vigil/vigil/internal/channel"
	"github.com/vigil/vigil/internal/channel/platform"
	"github.com/vigil/vigil/pkg/chat"
)

// Host declares what a program that embeds Vigil adds to it, so that the rest of the config can name those parts.
type Host struct {
	Tools    []string               `json:"tools,omitempty" jsonschema:"Names of the program's tools."`
	Channels map[string]HostChannel `json:"channels,omitempty" jsonschema:"The program's channels by name."`
}

// HostChannel says who may talk on one of a host's channels.
type HostChannel struct {
	AllowFrom []string `json:"allow_from,omitempty" jsonschema:"Ids of users who may talk there."`
}

// Channels holds the settings of each platform that is set up, by its name. Each platform declares their type.
type Channels map[string]platform.Settings

var channelsType = reflect.TypeFor[Channels]()

// Channel is a platform that is set up, or one of a host's channels.
type Channel struct {
	// AllowFrom lists the ids of the users who may talk there.
	AllowFrom []string
	// Settings is nil for a host's channel.
	Settings platform.Settings
}

// AllChannels yields the platforms that are set up and then a host's channels, by name and in a fixed order.
func (c *Config) AllChannels() iter.Seq2[string, Channel] {
	return func(yield func(string, Channel) bool) {
		for _, p := range channel.Platforms {
			settings := c.Channels[p.Name]
			if settings != nil && !yield(p.Name, Channel{AllowFrom: *settings.Users(), Settings: settings}) {
				return
			}
		}
		for _, name := range slices.Sorted(maps.Keys(c.Host.Channels)) {
			if !yield(name, Channel{AllowFrom: c.Host.Channels[name].AllowFrom}) {
				return
			}
		}
	}
}

// CheckChannel refuses a chat that is neither local nor on one of AllChannels.
func (c *Config) CheckChannel(to chat.Address) error {
	if _, isSetUp := maps.Collect(c.AllChannels())[to.Channel]; isSetUp || to.IsLocal() {
		return nil
	}
	const advice = `add it to "channels" in config.json, or name another chat`
	return fmt.Errorf("%s is on a channel that is not set up; %s", to, advice)
}

// Fields lists the settings that are text. A host's channel has none.
func (c Channel) Fields() []platform.Field {
	if c.Settings == nil {
		return nil
	}
	return c.Settings.Fields()
}

// platformKeys describes the keys under "channels".
func platformKeys() (keys []key) {
	for _, p := range channel.Platforms {
		keys = append(keys, key{name: p.Name, typ: reflect.TypeOf(p.NewSettings())})
	}
	return keys
}

// readChannels reads each platform's block into that platform's own type.
func (p *problems) readChannels(v hujson.Value, at place) Channels {
	blocks, _ := p.readStruct(v, platformKeys(), at).(map[string]any)
	channels := Channels{}
	for name, block := range blocks {
		channels[name] = channel.Named(name).NewSettings()
		options := &mapstructure.DecoderConfig{Result: channels[name]}
		decodeExactly(options)
		decoder, err := mapstructure.NewDecoder(options)
		if err == nil {
			err = decoder.Decode(block)
		}
		if err != nil {
			p.add(at.path+"."+name, "%v", err)
		}
	}
	return channels
}
