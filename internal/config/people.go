package config

import (
	"slices"
	"strings"

	"github.com/vigil/vigil/pkg/chat"
)

const maxContextLines = 200

// Person names a user. It does not let them in.
type Person struct {
	Name       string       `json:"name" jsonschema:"What Vigil and the others call them."`
	User       chat.Address `json:"user" jsonschema:"Their address, such as telegram:1002."`
	MayMessage []string     `json:"may_message,omitempty" jsonschema:"Names from this list whom they may message and remind; owners means every owner, and * everybody. An owner may message anybody."`
}

// Group has Vigil keep the lines of a group chat that are not addressed to it.
type Group struct {
	Chat         chat.Address `json:"chat" jsonschema:"The group's address, such as telegram:-1001234567890. It covers the group's topics and threads."`
	ContextLines int          `json:"context_lines" jsonschema:"How many of the latest such lines the model is shown when it is next addressed. At most 200."`
}

// checkPeople is given the function that checks an address against the channels.
func (c *Config) checkPeople(p *problems, checkAddress func(path string, a chat.Address)) {
	names := []string{"*", "owners"}
	for i, person := range c.People {
		at := item("people", i)
		checkAddress(at+".user", person.User)
		switch {
		case !mayBePerson(person.User):
			p.add(at+".user", "is a group; use the person's user id")
		case slices.ContainsFunc(c.People[:i], func(other Person) bool { return other.User == person.User }):
			p.add(at+".user", "is listed twice; keep one entry")
		case len(person.Name) > maxName:
			p.add(at+".name", "is longer than %d bytes; shorten it", maxName)
		case slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(other, person.Name) }):
			p.add(at+".name", "is taken; give each entry a name of its own")
		}
		names = append(names, person.Name)
	}
	for i, person := range c.People {
		for j, name := range person.MayMessage {
			p.oneOf(item(item("people", i)+".may_message", j), "person", name, names)
		}
	}
	for i, group := range c.Groups {
		at := item("groups", i)
		checkAddress(at+".chat", group.Chat)
		if !mayBeGroup(group.Chat) {
			p.add(at+".chat", "is no group; /status in the group shows its address")
		}
		if group.ContextLines > maxContextLines {
			p.add(at+".context_lines", "must be at most %d", maxContextLines)
		}
	}
}
