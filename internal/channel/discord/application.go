package discord

import (
	"context"
	"fmt"
	"net/http"

	"github.com/bwmarrin/discordgo"
)

// permissions are what the bot needs in a server.
const permissions int64 = discordgo.PermissionViewChannel | discordgo.PermissionSendMessages | discordgo.PermissionSendMessagesInThreads |
	discordgo.PermissionAttachFiles | discordgo.PermissionReadMessageHistory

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
	if err := c.call(ctx, request{method: http.MethodGet, url: discordgo.EndpointApplication("@me")}, &app); err != nil {
		return Application{}, err
	}
	var servers []struct{}
	if err := c.call(ctx, request{method: http.MethodGet, url: discordgo.EndpointUserGuilds("@me") + "?limit=1"}, &servers); err != nil {
		return Application{}, err
	}
	return Application{
		InviteURL:      fmt.Sprintf("https://discord.com/oauth2/authorize?client_id=%s&scope=bot+applications.commands&permissions=%d", parseID(app.ID), permissions),
		InServer:       len(servers) > 0,
		MessageContent: app.Flags&contentFlags != 0,
	}, nil
}
