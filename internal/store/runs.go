package store

import (
	"time"

	"github.com/vigil/vigil/internal/sandbox"
	"github.com/vigil/vigil/pkg/chat"
	"github.com/vigil/vigil/pkg/llm"
)

// Kind says what started a run. What follows from that stands in the table of package run.
type Kind string

// The kinds of run.
const (
	Turn      Kind = "turn"      // An answer in a chat.
	Compact   Kind = "compact"   // A summary of a chat, on /compact.
	Undo      Kind = "undo"      // The putting back of what a run changed.
	Heartbeat Kind = "heartbeat" // The tasks of HEARTBEAT.md that are due.
	Job       Kind = "job"       // A job from a chat or a script.
	Spawn     Kind = "spawn"     // One task in the background.
	Interpret Kind = "interpret" // One request, in which a model reads HEARTBEAT.md.
	Speech    Kind = "speech"    // A text that is read aloud.
	Command   Kind = "command"   // A shell command in the background.
	Subagent  Kind = "subagent"  // One task for a parent that waits.
	Explore   Kind = "task"      // A search of files for a parent that waits.
)

// Status is where a run stands.
type Status string

// The statuses of a run. The last three are final.
const (
	Queued  Status = "queued"
	Running Status = "running"
	Waiting Status = "waiting" // Parked, until a request has its verdict.
	Done    Status = "done"
	Failed  Status = "failed"
	Stopped Status = "stopped"
)

// Cause is why a run failed.
type Cause string

// The causes of a failure.
const (
	OverBudget  Cause = "budget"
	TimedOut    Cause = "timeout"
	OutOfSteps  Cause = "steps"
	NoAnswer    Cause = "no_answer"
	ModelFailed Cause = "model"
	// NotAdmitted is for a run whose user is no longer let in.
	NotAdmitted Cause = "not_admitted"
	// CommandFailed is for a background command, whose run counts as done all the same.
	CommandFailed Cause = "command"
	// Stuck is for a run that was resumed again and again without progress.
	Stuck      Cause = "stuck"
	OtherCause Cause = "other"
)

// Rights is a grant with its derivation, so that today's config can narrow it again.
type Rights struct {
	// User is on whose behalf the tree runs. It is zero for HEARTBEAT.md, which is the owner's.
	User  chat.Address `json:"user,omitzero"`
	Group bool         `json:"group,omitempty"`
	// Targets are the agents that the work was handed through since, "default" included.
	Targets []string      `json:"targets,omitempty"`
	Grant   sandbox.Grant `json:"grant"`
	// Model is the one that an order has named in place of its agent's.
	Model string `json:"model,omitempty"`
}

// Run is the record of one unit of work.
type Run struct {
	// Seq orders runs by creation.
	Seq              int64
	ID, Parent, Root string
	// Call names the parent's call that started it.
	Call  string
	Depth int
	Kind  Kind
	Label string
	Agent string
	// Rights, Address, Origin and Background are fixed at creation, and inherited.
	Rights  Rights
	Address chat.Address
	// Origin is the key of the recurring batch or job that started the tree, if one did.
	Origin string
	// Background runs count against the daily budget.
	Background bool
	// Turn is its number in the chat, or 0 if it is no part of the conversation.
	Turn int64

	Status                  Status
	Created, Started, Ended time.Time
	// Worked leaves out queueing, approvals and downtime.
	Worked time.Duration
	Steps  int
	Usage  llm.Usage
	Cost   float64
	// Result is the final text, or what went wrong.
	Result string
	// Cause is set if it has failed.
	Cause Cause
	// ContinuedAfter is the id of its last step before a follow-up continued it, or 0.
	ContinuedAfter int64
	// Reopened is set on a root whose tree had ended before one of its runs was continued.
	Reopened bool
	// Exposure is the first source of outside content in it, if there is one.
	Exposure string
}

// Open reports whether the run has yet to end.
func (r Run) Open() bool { return r.Ended.IsZero() }

const selectRuns = `SELECT seq, id, parent, root, call, depth, kind, label, agent, rights, address, origin, background,
	turn, status, created, started, ended, worked, steps, input, cache_read, cache_write, output, cost, result, cause,
	continued_after, reopened, exposure FROM runs `

func (r *Run) fields() []any {
	return []any{&r.Seq, &r.ID, &r.Parent, &r.Root, &r.Call, &r.Depth, &r.Kind, &r.Label, &r.Agent, asJSON{&r.Rights},
		&r.Address, &r.Origin, &r.Background, &r.Turn, &r.Status, &r.Created, &r.Started, &r.Ended, &r.Worked, &r.Steps,
		&r.Usage.Input, &r.Usage.CacheRead, &r.Usage.CacheWrite, &r.Usage.Output, &r.Cost, &r.Result, &r.Cause,
		&r.ContinuedAfter, &r.Reopened, &r.Exposure}
}

// AddRun queues a run.
func (tx *Tx) AddRun(r Run) error {
	return tx.exec(`INSERT INTO runs (id, parent, root, call, depth, kind, label, agent, rights, address, origin,
		background, turn, created, exposure)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
		r.ID, r.Parent, r.Root, r.Call, r.Depth, r.Kind, r.Label, r.Agent, asJSON{r.Rights}, r.Address, r.Origin,
		r.Background, r.Turn, time.Now(), r.Exposure)
}

// Advance notes that a run has made progress, and reports false if it has ended meanwhile.
func (tx *Tx) Advance(id string, worked time.Duration) (open bool, err error) {
	return tx.changed(`UPDATE runs SET status = 'running', started = iif(started = 0, ?, started), worked = ?,
		resumes = 0 WHERE id = ? AND ended = 0`, time.Now(), worked, id)
}

// EndRun gives a run its final status, and reports false if it had one already.
func (tx *Tx) EndRun(id string, status Status, cause Cause, result string) (wasOpen bool, err error) {
	wasOpen, err = tx.changed(`UPDATE runs SET status = ?, cause = ?, result = ?, ended = ? WHERE id = ? AND ended = 0`,
		status, cause, result, time.Now(), id)
	if err != nil {
		return false, err
	}
	if err := tx.exec(`DELETE FROM begun WHERE run = ?`, id); err != nil {
		return false, err
	}
	return wasOpen, tx.exec(`DELETE FROM requests WHERE run = ?`, id)
}

// CountResume notes that a run is picked up again, and returns how often that has happened since it last advanced.
func (tx *Tx) CountResume(id string) (int, error) {
	return one[int](tx.Reader, `UPDATE runs SET resumes = resumes + 1 WHERE id = ? RETURNING resumes`, id)
}

// Run returns a run by its id.
func (r *Reader) Run(id string) (Run, error) { return one[Run](r, selectRuns+`WHERE id = ?`, id) }

// Child returns the run that a parent's call started.
func (r *Reader) Child(parent Run, call string) (Run, error) {
	return one[Run](r, selectRuns+`WHERE root = ? AND +parent = ? AND call = ?`, parent.Root, parent.ID, call)
}

// Tree returns a root and its descendants, oldest first.
func (r *Reader) Tree(root string) ([]Run, error) {
	return all[Run](r, selectRuns+`WHERE root = ? ORDER BY seq`, root)
}

// Census counts the runs of a tree.
type Census struct{ Children, Open int }

func (c *Census) fields() []any { return []any{&c.Children, &c.Open} }

// Census counts the runs under a root, itself included where it is open. It leaves out speech.
func (r *Reader) Census(root string) (Census, error) {
	return one[Census](r, `SELECT count(*) FILTER (WHERE parent != ''), count(*) FILTER (WHERE ended = 0) FROM runs
		WHERE root = ? AND kind != 'speech'`, root)
}

// CountFailedSpawns counts the spawned runs under a root that have failed, leaving out those that were over budget.
func (r *Reader) CountFailedSpawns(root string) (int, error) {
	return one[int](r, `SELECT count(*) FROM runs
		WHERE root = ? AND kind = 'spawn' AND status = 'failed' AND cause != ?`, root, OverBudget)
}

// AwaitedChildren returns the open runs that a parent is waiting for.
func (r *Reader) AwaitedChildren(parent Run) ([]Run, error) {
	return all[Run](r, selectRuns+`WHERE root = ? AND ended = 0 AND +parent = ? AND kind IN ('subagent', 'task')`,
		parent.Root, parent.ID)
}

// OpenRuns returns the runs that have yet to end, oldest first.
func (r *Reader) OpenRuns() ([]Run, error) {
	return all[Run](r, selectRuns+`WHERE ended = 0 ORDER BY seq`)
}

// CountOpenRuns is the length of OpenRuns.
func (r *Reader) CountOpenRuns() (int, error) {
	return one[int](r, `SELECT count(*) FROM runs WHERE ended = 0`)
}

// OpenSince reports whether a run, or a later one in its chat that does not recur, has yet to end.
func (r *Reader) OpenSince(run Run) (bool, error) {
	return one[bool](r, `SELECT EXISTS (SELECT 1 FROM runs INDEXED BY open_runs
		WHERE ended = 0 AND seq >= ? AND address = ? AND origin = '')`,
		run.Seq, run.Address)
}

// RecentlyEnded returns a chat's latest runs that worked in the background and have ended, newest first.
func (r *Reader) RecentlyEnded(in chat.Address, limit int) ([]Run, error) {
	return all[Run](r, selectRuns+`WHERE seq > (SELECT max(seq) - 5000 FROM runs)
		AND address = ? AND ended > 0 AND kind IN ('spawn', 'job', 'command') ORDER BY seq DESC LIMIT ?`, in, limit)
}

// OpenTurns returns a chat's turns that have yet to end, parked ones too, in the order of its history.
func (r *Reader) OpenTurns(in chat.Address) ([]Run, error) {
	// Left to itself, SQLite goes through every run that the chat has ever had.
	return all[Run](r, selectRuns+`INDEXED BY open_turns
		WHERE ended = 0 AND turn > 0 AND address = ? ORDER BY turn`, in)
}

// Place is a run's place in a queue.
type Place struct {
	Seq  int64
	ID   string
	Kind Kind
	// User is on whose behalf a background run works, as in Rights.
	User chat.Address
}

func (p *Place) fields() []any { return []any{&p.Seq, &p.ID, &p.Kind, (*optionalAddress)(&p.User)} }

// NextTurns returns the first open turn of each chat that is not parked.
func (r *Reader) NextTurns() ([]Place, error) {
	return all[Place](r, `SELECT min(turn), id, kind, '' FROM runs
		WHERE ended = 0 AND turn > 0 AND status != 'waiting' GROUP BY address`)
}

// NextBackground returns open background and speech runs that were created after seq, oldest first.
func (r *Reader) NextBackground(after int64) ([]Place, error) {
	return all[Place](r, `SELECT seq, id, kind, coalesce(rights ->> 'user', '') FROM runs INDEXED BY open_runs
		WHERE ended = 0 AND seq > ? AND status != 'waiting'
		AND kind IN ('heartbeat', 'job', 'spawn', 'interpret', 'speech') ORDER BY seq`, after)
}
