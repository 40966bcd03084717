package matrix

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"

	"github.com/vigil/vigil/internal/channel/platform"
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

// fetchEvent returns an event in the clear, or nil if it is gone or the bot cannot see it.
func (d *device) fetchEvent(ctx context.Context, in id.RoomID, name id.EventID) (*event.Event, error) {
	if !eventID.MatchString(string(name)) {
		return nil, nil
	}
	e, err := d.api.GetEvent(ctx, in, name)
	if err == nil {
		e.RoomID = in
		e, err = d.open(ctx, e)
	}
	switch {
	case refused(err):
		return nil, nil
	case err != nil:
		return nil, err
	}
	return e, nil
}

// fetchMessage returns nil for a message that is gone, or that the bot cannot see or read.
func (d *device) fetchMessage(ctx context.Context, in id.RoomID, name id.EventID) (*event.Event, *message, error) {
	e, err := d.fetchEvent(ctx, in, name)
	if errors.Is(err, errNoKey) {
		return nil, nil, nil
	}
	if e == nil {
		return nil, nil, err
	}
	return e, d.messageOf(e), nil
}

// read passes somebody's event on to the host, if it is for Vigil.
// unread says that the event is an edit which stands in for its original.
func (l *listener) read(ctx context.Context, in *room, e *event.Event, unread bool) error {
	e, err := l.open(ctx, e)
	if err == nil {
		in, err = l.place(ctx, in)
	}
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
	original := e
	if m != nil && m.RelatesTo.GetReplaceID() != "" {
		original, m, err = l.applyEdit(ctx, e, m)
	}
	// Bots write notices, and by the specification must not answer one.
	if m == nil || m.MsgType == event.MsgNotice {
		return err
	}
	if pressed, err := l.press(ctx, in, e, m.RelatesTo.GetNonFallbackReplyTo(), m.Body); err != nil || pressed {
		return err
	}
	incoming, err := l.incoming(ctx, in, original, m)
	if err != nil || incoming.Overheard && !l.host.Overhears(incoming.Address) {
		return err
	}
	incoming.Edited = original != e && !unread
	if err := l.host.Receive(ctx, incoming); err != nil || !platform.Settled(l.host, incoming) {
		return err
	}
	asked, question, err := l.fetchMessage(ctx, in.id, m.RelatesTo.GetNonFallbackReplyTo())
	if question != nil {
		l.takeChoicesAway(ctx, in, asked.ID, question)
	}
	return err
}

// followsUp reports whether a message mentions nobody, and is in a thread in which Vigil has written before it.
func (l *listener) followsUp(ctx context.Context, e *event.Event, m *message) (bool, error) {
	thread := m.RelatesTo.GetThreadParent()
	if !eventID.MatchString(string(thread)) || m.mentionsAnybody() {
		return false, nil
	}
	root, err := l.api.GetEvent(ctx, e.RoomID, thread)
	var replies *mautrix.RespGetRelations
	if err == nil {
		replies, err = l.api.GetRelations(ctx, e.RoomID, thread, &mautrix.ReqGetRelations{
			RelationType: event.RelThread, Dir: mautrix.DirectionBackward, Limit: pageSize,
		})
	}
	if refused(err) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	return slices.ContainsFunc(append(replies.Chunk, root), func(other *event.Event) bool {
		return other.Sender == l.user && other.Timestamp < e.Timestamp
	}), nil
}

func (l *listener) incoming(ctx context.Context, in *room, e *event.Event, m *message) (chat.Incoming, error) {
	out := chat.Incoming{
		Key: string(e.ID), ID: string(e.ID), Address: in.address(m.RelatesTo.GetThreadParent()),
		From: in.user(e.Sender), Group: in.partner == "", Written: time.UnixMilli(e.Timestamp),
		Attachments: m.attachments(e),
	}
	text, mentioned := m.withoutMention(l.user, in.user(l.user).Name)
	text, isCommand := asCommand(text, l.host)
	out.Text = text
	if !m.MsgType.IsText() && !m.MsgType.IsMedia() {
		out.Text = ""
		out.Unsupported = kindName(m.MsgType)
	}
	addressed := !out.Group || in.ofTwo || mentioned || isCommand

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
	if err == nil && !addressed {
		addressed, err = l.followsUp(ctx, e, m)
	}
	out.Overheard = !addressed
	return out, err
}
