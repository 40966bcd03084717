package store

import (
	"slices"
	"time"

	"github.com/vigil/vigil/pkg/chat"
)

// outageGap is the longest time between two failures that still count as one outage.
const outageGap = 25 * time.Hour

// RaiseFault records that origin is failing, and reports whether the chat should be told.
// It should not if the origin was failing already, or if another origin has failed for the same cause
// within outageGap and no run has succeeded since.
func (tx *Tx) RaiseFault(in chat.Address, cause, origin string) (news bool, err error) {
	now := time.Now()
	news, err = one[bool](tx.Reader, `SELECT count(*) = 0 FROM faults
		WHERE address = ? AND (origin = ? OR cause = ? AND at > ?
		AND NOT EXISTS (SELECT 1 FROM runs WHERE parent = '' AND ended > 0 AND ended > faults.at
			AND created > faults.at AND status = 'done' AND steps > 0
			AND NOT EXISTS (SELECT 1 FROM runs AS child WHERE child.root = runs.id AND child.status != 'done')))`,
		in, origin, cause, now.Add(-outageGap))
	if err != nil {
		return false, err
	}
	return news, tx.exec(`INSERT INTO faults (address, cause, origin, announced, at) VALUES (?, ?, ?, ?, ?)
		ON CONFLICT DO UPDATE SET at = excluded.at`, in, cause, origin, news, now)
}

// Fault is a lasting failure. Notice is its latest description.
type Fault struct{ Origin, Notice string }

func (f *Fault) fields() []any { return []any{&f.Origin, &f.Notice} }

// DescribeFault stores the description of an origin's faults.
func (tx *Tx) DescribeFault(f Fault) error {
	return tx.exec(`UPDATE faults SET notice = ? WHERE origin = ?`, f.Notice, f.Origin)
}

// Faults lists the origins that have not recovered, the latest to fail first.
func (r *Reader) Faults() ([]Fault, error) {
	return all[Fault](r, `SELECT origin, notice FROM faults GROUP BY origin ORDER BY max(at) DESC`)
}

// ClearFaults records that origin works again, and reports whether a chat had been told that it did not.
// It also forgets the unannounced faults of other origins with the same cause, so that a new failure is announced.
func (tx *Tx) ClearFaults(origin string) (announced bool, err error) {
	err = tx.exec(`DELETE FROM faults WHERE NOT announced AND origin != ?1
		AND (address, cause) IN (SELECT address, cause FROM faults WHERE origin = ?1)`, origin)
	if err != nil {
		return false, err
	}
	told, err := all[bool](tx.Reader, `DELETE FROM faults WHERE origin = ? RETURNING announced`, origin)
	return slices.Contains(told, true), err
}

// FaultCauses lists the causes of an origin's faults.
func (r *Reader) FaultCauses(origin string) ([]string, error) {
	return all[string](r, `SELECT DISTINCT cause FROM faults WHERE origin = ?`, origin)
}

// SetFaults replaces an origin's faults with ones that the chat has been told of.
func (tx *Tx) SetFaults(in chat.Address, origin string, causes []string) error {
	err := tx.exec(`DELETE FROM faults WHERE origin = ?`, origin)
	for _, cause := range causes {
		if err == nil {
			err = tx.exec(`INSERT OR IGNORE INTO faults (address, cause, origin, announced, at) VALUES (?, ?, ?, 1, ?)`,
				in, cause, origin, time.Now())
		}
	}
	return err
}

// MoveFaults charges one origin's faults to another.
func (tx *Tx) MoveFaults(from, to string) error {
	return tx.exec(`UPDATE OR REPLACE faults SET origin = ? WHERE origin = ?`, to, from)
}
