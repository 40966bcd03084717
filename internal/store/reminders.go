package store

import (
	"time"

	"github.com/vigil/vigil/pkg/chat"
)

// AddSentReminder keeps a reminder's text for its buttons, and forgets those that were sent before a time.
func (tx *Tx) AddSentReminder(key string, m Outgoing, sent, forgetBefore time.Time) error {
	if err := tx.exec(`DELETE FROM sent_reminders WHERE sent < ?`, forgetBefore); err != nil {
		return err
	}
	return tx.exec(`INSERT INTO sent_reminders VALUES (?, ?, ?, ?, ?)`, key, m.To, m.Text, sent, m.Exposure)
}

// SentReminderExposure returns the exposure of a reminder that was sent.
func (r *Reader) SentReminderExposure(key string) (string, error) {
	return oneOrZero[string](r, `SELECT exposure FROM sent_reminders WHERE key = ?`, key)
}

// TakeSentReminder removes a reminder that went to a chat, and returns its text. It is empty if there is none.
func (tx *Tx) TakeSentReminder(key string, to chat.Address) (string, error) {
	text, err := oneOrZero[string](tx.Reader, `SELECT text FROM sent_reminders WHERE key = ? AND chat = ?`, key, to)
	if err != nil {
		return "", err
	}
	return text, tx.exec(`DELETE FROM sent_reminders WHERE key = ? AND chat = ?`, key, to)
}
