package store

// MailAttempt is an attempt by a tree of runs to send one mail. It is kept until the tree ends.
type MailAttempt struct {
	// Root is the id of the tree's root, and Digest identifies the mail by its content.
	Root, Digest string
	// Outcome is empty for a mail that has not been sent.
	Outcome   string
	MessageID string
}

func (a *MailAttempt) fields() []any { return []any{&a.Root, &a.Digest, &a.Outcome, &a.MessageID} }

const selectMailAttempts = `SELECT root, digest, outcome, message_id FROM mail_attempts `

// MailAttempt returns a tree's attempt to send a mail, which is zero if there has been none.
func (r *Reader) MailAttempt(root, digest string) (MailAttempt, error) {
	return oneOrZero[MailAttempt](r, selectMailAttempts+`WHERE root = ? AND digest = ?`, root, digest)
}

// MailAttempts lists a tree's attempts.
func (r *Reader) MailAttempts(root string) ([]MailAttempt, error) {
	return all[MailAttempt](r, selectMailAttempts+`WHERE root = ?`, root)
}

// SetMailAttempt adds or replaces an attempt.
func (tx *Tx) SetMailAttempt(a MailAttempt) error {
	return tx.exec(`INSERT OR REPLACE INTO mail_attempts VALUES (?, ?, ?, ?)`, a.Root, a.Digest, a.Outcome, a.MessageID)
}

// RemoveMailAttempts forgets a tree's attempts.
func (tx *Tx) RemoveMailAttempts(root string) error {
	return tx.exec(`DELETE FROM mail_attempts WHERE root = ?`, root)
}
