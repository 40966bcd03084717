package store

import "errors"

// Park takes an open run out of dispatch.
func (tx *Tx) Park(id string) error {
	return tx.exec(`UPDATE runs SET status = 'waiting' WHERE id = ? AND ended = 0`, id)
}

// Unpark queues a parked run again. A turn whose chat has had later turns is moved after them, with its steps,
// so that it sees what was said meanwhile and its answer comes last in the history.
func (tx *Tx) Unpark(run Run) error {
	if err := tx.exec(`UPDATE runs SET status = 'queued' WHERE id = ?`, run.ID); err != nil || run.Turn == 0 {
		return err
	}
	state, err := tx.Chat(run.Address)
	if err != nil || state.Turn == run.Turn {
		return err
	}
	// One number is skipped: deliveries are stored under the next, and would separate the turn's call from its result.
	turn := state.Turn + 2
	return errors.Join(
		tx.exec(`UPDATE chats SET turn = ?1, stale_turn = ?1 WHERE address = ?2`, turn, run.Address),
		tx.exec(`UPDATE runs SET turn = ? WHERE id = ?`, turn, run.ID),
		tx.exec(`UPDATE steps SET turn = ? WHERE run = ?`, turn, run.ID))
}

// Reopen queues a run that has ended, to go on after the step with that id. Its working time starts afresh.
func (tx *Tx) Reopen(run Run, lastStep int64) error {
	return errors.Join(
		tx.exec(`UPDATE runs SET reopened = 1
			WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM runs WHERE root = ?1 AND ended = 0)`, run.Root),
		tx.exec(`UPDATE runs SET status = 'queued', ended = 0, worked = 0, resumes = 0, cause = '', result = '',
			continued_after = ? WHERE id = ?`, lastStep, run.ID))
}

// PullDeliveries moves into a turn the messages that other runs have delivered to its chat since it was queued,
// and returns them.
func (tx *Tx) PullDeliveries(turn Run) ([]Step, error) {
	steps, err := all[Step](tx.Reader, selectSteps+`WHERE chat = ? AND turn > ? AND run = '' ORDER BY turn, id`,
		turn.Address, turn.Turn)
	for i, step := range steps { // Added anew, since the ids give the order within a turn.
		err = errors.Join(err,
			tx.exec(`DELETE FROM steps WHERE id = ?`, step.ID),
			tx.addStep("", turn.Address, turn.Turn, step.Message, step.Details))
		id, idErr := one[int64](tx.Reader, `SELECT max(id) FROM steps`)
		steps[i].ID, err = id, errors.Join(err, idErr)
	}
	return steps, err
}
