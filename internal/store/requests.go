package store

import (
	"encoding/json"
	"time"

	"github.com/vigil/vigil/pkg/chat"
)

// Verdict is what has become of a request.
type Verdict string

// The verdicts.
const (
	Pending  Verdict = "pending"
	Allowed  Verdict = "allowed"
	Denied   Verdict = "denied"
	Answered Verdict = "answered"
	Expired  Verdict = "expired"
)

// Request is something that waits for a person: an approval, a held change, a question.
type Request struct {
	ID   string `json:"id"`
	Kind string `json:"kind"`
	// Run is the run that waits for the answer, if one does.
	Run string `json:"run,omitempty"`
	// Key tells a run's requests apart. Without a run, it names where the request comes from.
	Key string `json:"-"`
	// Chat is where it is asked.
	Chat chat.Address `json:"chat,omitzero"`

	// Title says who wants what, Subject is exactly what is to be judged, and Reason says why it is asked.
	Title   string `json:"title"`
	Subject string `json:"subject,omitempty"`
	Reason  string `json:"reason,omitempty"`
	// Choices are ready answers to a question.
	Choices []string `json:"choices,omitempty"`
	// Always is what the answer "always" allows for good.
	Always Permission `json:"-"`
	// Details belong to the kind.
	Details json.RawMessage `json:"-"`

	Created time.Time `json:"created"`
	// Expires is zero for a request that waits for ever.
	Expires time.Time `json:"expires,omitzero"`
	Verdict Verdict   `json:"verdict"`
	// Answer is the text that a question was Answered with.
	Answer string `json:"answer,omitempty"`
	// Exposure is the mark of the run that made it.
	Exposure string `json:"-"`
}

const selectRequests = `SELECT id, kind, run, key, address, title, subject, reason, choices, always, details, created,
	expires, verdict, answer, exposure FROM requests `

func (q *Request) fields() []any {
	return []any{&q.ID, &q.Kind, &q.Run, &q.Key, &q.Chat, &q.Title, &q.Subject, &q.Reason, asJSON{&q.Choices},
		asJSON{&q.Always}, asJSON{&q.Details}, &q.Created, &q.Expires, &q.Verdict, &q.Answer, &q.Exposure}
}

// AddRequest stores an open request. If its id is there already, only the wording is renewed, and it reports false.
func (tx *Tx) AddRequest(q Request) (added bool, err error) {
	known, err := tx.changed(`UPDATE requests SET title = ?, subject = ?, reason = ?, always = ? WHERE id = ?`,
		q.Title, q.Subject, q.Reason, asJSON{q.Always}, q.ID)
	if err != nil || known {
		return false, err
	}
	// Its details may hold what the run has read and not yet stored.
	if err := tx.ExposeRun(q.Run, q.Exposure); err != nil {
		return false, err
	}
	return true, tx.exec(`INSERT INTO requests VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 'pending', '', ?)`,
		q.ID, q.Kind, q.Run, q.Key, q.Chat, q.Title, q.Subject, q.Reason, asJSON{q.Choices}, asJSON{q.Always},
		asJSON{q.Details}, time.Now(), q.Expires, q.Exposure)
}

// Request returns a request by its id.
func (r *Reader) Request(id string) (Request, error) {
	return one[Request](r, selectRequests+`WHERE id = ?`, id)
}

// SameRequest returns the stored request with q's run, key, kind and subject.
func (r *Reader) SameRequest(q Request) (Request, error) {
	return one[Request](r, selectRequests+`WHERE run = ? AND key = ? AND kind = ? AND subject = ?`,
		q.Run, q.Key, q.Kind, q.Subject)
}

// OpenRequestOf returns the request that a run waits for.
func (r *Reader) OpenRequestOf(run string) (Request, error) {
	return one[Request](r, selectRequests+`WHERE run = ? AND run != '' AND verdict = 'pending'
		ORDER BY rowid DESC LIMIT 1`, run)
}

// RequestsOf lists an open run's requests, whatever their verdicts, oldest first.
func (r *Reader) RequestsOf(run string) ([]Request, error) {
	return all[Request](r, selectRequests+`WHERE run = ? ORDER BY rowid`, run)
}

// OpenRequests lists all that wait for an answer, oldest first.
func (r *Reader) OpenRequests() ([]Request, error) {
	return all[Request](r, selectRequests+`WHERE verdict = 'pending' ORDER BY rowid`)
}

// OpenRequestsIn lists the latest open requests that were asked in a chat, or that hold up one of its turns,
// newest first.
func (r *Reader) OpenRequestsIn(in chat.Address, limit int) ([]Request, error) {
	return all[Request](r, selectRequests+`WHERE verdict = 'pending'
		AND (address = ?1 OR run IN (
			SELECT id FROM runs INDEXED BY open_turns WHERE ended = 0 AND turn > 0 AND address = ?1))
		ORDER BY rowid DESC LIMIT ?2`, in, limit)
}

// RequestsOfKind lists a kind's requests that have no run, whatever their verdicts, oldest first.
func (r *Reader) RequestsOfKind(kind string) ([]Request, error) {
	return all[Request](r, selectRequests+`WHERE run = '' AND kind = ? ORDER BY rowid`, kind)
}

// CountOpenRequests counts the open requests with q's run, key and kind.
func (r *Reader) CountOpenRequests(q Request) (int, error) {
	return one[int](r, `SELECT count(*) FROM requests WHERE run = ? AND key = ? AND kind = ? AND verdict = 'pending'`,
		q.Run, q.Key, q.Kind)
}

// NextToExpire returns the open request that expires first.
func (r *Reader) NextToExpire() (Request, error) {
	return one[Request](r, selectRequests+`WHERE verdict = 'pending' AND expires > 0 ORDER BY expires LIMIT 1`)
}

// SettleRequest stores a request's verdict and answer.
func (tx *Tx) SettleRequest(q Request) error {
	return tx.exec(`UPDATE requests SET verdict = ?, answer = ? WHERE id = ?`, q.Verdict, q.Answer, q.ID)
}

// Outcome says what became of a request, for a page that still shows it.
type Outcome struct {
	ID      string    `json:"id"`
	Created time.Time `json:"created"`
	Text    string    `json:"outcome"`
}

func (o *Outcome) fields() []any { return []any{&o.ID, &o.Created, &o.Text} }

// Outcomes says what became of the latest hundred requests, oldest first.
func (r *Reader) Outcomes() ([]Outcome, error) {
	return all[Outcome](r, `SELECT id, created, text FROM outcomes
		WHERE seq > (SELECT max(seq) - 100 FROM outcomes) ORDER BY seq`)
}

// RecordOutcome keeps what became of a request, wherever it was answered: in the page's chat if it was put there,
// and among the Outcomes. A later one overrules it.
func (tx *Tx) RecordOutcome(q Request, text string) error {
	err := tx.exec(`INSERT INTO outcomes (id, created, text) VALUES (?, ?, ?)`, q.ID, q.Created, text)
	if err != nil {
		return err
	}
	return tx.exec(`UPDATE web_requests SET outcome = ? WHERE id = ? AND created = ?`, text, q.ID, q.Created)
}

// RemoveRequest forgets a request.
func (tx *Tx) RemoveRequest(id string) error { return tx.exec(`DELETE FROM requests WHERE id = ?`, id) }

// WithdrawRequests forgets a kind's requests that have a key and no run.
func (tx *Tx) WithdrawRequests(kind, key string) error {
	return tx.exec(`DELETE FROM requests WHERE run = '' AND key = ? AND kind = ?`, key, kind)
}
