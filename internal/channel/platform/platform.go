// Package platform is how a chat service describes itself to the rest of Vigil: its settings, its ids and its groups.
package platform

import (
	"context"
	"errors"
	"strings"

	"go.uber.org/zap"

	"github.com/vigil/vigil/pkg/chat"
)

// Platform is what the config, the daemon, init and doctor need to know of a chat service.
type Platform struct {
	// Name is its key under "channels", and the first part of its addresses.
	Name string
	// Description is that key's help text in the config's schema.
	Description string
	// SetupHelp tells a person where to get what init is about to ask for.
	SetupHelp string
	// NewSettings returns a pointer to empty settings.
	NewSettings func() Settings
	// CheckAddress refuses ids that the platform could never have given. A user's id is checked as a Chat.
	// The error says what is needed, and follows the name of the address: "needs a numeric id, like 1001".
	CheckAddress func(chat.Address) error
	// Kind says whether a valid address is a person's or a group's.
	Kind func(chat.Address) Kind
	// ReadsHistory says that it fetches what came after a cursor in its chat.Memory. A restore winds that back,
	// so that it brings messages again which have been answered.
	ReadsHistory bool
}

// Kind is what an address alone tells about a chat.
type Kind int

// The kinds of chat.
const (
	// Unknown is for a platform whose users and groups have ids of the same form.
	Unknown Kind = iota
	Private
	Group
)

// Bot is a platform's channel.
type Bot interface {
	chat.Channel
	// Identify asks the platform for the bot's name. It reads no messages.
	Identify(ctx context.Context) (string, error)
	// Review says what is left to do on the platform's side, once Identify has worked.
	Review(ctx context.Context) []Advice
}

// Advice is one finding of a review.
type Advice struct {
	Text string
	// Fine is set if nothing needs doing, and Blocks if the bot is of no use until it is done.
	Fine, Blocks bool
}

// Settings is a platform's own struct for its block in config.json. Its tags are read like those of package config.
type Settings interface {
	// Fields lists the settings that are text.
	Fields() []Field
	// Users points at the ids in "allow_from".
	Users() *[]string
	// Open connects to nothing yet. The memory and the log may be nil for a bot that will not listen.
	Open(memory chat.Memory, log *zap.Logger) (Bot, error)
}

// Field is one setting that is text.
type Field struct {
	// Key is its name in config.json. It also names init's flag: "base_url" gives --telegram-base-url.
	Key   string
	Value *string
	// Help describes that flag.
	Help string
	// Secret keeps the value out of logs, traces and messages, and off the screen while it is typed.
	Secret bool
	// URL has the value checked as a web address.
	URL bool
	// Question is how init asks for a required setting. It is empty for an optional one.
	Question string
	// Variable names an environment variable that init offers as the answer, if it is set.
	Variable string
}

// CheckNumericIDs is the CheckAddress of a platform whose ids are whole numbers.
func CheckNumericIDs(a chat.Address) error {
	for _, id := range []string{a.Chat, a.Thread} {
		if strings.Trim(strings.TrimPrefix(id, "-"), "0123456789") != "" {
			return errors.New("needs a numeric id, like 1001, not a name or a wildcard")
		}
	}
	return nil
}
