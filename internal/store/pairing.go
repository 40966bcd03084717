package store

import (
	"time"

	"github.com/vigil/vigil/pkg/chat"
)

// Paired is a user who was let in by a code.
type Paired struct {
	User  chat.Address
	Name  string
	Owner bool
	At    time.Time
}

func (p *Paired) fields() []any { return []any{&p.User, &p.Name, &p.Owner, &p.At} }

// Paired lists those users, oldest first.
func (r *Reader) Paired() ([]Paired, error) {
	return all[Paired](r, `SELECT user, name, owner, at FROM paired ORDER BY rowid`)
}

// AddPaired lets a user in.
func (tx *Tx) AddPaired(p Paired) error {
	return tx.exec(`INSERT OR REPLACE INTO paired VALUES (?, ?, ?, ?)`, p.User, p.Name, p.Owner, time.Now())
}

// RemovePaired shuts a user out, and reports whether they had been paired.
func (tx *Tx) RemovePaired(user chat.Address) (bool, error) {
	return tx.changed(`DELETE FROM paired WHERE user = ?`, user)
}

// PairingCode lets one user in.
type PairingCode struct {
	Code  string
	Owner bool
	// FirstOwner marks a code that works only on a channel without an owner.
	FirstOwner bool
	Expires    time.Time
}

func (c *PairingCode) fields() []any { return []any{&c.Code, &c.Owner, &c.FirstOwner, &c.Expires} }

// PairingCodes lists the codes that have not expired.
func (r *Reader) PairingCodes() ([]PairingCode, error) {
	return all[PairingCode](r, `SELECT code, owner, first_owner, expires FROM pairing_codes WHERE expires > ?`,
		time.Now())
}

// AddPairingCode stores a new code, and starts the count of wrong guesses afresh.
func (tx *Tx) AddPairingCode(c PairingCode) error {
	if err := tx.exec(`DELETE FROM wrong_guesses`); err != nil {
		return err
	}
	return tx.exec(`INSERT INTO pairing_codes VALUES (?, ?, ?, ?)`, c.Code, c.Owner, c.Expires, c.FirstOwner)
}

// RemovePairingCode uses a code up.
func (tx *Tx) RemovePairingCode(code string) error {
	return tx.exec(`DELETE FROM pairing_codes WHERE code = ?`, code)
}

// RemovePairingCodes ends every code.
func (tx *Tx) RemovePairingCodes() error { return tx.exec(`DELETE FROM pairing_codes`) }

// Guesses counts wrong codes since the latest was made.
type Guesses struct{ ByUser, ByAll int }

func (g *Guesses) fields() []any { return []any{&g.ByUser, &g.ByAll} }

// WrongGuesses returns the counts for a user.
func (r *Reader) WrongGuesses(user chat.Address) (Guesses, error) {
	return one[Guesses](r, `SELECT coalesce(sum(count) FILTER (WHERE user = ?), 0), coalesce(sum(count), 0)
		FROM wrong_guesses`, user)
}

// AddWrongGuess counts a wrong code against a user.
func (tx *Tx) AddWrongGuess(user chat.Address) error {
	return tx.exec(`INSERT INTO wrong_guesses VALUES (?, 1) ON CONFLICT DO UPDATE SET count = count + 1`, user)
}
