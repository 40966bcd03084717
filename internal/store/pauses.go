package store

import (
	"time"

	"github.com/vigil/vigil/pkg/chat"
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

// AddSentReminder keeps a reminder's text for its buttons, and forgets those that were sent before a time.
func (tx *Tx) AddSentReminder(key string, m Outgoing, sent, forgetBefore time.Time) error {
	if err := tx.exec(`DELETE FROM sent_reminders WHERE sent < ?`, forgetBefore); err != nil {
		return err
	}
	return tx.exec(`INSERT INTO sent_reminders VALUES (?, ?, ?, ?, ?)`, key, m.To, m.Text, sent, m.Exposure)
}

// SentReminderExposure returns the exposure of a reminder that was sent. It is wary of one that it has forgotten.
func (r *Reader) SentReminderExposure(key string) (string, error) {
	return one[string](r, `SELECT coalesce((SELECT exposure FROM sent_reminders WHERE key = ?),
		'an old reminder')`, key)
}

// MoveSentReminder lets another chat use a reminder's buttons, once its message has been passed on to there.
func (tx *Tx) MoveSentReminder(key string, to chat.Address) error {
	return tx.exec(`UPDATE sent_reminders SET chat = ? WHERE key = ?`, to, key)
}

// TakeSentReminder removes a reminder that went to a chat, and returns its text. It is empty if there is none.
func (tx *Tx) TakeSentReminder(key string, to chat.Address) (string, error) {
	text, err := oneOrZero[string](tx.Reader, `SELECT text FROM sent_reminders WHERE key = ? AND chat = ?`, key, to)
	if err != nil {
		return "", err
	}
	return text, tx.exec(`DELETE FROM sent_reminders WHERE key = ? AND chat = ?`, key, to)
}
