package discord

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/bwmarrin/discordgo"
	"go.uber.org/zap"

	"github.com/vigil/vigil/pkg/chat"
)

// silent is the flag of a message that makes no notification. Of the bot's messages, only previews have it.
const silent = discordgo.MessageFlagsSuppressNotifications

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
	return "", c.removePreview(ctx, channel, id)
}

// ShowPreview implements chat.Previewer with a silent message, which later previews edit.
func (c *Channel) ShowPreview(ctx context.Context, m chat.Outgoing) (id string, err error) {
	channel, err := c.channelID(ctx, m.To)
	if err != nil {
		return m.Replace, err
	}
	p := newPayload(m.Piece)
	p.Flags |= silent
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
	id, err = c.create(ctx, channel, p, nil)
	if _, limited := errors.AsType[*chat.RateLimitError](err); err == nil {
		c.removeStrays(ctx, channel, id)
	} else if !limited && !refused(err) { // It may have been posted all the same.
		c.noteStray(channel)
	}
	return id, err
}

func (c *Channel) removePreview(ctx context.Context, channel, id string) error {
	err := c.remove(ctx, channel, id)
	if err != nil && !refused(err) {
		c.noteStray(channel)
	}
	return err
}

// noteStray notes that a channel may show a preview which nobody will ask to remove.
func (c *Channel) noteStray(channel string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.strays[channel] = true
}

// removeStrays deletes the previews among a channel's latest messages, apart from the current one, if a stray was noted there.
func (c *Channel) removeStrays(ctx context.Context, channel, current string) {
	c.mu.Lock()
	noted := c.strays[channel]
	delete(c.strays, channel)
	c.mu.Unlock()
	if !noted {
		return
	}
	var bot user
	var latest []message
	err := c.call(ctx, request{method: http.MethodGet, url: discordgo.EndpointUser("@me")}, &bot)
	if err == nil {
		url := fmt.Sprintf("%s?limit=%d", discordgo.EndpointChannelMessages(channel), pageSize)
		err = c.call(ctx, request{method: http.MethodGet, url: url, bucket: channel}, &latest)
	}
	for _, m := range latest {
		if err == nil && m.Author.ID == bot.ID && m.Flags&silent != 0 && m.ID != current {
			err = c.remove(ctx, channel, m.ID)
		}
	}
	if err != nil && !refused(err) {
		c.log.Debug("cannot remove a preview yet", zap.Error(err))
		c.noteStray(channel)
	}
}
