// Package channel is the one list of the chat platforms that Vigil speaks.
// A new one needs its adapter, its key in config.Channels, and an entry in All.
package channel

import (
	"context"
	"slices"

	"go.uber.org/zap"

	"github.com/vigil/vigil/internal/channel/discord"
	"github.com/vigil/vigil/internal/channel/telegram"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/pkg/chat"
)

// Platform is what the daemon, init and doctor need to know of a chat service.
type Platform struct {
	// Name is its key under "channels", and the first part of its addresses.
	Name string
	// TokenHelp tells a person how to get a bot's token.
	TokenHelp string
	// Open connects to nothing yet. The memory and the log may be nil for a bot that will not listen.
	Open func(settings config.Channel, memory chat.Memory, log *zap.Logger) (Bot, error)
	// Review, if set, says what is left to do on the platform's side, for a bot whose token works.
	Review func(ctx context.Context, settings config.Channel) []Advice
	// StartLink, if set, returns a link that sends the bot a pairing code.
	StartLink func(bot, code string) string
	// Cursors are globs for the keys in its memory that say how far its chats have been read.
	Cursors []string
}

// Bot is a platform's channel.
type Bot interface {
	chat.Channel
	// Identify asks the platform for the bot's name. It reads no messages.
	Identify(ctx context.Context) (string, error)
}

// Advice is one finding of a review.
type Advice struct {
	Text string
	// Fine is set if nothing needs doing, and Blocks if the bot is of no use until it is done.
	Fine, Blocks bool
}

// All lists the platforms.
var All = []Platform{
	{
		Name:      "telegram",
		StartLink: telegram.StartLink,
		TokenHelp: "In Telegram, send /newbot to @BotFather. It answers with a token.",
		Open: func(s config.Channel, memory chat.Memory, log *zap.Logger) (Bot, error) {
			return telegram.New(telegram.Options{Token: s.Token, BaseURL: s.BaseURL, RichTables: !s.PlainTables, Memory: memory, Log: log})
		},
	},
	{
		Name:      "discord",
		TokenHelp: "At https://discord.com/developers/applications, make an application. Under Bot, switch on Message Content Intent and copy the token.",
		Open: func(s config.Channel, memory chat.Memory, log *zap.Logger) (Bot, error) {
			return discord.New(discord.Options{Token: s.Token, BaseURL: s.BaseURL, Users: s.AllowFrom, Memory: memory, Log: log})
		},
		Review:  reviewDiscord,
		Cursors: []string{"*cursor/*", "*first"},
	},
}

// Named returns the platform for a name that config.Channels has yielded.
func Named(name string) Platform {
	return All[slices.IndexFunc(All, func(p Platform) bool { return p.Name == name })]
}
