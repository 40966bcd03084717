package discord

import (
	"cmp"
	"context"
	"fmt"
	"net/http"

	"github.com/bwmarrin/discordgo"

	"github.com/vigil/vigil/pkg/chat"
)

// maxPlaces bounds the cache of channels, which fills again on demand.
const maxPlaces = 10_000

// place is what Discord calls a channel: a direct message, a server channel or a thread.
type place struct {
	ID            string                `json:"id"`
	Type          discordgo.ChannelType `json:"type"`
	GuildID       string                `json:"guild_id"`
	ParentID      string                `json:"parent_id"`
	LastMessageID string                `json:"last_message_id"`
}

func (p place) private() bool { return p.Type == discordgo.ChannelTypeDM }

// hasMessages is false for what only holds other channels.
func (p place) hasMessages() bool {
	return p.Type != discordgo.ChannelTypeGuildCategory && p.Type <= discordgo.ChannelTypeGuildStageVoice
}

// address names the conversation that a user has in p. An ordinary channel's parent is its category.
func (p place) address(userID string) chat.Address {
	switch {
	case p.private():
		return chat.Address{Channel: channelName, Chat: userID}
	case (&discordgo.Channel{Type: p.Type}).IsThread():
		return chat.Address{Channel: channelName, Chat: p.ParentID, Thread: p.ID}
	}
	return chat.Address{Channel: channelName, Chat: p.ID}
}

func (c *Channel) remember(p place) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.places) >= maxPlaces {
		clear(c.places)
	}
	c.places[p.ID] = p
}

// knownPlace makes no request, and takes a channel that it has not met for an ordinary one.
func (c *Channel) knownPlace(id string) place {
	c.mu.Lock()
	defer c.mu.Unlock()
	return cmp.Or(c.places[id], place{ID: id})
}

// lookUp describes a channel.
func (c *Channel) lookUp(ctx context.Context, id string) (place, error) {
	c.mu.Lock()
	p, known := c.places[id]
	c.mu.Unlock()
	if known {
		return p, nil
	}
	if err := c.call(ctx, request{method: http.MethodGet, url: discordgo.EndpointChannel(id)}, &p); err != nil {
		return p, err
	}
	c.remember(p)
	return p, nil
}

// locate finds the channel for a chat id, which is a channel's or a user's.
// The two look alike, so an id that is no channel is taken for a user.
func (c *Channel) locate(ctx context.Context, id string) (place, error) {
	if parseID(id) == 0 {
		return place{}, &chat.RefusedError{
			Reason: fmt.Sprintf("%q is not a Discord id; "+
				"turn on Developer Mode in Discord and copy the user's or the channel's id", id),
		}
	}
	dm, err := c.notes.Get(ctx, keyDM+id)
	if err != nil || dm != "" {
		return place{ID: dm, Type: discordgo.ChannelTypeDM}, err
	}
	p, err := c.lookUp(ctx, id)
	if !notFound(err) {
		return p, err
	}
	body := struct {
		Recipient string `json:"recipient_id"`
	}{id}
	err = c.call(ctx, request{
		method: http.MethodPost, url: discordgo.EndpointUserChannels("@me"), bucket: "dm", body: body,
	}, &p)
	if refused(err) {
		return p, &chat.RefusedError{
			Reason:      fmt.Sprintf("the bot can reach no Discord channel or user with the id %s: %v", id, err),
			Unreachable: true,
		}
	} else if err != nil {
		return p, err
	}
	return p, c.notes.Set(ctx, keyDM+id, p.ID)
}

// channelID finds where to write for an address.
func (c *Channel) channelID(ctx context.Context, to chat.Address) (string, error) {
	p, err := c.locate(ctx, cmp.Or(to.Thread, to.Chat))
	return p.ID, err
}

// noteDM saves the way back to a user.
func (c *Channel) noteDM(ctx context.Context, userID, channelID string) error {
	if known, err := c.notes.Get(ctx, keyDM+userID); err != nil || known == channelID {
		return err
	}
	return c.notes.Set(ctx, keyDM+userID, channelID)
}
