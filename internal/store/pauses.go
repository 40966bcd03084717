package store

import (
	"time"
)

// Pause is a time in which an order does not run.
type Pause struct {
	// Subject is the id of an order, or a word that stands for a set of orders.
	Subject string
	// Skip is set if the user skipped one run or some days, rather than pausing.
	Skip         bool
	Start, Until time.Time
}

func (p *Pause) fields() []any { return []any{&p.Subject, &p.Skip, &p.Start, &p.Until} }

// AddPause stores one more pause or skip, unless it is there already.
func (tx *Tx) AddPause(p Pause) error {
	if err := tx.RemovePause(p); err != nil {
		return err
	}
	return tx.exec(`INSERT INTO pauses VALUES (?, ?, ?, ?)`, p.Subject, p.Skip, p.Start, p.Until)
}

// Pauses returns all pauses, earliest first.
func (r *Reader) Pauses() ([]Pause, error) {
	return all[Pause](r, `SELECT subject, skip, start, until FROM pauses ORDER BY start`)
}

// RemovePause takes back one pause or skip.
func (tx *Tx) RemovePause(p Pause) error {
	return tx.exec(`DELETE FROM pauses WHERE subject = ? AND skip = ? AND start = ? AND until = ?`,
		p.Subject, p.Skip, p.Start, p.Until)
}

// RemovePauses takes back a subject's pauses and skips.
func (tx *Tx) RemovePauses(subject string) error {
	return tx.exec(`DELETE FROM pauses WHERE subject = ?`, subject)
}

// ForgetPauses removes those that ended before a time.
func (tx *Tx) ForgetPauses(before time.Time) error {
	return tx.exec(`DELETE FROM pauses WHERE until < ?`, before)
}
