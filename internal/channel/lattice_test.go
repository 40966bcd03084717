package channel_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"go.uber.org/zap"

	"github.com/vigil/vigil/internal/channel"
	"github.com/vigil/vigil/internal/channel/platform"
	"github.com/vigil/vigil/internal/testkit/runstest"
	"github.com/vigil/vigil/pkg/chat"
)

// lattice is a made-up platform with ids that name a server, two secrets and threads.
// This file is all that a new platform has to supply.
type lattice struct {
	runstest.Channel
	incoming chan chat.Incoming
	sent     chan chat.Outgoing
}

// addLattice lists the platform for the length of a test.
func addLattice(t *testing.T) *lattice {
	bot := &lattice{incoming: make(chan chat.Incoming, 10), sent: make(chan chat.Outgoing, 10)}
	before := channel.Platforms
	t.Cleanup(func() { channel.Platforms = before })
	channel.Platforms = append(slices.Clone(before), &platform.Platform{
		Name:        "lattice",
		Description: "A Lattice account.",
		SetupHelp:   "Make an account on your server.",
		NewSettings: func() platform.Settings { return &latticeSettings{bot: bot} },
		CheckAddress: func(a chat.Address) error {
			if !strings.ContainsAny(a.Chat[:1], "@!") || !strings.Contains(a.Chat, ":") {
				return errors.New("needs an id like @ann:example.org")
			}
			return nil
		},
		Kind: func(a chat.Address) platform.Kind {
			if strings.HasPrefix(a.Chat, "!") {
				return platform.Group
			}
			return platform.Private
		},
	})
	return bot
}

type latticeSettings struct {
	Homeserver string   `json:"homeserver" jsonschema:"Address of the server."`
	Password   string   `json:"password" jsonschema:"The account's password."`
	AppToken   string   `json:"app_token" jsonschema:"The app's token."`
	AllowFrom  []string `json:"allow_from,omitempty" jsonschema:"Ids of users who may talk to the bot."`

	bot *lattice
}

func (s *latticeSettings) Fields() []platform.Field {
	return []platform.Field{
		{Key: "homeserver", Value: &s.Homeserver, URL: true, Question: "Server"},
		{Key: "password", Value: &s.Password, Secret: true, Question: "Password"},
		{Key: "app_token", Value: &s.AppToken, Secret: true, Question: "App token", Variable: "LATTICE_APP_TOKEN"},
	}
}

func (s *latticeSettings) Users() *[]string { return &s.AllowFrom }

func (s *latticeSettings) Open(chat.Memory, *zap.Logger) (platform.Bot, error) {
	if s.Password != password || s.AppToken != appToken {
		return nil, errors.New("lattice: wrong password or token")
	}
	return s.bot, nil
}

func (*lattice) Identify(context.Context) (string, error) { return "vigil:example.org", nil }

func (*lattice) Review(context.Context) []platform.Advice { return nil }

func (l *lattice) Listen(ctx context.Context, host chat.Host) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case m := <-l.incoming:
			if err := host.Receive(ctx, m); err != nil {
				return err
			}
		}
	}
}

func (l *lattice) Send(_ context.Context, m chat.Outgoing) error {
	l.sent <- m
	return nil
}
