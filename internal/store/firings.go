package store

import "time"

// FiringsKept is the length of each origin's ledger.
const FiringsKept = 100

// Firing records one time at which an order was due, and what came of it.
type Firing struct {
	Instant, At time.Time
	// Run is empty if it needed none.
	Run, Outcome string
	Tokens       int64
}

func (f *Firing) fields() []any { return []any{&f.Instant, &f.At, &f.Run, &f.Outcome, &f.Tokens} }

// AddFiring enters an instant in an origin's ledger, and forgets all but its latest.
func (tx *Tx) AddFiring(origin string, f Firing) error {
	err := tx.exec(`INSERT OR REPLACE INTO ledger (origin, instant, at, run, outcome, tokens)
		VALUES (?, ?, ?, ?, ?, ?)`,
		origin, f.Instant, f.At, f.Run, f.Outcome, f.Tokens)
	if err != nil {
		return err
	}
	return tx.exec(`DELETE FROM ledger
		WHERE id IN (SELECT id FROM ledger WHERE origin = ? ORDER BY id DESC LIMIT -1 OFFSET ?)`, origin, FiringsKept)
}

// EndFiring records how the tree under a run has ended.
func (tx *Tx) EndFiring(origin, run, outcome string, tokens int64) error {
	return tx.exec(`UPDATE ledger SET outcome = ?, tokens = ? WHERE origin = ? AND run = ?`,
		outcome, tokens, origin, run)
}

// DropLatestFiring removes an origin's latest entry, if that has this outcome.
func (tx *Tx) DropLatestFiring(origin, outcome string) error {
	return tx.exec(`DELETE FROM ledger WHERE outcome = ? AND id = (SELECT max(id) FROM ledger WHERE origin = ?)`,
		outcome, origin)
}

// OutcomeAt returns what came of an instant, or "" if that is not in the origin's ledger.
func (r *Reader) OutcomeAt(origin string, instant time.Time) (string, error) {
	return oneOrZero[string](r, `SELECT outcome FROM ledger WHERE origin = ? AND instant = ?`, origin, instant)
}

// Firings returns an origin's latest entries, newest first.
func (r *Reader) Firings(origin string, limit int) ([]Firing, error) {
	return all[Firing](r, `SELECT instant, at, run, outcome, tokens FROM ledger WHERE origin = ?
		ORDER BY id DESC LIMIT ?`, origin, limit)
}
