package slack

import (
	"errors"
	"regexp"

	"go.uber.org/zap"

	"github.com/vigil/vigil/internal/channel/platform"
	"github.com/vigil/vigil/pkg/chat"
)

// Platform describes Slack to the rest of Vigil.
var Platform = &platform.Platform{
	Name:        channelName,
	Description: "A Slack app, in Socket Mode.",
	SetupHelp: "Make the app with the link below. Under Install App, install it and copy the bot token. " +
		"Under Basic Information, generate an app-level token with the scope connections:write.\n" + createURL(),
	NewSettings:  func() platform.Settings { return &Settings{} },
	CheckAddress: checkAddress,
	Kind: func(a chat.Address) platform.Kind {
		if userID.MatchString(a.Chat) {
			return platform.Private
		}
		return platform.Group
	},
	ReadsHistory: true,
}

// The forms of Slack's ids. A thread's id is the timestamp of its first message.
var (
	userID    = regexp.MustCompile(`^[UW][A-Z0-9]{2,}$`)
	groupID   = regexp.MustCompile(`^[CG][A-Z0-9]{2,}$`)
	fileID    = regexp.MustCompile(`^F[A-Z0-9]{2,}$`)
	timestamp = regexp.MustCompile(`^\d{10}\.\d{6}$`)
)

func checkAddress(a chat.Address) error {
	// A route names a thread as part of its chat.
	if parsed, err := chat.ParseAddress(channelName + ":" + a.Chat); err == nil && a.Thread == "" {
		a = parsed
	}
	if !userID.MatchString(a.Chat) && !groupID.MatchString(a.Chat) {
		return errors.New("needs the id of a member or a channel, like U012AB3CD or C012AB3CD, not a name")
	}
	if a.Thread != "" && !timestamp.MatchString(a.Thread) {
		return errors.New("needs a thread's timestamp, like 1700000000.123456")
	}
	return nil
}

// Settings is channels.slack in config.json.
type Settings struct {
	BotToken  string   `json:"bot_token" jsonschema:"The bot's token, which starts with xoxb-."`
	AppToken  string   `json:"app_token" jsonschema:"An app-level token with connections:write, which starts with xapp-."`
	BaseURL   string   `json:"base_url,omitempty" jsonschema:"Address of the API. Default: the platform's."`
	AllowFrom []string `json:"allow_from,omitempty" jsonschema:"Member ids of users who may talk to the bot. Empty admits nobody until someone pairs."`
}

// Fields implements platform.Settings.
func (s *Settings) Fields() []platform.Field {
	return []platform.Field{
		{
			Key: "bot_token", Value: &s.BotToken, Help: "the bot's token", Secret: true,
			Question: "Bot token (xoxb-)", Variable: "SLACK_BOT_TOKEN",
		},
		{
			Key: "app_token", Value: &s.AppToken, Help: "the app-level token", Secret: true,
			Question: "App-level token (xapp-)", Variable: "SLACK_APP_TOKEN",
		},
		{Key: "base_url", Value: &s.BaseURL, Help: "address of the platform's API", URL: true},
	}
}

// Users implements platform.Settings.
func (s *Settings) Users() *[]string { return &s.AllowFrom }

// Open implements platform.Settings.
func (s *Settings) Open(memory chat.Memory, log *zap.Logger) (platform.Bot, error) {
	return New(*s, memory, log)
}
