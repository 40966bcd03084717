package store

import (
	"context"
	"strings"
)

// Note returns a small value that is kept under a key, or "" if there is none.
func (r *Reader) Note(key string) (string, error) {
	return oneOrZero[string](r, `SELECT value FROM notes WHERE key = ?`, key)
}

// SetNote keeps a value under a key. The empty value removes it.
func (tx *Tx) SetNote(key, value string) error {
	if value == "" {
		return tx.exec(`DELETE FROM notes WHERE key = ?`, key)
	}
	return tx.exec(`INSERT OR REPLACE INTO notes VALUES (?, ?)`, key, value)
}

// DropNotes removes the notes whose keys match a glob.
func (tx *Tx) DropNotes(glob string) error {
	return tx.exec(`DELETE FROM notes WHERE key GLOB ?`, glob)
}

// Notes is the notes under one prefix, as a chat.Memory.
type Notes struct {
	Store  *Store
	Prefix string
}

// Get implements chat.Memory.
func (n Notes) Get(_ context.Context, key string) (string, error) {
	return n.Store.Note(n.Prefix + key)
}

// Set implements chat.Memory.
func (n Notes) Set(_ context.Context, key, value string) error {
	return n.Store.Write(func(tx *Tx) error { return tx.SetNote(n.Prefix+key, value) })
}

type note struct{ key, value string }

func (n *note) fields() []any { return []any{&n.key, &n.value} }

// List implements chat.Memory.
func (n Notes) List(_ context.Context, prefix string) (map[string]string, error) {
	notes, err := all[note](n.Store.Reader, `SELECT key, value FROM notes WHERE key >= ?1 AND key < ?1 || char(0x10FFFF)`, n.Prefix+prefix)
	found := map[string]string{}
	for _, note := range notes {
		found[strings.TrimPrefix(note.key, n.Prefix)] = note.value
	}
	return found, err
}
