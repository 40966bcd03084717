package platform

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/vigil/vigil/pkg/chat"
)

// Notes is one bot's part of a chat.Memory, so that another bot's cursors are never taken for its own.
type Notes struct {
	Memory chat.Memory
	// Prefix begins each of its keys there.
	Prefix string
}

// Get returns "" for a key that is not set.
func (n Notes) Get(ctx context.Context, key string) (string, error) {
	return n.Memory.Get(ctx, n.Prefix+key)
}

// Set writes only what has changed. An empty value removes the key.
// It writes during a stop too, since a note is of what has happened, such as a message that the host has taken.
func (n Notes) Set(ctx context.Context, key, value string) error {
	ctx = context.WithoutCancel(ctx)
	if old, err := n.Get(ctx, key); err != nil || old == value {
		return err
	}
	return n.Memory.Set(ctx, n.Prefix+key, value)
}

// List returns the notes whose keys begin with kind, by the rest of their keys.
func (n Notes) List(ctx context.Context, kind string) (map[string]string, error) {
	stored, err := n.Memory.List(ctx, n.Prefix+kind)
	found := make(map[string]string, len(stored))
	for key, value := range stored {
		found[strings.TrimPrefix(key, n.Prefix+kind)] = value
	}
	return found, err
}

// GetJSON leaves value as it is if there is no such note.
func (n Notes) GetJSON(ctx context.Context, key string, value any) error {
	text, err := n.Get(ctx, key)
	if err != nil || text == "" {
		return err
	}
	return json.Unmarshal([]byte(text), value)
}

// SetJSON is Set for a value that is not text.
func (n Notes) SetJSON(ctx context.Context, key string, value any) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return n.Set(ctx, key, string(text))
}
