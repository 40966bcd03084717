package store

import (
	"crypto/rand"

	"github.com/vigil/vigil/pkg/chat"
)

// Outgoing is a message that waits for delivery: Markdown text, or one file.
type Outgoing struct {
	ID int64
	// Key is unique beyond this database, so a restored backup cannot reuse one.
	Key     string
	To      chat.Address
	Run     string
	Text    string
	Buttons []chat.Button
	File    chat.File
	// Sent counts the pieces that have been delivered.
	Sent int
}

func (o *Outgoing) fields() []any {
	return []any{&o.ID, &o.Key, &o.To, &o.Run, &o.Text, asJSON{&o.Buttons}, &o.File.Name, &o.Sent, &o.File.Data}
}

// AddOutgoing queues a message behind the others for its chat.
func (tx *Tx) AddOutgoing(m Outgoing) error {
	return tx.exec(`INSERT INTO outbox (key, address, run, text, buttons, file_name, file) VALUES (?, ?, ?, ?, ?, ?, ?)`,
		rand.Text()[:16], m.To, m.Run, m.Text, asJSON{m.Buttons}, m.File.Name, m.File.Data)
}

// NextOutgoing returns the oldest message that waits for a chat.
func (r *Reader) NextOutgoing(to chat.Address) (Outgoing, error) {
	return one[Outgoing](r, `SELECT id, key, address, run, text, buttons, file_name, sent, file FROM outbox WHERE address = ? ORDER BY id LIMIT 1`, to)
}

// Backlog is the number of messages that wait for a chat.
type Backlog struct {
	To    chat.Address
	Count int
}

func (b *Backlog) fields() []any { return []any{&b.To, &b.Count} }

// Backlogs lists the chats for which messages wait.
func (r *Reader) Backlogs() ([]Backlog, error) {
	return all[Backlog](r, `SELECT address, count(*) FROM outbox GROUP BY address`)
}

// CountOutgoing counts the messages that wait for one chat.
func (r *Reader) CountOutgoing(to chat.Address) (int, error) {
	return one[int](r, `SELECT count(*) FROM outbox WHERE address = ?`, to)
}

// SetSent records how many pieces of a message have been delivered.
func (tx *Tx) SetSent(id int64, pieces int) error {
	return tx.exec(`UPDATE outbox SET sent = ? WHERE id = ?`, pieces, id)
}

// RemoveOutgoing takes a message off the queue.
func (tx *Tx) RemoveOutgoing(id int64) error { return tx.exec(`DELETE FROM outbox WHERE id = ?`, id) }
