package matrix

import (
	"cmp"
	"context"
	"slices"

	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"
)

const (
	pageSize = 100
	// maxPagesToInvitation bounds the search for the invitation to a room that has just been joined.
	maxPagesToInvitation = 10
)

// completeTimeline returns a room's events since the cursor, oldest first, with those that the sync left out.
// In a room that has just been joined, they begin at the invitation: what came before it is not for Vigil.
func (l *listener) completeTimeline(
	ctx context.Context, roomID id.RoomID, timeline mautrix.SyncTimeline, since string,
) ([]*event.Event, error) {
	events, from := timeline.Events, timeline.PrevBatch
	// earlier puts one more page before the events.
	earlier := func(from, until string) (next string, err error) {
		page, err := l.api.Messages(ctx, roomID, from, until, mautrix.DirectionBackward, nil, pageSize)
		if refused(err) { // The bot has been removed since.
			return "", nil
		}
		if err != nil {
			return "", err
		}
		slices.Reverse(page.Chunk)
		events = append(page.Chunk, events...)
		if page.End == from {
			return "", nil
		}
		return page.End, nil
	}
	var err error
	for next := from; timeline.Limited && next != "" && l.lastBecame(event.MembershipJoin, events) < 0; {
		if next, err = earlier(next, since); err != nil {
			return nil, err
		}
		from = cmp.Or(next, since)
	}
	if l.lastBecame(event.MembershipJoin, events) < 0 {
		return events, nil
	}
	for range maxPagesToInvitation {
		if from == "" || l.lastBecame(event.MembershipInvite, events) >= 0 {
			break
		}
		if from, err = earlier(from, ""); err != nil {
			return nil, err
		}
	}
	if invited := l.lastBecame(event.MembershipInvite, events); invited >= 0 {
		return events[invited:], nil
	}
	return events[l.lastBecame(event.MembershipJoin, events):], nil
}

// lastBecame returns the index of the last event that gave the bot a membership which it did not have, or -1.
func (l *listener) lastBecame(membership event.Membership, events []*event.Event) int {
	is := func(content *event.Content) bool {
		return content != nil && content.Raw["membership"] == string(membership)
	}
	for i, e := range slices.Backward(events) {
		if e.Type.Type == event.StateMember.Type && e.GetStateKey() == string(l.user) &&
			is(&e.Content) && !is(e.Unsigned.PrevContent) {
			return i
		}
	}
	return -1
}
