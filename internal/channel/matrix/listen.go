package matrix

import (
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"net/http"
	"slices"
	"time"

	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"

	"github.com/vigil/vigil/internal/channel/platform"
	"github.com/vigil/vigil/pkg/chat"
)

const (
	// How long the homeserver may hold a sync: usually, and while something waits that no event will announce.
	longPoll  = 30 * time.Second
	shortPoll = 2 * time.Second
)

// syncFilter leaves out all but the rooms' timelines and invitations.
func syncFilter(since string) string {
	timeline := `{"limit":50}`
	if since == "" { // Synapse answers a repeated request from a cache, and the first position has to be the present.
		timeline = `{"limit":1,"not_types":["vigil.` + rand.Text() + `"]}`
	}
	const none = `{"not_types":["*"]}`
	return `{"presence":` + none + `,"account_data":` + none + `,"room":{"ephemeral":` + none +
		`,"account_data":` + none + `,"state":{"lazy_load_members":true},"timeline":` + timeline + `}}`
}

// listener is one device's sync loop.
type listener struct {
	*device
	host chat.Host
	// pressed holds the choices since the cursor last moved, which a sync that is tried again must not repeat.
	pressed map[id.EventID]bool
}

// Listen syncs until ctx ends. The cursor moves only once all that came before it is stored.
func (c *Channel) Listen(ctx context.Context, host chat.Host) error {
	pauses := platform.NewPauses(platform.FirstPause, 20*time.Second)
	l := &listener{host: host, pressed: map[id.EventID]bool{}}
	for {
		err := c.withDevice(ctx, func(d *device) error {
			l.device = d
			return l.run(ctx, pauses.Reset)
		})
		if ctx.Err() != nil {
			return nil
		}
		if _, lasting := errors.AsType[settingsError](err); lasting {
			return err
		}
		host.Health(err)
		if !pauses.After(ctx, err) {
			return nil
		}
	}
}

// run syncs until something fails, and calls worked after each sync that did not.
func (l *listener) run(ctx context.Context, worked func()) error {
	if err := l.keys.publish(ctx); err != nil {
		return err
	}
	since, err := l.notes.Get(ctx, cursorNote)
	if err != nil {
		return err
	}
	var poll time.Duration
	for {
		news, err := l.api.FullSyncRequest(ctx, mautrix.ReqSync{
			Since: since, Timeout: int(poll.Milliseconds()), FilterID: syncFilter(since),
		})
		if refused(err) && statusOf(err) == http.StatusBadRequest && since != "" { // It no longer knows the cursor.
			err = errors.Join(err, l.notes.Set(ctx, cursorNote, ""))
		}
		if err != nil {
			return err
		}
		if news == nil || news.NextBatch == "" {
			return errors.New("the answer to a sync is not a homeserver's; check channels.matrix.homeserver")
		}
		if err := l.takeIn(ctx, news, since); err != nil {
			return err
		}
		invited, err := l.answerInvitations(ctx)
		if err != nil {
			return err
		}
		locked, err := l.reportLocked(ctx)
		if err != nil {
			return err
		}
		since = news.NextBatch
		poll = longPoll
		if invited || locked {
			poll = shortPoll
		}
		worked()
		l.host.Health(nil)
	}
}

// takeIn stores what a sync has brought, and then the cursor. What was written before the first sync is not for Vigil.
func (l *listener) takeIn(ctx context.Context, news *mautrix.RespSync, since string) error {
	if err := l.keys.update(ctx, news); err != nil {
		return err
	}
	if len(news.ToDevice.Events) > 0 {
		if err := l.unlock(ctx); err != nil {
			return err
		}
	}
	if since != "" {
		for _, roomID := range slices.Sorted(maps.Keys(news.Rooms.Join)) {
			if err := l.readRoom(ctx, roomID, news.Rooms.Join[roomID].Timeline, since); err != nil {
				return err
			}
		}
	}
	if err := l.noteInvitations(ctx, news.Rooms.Invite); err != nil {
		return err
	}
	if since != "" && len(news.Rooms.Join)+len(news.Rooms.Invite)+len(news.ToDevice.Events) == 0 {
		return nil // Quiet costs no write.
	}
	if err := l.notes.Set(ctx, cursorNote, news.NextBatch); err != nil {
		return err
	}
	clear(l.pressed)
	return nil
}

func (l *listener) readRoom(ctx context.Context, roomID id.RoomID, timeline mautrix.SyncTimeline, since string) error {
	events, err := l.completeTimeline(ctx, roomID, timeline, since)
	if err != nil {
		return err
	}
	isSaid := func(e *event.Event) bool { return e.Sender != l.user && e.StateKey == nil }
	if !slices.ContainsFunc(events, isSaid) {
		return nil
	}
	now, err := l.room(ctx, roomID)
	if refused(err) { // The bot has been removed since.
		return nil
	}
	if err != nil {
		return err
	}
	latest, folded := foldEdits(events)
	for i, e := range events {
		if !isSaid(e) || folded[e.ID] {
			continue
		}
		edit, unread := latest[e.ID]
		if unread {
			e = edit
		}
		e.RoomID = roomID
		in := now.before(events[i+1:], l.user)
		err := l.read(ctx, in, e, unread)
		if errors.Is(err, errNoKey) {
			err = l.keepLocked(ctx, in, e, err)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// admission asks the host about a user. One that cannot say admits nobody's invitation.
func (l *listener) admission(ctx context.Context, user id.UserID) (platform.Admission, error) {
	if door, ok := l.host.(platform.Doorkeeper); ok {
		return door.Admits(ctx, addressOf(user))
	}
	return platform.Stranger, nil
}
