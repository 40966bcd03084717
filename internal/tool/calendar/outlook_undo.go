package calendar

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/undo"
)

var errGuestsTold = errors.New("its guests or organizer have been told that it is off; add it anew")

// outlookState is an event in the ledger. Its id is empty until Graph has given it one.
type outlookState struct {
	Calendar string       `json:"calendar"`
	Key      string       `json:"key"`
	Event    outlookEvent `json:"event"`
}

// version returns nil for an event that does not exist.
func (o outlook) version(calendar, key string, e *outlookEvent) json.RawMessage {
	if e == nil {
		return nil
	}
	text, _ := e.ics(o.Username, o.local) // It is only shown, and its times have been read before.
	return undo.Encode(version{
		Server: o.address(), Username: o.Username, Text: text, Outlook: &outlookState{calendar, key, *e},
	})
}

func (s *outlookState) event() *outlookEvent {
	if s == nil {
		return nil
	}
	return &s.Event
}

// sameEvent compares what an edit can change. An ETag also changes when a guest answers or a reminder is dismissed.
func sameEvent(a, b *outlookEvent) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.HasAttachments == b.HasAttachments && sameJSON(a.withoutAnswers(), b.withoutAnswers())
}

// apply is source.apply for Graph.
func (o outlook) apply(ctx context.Context, ledger undo.Changes, change store.Change, w outlookWrite) error {
	change.Subject, change.Before = o.address()+w.calendar+"#"+w.key, o.version(w.calendar, w.key, w.old)
	if w.wanted != nil {
		expected := *cmp.Or(w.old, &outlookEvent{IsOrganizer: true})
		expected.outlookFields = *w.wanted
		change.After = o.version(w.calendar, w.key, &expected)
	}
	return o.record(ctx, ledger, change, o.made, func(ctx context.Context) (json.RawMessage, error) {
		id, err := o.write(ctx, w)
		if err != nil || w.wanted == nil {
			return nil, err
		}
		if stored, err := o.get(ctx, id); err == nil && stored != nil { // Graph fills in and rewrites fields.
			return o.version(w.calendar, w.key, stored), nil
		}
		return change.After, nil
	})
}

// states returns a change's event before and after it, and as it is now.
func (o outlook) states(ctx context.Context, change store.Change) (before, after *outlookState, now *outlookEvent,
	err error) {
	first, second, err := undo.Decode[version](change)
	if err == nil {
		now, err = o.locate(ctx, *cmp.Or(second.Outlook, first.Outlook))
	}
	return first.Outlook, second.Outlook, now, err
}

// made finds out whether a write whose answer was lost went through.
func (o outlook) made(ctx context.Context, change store.Change) ([]store.Change, error) {
	before, after, now, err := o.states(ctx, change)
	if err != nil || sameEvent(now, before.event()) {
		return nil, err
	}
	// Graph rewrites some fields. A difference in the others may be somebody's edit, which an undo must leave.
	if after != nil && now != nil && orZero(now.Subject) == orZero(after.Event.Subject) &&
		len(now.Attendees) == len(after.Event.Attendees) && o.sameTimes(*now, after.Event) {
		change.After = o.version(after.Calendar, after.Key, now)
	}
	return []store.Change{change}, nil
}

func (o outlook) sameTimes(a, b outlookEvent) bool {
	first, err := a.span(o.local)
	second, otherErr := b.span(o.local)
	return err == nil && otherErr == nil && first.start.Equal(second.start) && first.end.Equal(second.end)
}

// revert puts back what a change replaced, unless the event has been edited since.
// Graph cannot bring back a deleted event, so that is made anew, and one date of a series as an event of its own.
func (o outlook) revert(ctx context.Context, ledger undo.Changes, change store.Change) error {
	before, after, now, err := o.states(ctx, change)
	switch {
	case err != nil:
		return fmt.Errorf("calendar %s: %w", o.Name, err)
	case sameEvent(now, before.event()) || after == nil && now != nil:
		return recordAsUndone(ctx, ledger, change)
	case !sameEvent(now, after.event()):
		return undo.ErrChangedSince
	case after == nil && before.Event.hasGuests():
		return errGuestsTold
	}
	known := cmp.Or(after, before)
	w := outlookWrite{calendar: known.Calendar, key: known.Key, old: now}
	if before != nil {
		w.wanted = &before.Event.outlookFields
	}
	// Deleting or moving a series drops the dates that have since been changed by themselves.
	if now != nil && (before == nil || difference(now.outlookFields, *w.wanted).Recurrence != nil) {
		if edited, err := o.hasExceptions(ctx, now); edited || err != nil {
			return cmp.Or(err, undo.ErrChangedSince)
		}
	}
	return o.apply(ctx, ledger, store.Change{Reverts: change.Seq}, w)
}
