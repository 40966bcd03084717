package store

import "github.com/vigil/vigil/pkg/llm"

// Spending is the sum of the model calls that share a local day, agent, origin and model.
type Spending struct {
	// Day reads like 2026-01-31.
	Day                  string
	Agent, Origin, Model string
	Background           bool
	Calls                int
	Usage                llm.Usage
	Cost                 float64
}

func (s *Spending) fields() []any {
	return []any{&s.Day, &s.Agent, &s.Origin, &s.Model, &s.Background, &s.Calls,
		&s.Usage.Input, &s.Usage.CacheRead, &s.Usage.CacheWrite, &s.Usage.Output, &s.Cost}
}

// Charge adds one model call to its run and to the day's sums.
func (tx *Tx) Charge(run Run, day, model string, u llm.Usage, cost float64) error {
	err := tx.exec(`UPDATE runs SET input = input + ?, cache_read = cache_read + ?, cache_write = cache_write + ?, output = output + ?,
		cost = cost + ? WHERE id = ?`, u.Input, u.CacheRead, u.CacheWrite, u.Output, cost, run.ID)
	if err != nil {
		return err
	}
	return tx.exec(`INSERT INTO usage VALUES (?, ?, ?, ?, ?, 1, ?6, ?7, ?8, ?9, ?10) ON CONFLICT DO UPDATE SET calls = calls + 1,
		input = input + ?6, cache_read = cache_read + ?7, cache_write = cache_write + ?8, output = output + ?9, cost = cost + ?10`,
		day, run.Agent, run.Origin, model, run.Background, u.Input, u.CacheRead, u.CacheWrite, u.Output, cost)
}

// SpendingSince returns the sums from a day on, oldest first.
func (r *Reader) SpendingSince(day string) ([]Spending, error) {
	return all[Spending](r, `SELECT day, agent, origin, model, background, calls, input, cache_read, cache_write, output, cost
		FROM usage WHERE day >= ? ORDER BY day`, day)
}
