package store

import (
	"github.com/vigil/vigil/pkg/chat"
	"github.com/vigil/vigil/pkg/llm"
)

// Spending is the sum of the model calls that share a local day, agent, origin, model and payer.
type Spending struct {
	// Day reads like 2026-01-31.
	Day                  string
	Agent, Origin, Model string
	// Background spending counts against the budget, and a Guest's against their allowance. None counts against both.
	Background bool
	Guest      chat.Address
	Calls      int
	Usage      llm.Usage
	Cost       float64
}

func (s *Spending) fields() []any {
	return []any{&s.Day, &s.Agent, &s.Origin, &s.Model, &s.Background, (*optionalAddress)(&s.Guest), &s.Calls,
		&s.Usage.Input, &s.Usage.CacheRead, &s.Usage.CacheWrite, &s.Usage.Output, &s.Cost}
}

// RunPrefix and a run's id are the Origin of the Spending of background work that does not recur.
const RunPrefix = "run:"

// FirstInBackground returns the id of the background run's highest ancestor that is one too, or else its own.
func (r *Reader) FirstInBackground(run string) (string, error) {
	return one[string](r, `WITH RECURSIVE line AS (SELECT id, parent, depth FROM runs WHERE id = ?
		UNION ALL SELECT runs.id, runs.parent, runs.depth FROM runs JOIN line ON runs.id = line.parent WHERE background)
		SELECT id FROM line ORDER BY depth LIMIT 1`, run)
}

// RunLabel is a run's label, with the run's exposure.
type RunLabel struct{ ID, Label, Exposure string }

func (l *RunLabel) fields() []any { return []any{&l.ID, &l.Label, &l.Exposure} }

// RunLabels leaves out the runs that are no longer kept.
func (r *Reader) RunLabels(ids []string) ([]RunLabel, error) {
	return all[RunLabel](r, `SELECT id, label, exposure FROM runs WHERE id IN (SELECT value FROM json_each(?))`,
		asJSON{ids})
}

// Charge adds to the day's sums, and to a run's unless its id is empty.
func (tx *Tx) Charge(run string, s Spending) error {
	u := s.Usage
	err := tx.exec(`UPDATE runs SET input = input + ?, cache_read = cache_read + ?, cache_write = cache_write + ?,
		output = output + ?, cost = max(cost + ?, 0) WHERE id = ?`,
		u.Input, u.CacheRead, u.CacheWrite, u.Output, s.Cost, run)
	if err != nil {
		return err
	}
	return tx.exec(`INSERT INTO usage VALUES (?, ?, ?, ?, ?, ?6, ?7, ?8, ?9, ?10, ?11, ?12)
		ON CONFLICT DO UPDATE SET calls = calls + ?6,
		input = input + ?7, cache_read = cache_read + ?8, cache_write = cache_write + ?9, output = output + ?10,
		cost = max(cost + ?11, 0)`,
		s.Day, s.Agent, s.Origin, s.Model, s.Background, s.Calls, u.Input, u.CacheRead, u.CacheWrite, u.Output, s.Cost,
		optionalAddress(s.Guest))
}

// SpendingSince returns the sums from a day on, oldest first.
func (r *Reader) SpendingSince(day string) ([]Spending, error) {
	return all[Spending](r, `SELECT day, agent, origin, model, background, guest, calls, input, cache_read, cache_write,
		output, cost FROM usage WHERE day >= ? AND calls > 0 ORDER BY day`, day)
}

// TurnEffort sums what counts against a turn's limits: the tokens of all in its tree that is no background work,
// and the working time of the tree's other turns.
func (r *Reader) TurnEffort(turn Run) (Effort, error) {
	return one[Effort](r, `SELECT coalesce(sum(input + cache_read + cache_write + output), 0),
		coalesce(sum(worked) FILTER (WHERE turn > 0 AND id != ?), 0) FROM runs WHERE root = ? AND NOT background`,
		turn.ID, turn.Root)
}

func (e *Effort) fields() []any { return []any{&e.Tokens, &e.Worked} }
