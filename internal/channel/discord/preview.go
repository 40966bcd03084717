package discord

import (
	"context"

	"github.com/bwmarrin/discordgo"

	"github.com/vigil/vigil/pkg/chat"
)

// Preview is ShowPreview without buttons. An empty piece removes the preview.
func (c *Channel) Preview(ctx context.Context, to chat.Address, id, piece string) (string, error) {
	if piece != "" {
		return c.ShowPreview(ctx, chat.Outgoing{To: to, Replace: id, Piece: piece})
	}
	if id == "" {
		return "", nil
	}
	channel, err := c.channelID(ctx, to)
	if err != nil {
		return id, err
	}
	return "", c.remove(ctx, channel, id)
}

// ShowPreview implements chat.Previewer with a silent message, which later previews edit.
// A repeat with the same Key returns the id of the first, so that one whose answer was lost can be removed.
func (c *Channel) ShowPreview(ctx context.Context, m chat.Outgoing) (id string, err error) {
	channel, err := c.channelID(ctx, m.To)
	if err != nil {
		return m.Replace, err
	}
	p := newPayload(m.Piece)
	p.Flags |= discordgo.MessageFlagsSuppressNotifications
	p.Components = append([]discordgo.ActionsRow{}, buttonRows(m.Buttons)...) // An edit keeps the buttons unless it lists none.
	if m.Replace != "" {
		if err := c.edit(ctx, channel, m.Replace, p); !notFound(err) {
			return m.Replace, err
		}
	}
	if m.Key != "" {
		p.setNonce("preview " + m.Key + " " + m.Replace)
	}
	p.replyTo(m.ReplyTo)
	return c.create(ctx, channel, p, nil)
}
