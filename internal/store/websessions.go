package store

import (
	"time"

	"github.com/vigil/vigil/pkg/chat"
)

// WebSession is a browser that is signed in to the page.
type WebSession struct {
	ID int64 `json:"id"`
	// Path is the secret first part of the addresses under which this browser finds the page.
	Path string `json:"-"`
	// User is the owner who asked for the link.
	User    chat.Address `json:"user"`
	Browser string       `json:"browser"`
	Created time.Time    `json:"created"`
	Used    time.Time    `json:"used"`
}

const selectWebSessions = `SELECT id, path, user, browser, created, used FROM web_sessions `

func (s *WebSession) fields() []any {
	return []any{&s.ID, &s.Path, &s.User, &s.Browser, &s.Created, &s.Used}
}

// AddWebSession stores a session under the hash of its cookie.
func (tx *Tx) AddWebSession(cookieHash string, s WebSession) error {
	return tx.exec(`INSERT INTO web_sessions (cookie_hash, path, user, browser, created, used)
		VALUES (?1, ?2, ?3, ?4, ?5, ?5)`,
		cookieHash, s.Path, s.User, s.Browser, time.Now())
}

// WebSession returns the session of a cookie, if it has been used since a time.
func (r *Reader) WebSession(cookieHash string, since time.Time) (WebSession, error) {
	return one[WebSession](r, selectWebSessions+`WHERE cookie_hash = ? AND used >= ?`, cookieHash, since)
}

// WebSessions lists those that have been used since a time, oldest first.
func (r *Reader) WebSessions(since time.Time) ([]WebSession, error) {
	return all[WebSession](r, selectWebSessions+`WHERE used >= ? ORDER BY id`, since)
}

// TouchWebSession records that a session is in use.
func (tx *Tx) TouchWebSession(id int64) error {
	return tx.exec(`UPDATE web_sessions SET used = ? WHERE id = ?`, time.Now(), id)
}

// RemoveWebSession ends a session, and reports whether there was one.
func (tx *Tx) RemoveWebSession(id int64) (bool, error) {
	return tx.changed(`DELETE FROM web_sessions WHERE id = ?`, id)
}

// RemoveWebSessions ends the sessions that were last used before a time.
func (tx *Tx) RemoveWebSessions(before time.Time) error {
	return tx.exec(`DELETE FROM web_sessions WHERE used < ?`, before)
}

// RemoveAllWebSessions ends every session.
func (tx *Tx) RemoveAllWebSessions() error { return tx.exec(`DELETE FROM web_sessions`) }
