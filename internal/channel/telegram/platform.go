package telegram

import (
	"context"
	"strings"

	"go.uber.org/zap"

	"github.com/vigil/vigil/internal/channel/platform"
	"github.com/vigil/vigil/pkg/chat"
)

// Platform describes Telegram to the rest of Vigil.
var Platform = &platform.Platform{
	Name:         channelName,
	Description:  "A Telegram bot.",
	SetupHelp:    "In Telegram, send /newbot to @BotFather. It answers with a token.",
	NewSettings:  func() platform.Settings { return &Settings{} },
	CheckAddress: platform.CheckNumericIDs,
	Kind:         kindOf,
}

// kindOf relies on Telegram's giving groups negative ids.
func kindOf(a chat.Address) platform.Kind {
	if strings.HasPrefix(a.Chat, "-") {
		return platform.Group
	}
	return platform.Private
}

// Settings is channels.telegram in config.json.
type Settings struct {
	Token       string   `json:"token" jsonschema:"The bot's token."`
	BaseURL     string   `json:"base_url,omitempty" jsonschema:"Address of the API. Default: the platform's."`
	AllowFrom   []string `json:"allow_from,omitempty" jsonschema:"Numeric ids of users who may talk to the bot. Empty admits nobody until someone pairs."`
	PlainTables *bool    `json:"plain_tables,omitempty" jsonschema:"Lay tables out in text. false sends real ones, in rich messages, which some Telegram apps show blank. Default: true."`
}

// Fields implements platform.Settings.
func (s *Settings) Fields() []platform.Field {
	return []platform.Field{
		{
			Key: "token", Value: &s.Token, Help: "the bot's token", Secret: true,
			Question: "Bot token", Variable: "TELEGRAM_BOT_TOKEN",
		},
		{Key: "base_url", Value: &s.BaseURL, Help: "address of the platform's API", URL: true},
	}
}

// Users implements platform.Settings.
func (s *Settings) Users() *[]string { return &s.AllowFrom }

// Open implements platform.Settings.
func (s *Settings) Open(memory chat.Memory, log *zap.Logger) (platform.Bot, error) {
	// Telegram accepts a rich message even if the reader's app will show it blank, so they have to be asked for.
	rich := s.PlainTables != nil && !*s.PlainTables
	return New(Options{Token: s.Token, BaseURL: s.BaseURL, RichTables: rich, Memory: memory, Log: log})
}

// Review implements platform.Bot. A Telegram bot needs nothing but its token.
func (c *Channel) Review(context.Context) []platform.Advice { return nil }
