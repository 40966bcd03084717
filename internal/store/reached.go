package store

// ReachedBefore returns where the calls of a run's tree, and of its chat's conversation from a turn on, have gone.
// Each entry is one call's list. It leaves out the calls of the run's latest reply, which cannot have shaped it.
func (r *Reader) ReachedBefore(run Run, since int64) ([]string, error) {
	return all[string](r, `SELECT DISTINCT details ->> '$.tool.reached' AS reached FROM steps
		WHERE run IN (SELECT id FROM runs WHERE root = ?1 OR root IN (
			SELECT run FROM steps WHERE chat = ?2 AND turn >= ?3))
		AND reached IS NOT NULL
		AND NOT (run = ?4 AND id > (
			SELECT coalesce(max(id), 0) FROM steps WHERE run = ?4 AND message ->> '$.role' = 'assistant'))`,
		run.Root, run.Address, since, run.ID)
}

// ReachedByOthers returns the lists of destinations that mention a host, from the calls of all trees but one.
// With onlyWriters, it leaves out the trees that changed nothing while they were exposed.
func (r *Reader) ReachedByOthers(root, host string, onlyWriters bool) ([]string, error) {
	return all[string](r, `SELECT DISTINCT details ->> '$.tool.reached' AS reached FROM steps
		WHERE instr(details, ?2) AND instr(reached, ?2) AND run NOT IN (SELECT id FROM runs WHERE root = ?1)
		AND (NOT ?3 OR run IN (SELECT id FROM runs WHERE root IN (SELECT root FROM changes WHERE exposure != '')))`,
		root, host, onlyWriters)
}
