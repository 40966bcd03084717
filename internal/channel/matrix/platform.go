package matrix

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"go.uber.org/zap"

	"github.com/vigil/vigil/internal/channel/platform"
	"github.com/vigil/vigil/pkg/chat"
)

// Platform describes Matrix to the rest of Vigil.
var Platform = &platform.Platform{
	Name:         channelName,
	Description:  "A Matrix account.",
	SetupHelp:    "On your homeserver, make an account with a password for Vigil alone, and sign out of it.",
	NewSettings:  func() platform.Settings { return &Settings{} },
	CheckAddress: checkAddress,
	Kind:         kindOf,
	ReadsHistory: true,
}

var (
	userID = regexp.MustCompile(`^@[^:\s]+:[\w.:\[\]-]+$`)
	// The ids of newer rooms name no server.
	roomID  = regexp.MustCompile(`^!\S+$`)
	eventID = regexp.MustCompile(`^\$\S+$`)
)

func checkAddress(a chat.Address) error {
	// A server's name without a dot is read as a thread.
	if a.Thread != "" && a.Thread[0] != '$' && !strings.Contains(a.Chat, ":") {
		return fmt.Errorf("has to be written %s", chat.Address{Channel: a.Channel, Chat: a.Chat + ":" + a.Thread})
	}
	if !userID.MatchString(a.Chat) && !roomID.MatchString(a.Chat) || a.Thread != "" && !eventID.MatchString(a.Thread) {
		return errors.New("needs a user's id like @ann:example.org, or a room's like !abc:example.org, not an alias")
	}
	return nil
}

func kindOf(a chat.Address) platform.Kind {
	if strings.HasPrefix(a.Chat, "@") {
		return platform.Private
	}
	return platform.Group
}

// Settings is channels.matrix in config.json.
type Settings struct {
	Homeserver string   `json:"homeserver" jsonschema:"Address of the homeserver, such as https://matrix.example.org."`
	User       string   `json:"user" jsonschema:"The id of Vigil's own account, such as @vigil:example.org."`
	Password   string   `json:"password" jsonschema:"That account's password."`
	AllowFrom  []string `json:"allow_from,omitempty" jsonschema:"Ids of users who may talk to the bot, such as @ann:example.org. Empty admits nobody until someone pairs."`
}

// Fields implements platform.Settings.
func (s *Settings) Fields() []platform.Field {
	return []platform.Field{
		{
			Key: "homeserver", Value: &s.Homeserver, Help: "address of the homeserver", URL: true,
			Question: "Homeserver, like https://matrix.example.org",
		},
		{Key: "user", Value: &s.User, Help: "the bot's user id", Question: "Its user id, like @vigil:example.org"},
		{
			Key: "password", Value: &s.Password, Help: "the bot's password", Secret: true,
			Question: "Its password", Variable: "MATRIX_PASSWORD",
		},
	}
}

// Users implements platform.Settings.
func (s *Settings) Users() *[]string { return &s.AllowFrom }

// Open implements platform.Settings.
func (s *Settings) Open(memory chat.Memory, log *zap.Logger) (platform.Bot, error) {
	return New(*s, memory, log)
}
