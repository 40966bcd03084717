package store

import (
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
	// ReplyTo is the id of the message that this one answers, or 0.
	ReplyTo int64
	Buttons []chat.Button
	// Outcome is shown in place of the buttons once one has been pressed.
	Outcome string
	Text    string
}

const selectWebMessages = `SELECT id, key, at, by_owner, run, reply_to, buttons, outcome, text FROM web_messages `

func (m *WebMessage) fields() []any {
	return []any{&m.ID, &m.Key, &m.At, &m.ByOwner, &m.Run, &m.ReplyTo, asJSON{&m.Buttons}, &m.Outcome, &m.Text}
}

// WebFile is a file in the page's chat.
type WebFile struct {
	ID         int64
	Name, MIME string
	Size       int64
	// Kept is false once the content has been dropped, for its age or to make room.
	Kept bool
	// Data is set only by WebFile.
	Data []byte
}

func (f *WebFile) fields() []any { return []any{&f.ID, &f.Name, &f.MIME, &f.Size, &f.Kept, &f.Data} }

// The kinds of record that age in the page's chat.
var (
	OldWebMessages = Aging{`SELECT id FROM web_messages WHERE at < ?1 AND NOT pending`,
		[]string{`DELETE FROM web_files WHERE message = ?`, `DELETE FROM web_messages WHERE id = ?`}}

	OldWebFiles = Aging{`SELECT id FROM web_files WHERE kept AND at < ?1`,
		[]string{`UPDATE web_files SET kept = 0, data = NULL WHERE id = ?`}}
)

// nextWebRevision follows the clock, so that it does not start again when every message has been pruned.
const nextWebRevision = `max(?1, coalesce((SELECT max(revision) + 1 FROM web_messages), 0))`

// AddWebMessage stores a message with its files, unless its key is there already.
// The owner's is pending until ClearWebPending.
func (tx *Tx) AddWebMessage(m WebMessage, files ...WebFile) error {
	now := time.Now()
	added, err := tx.changed(`INSERT OR IGNORE INTO web_messages (revision, at, key, by_owner, pending, run, reply_to,
		buttons, outcome, text)
		VALUES (`+nextWebRevision+`, ?1, ?2, ?3, ?3, ?4, ?5, ?6, '', ?7)`,
		now, m.Key, m.ByOwner, m.Run, m.ReplyTo, asJSON{m.Buttons}, m.Text)
	for _, f := range files {
		if added && err == nil {
			err = tx.exec(`INSERT INTO web_files (message, at, name, mime, size, kept, data)
				VALUES ((SELECT id FROM web_messages WHERE key = ?), ?, ?, ?, ?, 1, ?)`,
				m.Key, now, f.Name, f.MIME, len(f.Data), f.Data)
		}
	}
	return err
}

// TrimWebFiles drops the content of the oldest files, until the rest fit in room.
func (tx *Tx) TrimWebFiles(room int64) error {
	return tx.exec(`UPDATE web_files SET kept = 0, data = NULL WHERE id IN (
		SELECT id FROM (SELECT id, sum(size) OVER (ORDER BY id DESC) AS total FROM web_files WHERE kept)
		WHERE total > ?)`, room)
}

// SettleWebMessage puts the answer to a press in place of a message's buttons.
func (tx *Tx) SettleWebMessage(id int64, outcome string) error {
	return tx.exec(`UPDATE web_messages SET revision = `+nextWebRevision+`, buttons = 'null', outcome = ?2
		WHERE id = ?3`, time.Now(), outcome, id)
}

// SettleWebRequest does the same for a request's message, wherever it was answered.
func (tx *Tx) SettleWebRequest(q Request, outcome string) error {
	return tx.exec(`UPDATE web_messages SET revision = `+nextWebRevision+`, buttons = 'null', outcome = ?2
		WHERE at >= ?3 AND instr(buttons, ' ' || ?4)`,
		time.Now(), outcome, q.Created, q.ID)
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

// WebFilesOf lists a message's files, without their content.
func (r *Reader) WebFilesOf(message int64) ([]WebFile, error) {
	return all[WebFile](r, `SELECT id, name, mime, size, kept, NULL FROM web_files WHERE message = ? ORDER BY id`,
		message)
}

// WebFile returns a file with its content, or ErrNotFound if that is no longer kept.
func (r *Reader) WebFile(id int64) (WebFile, error) {
	return one[WebFile](r, `SELECT id, name, mime, size, kept, data FROM web_files WHERE id = ? AND kept`, id)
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
