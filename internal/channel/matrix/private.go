package matrix

import (
	"context"
	"net/http"
	"slices"
	"time"

	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"

	"github.com/vigil/vigil/internal/channel/platform"
	"github.com/vigil/vigil/pkg/chat"
)

const sideRoomNotice = "This room is not your private chat with me, so I answer here as I do in a group. " +
	"To move our private chat, leave it, and start a new direct message with me."

// place returns a room as one to read from. A user has one private chat, and any other room of two is a group,
// to which somebody may yet be invited.
func (l *listener) place(ctx context.Context, in *room) (*room, error) {
	if in.partner == "" {
		return in, nil
	}
	private, err := l.isPrivateChat(ctx, in)
	if err != nil {
		return nil, err
	}
	if private {
		return in, l.notes.Set(ctx, privateNotes+string(in.partner), string(in.id))
	}
	side := *in
	side.partner = ""
	side.ofTwo = true
	l.tell(ctx, &side, "side "+string(in.id)+time.Now().Format(time.DateOnly), newNotice(sideRoomNotice, "", ""))
	return &side, nil
}

// isPrivateChat reports whether a room of two is its user's private chat, or is to become that.
func (l *listener) isPrivateChat(ctx context.Context, in *room) (bool, error) {
	known, err := l.notes.Get(ctx, privateNotes+string(in.partner))
	if err != nil || known == string(in.id) {
		return true, err
	}
	// A stranger has nothing private yet, and may send their pairing code anywhere.
	if admission, err := l.admission(ctx, in.partner); err != nil || admission != platform.Admitted {
		return true, err
	}
	current, _, err := l.knownPrivateRoom(ctx, in.partner)
	if err == nil && current == nil && !in.named {
		current, err = l.findPrivateRoom(ctx, in.partner)
	}
	switch {
	case err != nil || in.named:
		return false, err
	case current == nil:
		return true, nil
	case known == string(current.id) && current.members[in.partner].Membership == event.MembershipJoin:
		return false, nil
	}
	// The other room has not been used yet, and wins only by being safer.
	return in.isSafest() || !current.isSafest(), nil
}

// isSafest reports whether a room is encrypted, or in a build that cannot encrypt, whether it is not.
func (r *room) isSafest() bool {
	if canEncrypt {
		return r.encryption != nil
	}
	return r.encryption == nil
}

// knownPrivateRoom returns the room that is noted as a user's private chat, or nil if there is none, if it has
// become a group, or if one side has left it.
func (d *device) knownPrivateRoom(ctx context.Context, user id.UserID) (_ *room, left bool, _ error) {
	known, err := d.notes.Get(ctx, privateNotes+string(user))
	if err != nil || known == "" {
		return nil, false, err
	}
	in, err := d.room(ctx, id.RoomID(known))
	switch {
	case refused(err):
		return nil, true, nil
	case err != nil:
		return nil, false, err
	case in.reaches(user):
		return in, false, nil
	}
	return nil, in.partner == user, nil
}

// privateRoom returns a user's private chat. If there is none, or it has become a group, it finds or starts
// another. A user who has left is not invited again.
func (d *device) privateRoom(ctx context.Context, user id.UserID) (*room, error) {
	in, left, err := d.knownPrivateRoom(ctx, user)
	if err != nil || in != nil {
		return in, err
	}
	d.finding.Lock()
	defer d.finding.Unlock()
	in, err = d.findPrivateRoom(ctx, user)
	if err == nil && in == nil && left {
		return nil, &chat.RefusedError{
			Reason: "the user has left the chat, and has to start a new one", Unreachable: true,
		}
	}
	if err == nil && in == nil {
		in, err = d.startPrivateRoom(ctx, user)
	}
	if err != nil {
		return nil, err
	}
	return in, d.notes.Set(ctx, privateNotes+string(user), string(in.id))
}

// findPrivateRoom returns the safest room that could be a user's private chat, or nil.
// It passes over a room with a name, which is meant to become a group.
func (d *device) findPrivateRoom(ctx context.Context, user id.UserID) (found *room, _ error) {
	joined, err := d.api.JoinedRooms(ctx)
	if err != nil {
		return nil, err
	}
	slices.Sort(joined.JoinedRooms)
	for _, roomID := range joined.JoinedRooms {
		in, err := d.room(ctx, roomID)
		if err != nil && !refused(err) {
			return nil, err
		}
		if err != nil || !in.reaches(user) || in.named {
			continue
		}
		if in.isSafest() {
			return in, nil
		}
		found = in
	}
	return found, nil
}

func (d *device) startPrivateRoom(ctx context.Context, user id.UserID) (*room, error) {
	request := &mautrix.ReqCreateRoom{Preset: "trusted_private_chat", Invite: []id.UserID{user}, IsDirect: true}
	if canEncrypt {
		request.InitialState = []*event.Event{{
			Type: event.StateEncryption, StateKey: new(""),
			Content: event.Content{Parsed: &event.EncryptionEventContent{Algorithm: id.AlgorithmMegolmV1}},
		}}
	}
	// A homeserver makes the room even if the invitation fails, so every attempt would leave one behind.
	_, err := d.api.GetProfile(ctx, user)
	var created *mautrix.RespCreateRoom
	if err == nil || statusOf(err) == http.StatusForbidden { // A homeserver may keep profiles to itself.
		created, err = d.api.CreateRoom(ctx, request)
	}
	if refused(err) {
		return nil, &chat.RefusedError{Reason: d.explain(err, d.api.AccessToken).Error(), Unreachable: true}
	}
	if err != nil {
		return nil, err
	}
	return d.room(ctx, created.RoomID)
}
