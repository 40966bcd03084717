package store

import (
	"cmp"
	"strings"
	"time"

	"github.com/vigil/vigil/pkg/chat"
)

// JobPrefix begins the origin of an order that was made in a chat.
const JobPrefix = "job:"

// Order is standing work: a task of HEARTBEAT.md, or a job that was made in a chat.
type Order struct {
	// Origin never changes. The order's history, cursors and events are kept under it.
	Origin string
	Spec   OrderSpec `json:"Job"`
	// Basis is the schedule that Due was computed from, and Planned is when that was done.
	Basis   string
	Planned time.Time
	// Due is the next instant. Wake is when to act on it, which a backoff or closed hours put later.
	Due, Wake time.Time
	// Gone marks an order that has left the file, or a job that has ended. It is forgotten at Wake.
	Gone bool
	// Run is the root of its open tree, if it has one. Orders that run together have the same.
	Run string
	// Failures counts consecutive failures.
	Failures int
	OrderState
}

// InFile reports whether the order is a task of HEARTBEAT.md.
func (o Order) InFile() bool { return !strings.HasPrefix(o.Origin, JobPrefix) }

// PublicID is what users call the order.
func (o Order) PublicID() string { return cmp.Or(o.Spec.ID, strings.TrimPrefix(o.Origin, JobPrefix)) }

// OrderSpec is what an order says. For a task, the file has the last word, and this is only enough to know it again.
type OrderSpec struct {
	Name string `json:"name,omitempty"`
	Text string `json:"text"`
	// Remind sends Text as it is.
	Remind bool `json:"remind,omitempty"`
	// Repeat is a schedule. It is empty for a job that runs once, or on an event.
	Repeat string `json:"repeat,omitempty"`
	// These are the options of the same names in HEARTBEAT.md.
	Between string `json:"between,omitempty"`
	Watch   string `json:"watch,omitempty"`
	Select  string `json:"select,omitempty"`
	On      string `json:"on,omitempty"`
	Model   string `json:"model,omitempty"`
	Once    bool   `json:"once,omitempty"`
	Until   string `json:"until,omitempty"`
	// To is zero for wherever the heartbeat reports.
	To chat.Address `json:"to,omitzero"`
	// For is the person whom a reminder goes to, if not to the chat To.
	For    chat.Address `json:"for,omitzero"`
	Rights Rights       `json:"rights,omitzero"`
	// Exposure is that of the run that wrote the job. The job's runs and reminders inherit it.
	Exposure string `json:"exposure,omitempty"`

	// ID is what users call a task. A job's id is part of its origin.
	ID      string `json:"id,omitempty"`
	Heading string `json:"heading,omitempty"`
	// Options is a digest of a task's options, and Source of what it watches or listens to. Both may hold a secret.
	Options string `json:"options,omitempty"`
	Source  string `json:"source,omitempty"`
}

// OrderState is the part of an Order's state that is stored as JSON.
type OrderState struct {
	// Since is when a task's schedule was first seen, which decides the weeks of "every other tuesday".
	Since time.Time `json:"since,omitzero"`
	// Held is set while Wake is the end of a pause.
	Held bool `json:"held,omitempty"`
	// Ended marks an order that runs no more. Expired is when it ended, if only the clock said so.
	Ended   bool      `json:"ended,omitempty"`
	Expired time.Time `json:"expired,omitzero"`
	// Achieved is set when its open tree has called done.
	Achieved bool `json:"achieved,omitempty"`
	// Displaced is the plan that the order had before the clock was set back.
	Displaced Displaced `json:"displaced,omitzero"`

	// Alone keeps it from running together with others.
	Alone bool `json:"alone,omitempty"`
	// SharedAs lists the origins of the latest runs that it shared, and FailedAs is the one that has a fault.
	SharedAs []string `json:"shared_as,omitempty"`
	FailedAs string   `json:"failed_as,omitempty"`

	// Note is what its runs have written for the next one, and NoteExposure is the exposure of the writer.
	Note         string `json:"note,omitempty"`
	NoteExposure string `json:"note_exposure,omitempty"`
	// Wording is a digest of what its latest run was told to do.
	Wording string `json:"wording,omitempty"`
	// Asleep is zero unless it sleeps. Saved estimates the model calls that sleeping has saved.
	Asleep Asleep `json:"asleep,omitzero"`
	Saved  int    `json:"saved,omitempty"`
	// Repeats counts the latest runs that had nothing to tell after the same Reads, which is a digest.
	Repeats int    `json:"repeats,omitempty"`
	Reads   string `json:"reads,omitempty"`
}

// Displaced is a plan that holds again if the clock returns to where it was.
type Displaced struct {
	Planned time.Time `json:"planned"`
	Due     time.Time `json:"due"`
}

const selectOrders = `SELECT origin, spec, basis, planned, due, wake, gone, run, failures, state FROM orders `

func (o *Order) fields() []any {
	return []any{&o.Origin, asJSON{&o.Spec}, &o.Basis, &o.Planned, &o.Due, &o.Wake, &o.Gone, &o.Run, &o.Failures,
		asJSON{&o.OrderState}}
}

// SaveOrder adds or replaces an order.
func (tx *Tx) SaveOrder(o Order) error {
	return tx.exec(`INSERT INTO orders VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10) ON CONFLICT DO UPDATE
		SET spec = ?2, basis = ?3, planned = ?4, due = ?5, wake = ?6, gone = ?7, run = ?8, failures = ?9, state = ?10`,
		o.Origin, asJSON{o.Spec}, o.Basis, o.Planned, o.Due, o.Wake, o.Gone, o.Run, o.Failures, asJSON{o.OrderState})
}

// Orders returns all orders, oldest first.
func (r *Reader) Orders() ([]Order, error) { return all[Order](r, selectOrders+`ORDER BY rowid`) }

// DueOrders returns the orders that wake by now and have no open tree, earliest first.
func (r *Reader) DueOrders(now time.Time) ([]Order, error) {
	return all[Order](r, selectOrders+`WHERE run = '' AND wake <= ? ORDER BY wake, rowid`, now)
}

// NextWake returns the first time after now at which an order with no open tree wakes, or zero.
func (r *Reader) NextWake(now time.Time) (time.Time, error) {
	return one[time.Time](r, `SELECT min(wake) FROM orders WHERE run = '' AND wake > ?`, now)
}

// Order returns the order with an origin, which is zero if there is none.
func (r *Reader) Order(origin string) (Order, error) {
	return oneOrZero[Order](r, selectOrders+`WHERE origin = ?`, origin)
}

// OrdersOfRun returns the orders whose open tree has this root.
func (r *Reader) OrdersOfRun(root string) ([]Order, error) {
	return all[Order](r, selectOrders+`WHERE run = ? ORDER BY rowid`, root)
}

// ForgetOrigin removes all that is kept under an origin, except its runs, faults and usage.
func (tx *Tx) ForgetOrigin(origin string) error {
	for _, table := range []string{"orders", "ledger", "watches", "events", "reports", "sleeps"} {
		if err := tx.exec(`DELETE FROM `+table+` WHERE origin = ?`, origin); err != nil {
			return err
		}
	}
	if err := MailCursors.Delete(tx, origin); err != nil {
		return err
	}
	return tx.exec(`DELETE FROM origin_labels WHERE origin = ?1 AND NOT EXISTS (SELECT 1 FROM usage WHERE origin = ?1)
		OR origin NOT IN (SELECT origin FROM orders UNION SELECT origin FROM usage
			UNION SELECT origin FROM runs WHERE ended = 0)`, origin)
}

// CopyOrigin gives a new origin the history, cursors and events of another.
func (tx *Tx) CopyOrigin(from, to string) error {
	for table, columns := range map[string]string{
		"ledger":  "instant, at, run, outcome, tokens",
		"watches": "handled, pending",
		"events":  "at, retry, run, text",
		"reports": "text, at, exposure",
	} {
		err := tx.exec(`INSERT OR REPLACE INTO `+table+` (origin, `+columns+`)
			SELECT ?, `+columns+` FROM `+table+` WHERE origin = ? ORDER BY rowid`, to, from)
		if err != nil {
			return err
		}
	}
	return tx.CopyMailCursor(from, to)
}

// CopyMailCursor has one origin go on reading the mail where another has stopped, if that has read any.
func (tx *Tx) CopyMailCursor(from, to string) error {
	cursor, err := MailCursors.Get(tx.Reader, from)
	if err != nil || cursor == "" {
		return err
	}
	return MailCursors.Set(tx, to, cursor)
}

type originLabel struct{ origin, label string }

func (o *originLabel) fields() []any { return []any{&o.origin, &o.label} }

// SetOriginLabel names an origin for people.
func (tx *Tx) SetOriginLabel(origin, label string) error {
	return tx.exec(`INSERT INTO origin_labels VALUES (?1, ?2) ON CONFLICT DO UPDATE SET label = ?2 WHERE label != ?2`,
		origin, label)
}

// OriginLabels returns a readable name for each origin, also for one that lives on only in the sums of usage.
func (r *Reader) OriginLabels() (map[string]string, error) {
	rows, err := all[originLabel](r, `SELECT origin, label FROM origin_labels`)
	labels := map[string]string{}
	for _, row := range rows {
		labels[row.origin] = row.label
	}
	return labels, err
}
