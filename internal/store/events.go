package store

import "time"

// Event is a call of a webhook, queued for one order. It is kept until a run has handled it.
type Event struct {
	ID   int64
	At   time.Time
	Text string
}

func (e *Event) fields() []any { return []any{&e.ID, &e.At, &e.Text} }

// Burst sums up the events that wait for one origin.
type Burst struct {
	First, Last time.Time
	// Retry is when they may be offered again, or zero.
	Retry time.Time
}

func (b *Burst) fields() []any { return []any{&b.First, &b.Last, &b.Retry} }

// AddEvent queues an event for an origin.
func (tx *Tx) AddEvent(origin string, e Event) error {
	return tx.exec(`INSERT INTO events (origin, at, retry, run, text) VALUES (?, ?, 0, '', ?)`, origin, e.At, e.Text)
}

// Burst sums up an origin's events that no run holds. It is zero if there are none.
func (r *Reader) Burst(origin string) (Burst, error) {
	return one[Burst](r, `SELECT min(at), max(at), max(retry) FROM events WHERE origin = ? AND run = ''`, origin)
}

// CountEvents counts an origin's events.
func (r *Reader) CountEvents(origin string) (int, error) {
	return one[int](r, `SELECT count(*) FROM events WHERE origin = ?`, origin)
}

// Events returns an origin's oldest events.
func (r *Reader) Events(origin string, limit int) ([]Event, error) {
	return all[Event](r, `SELECT id, at, text FROM events WHERE origin = ? ORDER BY id LIMIT ?`, origin, limit)
}

// EventsOfRun returns the events that a run was given, oldest first.
func (r *Reader) EventsOfRun(origin, run string) ([]Event, error) {
	return all[Event](r, `SELECT id, at, text FROM events WHERE origin = ? AND run = ? ORDER BY id`, origin, run)
}

// AssignEvents gives a run an origin's events up to and including an id.
func (tx *Tx) AssignEvents(origin string, through int64, run string) error {
	return tx.exec(`UPDATE events SET run = ? WHERE origin = ? AND id <= ?`, run, origin, through)
}

// PostponeEvents takes an origin's events back from their run, if they have one, and has them wait until a time.
func (tx *Tx) PostponeEvents(origin string, until time.Time) error {
	return tx.exec(`UPDATE events SET run = '', retry = ? WHERE origin = ?`, until, origin)
}

// RemoveEvents removes an origin's events up to and including an id.
func (tx *Tx) RemoveEvents(origin string, through int64) error {
	return tx.exec(`DELETE FROM events WHERE origin = ? AND id <= ?`, origin, through)
}
