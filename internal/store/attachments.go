package store

import (
	"time"

	"github.com/vigil/vigil/pkg/chat"
)

// Attachment is a file from a chat that Vigil saved in a workspace.
type Attachment struct {
	// Path is relative to the Workspace.
	Workspace, Path string
	Guest           bool
	Size            int64
	// At is when it last arrived, or zero once it has to make room for another.
	At time.Time
	// Chat is where it was sent, if that is known, and Announced when that chat was told that it will be removed.
	Chat      chat.Address
	Announced time.Time
}

func (a *Attachment) fields() []any {
	return []any{&a.Workspace, &a.Path, &a.Guest, &a.Size, &a.At, (*optionalAddress)(&a.Chat), &a.Announced}
}

// SetAttachment adds or replaces the record of a file.
func (tx *Tx) SetAttachment(a Attachment) error {
	return tx.exec(`INSERT OR REPLACE INTO attachments VALUES (?, ?, ?, ?, ?, ?, ?)`,
		a.Workspace, a.Path, a.Guest, a.Size, a.At, optionalAddress(a.Chat), a.Announced)
}

// RemoveAttachment forgets a file, unless it has arrived again since a was read.
func (tx *Tx) RemoveAttachment(a Attachment) (removed bool, err error) {
	return tx.changed(`DELETE FROM attachments WHERE workspace = ? AND path = ? AND at = ?`, a.Workspace, a.Path, a.At)
}

// Attachments lists all files, oldest first.
func (r *Reader) Attachments() ([]Attachment, error) {
	return all[Attachment](r, `SELECT workspace, path, guest, size, at, chat, announced FROM attachments ORDER BY at`)
}
