package matrix

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"

	"github.com/vigil/vigil/internal/channel/platform"
	"github.com/vigil/vigil/pkg/chat"
)

// errNoKey is the error for an event that cannot be decrypted, at least not yet.
var errNoKey = errors.New("no key for the message")

const (
	// lockedLifetime is how long an event waits for its key, and maxLocked how many of one sender's may.
	lockedLifetime = 24 * time.Hour
	maxLocked      = 200

	lockedNotice = "I cannot decrypt this message, as your app has not given me its key. " +
		"I will read it if the key comes within a day. If it is for me and cannot wait, send it again."
)

// lockedEvent is an event that waits for its key. The homeserver keeps the event itself.
type lockedEvent struct {
	Room    id.RoomID    `json:"room"`
	Sender  id.UserID    `json:"sender"`
	Session id.SessionID `json:"session"`
	Thread  id.EventID   `json:"thread,omitempty"`
	At      time.Time    `json:"at"`
	// Told is set once the sender has been told.
	Told bool `json:"told,omitempty"`
}

// keepLocked notes an event that could not be decrypted, if its sender is one whom Vigil would hear.
func (l *listener) keepLocked(ctx context.Context, in *room, e *event.Event, cause error) error {
	admission, err := l.admission(ctx, e.Sender)
	if err != nil || admission == platform.Stranger || admission == platform.MayPair && in.partner == "" {
		return err
	}
	if !canEncrypt {
		err := l.refuseEncrypted(ctx, in)
		if _, told := errors.AsType[*chat.RefusedError](err); told || refused(err) {
			l.log.Warn(rebuild)
			return nil
		}
		return err
	}
	l.warn("a message waits for its key", cause)
	all, err := listNotes[lockedEvent](ctx, l.notes, lockedNotes)
	if _, known := all[string(e.ID)]; err != nil || known {
		return err
	}
	maps.DeleteFunc(all, func(_ string, other lockedEvent) bool { return other.Sender != e.Sender })
	if len(all) >= maxLocked {
		return nil
	}
	content := e.Content.AsEncrypted()
	return l.notes.SetJSON(ctx, lockedNotes+string(e.ID), lockedEvent{
		Room: in.id, Sender: e.Sender, Session: content.SessionID, Thread: content.RelatesTo.GetThreadParent(),
		At: time.Now(),
	})
}

// unlock reads, oldest first, the events whose keys have come.
func (l *listener) unlock(ctx context.Context) error {
	all, err := listNotes[lockedEvent](ctx, l.notes, lockedNotes)
	if err != nil {
		return err
	}
	for _, name := range oldestFirst(all) {
		err := l.readAgain(ctx, all[name].Room, id.EventID(name))
		if errors.Is(err, errNoKey) {
			continue
		}
		if err == nil || refused(err) {
			err = l.notes.Set(ctx, lockedNotes+name, "")
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func oldestFirst(all map[string]lockedEvent) []string {
	return slices.SortedFunc(maps.Keys(all), func(a, b string) int { return all[a].At.Compare(all[b].At) })
}

func (l *listener) readAgain(ctx context.Context, roomID id.RoomID, name id.EventID) error {
	e, err := l.api.GetEvent(ctx, roomID, name)
	if err != nil {
		return err
	}
	in, err := l.room(ctx, roomID)
	if err != nil {
		return err
	}
	e.RoomID = roomID
	return l.read(ctx, in, e, false)
}

// reportLocked tells the senders of events whose keys are overdue, once for each key, and forgets events that
// have waited too long. It reports whether a sender is yet to be told.
func (l *listener) reportLocked(ctx context.Context) (untold bool, err error) {
	all, err := listNotes[lockedEvent](ctx, l.notes, lockedNotes)
	if err != nil {
		return false, err
	}
	for _, name := range oldestFirst(all) {
		locked := all[name]
		switch waited := time.Since(locked.At); {
		case locked.Told && waited > lockedLifetime:
			err = l.notes.Set(ctx, lockedNotes+name, "")
		case locked.Told:
		case waited < l.keyPatience:
			untold = true
		default:
			err = l.tellLocked(ctx, id.EventID(name), locked)
		}
		if err != nil {
			return false, err
		}
	}
	return untold, nil
}

func (l *listener) tellLocked(ctx context.Context, name id.EventID, locked lockedEvent) error {
	in, err := l.room(ctx, locked.Room)
	if err != nil && !refused(err) {
		return err
	}
	if err == nil {
		l.tell(ctx, in, "locked "+string(locked.Session), newNotice(lockedNotice, locked.Thread, name))
	}
	locked.Told = true
	return l.notes.SetJSON(ctx, lockedNotes+string(name), locked)
}
