package slack

import (
	"context"
	"fmt"

	slackgo "github.com/slack-go/slack"

	"github.com/vigil/vigil/pkg/chat"
)

const pageSize = 200

// pacer makes one request, when and as often as its caller can afford.
type pacer func(ctx context.Context, request func() error) error

// atOnce makes a single attempt.
func atOnce(_ context.Context, request func() error) error { return request() }

// historyPage reads a page of a channel without its threads' replies, newest first. The first page is "", and
// so is the one after the last.
func (c *Channel) historyPage(ctx context.Context, channel, page string) (_ []slackgo.Message, next string, err error) {
	answer, err := c.api.GetConversationHistoryContext(ctx, &slackgo.GetConversationHistoryParameters{
		ChannelID: channel, Cursor: page, Limit: pageSize, IncludeAllMetadata: true,
	})
	if err != nil {
		return nil, "", classify(err)
	}
	return answer.Messages, answer.ResponseMetaData.NextCursor, nil
}

// replies reads a thread, oldest first: its first message, and the replies after a timestamp, or all of them.
// A thread that has been deleted is empty.
func (c *Channel) replies(ctx context.Context, in place, after string, pace pacer) (all []slackgo.Message, err error) {
	query := slackgo.GetConversationRepliesParameters{
		ChannelID: in.channel, Timestamp: in.thread, Oldest: after, Limit: pageSize, IncludeAllMetadata: true,
	}
	for more := true; more && err == nil; more = query.Cursor != "" {
		err = pace(ctx, func() error {
			page, _, next, err := c.api.GetConversationRepliesContext(ctx, &query)
			if code := codeOf(err); code == "not_allowed_token_type" { // The token is good for all else.
				return &chat.RefusedError{Reason: "Slack says " + code}
			}
			if err != nil && codeOf(err) != "thread_not_found" {
				return classify(err)
			}
			for _, m := range page {
				if len(all) == 0 || m.Timestamp != in.thread { // Each page begins with the first message.
					all = append(all, m)
				}
			}
			query.Cursor = next
			return nil
		})
	}
	return all, err
}

// unreadThreads says what a refusal of replies costs. Slack's pages disagree on whether bots may read threads in
// channels: that of channels:history says so, and that of conversations.replies does not.
func unreadThreads(refusal error) error {
	return fmt.Errorf("threads cannot be read, so what they get during downtime is missed, "+
		"and requests in them take only buttons: %w", refusal)
}

// readThread is replies for a listener, which reports a refusal and goes on without the thread.
func (l *listener) readThread(ctx context.Context, in place, after string, pace pacer) ([]slackgo.Message, error) {
	thread, err := l.replies(ctx, in, after, pace)
	if refused(err) {
		l.host.Health(unreadThreads(err))
		return thread, nil
	}
	return thread, err
}

// channels lists the chats that the bot is in.
func (c *Channel) channels(ctx context.Context, pace pacer) (ids []string, err error) {
	query := slackgo.GetConversationsForUserParameters{
		Types: []string{"im", "mpim", "public_channel", "private_channel"}, Limit: pageSize, ExcludeArchived: true,
	}
	for more := true; more && err == nil; more = query.Cursor != "" {
		err = pace(ctx, func() error {
			page, next, err := c.api.GetConversationsForUserContext(ctx, &query)
			if err != nil {
				return classify(err)
			}
			for _, channel := range page {
				ids = append(ids, channel.ID)
			}
			query.Cursor = next
			return nil
		})
	}
	return ids, err
}
