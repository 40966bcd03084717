package matrix

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/vigil/vigil/pkg/chat"
)

// The keys in the channel's memory. None holds a secret, since the memory is in backups.
const (
	cursorNote = "cursor"
	// deviceNote is the device that last signed in, which a new one signs out.
	deviceNote = "device"
	// privateNotes give, by user, the room in which they last wrote in private.
	privateNotes = "private/"
	// invitationNotes hold an invitation by room, and lockedNotes a lockedEvent by its id.
	invitationNotes = "invitation/"
	lockedNotes     = "locked/"
)

// notes is one account's part of the memory.
type notes struct {
	memory chat.Memory
	prefix string
}

func (n notes) get(ctx context.Context, key string) (string, error) {
	return n.memory.Get(ctx, n.prefix+key)
}

// set writes only what has changed. An empty value removes the key.
func (n notes) set(ctx context.Context, key, value string) error {
	if old, err := n.get(ctx, key); err != nil || old == value {
		return err
	}
	return n.memory.Set(ctx, n.prefix+key, value)
}

func (n notes) setJSON(ctx context.Context, key string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return n.set(ctx, key, string(data))
}

// listNotes decodes the notes of one kind, by the rest of their keys.
func listNotes[T any](ctx context.Context, n notes, kind string) (map[string]T, error) {
	stored, err := n.memory.List(ctx, n.prefix+kind)
	if err != nil {
		return nil, err
	}
	found := map[string]T{}
	for key, text := range stored {
		var value T
		if err := json.Unmarshal([]byte(text), &value); err != nil {
			return nil, err
		}
		found[strings.TrimPrefix(key, n.prefix+kind)] = value
	}
	return found, nil
}
