package discord

import (
	"go.uber.org/zap"

	"github.com/vigil/vigil/internal/channel/platform"
	"github.com/vigil/vigil/pkg/chat"
)

// Platform describes Discord to the rest of Vigil.
var Platform = &platform.Platform{
	Name:        channelName,
	Description: "A Discord bot.",
	SetupHelp: "At https://discord.com/developers/applications, make an application. " +
		"Under Bot, switch on Message Content Intent and copy the token.",
	NewSettings:  func() platform.Settings { return &Settings{} },
	CheckAddress: platform.CheckNumericIDs,
	// A user's id and a server channel's look alike.
	Kind:         func(chat.Address) platform.Kind { return platform.Unknown },
	ReadsHistory: true,
}

// Settings is channels.discord in config.json.
type Settings struct {
	Token     string   `json:"token" jsonschema:"The bot's token."`
	BaseURL   string   `json:"base_url,omitempty" jsonschema:"Address of the API. Default: the platform's."`
	AllowFrom []string `json:"allow_from,omitempty" jsonschema:"Numeric ids of users who may talk to the bot. Empty admits nobody until someone pairs."`
	// PlainTables has no effect here, but configs that set it must still load.
	PlainTables bool `json:"plain_tables,omitempty" jsonschema:"Has no effect: on Discord, tables are always laid out in text."`
}

// Fields implements platform.Settings.
func (s *Settings) Fields() []platform.Field {
	return []platform.Field{
		{
			Key: "token", Value: &s.Token, Help: "the bot's token", Secret: true,
			Question: "Bot token", Variable: "DISCORD_BOT_TOKEN",
		},
		{Key: "base_url", Value: &s.BaseURL, Help: "address of the platform's API", URL: true},
	}
}

// Users implements platform.Settings.
func (s *Settings) Users() *[]string { return &s.AllowFrom }

// Open implements platform.Settings.
func (s *Settings) Open(memory chat.Memory, log *zap.Logger) (platform.Bot, error) {
	return New(Options{Token: s.Token, BaseURL: s.BaseURL, Users: s.AllowFrom, Memory: memory, Log: log})
}
