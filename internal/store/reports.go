package store

import "time"

const reportsKept = 5

// Report is something that a recurring task has said.
type Report struct {
	At   time.Time
	Text string
	// Exposure is that of the run that said it.
	Exposure string
}

func (r *Report) fields() []any { return []any{&r.At, &r.Text, &r.Exposure} }

// AddReport records what a recurring task has said, and forgets all but its latest few.
func (tx *Tx) AddReport(origin, text, exposure string) error {
	return tx.CopyReport(origin, Report{At: time.Now(), Text: text, Exposure: exposure})
}

// CopyReport is AddReport for what was said under another origin.
func (tx *Tx) CopyReport(origin string, r Report) error {
	err := tx.exec(`INSERT OR REPLACE INTO reports (origin, text, at, exposure) VALUES (?, ?, ?, ?)`,
		origin, r.Text, r.At, r.Exposure)
	if err != nil {
		return err
	}
	return tx.exec(`DELETE FROM reports
		WHERE id IN (SELECT id FROM reports WHERE origin = ? ORDER BY id DESC LIMIT -1 OFFSET ?)`, origin, reportsKept)
}

// Reports returns what a recurring task has last said, oldest first.
func (r *Reader) Reports(origin string) ([]Report, error) {
	return all[Report](r, `SELECT at, text, exposure FROM reports WHERE origin = ? ORDER BY id`, origin)
}
