package store

import (
	"encoding/json"
	"time"

	"github.com/vigil/vigil/pkg/chat"
)

// ChangeState is how far a change has come.
type ChangeState string

// The states of a change.
const (
	ChangeBegun  ChangeState = "begun" // It may or may not have been made.
	ChangeDone   ChangeState = "done"
	ChangeUndone ChangeState = "undone"
)

// Change is one entry in the ledger of what runs have changed.
type Change struct {
	// Kind and Subject say what was changed, such as a file and its path.
	Kind, Subject string
	// Before and After are in the kind's own form. Each is empty if the subject did not exist.
	Before, After json.RawMessage
	// Destroys is set if the change deleted, emptied or trashed its subject.
	// The ledger clears it if all of the subject was a run's work.
	Destroys bool
	// Reverts is the Seq of the change that this one puts back, or 0.
	Reverts int64

	// The ledger fills in the rest. Seq orders the changes.
	Seq             int64
	Run, Root, Call string
	Chat            chat.Address
	At              time.Time
	// Exposure is the run's mark of outside content.
	Exposure string
	State    ChangeState
}

// Opposite returns the change that puts c back. Once that is done, c counts as undone.
func (c Change) Opposite() Change {
	return Change{Kind: c.Kind, Subject: c.Subject, Before: c.After, After: c.Before, Reverts: c.Seq}
}

const selectChanges = `SELECT seq, run, root, call, chat, at, kind, subject, before, after, exposure, destroys, state,
	reverts FROM changes `

func (c *Change) fields() []any {
	return []any{
		&c.Seq, &c.Run, &c.Root, &c.Call, &c.Chat, &c.At, &c.Kind, &c.Subject, (*rawText)(&c.Before),
		(*rawText)(&c.After), &c.Exposure, &c.Destroys, &c.State, &c.Reverts,
	}
}

// rawText scans JSON as it stands, and the empty string as nil.
type rawText json.RawMessage

func (r *rawText) Scan(stored any) error {
	if text, _ := stored.(string); text != "" {
		*r = rawText(text)
	}
	return nil
}

// AddChange enters a change, and returns its Seq.
func (tx *Tx) AddChange(c Change) (int64, error) {
	err := tx.exec(`INSERT INTO changes
		(run, root, call, chat, at, kind, subject, before, after, exposure, destroys, state, reverts)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
		c.Run, c.Root, c.Call, c.Chat, c.At, c.Kind, c.Subject, string(c.Before), string(c.After), c.Exposure,
		c.Destroys, c.State, c.Reverts)
	if err != nil {
		return 0, err
	}
	return one[int64](tx.Reader, `SELECT last_insert_rowid()`)
}

// RemoveBegunChange forgets a change that is still begun, and reports whether it was.
func (tx *Tx) RemoveBegunChange(seq int64) (bool, error) {
	return tx.changed(`DELETE FROM changes WHERE seq = ? AND state = 'begun'`, seq)
}

// MarkUndone records that a change has been put back. If it had itself put one back, that one is in force again.
func (tx *Tx) MarkUndone(seq int64) error {
	return tx.exec(`WITH RECURSIVE chain (seq, undone) AS (
			VALUES (?, 1) UNION ALL SELECT reverts, NOT undone FROM changes JOIN chain USING (seq) WHERE reverts != 0
		) UPDATE changes SET state = iif(chain.undone, 'undone', 'done') FROM chain WHERE changes.seq = chain.seq`, seq)
}

// BegunChanges returns the changes whose outcome is not recorded, oldest first.
func (r *Reader) BegunChanges() ([]Change, error) {
	return all[Change](r, selectChanges+`WHERE state = 'begun' ORDER BY seq`)
}

// ChangesOfKind returns all changes of one kind, oldest first.
func (r *Reader) ChangesOfKind(kind string) ([]Change, error) {
	return all[Change](r, selectChanges+`WHERE kind = ? ORDER BY seq`, kind)
}

// ChangesTo returns the changes that were made to a subject, undone or not, newest first.
func (r *Reader) ChangesTo(kind, subject string) ([]Change, error) {
	return all[Change](r, selectChanges+`WHERE kind = ? AND subject = ? AND state != 'begun' ORDER BY seq DESC`,
		kind, subject)
}
