package matrix

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"

	"github.com/vigil/vigil/pkg/chat"
)

// open returns an event in the clear.
func (d *device) open(ctx context.Context, e *event.Event) (*event.Event, error) {
	e.Type.Class = event.MessageEventType
	_ = e.Content.ParseRaw(e.Type) // Content that cannot be parsed reads as empty.
	// A deleted event has no algorithm.
	if e.Type != event.EventEncrypted || e.Content.AsEncrypted().Algorithm == "" {
		return e, nil
	}
	return d.keys.decrypt(ctx, e)
}

// messageOf returns an event's message, or nil if it has none. Only the bot's own can have buttons.
func (c *Channel) messageOf(e *event.Event) *message {
	var m message
	if e.Type != event.EventMessage || json.Unmarshal(e.Content.VeryRaw, &m) != nil || m.MsgType == "" {
		return nil
	}
	if e.Sender != c.user {
		m.Buttons = nil
	}
	if m.RelatesTo.GetReplyTo() != "" { // Older apps quote what they reply to.
		m.FormattedBody = event.TrimReplyFallbackHTML(m.FormattedBody)
		m.Body = event.TrimReplyFallbackText(m.Body)
	}
	return &m
}

// fetchMessage returns nil for a message that is gone, or that the bot cannot see or read.
func (d *device) fetchMessage(ctx context.Context, in id.RoomID, name id.EventID) (*event.Event, *message, error) {
	if !eventID.MatchString(string(name)) {
		return nil, nil, nil
	}
	e, err := d.api.GetEvent(ctx, in, name)
	if err == nil {
		e.RoomID = in
		e, err = d.open(ctx, e)
	}
	if refused(err) || errors.Is(err, errNoKey) {
		return nil, nil, nil
	}
	if err != nil {
		return nil, nil, err
	}
	return e, d.messageOf(e), nil
}

// read passes somebody's event on to the host, if it is for Vigil.
func (l *listener) read(ctx context.Context, in *room, e *event.Event) error {
	e, err := l.open(ctx, e)
	if err != nil {
		return err
	}
	if e.Type == event.EventReaction {
		about := e.Content.AsReaction().RelatesTo
		_, err := l.press(ctx, in, e, about.GetAnnotationID(), about.GetAnnotationKey())
		return err
	}
	m := l.messageOf(e)
	if e.Type == event.EventSticker {
		m = &message{MessageEventContent: event.MessageEventContent{
			MsgType: event.MessageType(e.Type.Type), RelatesTo: e.Content.AsMessage().RelatesTo,
		}}
	}
	// Bots write notices, and by the specification must not answer one.
	if m == nil || m.MsgType == event.MsgNotice || m.RelatesTo.GetReplaceID() != "" {
		return nil
	}
	if pressed, err := l.press(ctx, in, e, m.RelatesTo.GetNonFallbackReplyTo(), m.Body); err != nil || pressed {
		return err
	}
	incoming, err := l.incoming(ctx, in, e, m)
	if err != nil || incoming.Overheard && !l.host.Overhears(incoming.Address) {
		return err
	}
	if err := l.notePrivateRoom(ctx, in); err != nil {
		return err
	}
	return l.host.Receive(ctx, incoming)
}

// notePrivateRoom has the answer go where its user has just written, if that is in private.
func (l *listener) notePrivateRoom(ctx context.Context, in *room) error {
	if in.partner == "" {
		return nil
	}
	return l.notes.set(ctx, privateNotes+string(in.partner), string(in.id))
}

func (l *listener) incoming(ctx context.Context, in *room, e *event.Event, m *message) (chat.Incoming, error) {
	out := chat.Incoming{
		Key: string(e.ID), ID: string(e.ID), Address: in.address(m.RelatesTo.GetThreadParent()),
		From: in.user(e.Sender), Group: in.partner == "", Written: time.UnixMilli(e.Timestamp),
		Attachments: m.attachments(e),
	}
	text, mentioned := m.withoutMention(l.user, in.user(l.user).Name)
	text, isCommand := asCommand(text, l.host.Commands())
	out.Text = text
	if !m.MsgType.IsText() && !m.MsgType.IsMedia() {
		out.Text = ""
		out.Unsupported = kindName(m.MsgType)
	}
	addressed := !out.Group || mentioned || isCommand

	earlier, quoted, err := l.fetchMessage(ctx, in.id, m.RelatesTo.GetNonFallbackReplyTo())
	if quoted != nil {
		out.Quote = quoted.text()
		for _, file := range quoted.attachments(earlier) {
			file.Quoted = true
			out.Attachments = append(out.Attachments, file)
		}
		addressed = addressed || earlier.Sender == l.user
	}
	if quoted != nil && len(quoted.Buttons) > 0 {
		out.Quote = quoted.withoutChoices().Body
		if in.address(quoted.RelatesTo.GetThreadParent()) == out.Address {
			out.Offered = quoted.Buttons
		}
	}
	out.Overheard = !addressed
	return out, err
}
