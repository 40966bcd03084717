package slack

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"

	slackgo "github.com/slack-go/slack"
	"go.uber.org/zap"

	"github.com/vigil/vigil/pkg/chat"
)

// metadataType marks the metadata in which a message of Vigil's carries its key.
const metadataType = "vigil_message"

// posted holds the timestamps of Vigil's latest messages in a conversation, by their tag or their file's id.
// It is never changed once it is made.
type posted map[string]string

// tag stands for a key in a message's metadata, which everybody in the chat can read.
func tag(key string) string { return fmt.Sprintf("%.12x", sha256.Sum256([]byte(key))) }

// Send posts m, unless the conversation's history shows that an earlier attempt has.
// Slack has no replies but threads, so an answer to a message mentions its author.
func (c *Channel) Send(ctx context.Context, m chat.Outgoing) error {
	in, err := c.locate(ctx, m.To)
	if err != nil {
		return err
	}
	var asker string
	if userID.MatchString(m.ReplyTo) {
		asker = m.ReplyTo
	}
	if m.File != nil {
		return c.sendFile(ctx, in, m.Key, *m.File, asker)
	}
	b := body{readPiece(m.Piece), m.Buttons}
	if asker != "" {
		b.mention(asker)
	}
	ts, err := c.post(ctx, in, m.Key, b)
	if err != nil {
		return err
	}
	bot, err := c.self(ctx)
	if err == nil {
		err = c.takePart(ctx, notesOf(c.memory, bot.UserID), in, ts)
	}
	if m.Replace != "" {
		err = errors.Join(err, c.remove(ctx, in, m.Replace))
	}
	if err != nil { // The message has been sent all the same.
		c.log.Debug("cannot note a thread or remove a preview", zap.Error(err))
	}
	return nil
}

// Preview posts a message, which later previews edit. Slack has no silent messages, so the first may make a sound.
// A repeat with the same key returns the id of the first, so that one whose answer was lost can be removed.
func (c *Channel) Preview(ctx context.Context, to chat.Address, id, piece string) (string, error) {
	if id == "" && piece == "" {
		return "", nil
	}
	in, err := c.locate(ctx, to)
	if err != nil {
		return id, err
	}
	if piece == "" {
		return "", c.remove(ctx, in, id)
	}
	options := chat.PreviewOptionsFrom(ctx)
	b := body{readPiece(piece), options.Buttons}
	if id != "" {
		_, _, _, err := c.api.UpdateMessageContext(ctx, in.channel, id, b.asEdit())
		if codeOf(err) != "message_not_found" {
			return id, classify(err)
		}
	}
	return c.post(ctx, in, options.Key, b)
}

// post returns the timestamp of the message with a key, and makes it if there is none. An empty key matches none.
func (c *Channel) post(ctx context.Context, in place, key string, b body) (ts string, err error) {
	earlier, err := c.postedIn(ctx, in)
	if err != nil {
		return "", err
	}
	options := []slackgo.MsgOption{b.asPost()}
	if key != "" {
		if ts := earlier[tag(key)]; ts != "" {
			return ts, nil
		}
		options = append(options, slackgo.MsgOptionMetadata(slackgo.SlackMetadata{
			EventType: metadataType, EventPayload: map[string]any{"key": tag(key)},
		}))
	}
	if in.thread != "" {
		options = append(options, slackgo.MsgOptionTS(in.thread))
	}
	_, ts, err = c.api.PostMessageContext(ctx, in.channel, options...)
	if err == nil && ts == "" {
		err = errors.New("no message came back from Slack")
	}
	return ts, c.settle(in, err)
}

// settle classifies the outcome of a send. If that may have arrived after all, the next send looks at the history.
func (c *Channel) settle(in place, err error) error {
	err = classify(err)
	if _, limited := errors.AsType[*chat.RateLimitError](err); err != nil && !limited && !refused(err) {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.posted, in)
	}
	return err
}

// postedIn finds what may be sent again. It reads the history before this process first sends to a conversation,
// and after a send whose outcome is unknown.
func (c *Channel) postedIn(ctx context.Context, in place) (posted, error) {
	c.mu.Lock()
	found := c.posted[in]
	c.mu.Unlock()
	if found != nil {
		return found, nil
	}
	bot, err := c.self(ctx)
	if err != nil {
		return nil, err
	}
	var latest []slackgo.Message
	if in.thread != "" {
		latest, err = c.replies(ctx, in, "", atOnce)
	} else {
		latest, _, err = c.historyPage(ctx, in.channel, "")
	}
	if err != nil && !refused(err) { // A chat that cannot be read may still take messages.
		return nil, err
	}
	if err != nil {
		c.log.Warn("cannot read the history, so a message may be sent twice", zap.Error(err))
	}
	found = posted{}
	for _, m := range latest {
		if m.User != bot.UserID {
			continue
		}
		if key, ok := m.Metadata.EventPayload["key"].(string); ok && m.Metadata.EventType == metadataType {
			found[key] = m.Timestamp
		}
		for _, file := range m.Files {
			found[file.ID] = m.Timestamp
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.posted[in] = found
	return found, nil
}

// remove succeeds if the message is gone already.
func (c *Channel) remove(ctx context.Context, in place, ts string) error {
	_, _, err := c.api.DeleteMessageContext(ctx, in.channel, ts)
	if codeOf(err) == "message_not_found" {
		return nil
	}
	return classify(err)
}
