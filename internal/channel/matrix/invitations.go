package matrix

import (
	"context"
	"time"

	"go.uber.org/zap"
	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"

	"github.com/vigil/vigil/internal/channel/platform"
)

const (
	// invitationLifetime is how long a stranger's invitation waits for them to be let in, or for a pairing code.
	invitationLifetime = time.Hour
	// maxInvitations is how many strangers' invitations may wait. The rest are ignored.
	maxInvitations = 100
)

// invitation is one that has not been settled.
type invitation struct {
	From   id.UserID `json:"from"`
	Direct bool      `json:"direct,omitempty"`
	At     time.Time `json:"at"`
	// Joined is set while the bot is in a stranger's chat, to be sent a pairing code.
	Joined bool `json:"joined,omitempty"`
	// Retry is when to try again after a failure.
	Retry time.Time `json:"retry,omitzero"`
}

// noteInvitations stores the invitations in a sync, which no later one repeats.
func (l *listener) noteInvitations(ctx context.Context, rooms map[id.RoomID]*mautrix.SyncInvitedRoom) error {
	for roomID, invited := range rooms {
		for _, e := range invited.State.Events {
			if e.Type.Type != event.StateMember.Type || e.GetStateKey() != string(l.user) {
				continue
			}
			direct, _ := e.Content.Raw["is_direct"].(bool)
			if err := l.noteInvitation(ctx, roomID, invitation{From: e.Sender, Direct: direct}); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l *listener) noteInvitation(ctx context.Context, to id.RoomID, inv invitation) error {
	admission, err := l.admission(ctx, inv.From)
	if err != nil {
		return err
	}
	if admission != platform.Admitted {
		l.log.Info("invitation from a user who is not allowed", zap.Stringer("user", addressOf(inv.From)))
		waiting, err := listNotes[invitation](ctx, l.notes, invitationNotes)
		if err != nil || len(waiting) >= maxInvitations {
			return err
		}
	}
	inv.At = time.Now()
	return l.notes.SetJSON(ctx, invitationNotes+string(to), inv)
}

// answerInvitations settles the invitations that it can, and reports whether any still waits.
func (l *listener) answerInvitations(ctx context.Context) (waiting bool, err error) {
	all, err := listNotes[invitation](ctx, l.notes, invitationNotes)
	if err != nil {
		return false, err
	}
	for roomID, inv := range all {
		if time.Now().Before(inv.Retry) {
			waiting = true
			continue
		}
		admission, err := l.admission(ctx, inv.From)
		if err != nil {
			return false, err
		}
		settled, err := l.answerInvitation(ctx, id.RoomID(roomID), &inv, admission)
		if err != nil && ctx.Err() == nil { // One room's homeserver must not hold up the others.
			l.warn("could not answer an invitation", err)
			settled = refused(err) || time.Since(inv.At) > invitationLifetime
			inv.Retry = time.Now().Add(time.Since(inv.At))
		}
		if settled {
			err = l.notes.Set(ctx, invitationNotes+roomID, "")
		} else {
			waiting = true
			err = l.notes.SetJSON(ctx, invitationNotes+roomID, inv)
		}
		if err != nil {
			return false, err
		}
	}
	return waiting, nil
}

// answerInvitation joins the room of an admitted user. It joins a stranger's direct chat only while a pairing code
// is open, and leaves again unless they have paired by the time that none is.
func (l *listener) answerInvitation(
	ctx context.Context, to id.RoomID, inv *invitation, admission platform.Admission,
) (settled bool, err error) {
	switch {
	case admission == platform.Admitted:
		if !inv.Joined {
			_, err = l.api.JoinRoomByID(ctx, to)
		}
		return err == nil, err
	case admission == platform.MayPair && inv.Direct:
		if !inv.Joined {
			_, err = l.api.JoinRoomByID(ctx, to)
			inv.Joined = err == nil
		}
		return false, err
	case inv.Joined || time.Since(inv.At) > invitationLifetime:
		_, err = l.api.LeaveRoom(ctx, to)
		return err == nil, err
	}
	return false, nil
}
