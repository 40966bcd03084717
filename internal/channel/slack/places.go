package slack

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	slackgo "github.com/slack-go/slack"

	"github.com/vigil/vigil/pkg/chat"
)

// place is a conversation in Slack's own ids, in which a private chat has a channel too.
type place struct{ channel, thread string }

// placeOf returns where a message stands. The first message of a thread stands in the channel.
func placeOf(channel string, m *slackgo.Msg) place {
	if m.ThreadTimestamp == m.Timestamp {
		return place{channel: channel}
	}
	return place{channel, m.ThreadTimestamp}
}

func (p place) private() bool { return strings.HasPrefix(p.channel, "D") }

// address names the place in which a user has acted.
func (p place) address(user string) chat.Address {
	if p.private() {
		return chat.Address{Channel: channelName, Chat: user, Thread: p.thread}
	}
	return chat.Address{Channel: channelName, Chat: p.channel, Thread: p.thread}
}

// locate finds the place of an address. It opens a private chat that does not exist yet.
func (c *Channel) locate(ctx context.Context, to chat.Address) (place, error) {
	if err := checkAddress(to); err != nil {
		return place{}, &chat.RefusedError{Reason: fmt.Sprintf("%s %v", to, err)}
	}
	if !userID.MatchString(to.Chat) {
		return place{to.Chat, to.Thread}, nil
	}
	channel, err := c.cached(c.dms, to.Chat, func() (string, error) {
		with := slackgo.OpenConversationParameters{Users: []string{to.Chat}}
		dm, _, _, err := c.api.OpenConversationContext(ctx, &with)
		if err != nil {
			return "", classify(err)
		}
		if dm == nil {
			return "", fmt.Errorf("no chat with %s came from Slack", to.Chat)
		}
		return dm.ID, nil
	})
	return place{channel, to.Thread}, err
}

// person has no name if Slack does not give one. That is no reason to hold a message up.
func (c *Channel) person(ctx context.Context, id string) chat.User {
	name, _ := c.cached(c.names, id, func() (string, error) {
		user, err := c.api.GetUserInfoContext(ctx, id)
		if err != nil {
			return "", err
		}
		return cmp.Or(user.Profile.DisplayName, user.RealName, user.Name), nil
	})
	return chat.User{ID: id, Name: name}
}

// cached returns a value from one of the channel's maps, and asks for it if it is not there.
func (c *Channel) cached(known map[string]string, key string, ask func() (string, error)) (string, error) {
	c.mu.Lock()
	value, ok := known[key]
	c.mu.Unlock()
	if ok {
		return value, nil
	}
	value, err := ask()
	if err != nil {
		return "", err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	known[key] = value
	return value, nil
}
