package discord

import (
	"context"

	"github.com/bwmarrin/discordgo"

	"github.com/vigil/vigil/pkg/chat"
)

// Preview posts a silent message, which later previews edit. An empty piece removes it.
// A repeat with the same key returns the id of the first, so that one whose answer was lost can be removed.
func (c *Channel) Preview(ctx context.Context, to chat.Address, id, piece string) (string, error) {
	if id == "" && piece == "" {
		return "", nil
	}
	channel, err := c.channelID(ctx, to)
	if err != nil {
		return id, err
	}
	if piece == "" {
		return "", c.remove(ctx, channel, id)
	}
	options := chat.PreviewOptionsFrom(ctx)
	p := newPayload(piece)
	p.Flags |= discordgo.MessageFlagsSuppressNotifications
	// The list is never nil, since an edit that leaves it out keeps the old buttons.
	p.Components = append([]discordgo.ActionsRow{}, buttonRows(options.Buttons)...)
	if id != "" {
		if err := c.edit(ctx, channel, id, p); !notFound(err) {
			return id, err
		}
	}
	if options.Key != "" {
		p.setNonce("preview " + options.Key + " " + id)
	}
	return c.create(ctx, channel, p, nil)
}
