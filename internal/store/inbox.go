package store

import (
	"time"

	"github.com/vigil/vigil/pkg/chat"
	"github.com/vigil/vigil/pkg/llm"
)

// Input is a message that waits for a run to take it in: a person's words, a child's prompt, or a steer.
type Input struct {
	ID      int64
	At      time.Time
	Message chat.Incoming
	// Brief has the parts of a text that Vigil put together. It is empty for any other.
	Brief llm.Brief
	// Exposure is the mark of whatever wrote it.
	Exposure string
}

func (i *Input) fields() []any {
	return []any{&i.ID, &i.At, asJSON{&i.Message}, asJSON{&i.Brief}, &i.Exposure}
}

// AddInput queues a message for a run.
func (tx *Tx) AddInput(run string, m chat.Incoming, brief llm.Brief, exposure string) error {
	if m.Address == (chat.Address{}) { // A prompt came from no chat, but the stored form needs one.
		m.Address = chat.Terminal
	}
	return tx.exec(`INSERT INTO inbox (run, at, message, brief, exposure) VALUES (?, ?, ?, ?, ?)`,
		run, time.Now(), asJSON{m}, asJSON{brief}, exposure)
}

// Inputs returns what waits for a run, oldest first.
func (r *Reader) Inputs(run string) ([]Input, error) {
	return all[Input](r, `SELECT id, at, message, brief, exposure FROM inbox WHERE run = ? ORDER BY id`, run)
}

// CountInputs counts the messages that wait for a chat's turns.
func (r *Reader) CountInputs(in chat.Address) (int, error) {
	return one[int](r, `SELECT count(*) FROM runs INDEXED BY open_turns JOIN inbox ON inbox.run = runs.id
		WHERE ended = 0 AND turn > 0 AND address = ?`, in)
}

// CountRunInputs is the length of Inputs.
func (r *Reader) CountRunInputs(run string) (int, error) {
	return one[int](r, `SELECT count(*) FROM inbox WHERE run = ?`, run)
}

// MoveInputs hands a run's inputs to another, among whose own they keep their order of arrival.
func (tx *Tx) MoveInputs(from, to string) error {
	return tx.exec(`UPDATE inbox SET run = ? WHERE run = ?`, to, from)
}

// RemoveInputs removes a run's inputs up to and including an id.
func (tx *Tx) RemoveInputs(run string, through int64) error {
	return tx.exec(`DELETE FROM inbox WHERE run = ? AND id <= ?`, run, through)
}

// MarkSeen records the key of a received message, and reports false if it was known.
func (tx *Tx) MarkSeen(key string) (first bool, err error) {
	return tx.changed(`INSERT OR IGNORE INTO seen VALUES (?, '', ?)`, key, time.Now())
}

// SetSeenRun records which run a received message went to.
func (tx *Tx) SetSeenRun(key, run string) error {
	return tx.exec(`UPDATE seen SET run = ? WHERE key = ?`, run, key)
}

// SeenRun returns the run that a received message went to, or "" if it needed none.
func (r *Reader) SeenRun(key string) (string, error) {
	return one[string](r, `SELECT run FROM seen WHERE key = ?`, key)
}
