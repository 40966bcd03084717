package matrix

import (
	"context"

	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"
)

// editedID returns the id of the message that an event edits, or "". An encrypted edit says so in the clear.
func editedID(e *event.Event) id.EventID {
	relation, _ := e.Content.Raw["m.relates_to"].(map[string]any)
	if relation["rel_type"] != string(event.RelReplace) {
		return ""
	}
	original, _ := relation["event_id"].(string)
	return id.EventID(original)
}

// foldEdits finds the messages among some events that their senders have edited in later ones. It returns the last
// edit of each by the message's id, and all of those edits by their own.
func foldEdits(events []*event.Event) (latest map[id.EventID]*event.Event, folded map[id.EventID]bool) {
	latest, folded = map[id.EventID]*event.Event{}, map[id.EventID]bool{}
	senders := map[id.EventID]id.UserID{}
	for _, e := range events {
		senders[e.ID] = e.Sender
		if original := editedID(e); original != "" && senders[original] == e.Sender {
			latest[original] = e
			folded[e.ID] = true
		}
	}
	return latest, folded
}

// applyEdit returns the event that an edit is of, with its message as it reads now. The message is nil if that event
// is gone, or somebody else's.
func (d *device) applyEdit(ctx context.Context, e *event.Event, edit *message) (*event.Event, *message, error) {
	original, err := d.fetchEvent(ctx, e.RoomID, edit.RelatesTo.GetReplaceID())
	if original == nil {
		return nil, nil, err
	}
	m := d.messageOf(original)
	if m == nil || original.Sender != e.Sender {
		return nil, nil, nil
	}
	if edit.Edited == nil {
		return original, m, nil
	}
	now := &message{MessageEventContent: edit.Edited.MessageEventContent}
	now.RelatesTo = m.RelatesTo
	return original, now, nil
}
