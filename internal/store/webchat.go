package store

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/vigil/vigil/pkg/chat"
)

// WebMessage is a message in the page's chat.
type WebMessage struct {
	ID  int64
	Key string
	At  time.Time
	// ByOwner marks what the person wrote, which is plain text. Vigil writes Markdown.
	ByOwner bool
	Run     string
	// Label is that of the background run whose report this is.
	Label string
	// ReplyTo is the id of the message that this one answers, or 0.
	ReplyTo int64
	Buttons []chat.Button
	// Outcome is shown in place of the buttons once one has been pressed.
	Outcome string
	Text    string
}

const selectWebMessages = `SELECT id, key, at, by_owner, run, label, reply_to, buttons, outcome, text
	FROM web_messages `

func (m *WebMessage) fields() []any {
	return []any{&m.ID, &m.Key, &m.At, &m.ByOwner, &m.Run, &m.Label, &m.ReplyTo, asJSON{&m.Buttons}, &m.Outcome,
		&m.Text}
}

// WebRequest is what the page's chat keeps of a request. Triggers add it, and close it when the request goes.
type WebRequest struct {
	ID      string    `json:"id"`
	Created time.Time `json:"created"`
	Kind    string    `json:"kind"`
	Run     string    `json:"run,omitempty"`
	Title   string    `json:"title"`
	Subject string    `json:"subject,omitempty"`
	// Outcome says what became of it, and is empty while it is open.
	Outcome string `json:"outcome,omitempty"`
}

func (q *WebRequest) fields() []any {
	return []any{&q.ID, &q.Created, &q.Kind, &q.Run, &q.Title, &q.Subject, &q.Outcome}
}

// OldWebMessages go with their files and requests.
var OldWebMessages = Aging{`SELECT id FROM web_messages WHERE at < ?1 AND NOT pending`, []string{
	`DELETE FROM web_files WHERE message = ?`,
	`DELETE FROM web_requests WHERE message = ?`,
	`DELETE FROM web_messages WHERE id = ?`,
}}

// nextWebRevision follows the clock, so that it does not start again when every message has been pruned.
const nextWebRevision = `max(?1, coalesce((SELECT max(revision) + 1 FROM web_messages), 0))`

// AddWebMessage stores a message, unless its key is there already. It takes the files with these ids, and the request
// that its buttons answer. The owner's is pending until ClearWebPending.
func (tx *Tx) AddWebMessage(m WebMessage, files ...int64) error {
	now := time.Now()
	id, err := oneOrZero[int64](tx.Reader, `INSERT OR IGNORE INTO web_messages (revision, at, key, by_owner, pending,
		run, label, reply_to, buttons, outcome, text)
		VALUES (`+nextWebRevision+`, ?2, ?3, ?4, ?4, ?5, ?6, ?7, ?8, ?9, ?10) RETURNING id`,
		now, cmp.Or(m.At, now), m.Key, m.ByOwner, m.Run, m.Label, m.ReplyTo, asJSON{m.Buttons}, m.Outcome, m.Text)
	if err != nil || id == 0 {
		return err
	}
	for _, file := range files {
		err = errors.Join(err, tx.exec(`UPDATE web_files SET message = ? WHERE id = ?`, id, file))
	}
	if err != nil || len(m.Buttons) == 0 {
		return err
	}
	return tx.exec(`UPDATE web_requests SET message = ? WHERE rowid = (SELECT rowid FROM web_requests
		WHERE message = 0 AND instr(? || ' ', ' ' || id || ' ') ORDER BY created LIMIT 1)`, id, m.Buttons[0].Data)
}

// HasWebMessage reports whether a message with that key is stored.
func (r *Reader) HasWebMessage(key string) (bool, error) {
	return one[bool](r, `SELECT EXISTS (SELECT 1 FROM web_messages WHERE key = ?)`, key)
}

// SettleWebMessage puts the answer to a press in place of a message's buttons.
func (tx *Tx) SettleWebMessage(id int64, outcome string) error {
	return tx.exec(`UPDATE web_messages SET revision = `+nextWebRevision+`, buttons = 'null', outcome = ?2
		WHERE id = ?3`, time.Now(), outcome, id)
}

// WebRequestOf returns the request that a message puts, which is zero if it puts none.
func (r *Reader) WebRequestOf(message int64) (WebRequest, error) {
	return oneOrZero[WebRequest](r, `SELECT id, created, kind, run, title, subject, outcome FROM web_requests
		WHERE message = ?`, message)
}

// NextPendingWebMessage returns the oldest of the owner's messages that have yet to reach the inbox.
func (r *Reader) NextPendingWebMessage() (WebMessage, error) {
	return one[WebMessage](r, selectWebMessages+`WHERE pending ORDER BY id LIMIT 1`)
}

// ClearWebPending records that the inbox has a message.
func (tx *Tx) ClearWebPending(id int64) error {
	return tx.exec(`UPDATE web_messages SET pending = 0 WHERE id = ?`, id)
}

// WebMessage returns a message, which is zero if it is gone.
func (r *Reader) WebMessage(id int64) (WebMessage, error) {
	return oneOrZero[WebMessage](r, selectWebMessages+`WHERE id = ?`, id)
}

// WebMessagesBefore returns the latest messages whose ids are below one, oldest first.
func (r *Reader) WebMessagesBefore(id int64, limit int) ([]WebMessage, error) {
	messages, err := all[WebMessage](r, selectWebMessages+`WHERE id < ? ORDER BY id DESC LIMIT ?`, id, limit)
	slices.Reverse(messages)
	return messages, err
}

// WebRevision returns the revision of the latest change.
func (r *Reader) WebRevision() (int64, error) {
	return one[int64](r, `SELECT coalesce(max(revision), 0) FROM web_messages`)
}

// WebMessagesSince returns messages that were added or changed after a revision.
func (r *Reader) WebMessagesSince(revision int64, limit int) ([]WebMessage, error) {
	return all[WebMessage](r, selectWebMessages+`WHERE revision > ? ORDER BY revision LIMIT ?`, revision, limit)
}

// CountWebMessagesAfter counts Vigil's messages whose ids are above one.
func (r *Reader) CountWebMessagesAfter(id int64) (int, error) {
	return one[int](r, `SELECT count(*) FROM web_messages WHERE id > ? AND NOT by_owner`, id)
}

// Readdress gives another chat the messages that wait for one.
// It also copies what they added to the history, with its exposure.
// It returns the keys of those messages.
func (tx *Tx) Readdress(from, to chat.Address) (keys []string, err error) {
	// A message joins the history just before it joins the queue.
	said, err := all[Step](tx.Reader, selectSteps+`WHERE chat = ?1 AND run = ''
		AND at >= (SELECT min(created) - 1000 FROM outbox WHERE address = ?1) ORDER BY id`, from)
	for _, step := range said {
		err = errors.Join(err, tx.AddToHistory(to, step.Message.Text, step.Details.Exposure))
	}
	if err != nil {
		return nil, err
	}
	return all[string](tx.Reader, `UPDATE outbox SET address = ? WHERE address = ? RETURNING key`, to, from)
}
