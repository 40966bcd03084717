package store

import (
	"context"
	"strings"
)

// PlatformMemory is the chat.Memory of one platform. The platform chooses its own keys and values.
type PlatformMemory struct {
	Store    *Store
	Platform string
}

func platformKey(platform, key string) string { return platform + ":" + key }

// Get implements chat.Memory.
func (m PlatformMemory) Get(_ context.Context, key string) (string, error) {
	return platformMemory.Get(m.Store.Reader, platformKey(m.Platform, key))
}

// Set implements chat.Memory.
func (m PlatformMemory) Set(_ context.Context, key, value string) error {
	return m.Store.Write(func(tx *Tx) error {
		if value == "" {
			return platformMemory.Delete(tx, platformKey(m.Platform, key))
		}
		return platformMemory.Set(tx, platformKey(m.Platform, key), value)
	})
}

// List implements chat.Memory.
func (m PlatformMemory) List(_ context.Context, prefix string) (map[string]string, error) {
	stored, err := platformMemory.withPrefix(m.Store.Reader, platformKey(m.Platform, prefix))
	found := make(map[string]string, len(stored))
	for key, value := range stored {
		found[strings.TrimPrefix(key, platformKey(m.Platform, ""))] = value
	}
	return found, err
}
