package store

import (
	"time"

	"github.com/vigil/vigil/pkg/chat"
)

// JobSpec is a reminder or a prompt that was scheduled in a chat, or imported.
type JobSpec struct {
	Name string `json:"name,omitempty"`
	Text string `json:"text"`
	// Remind sends Text as it is.
	Remind bool `json:"remind,omitempty"`
	// Repeat is a schedule, or empty for a job that runs once.
	Repeat string `json:"repeat,omitempty"`
	// Between, Watch, Select, On, Once and Until are as the options of those names in HEARTBEAT.md.
	// A job with On has no Repeat.
	Between string `json:"between,omitempty"`
	Watch   string `json:"watch,omitempty"`
	Select  string `json:"select,omitempty"`
	On      string `json:"on,omitempty"`
	Once    bool   `json:"once,omitempty"`
	Until   string `json:"until,omitempty"`
	// To is zero for wherever the heartbeat reports.
	To chat.Address `json:"to,omitzero"`
	// For is the person whom a reminder goes to, if not to the chat To.
	For    chat.Address `json:"for,omitzero"`
	Rights Rights       `json:"rights"`
	// Exposure is that of the run that wrote the job. The job's runs and reminders inherit it.
	Exposure string `json:"exposure,omitempty"`
}

// Plan is the scheduling state of a job, or of a batch of tasks in HEARTBEAT.md.
type Plan struct {
	Origin string
	// Job is nil for a batch.
	Job *JobSpec
	// Basis is the schedule that Due was computed from, and Planned is when that was done.
	Basis   string
	Planned time.Time
	// Due is the next instant. Wake is when to act on it, which a backoff or closed hours put later.
	Due, Wake time.Time
	// Gone marks a batch that has left the file. It is forgotten at Wake.
	Gone bool
	// Run is the root of its open tree, if it has one.
	Run string
	// Failures counts consecutive failures.
	Failures int
	PlanState
}

// PlanState is the part of a Plan that is stored as JSON.
type PlanState struct {
	// Since is when a batch was first seen, which decides the weeks of "every other tuesday".
	Since time.Time `json:"since,omitzero"`
	// Held is set while Wake is the end of a pause.
	Held bool `json:"held,omitempty"`
	// EndsAfterRun ends the order when its open tree ends. EndsAfterReport does so only if the tree has reported.
	EndsAfterRun    bool `json:"ends_after_run,omitempty"`
	EndsAfterReport bool `json:"ends_after_report,omitempty"`
	// Ended marks a batch that is still in the file, and runs no more.
	Ended bool `json:"ended,omitempty"`
}

const selectPlans = `SELECT origin, job, basis, planned, due, wake, gone, run, failures, state FROM plans `

func (p *Plan) fields() []any {
	return []any{&p.Origin, asJSON{&p.Job}, &p.Basis, &p.Planned, &p.Due, &p.Wake, &p.Gone, &p.Run, &p.Failures,
		asJSON{&p.PlanState}}
}

// SavePlan adds or replaces a plan. A job whose text or watch has changed gets this write's exposure.
func (tx *Tx) SavePlan(p Plan) error {
	if p.Job != nil && tx.exposure != "" {
		was, err := tx.Plan(p.Origin)
		if err != nil {
			return err
		}
		old := was.Job
		if old == nil || old.Text != p.Job.Text || old.Watch != p.Job.Watch || old.Select != p.Job.Select {
			p.Job.Exposure = tx.exposure
		}
	}
	return tx.exec(`INSERT INTO plans VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10) ON CONFLICT DO UPDATE
		SET job = ?2, basis = ?3, planned = ?4, due = ?5, wake = ?6, gone = ?7, run = ?8, failures = ?9, state = ?10`,
		p.Origin, asJSON{p.Job}, p.Basis, p.Planned, p.Due, p.Wake, p.Gone, p.Run, p.Failures, asJSON{p.PlanState})
}

// Plans returns all plans, oldest first.
func (r *Reader) Plans() ([]Plan, error) { return all[Plan](r, selectPlans+`ORDER BY rowid`) }

// DuePlans returns the plans that wake by now and have no open tree, earliest first.
func (r *Reader) DuePlans(now time.Time) ([]Plan, error) {
	return all[Plan](r, selectPlans+`WHERE run = '' AND wake <= ? ORDER BY wake, rowid`, now)
}

// NextWake returns the first time after now at which a plan with no open tree wakes, or zero.
func (r *Reader) NextWake(now time.Time) (time.Time, error) {
	return one[time.Time](r, `SELECT min(wake) FROM plans WHERE run = '' AND wake > ?`, now)
}

// Plan returns an origin's plan, which is zero if it has none.
func (r *Reader) Plan(origin string) (Plan, error) {
	return oneOrZero[Plan](r, selectPlans+`WHERE origin = ?`, origin)
}

// PlanOfRun returns the plan whose open tree has this root, which is zero if there is none.
func (r *Reader) PlanOfRun(root string) (Plan, error) {
	return oneOrZero[Plan](r, selectPlans+`WHERE run = ?`, root)
}

// ForgetOrigin removes all that is kept for a batch or job, except its runs and usage.
func (tx *Tx) ForgetOrigin(origin string) error {
	for _, query := range []string{
		`DELETE FROM plans WHERE origin = ?`,
		`DELETE FROM ledger WHERE origin = ?`,
		`DELETE FROM watches WHERE origin = ?`,
		`DELETE FROM events WHERE origin = ?`,
		`DELETE FROM reports WHERE origin = ?`,
	} {
		if err := tx.exec(query, origin); err != nil {
			return err
		}
	}
	if err := MailCursors.Delete(tx, origin); err != nil {
		return err
	}
	return tx.exec(`DELETE FROM origin_labels
		WHERE origin NOT IN (SELECT origin FROM plans UNION SELECT origin FROM usage)`)
}

// CopyMemory replaces one origin's reports with another's, and its watch's last result too if watched is set.
func (tx *Tx) CopyMemory(from, to string, watched bool) error {
	err := tx.exec(`DELETE FROM reports WHERE origin = ?`, to)
	if err == nil {
		err = tx.exec(`INSERT INTO reports (origin, text, at, exposure) SELECT ?2, text, at, exposure FROM reports
			WHERE origin = ?1 ORDER BY id`, from, to)
	}
	if err != nil || !watched {
		return err
	}
	return tx.exec(`INSERT OR REPLACE INTO watches (origin, handled, pending) SELECT ?2, handled, '' FROM watches
		WHERE origin = ?1`, from, to)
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
