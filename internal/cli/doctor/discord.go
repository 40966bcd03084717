package doctor

import (
	"context"

	"github.com/vigil/vigil/pkg/chat/discord"
	"github.com/vigil/vigil/pkg/config"
)

// DiscordSetup says what is left to do on Discord's side, for a bot whose token works.
func DiscordSetup(ctx context.Context, settings config.Channel) (findings []Finding) {
	var app discord.Application
	channel, err := discord.New(discord.Options{Token: settings.Token, BaseURL: settings.BaseURL})
	if err == nil {
		err = within(ctx, patience, func(ctx context.Context) (err error) {
			app, err = channel.Application(ctx)
			return err
		})
	}
	if err != nil {
		return []Finding{Note.of("discord", "cannot tell whether the bot is in a server and has the Message Content Intent: %v", err)}
	}
	if app.InServer {
		findings = append(findings, OK.of("discord", "the bot is in a server; to add it to another, open %s", app.InviteURL))
	} else {
		findings = append(findings, Problem.of("discord", "the bot is in no server, so nobody can write to it; to add it to one of yours, open %s", app.InviteURL))
	}
	if !app.MessageContent {
		findings = append(findings, Note.of("discord", "the Message Content Intent is off. Direct messages and mentions work without it. "+
			"For replies and quoted messages in servers, switch it on under Bot at https://discord.com/developers/applications, and restart Vigil"))
	}
	return findings
}
