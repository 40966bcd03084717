package store

// ResultsWith returns the results whose tool left details under a key, oldest first. They are those of a run, and
// for a turn also those of its chat's history since the latest summary or restart.
func (r *Reader) ResultsWith(run Run, key string) ([]Step, error) {
	const hasKey = ` AND details -> 'tool' -> ?2 IS NOT NULL `
	if run.Kind != Turn {
		return all[Step](r, selectSteps+`WHERE run = ?1`+hasKey+`ORDER BY id`, run.ID, key)
	}
	state, err := r.Chat(run.Address)
	if err != nil {
		return nil, err
	}
	return all[Step](r, selectSteps+`WHERE run = ?1`+hasKey+`UNION ALL `+
		selectSteps+`WHERE chat = ?3 AND (turn, id) >= (?4, ?5) AND turn <= ?6 AND run != ?1`+hasKey+`ORDER BY id`,
		run.ID, key, run.Address, state.FirstTurn, state.FirstStep, run.Turn)
}
