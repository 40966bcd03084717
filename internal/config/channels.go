package config

import (
	"iter"
	"maps"
	"reflect"
	"slices"
	"strings"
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

// platforms yields each platform's name and field, whether it is set up or not.
func (c *Channels) platforms() iter.Seq2[string, **Channel] {
	return func(yield func(string, **Channel) bool) {
		for field, value := range reflect.ValueOf(c).Elem().Fields() {
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); !yield(name, value.Addr().Interface().(**Channel)) {
				return
			}
		}
	}
}

// All yields the platforms that are set up, by name, in a fixed order.
func (c Channels) All() iter.Seq2[string, Channel] {
	return func(yield func(string, Channel) bool) {
		for name, settings := range c.platforms() {
			if *settings != nil && !yield(name, **settings) {
				return
			}
		}
	}
}

// Set sets up the platform of that name, if there is one.
func (c *Channels) Set(name string, settings Channel) {
	for known, field := range c.platforms() {
		if known == name {
			*field = &settings
		}
	}
}

// AllChannels yields the platforms that are set up, and then a host's channels, which have only AllowFrom.
func (c *Config) AllChannels() iter.Seq2[string, Channel] {
	return func(yield func(string, Channel) bool) {
		for name, settings := range c.Channels.All() {
			if !yield(name, settings) {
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

func platformNames() (names []string) {
	for name := range new(Channels).platforms() {
		names = append(names, name)
	}
	return names
}
