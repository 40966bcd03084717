package store

import (
	"cmp"
	"crypto/rand"
	"time"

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
	// ReplyTo is the platform's id of the message that this one answers. It defaults to the question of its run.
	ReplyTo string
	// Exposure is that of Text where it joins a chat's history. The queue does not keep it.
	Exposure string
	// Created is when it was queued.
	Created time.Time
	// Sent counts the pieces that have been delivered.
	Sent int
}

const selectOutgoing = `SELECT id, key, address, run, text, buttons, file_name, sent, file, reply_to, created, voice
	FROM outbox `

func (o *Outgoing) fields() []any {
	return []any{&o.ID, &o.Key, &o.To, &o.Run, &o.Text, asJSON{&o.Buttons}, &o.File.Name, &o.Sent, &o.File.Data,
		&o.ReplyTo, &o.Created, asJSON{&o.File.Voice}}
}

// NewOutgoingKey returns a value for Outgoing.Key.
func NewOutgoingKey() string { return rand.Text()[:16] }

// AddOutgoing queues a message behind the others for its chat, and gives it a key if it has none.
func (tx *Tx) AddOutgoing(m Outgoing) error {
	return tx.exec(`INSERT INTO outbox (key, address, run, text, buttons, file_name, file, created, voice, reply_to)
		VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?10,
		coalesce(nullif(?9, ''), (SELECT question FROM runs WHERE id = ?3 AND address = ?2), ''))`,
		cmp.Or(m.Key, NewOutgoingKey()), m.To, m.Run, m.Text, asJSON{m.Buttons}, m.File.Name, m.File.Data, time.Now(),
		m.ReplyTo, asJSON{m.File.Voice})
}

// SetQuestion has what a run sends from now on reply to the message with that id.
func (tx *Tx) SetQuestion(run, id string) error {
	return tx.exec(`UPDATE runs SET question = ? WHERE id = ?`, id, run)
}

// NextOutgoing returns the oldest message that waits for a chat.
// With urgentFirst, those that no run wrote, such as reminders and the answers to commands, come before the rest.
func (r *Reader) NextOutgoing(to chat.Address, urgentFirst bool) (Outgoing, error) {
	return one[Outgoing](r, selectOutgoing+
		`WHERE id = (SELECT id FROM outbox WHERE address = ? ORDER BY ? AND run != '', id LIMIT 1)`, to, urgentFirst)
}

// OutgoingTo returns all that waits for a chat, oldest first.
func (r *Reader) OutgoingTo(to chat.Address) ([]Outgoing, error) {
	return all[Outgoing](r, selectOutgoing+`WHERE address = ? ORDER BY id`, to)
}

// QueueEntry is a waiting message without its content.
type QueueEntry struct {
	Key string
	To  chat.Address
	Run string
	// Asks says that it has buttons, and Suspended that its chat is.
	Asks, Suspended bool
}

func (q *QueueEntry) fields() []any { return []any{&q.Key, &q.To, &q.Run, &q.Asks, &q.Suspended} }

// Queue lists all the messages that wait, oldest first.
func (r *Reader) Queue() ([]QueueEntry, error) {
	return all[QueueEntry](r, `SELECT key, address, run, buttons NOT IN ('null', '[]'),
		address IN (SELECT address FROM suspended_chats) FROM outbox ORDER BY id`)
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

// CountAllOutgoing counts the messages that wait for any chat.
func (r *Reader) CountAllOutgoing() (int, error) { return one[int](r, `SELECT count(*) FROM outbox`) }

// CountOutgoing counts the messages that wait for one chat.
func (r *Reader) CountOutgoing(to chat.Address) (int, error) {
	return one[int](r, `SELECT count(*) FROM outbox WHERE address = ?`, to)
}

// SetSent records how many pieces of a message have been delivered.
func (tx *Tx) SetSent(id int64, pieces int) error {
	return tx.exec(`UPDATE outbox SET sent = ? WHERE id = ?`, pieces, id)
}

// RemoveOutgoing takes a message off the queue, and reports whether it was still there.
func (tx *Tx) RemoveOutgoing(to chat.Address, key string) (bool, error) {
	return tx.changed(`DELETE FROM outbox
		WHERE id = (SELECT id FROM outbox WHERE address = ? AND key = ? ORDER BY id LIMIT 1)`, to, key)
}

// Suspension says why a chat takes no messages for now.
type Suspension struct {
	Chat   chat.Address
	Reason string
	Since  time.Time
	// Told is the chat that was told of it, by the message with the key Notice.
	Told   chat.Address
	Notice string
	// Waiting counts the chat's messages. It is not stored.
	Waiting int
}

func (s *Suspension) fields() []any {
	return []any{&s.Chat, &s.Reason, &s.Since, &s.Told, &s.Notice, &s.Waiting}
}

const selectSuspensions = `SELECT address, reason, since, told, notice,
	(SELECT count(*) FROM outbox WHERE address = s.address) AS waiting FROM suspended_chats s `

// Suspension returns that of a chat, which is zero if the chat is not suspended.
func (r *Reader) Suspension(in chat.Address) (Suspension, error) {
	return oneOrZero[Suspension](r, selectSuspensions+`WHERE address = ?`, in)
}

// Suspensions lists the suspended chats for which messages wait.
func (r *Reader) Suspensions() ([]Suspension, error) {
	return all[Suspension](r, selectSuspensions+`WHERE waiting > 0 ORDER BY since, address`)
}

// SetSuspension stores a suspension in place of the chat's present one, if any.
func (tx *Tx) SetSuspension(s Suspension) error {
	return tx.exec(`INSERT OR REPLACE INTO suspended_chats VALUES (?, ?, ?, ?, ?)`,
		s.Chat, s.Reason, s.Since, s.Told, s.Notice)
}

// RemoveSuspension records that a chat is no longer suspended.
func (tx *Tx) RemoveSuspension(in chat.Address) error {
	return tx.exec(`DELETE FROM suspended_chats WHERE address = ?`, in)
}
