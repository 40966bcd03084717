package matrix

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"

	"github.com/vigil/vigil/internal/channel/platform"
	"github.com/vigil/vigil/pkg/chat"
)

// room is a room's state at one moment.
type room struct {
	id id.RoomID
	// members holds everybody who is, was or is invited to be there.
	members map[id.UserID]*event.MemberEventContent
	// partner is the user whose private chat this is, or empty for a group. A room is private only while nobody
	// else has ever been invited, and nobody else can walk in or look in.
	partner id.UserID
	// ofTwo marks a group of one user and the bot, in which every message is for Vigil.
	ofTwo bool
	// open says that others can walk in or look in, and named that the room has a name.
	open, named bool
	history     event.HistoryVisibility
	// encryption is nil in a room that has none.
	encryption *event.EncryptionEventContent
}

func (d *device) room(ctx context.Context, roomID id.RoomID) (*room, error) {
	state, err := d.api.StateAsArray(ctx, roomID)
	if err != nil {
		return nil, err
	}
	return newRoom(roomID, d.user, state), nil
}

func newRoom(roomID id.RoomID, self id.UserID, state []*event.Event) *room {
	r := &room{id: roomID, members: map[id.UserID]*event.MemberEventContent{}, history: event.HistoryVisibilityShared}
	for _, e := range state {
		e.Type.Class = event.StateEventType
		_ = e.Content.ParseRaw(e.Type) // Content that cannot be parsed reads as empty.
		switch key := e.GetStateKey(); {
		case e.Type == event.StateMember:
			r.members[id.UserID(key)] = e.Content.AsMember()
		case e.Type == event.StateThirdPartyInvite:
			r.open = true
		case key != "":
		case e.Type == event.StateJoinRules:
			r.open = r.open || e.Content.AsJoinRules().JoinRule != event.JoinRuleInvite
		case e.Type == event.StateHistoryVisibility:
			r.history = e.Content.AsHistoryVisibility().HistoryVisibility
		case e.Type == event.StateEncryption:
			r.encryption = e.Content.AsEncryption()
		case e.Type == event.StateRoomName:
			r.named = e.Content.AsRoomName().Name != ""
		}
	}
	r.open = r.open || r.history == event.HistoryVisibilityWorldReadable
	r.partner = r.onlyOther(self, nil)
	return r
}

// onlyOther returns the one member of a closed room who is neither self nor among those left out, or "".
func (r *room) onlyOther(self id.UserID, leftOut []id.UserID) id.UserID {
	others := slices.DeleteFunc(slices.Collect(maps.Keys(r.members)), func(user id.UserID) bool {
		return user == self || slices.Contains(leftOut, user)
	})
	if r.open || len(others) != 1 {
		return ""
	}
	return others[0]
}

// before returns the room as one to read from before some later events. What was written in private is not
// taken for a group's small talk because somebody has been invited since.
func (r *room) before(later []*event.Event, self id.UserID) *room {
	var newcomers []id.UserID
	for _, e := range later {
		if e.Type.Type == event.StateMember.Type && e.StateKey != nil && e.Unsigned.PrevContent == nil &&
			e.Content.Raw["membership"] == string(event.MembershipInvite) {
			newcomers = append(newcomers, id.UserID(*e.StateKey))
		}
	}
	if len(newcomers) == 0 {
		return r
	}
	then := *r
	then.partner = r.onlyOther(self, newcomers)
	return &then
}

// present lists, in order, those who have joined or are invited.
func (r *room) present() (users []id.UserID) {
	for user, member := range r.members {
		if member.Membership.IsInviteOrJoin() {
			users = append(users, user)
		}
	}
	slices.Sort(users)
	return users
}

// reaches reports whether this is a user's private chat, which neither side has left.
func (r *room) reaches(user id.UserID) bool { return r.partner == user && len(r.present()) == 2 }

func (r *room) address(thread id.EventID) chat.Address {
	if r.partner != "" {
		return chat.Address{Channel: channelName, Chat: string(r.partner), Thread: string(thread)}
	}
	return chat.Address{Channel: channelName, Chat: string(r.id), Thread: string(thread)}
}

func (r *room) user(user id.UserID) chat.User {
	if member := r.members[user]; member != nil && member.Displayname != "" {
		return chat.User{ID: string(user), Name: member.Displayname}
	}
	return chat.User{ID: string(user), Name: string(user)}
}

// roomFor returns the room in which to write to an address.
func (d *device) roomFor(ctx context.Context, to chat.Address) (*room, error) {
	if err := checkAddress(to); err != nil {
		return nil, &chat.RefusedError{Reason: fmt.Sprintf("%s %v", to, err), Unreachable: true}
	}
	if kindOf(to) == platform.Private {
		return d.privateRoom(ctx, id.UserID(to.Chat))
	}
	in, err := d.room(ctx, id.RoomID(to.Chat))
	if refused(err) {
		return nil, &chat.RefusedError{Reason: "the bot is not in that room; invite it", Unreachable: true}
	}
	return in, err
}
