package channel

import (
	"context"
	"fmt"

	"github.com/vigil/vigil/internal/channel/discord"
	"github.com/vigil/vigil/internal/config"
)

func reviewDiscord(ctx context.Context, settings config.Channel) []Advice {
	var app discord.Application
	channel, err := discord.New(discord.Options{Token: settings.Token, BaseURL: settings.BaseURL})
	if err == nil {
		app, err = channel.Application(ctx)
	}
	if err != nil {
		return []Advice{{Text: fmt.Sprintf("cannot tell whether the bot is in a server and has the Message Content Intent: %v", err)}}
	}
	advice := []Advice{{Fine: true, Text: "the bot is in a server; to add it to another, open " + app.InviteURL}}
	if !app.InServer {
		advice[0] = Advice{Blocks: true, Text: "the bot is in no server, so nobody can write to it; to add it to one of yours, open " + app.InviteURL}
	}
	if !app.MessageContent {
		advice = append(advice, Advice{Text: "the Message Content Intent is off. Direct messages and mentions work without it. " +
			"For replies and quoted messages in servers, switch it on under Bot at https://discord.com/developers/applications, and restart Vigil"})
	}
	return advice
}
