package matrix

import (
	"context"
	"crypto/sha256"
	"fmt"
	"html"
	"net/http"
	"time"

	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"

	"github.com/vigil/vigil/internal/channel/markup"
	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/pkg/chat"
)

// message is the content of an m.room.message.
type message struct {
	event.MessageEventContent
	// Buttons are the choices that the message's last line offers.
	Buttons []chat.Button `json:"vigil.buttons,omitempty"`
	// Edited is an edit's new content. It hides the library's field, which has no room for buttons.
	Edited *message `json:"m.new_content,omitempty"`
}

// newMessage makes a text. Its list of mentions is empty but there, so that no word in it, such as @room, pings.
func newMessage(kind event.MessageType, piece string, buttons []chat.Button) *message {
	piece += choicesLine(buttons)
	return &message{
		MessageEventContent: event.MessageEventContent{
			MsgType: kind, Body: markup.MatrixPlain(piece), Format: event.FormatHTML, FormattedBody: piece,
			Mentions: &event.Mentions{},
		},
		Buttons: buttons,
	}
}

// newNotice makes a silent message of plain text, in answer to an event.
func newNotice(text string, thread, about id.EventID) *message {
	m := newMessage(event.MsgNotice, html.EscapeString(text), nil)
	m.RelatesTo = relation(thread, about)
	return m
}

// relation puts a message in a thread, or makes it a reply, or both. It is nil for neither.
func relation(thread, replyTo id.EventID) *event.RelatesTo {
	var r *event.RelatesTo
	if eventID.MatchString(string(replyTo)) {
		r = &event.RelatesTo{InReplyTo: &event.InReplyTo{EventID: replyTo}}
	}
	switch {
	case thread == "":
		return r
	case r == nil:
		r = &event.RelatesTo{InReplyTo: &event.InReplyTo{EventID: thread}, IsFallingBack: true}
	}
	r.Type, r.EventID = event.RelThread, thread
	return r
}

// transactionID names a request, so that the homeserver answers a repeat with the first one's event.
// An empty key gives none, and the library makes one up.
func transactionID(key string) string {
	if key == "" {
		return ""
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(key)))[:32]
}

// Send posts a message once, however often it is called with its key.
func (c *Channel) Send(ctx context.Context, m chat.Outgoing) error {
	return c.withDevice(ctx, func(d *device) error {
		in, err := d.roomFor(ctx, m.To)
		if err != nil {
			return err
		}
		content := newMessage(event.MsgText, m.Piece, m.Buttons)
		if m.File != nil {
			if content, err = d.upload(ctx, in, *m.File); err != nil {
				return err
			}
		}
		content.RelatesTo = relation(id.EventID(m.To.Thread), id.EventID(m.ReplyTo))
		posted, err := d.post(ctx, in, m.Key, content)
		if err != nil {
			return err
		}
		d.offerReactions(ctx, in, posted, content.Buttons)
		return d.remove(ctx, in, id.EventID(m.Replace))
	})
}

// post sends a new message. If its thread is not in the room, it goes to the room itself.
func (d *device) post(ctx context.Context, in *room, key string, m *message) (id.EventID, error) {
	posted, err := d.put(ctx, in, key, m)
	if statusOf(err) == http.StatusBadRequest && m.RelatesTo != nil {
		m.RelatesTo = nil
		return d.put(ctx, in, key, m)
	}
	return posted, err
}

// put sends a message as it is, encrypted if the room is.
func (d *device) put(ctx context.Context, in *room, key string, m *message) (id.EventID, error) {
	if in.encryption == nil {
		return d.putEvent(ctx, in, key, event.EventMessage, m)
	}
	sealed, err := d.keys.encrypt(ctx, in, event.EventMessage, m)
	if err != nil {
		return "", err
	}
	return d.putEvent(ctx, in, key, event.EventEncrypted, sealed)
}

func (d *device) putEvent(ctx context.Context, in *room, key string, kind event.Type, content any) (id.EventID, error) {
	sent, err := d.api.SendMessageEvent(ctx, in.id, kind, content,
		mautrix.ReqSendEvent{TransactionID: transactionID(key)})
	if err != nil {
		return "", err
	}
	return sent.EventID, nil
}

// edit gives a message of the bot's new content.
func (d *device) edit(ctx context.Context, in *room, key string, original id.EventID, m *message) error {
	const fallbackLength = 100 // Only an app that knows no edits shows it.
	_, err := d.put(ctx, in, key, &message{
		MessageEventContent: event.MessageEventContent{
			MsgType: m.MsgType, Body: "* " + clip.Line(m.Body, fallbackLength), Mentions: &event.Mentions{},
			RelatesTo: &event.RelatesTo{Type: event.RelReplace, EventID: original},
		},
		Edited: m,
	})
	return err
}

// remove redacts a preview, if there is one and it can be.
func (d *device) remove(ctx context.Context, in *room, preview id.EventID) error {
	if preview == "" {
		return nil
	}
	once := mautrix.ReqRedact{TxnID: transactionID("remove " + string(preview))}
	_, err := d.api.RedactEvent(ctx, in.id, preview, once)
	if refused(err) {
		return nil
	}
	return err
}

// refuseEncrypted is what a build without encryption does in an encrypted room. It says so there, at most once
// a day, and returns the refusal that keeps the room's messages for a build that can send them.
func (d *device) refuseEncrypted(ctx context.Context, in *room) error {
	key := "rebuild " + string(in.id) + time.Now().Format(time.DateOnly)
	m := newMessage(event.MsgText, html.EscapeString(rebuild), nil)
	if _, err := d.putEvent(ctx, in, key, event.EventMessage, m); err != nil {
		return err
	}
	return &chat.RefusedError{Reason: rebuild, Unreachable: true}
}

// Preview posts a notice, which makes no sound, and edits it. An empty piece removes it.
// A repeat with the same key returns the id of the first, so that one whose answer was lost can be removed.
func (c *Channel) Preview(ctx context.Context, to chat.Address, shown, piece string) (string, error) {
	if shown == "" && piece == "" {
		return "", nil
	}
	options := chat.PreviewOptionsFrom(ctx)
	preview := id.EventID(shown)
	err := c.withDevice(ctx, func(d *device) error {
		in, err := d.roomFor(ctx, to)
		if err != nil {
			return err
		}
		m := newMessage(event.MsgNotice, piece, options.Buttons)
		switch {
		case piece == "":
			return d.remove(ctx, in, preview)
		case preview != "":
			return d.edit(ctx, in, "", preview, m)
		}
		m.RelatesTo = relation(id.EventID(to.Thread), "")
		preview, err = d.post(ctx, in, options.Key, m)
		return err
	})
	if err == nil && piece == "" {
		return "", nil
	}
	return string(preview), err
}

// Typing shows in the whole room, since a thread has no sign of its own.
func (c *Channel) Typing(ctx context.Context, to chat.Address) error {
	return c.withDevice(ctx, func(d *device) error {
		in, err := d.roomFor(ctx, to)
		if err == nil {
			_, err = d.api.UserTyping(ctx, in.id, true, chat.TypingLasts+time.Second)
		}
		return err
	})
}
