package discord

import (
	"context"
	"fmt"
	"net/http"

	"github.com/bwmarrin/discordgo"

	"github.com/vigil/vigil/internal/channel/platform"
)

// permissions are what the bot needs in a server.
const permissions int64 = discordgo.PermissionViewChannel | discordgo.PermissionSendMessages |
	discordgo.PermissionSendMessagesInThreads | discordgo.PermissionAttachFiles | discordgo.PermissionReadMessageHistory

const inviteURL = "https://discord.com/oauth2/authorize?client_id=%s&scope=bot+applications.commands&permissions=%d"

// Application is how far the bot has been set up on Discord's side.
type Application struct {
	// InviteURL adds the bot to a server, with the permissions that it needs.
	InviteURL string
	// InServer says that it has been added to one. Only people who share a server with it can talk to it.
	InServer bool
	// MessageContent says that the Message Content intent is on. Direct messages and mentions do not need it.
	MessageContent bool
}

// Application asks Discord how the bot is set up. It reads no messages.
func (c *Channel) Application(ctx context.Context) (Application, error) {
	const contentFlags = 1<<18 | 1<<19 // for a verified application, and for any other
	var app struct {
		ID    string `json:"id"`
		Flags int64  `json:"flags"`
	}
	self := request{method: http.MethodGet, url: discordgo.EndpointApplication("@me")}
	if err := c.call(ctx, self, &app); err != nil {
		return Application{}, err
	}
	var servers []struct{}
	err := c.call(ctx, request{method: http.MethodGet, url: discordgo.EndpointUserGuilds("@me") + "?limit=1"}, &servers)
	if err != nil {
		return Application{}, err
	}
	return Application{
		InviteURL:      fmt.Sprintf(inviteURL, parseID(app.ID), permissions),
		InServer:       len(servers) > 0,
		MessageContent: app.Flags&contentFlags != 0,
	}, nil
}

// Review implements platform.Bot.
func (c *Channel) Review(ctx context.Context) []platform.Advice {
	app, err := c.Application(ctx)
	if err != nil {
		text := fmt.Sprintf("cannot tell whether the bot is in a server and has the Message Content Intent: %v", err)
		return []platform.Advice{{Text: text}}
	}
	server := platform.Advice{Fine: true, Text: "the bot is in a server; to add it to another, open " + app.InviteURL}
	if !app.InServer {
		server = platform.Advice{
			Blocks: true,
			Text: "the bot is in no server, so nobody can write to it; to add it to one of yours, open " +
				app.InviteURL,
		}
	}
	if app.MessageContent {
		return []platform.Advice{server}
	}
	return []platform.Advice{server, {
		Text: "the Message Content Intent is off. Direct messages and mentions work without it. " +
			"For replies and quoted messages in servers, switch it on under Bot at " +
			"https://discord.com/developers/applications, and restart Vigil",
	}}
}
