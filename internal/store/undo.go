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
		) UPDATE changes SET state = iif(chain.undone, 'undone', 'done'), claim = iif(chain.undone, claim, '')
		FROM chain WHERE changes.seq = chain.seq`, seq)
}

// BegunChanges returns the changes whose outcome is not recorded, oldest first.
func (r *Reader) BegunChanges() ([]Change, error) {
	return all[Change](r, selectChanges+`WHERE state = 'begun' ORDER BY seq`)
}

// ChangesTo returns the changes that were made to a subject, undone or not, newest first.
func (r *Reader) ChangesTo(kind, subject string) ([]Change, error) {
	return all[Change](r, selectChanges+`WHERE kind = ? AND subject = ? AND state != 'begun' ORDER BY seq DESC`,
		kind, subject)
}

// ChangesUnder returns what a run and its descendants have changed, undone or not, newest first.
// Once their trace is gone, only a root still has its descendants.
func (r *Reader) ChangesUnder(run string) ([]Change, error) {
	return all[Change](r, selectChanges+`WHERE state != 'begun' AND (root = ?1 OR run IN (
		WITH RECURSIVE family (id, root) AS (
			SELECT ?1, (SELECT root FROM runs WHERE id = ?1 AND parent != '')
			UNION ALL SELECT runs.id, runs.root FROM runs JOIN family ON runs.root = family.root AND parent = family.id
		) SELECT id FROM family)) ORDER BY seq DESC`, run)
}

// RootsToUndo returns the trees in a chat with a change that no undo has made or taken up, latest first.
func (r *Reader) RootsToUndo(in chat.Address) ([]string, error) {
	return all[string](r, `SELECT root FROM changes WHERE chat = ? AND state = 'done' AND reverts = 0 AND claim = ''
		GROUP BY root ORDER BY max(seq) DESC`, in)
}

// ClaimChange records that an undo has taken up a change.
func (tx *Tx) ClaimChange(seq int64, undo string) error {
	return tx.exec(`UPDATE changes SET claim = ? WHERE seq = ?`, undo, seq)
}

// ClaimedChanges returns the changes that an undo has taken up, newest first.
func (r *Reader) ClaimedChanges(undo string) ([]Change, error) {
	return all[Change](r, selectChanges+`WHERE claim = +? AND claim != '' ORDER BY seq DESC`, undo)
}

const untold = `destroys AND NOT told AND state != 'begun'`

// RunsWithUntoldChanges returns the runs that have destroyed something of which their chat has not heard.
func (r *Reader) RunsWithUntoldChanges() ([]string, error) {
	return all[string](r, `SELECT DISTINCT run FROM changes WHERE `+untold)
}

// TakeUntoldChanges returns what a run has destroyed unannounced, oldest first, and marks it as told.
func (tx *Tx) TakeUntoldChanges(run string) ([]Change, error) {
	changes, err := all[Change](tx.Reader, selectChanges+`WHERE run = ? AND `+untold+` ORDER BY seq`, run)
	if err != nil {
		return nil, err
	}
	return changes, tx.exec(`UPDATE changes SET told = 1 WHERE run = ? AND `+untold, run)
}

// OldChanges are the changes of trees that have changed nothing since. A tree goes whole, so none is undone in part.
var OldChanges = Aging{`SELECT DISTINCT root FROM changes AS c WHERE at < ?1
	AND NOT EXISTS (SELECT 1 FROM changes WHERE root = c.root AND (at >= ?1 OR state = 'begun'))`,
	[]string{`DELETE FROM changes WHERE root = ?`}}

// StateOfChange returns how far a change has come, or "" if it has left the ledger.
func (r *Reader) StateOfChange(seq int64) (ChangeState, error) {
	return oneOrZero[ChangeState](r, `SELECT state FROM changes WHERE seq = ?`, seq)
}
