package matrix

import (
	"context"
	"encoding/json"

	"github.com/vigil/vigil/internal/channel/platform"
)

// The keys in the channel's memory. None holds a secret, since the memory is in backups.
const (
	cursorNote = "cursor"
	// deviceNote is the device that last signed in, which a new one signs out.
	deviceNote = "device"
	// privateNotes give, by user, the room that is their private chat.
	privateNotes = "private/"
	// invitationNotes hold an invitation by room, and lockedNotes a lockedEvent by its id.
	invitationNotes = "invitation/"
	lockedNotes     = "locked/"
)

// listNotes decodes the notes of one kind, by the rest of their keys.
func listNotes[T any](ctx context.Context, n platform.Notes, kind string) (map[string]T, error) {
	stored, err := n.List(ctx, kind)
	if err != nil {
		return nil, err
	}
	found := map[string]T{}
	for key, text := range stored {
		var value T
		if err := json.Unmarshal([]byte(text), &value); err != nil {
			return nil, err
		}
		found[key] = value
	}
	return found, nil
}
