package store

import (
	"strconv"
	"time"
)

// prunedPerWrite keeps a write short enough that no chat notices it.
const prunedPerWrite = 16

// Aging is a kind of record that is removed once it is old. See Prune.
type Aging struct {
	// find lists the keys of records from before a time.
	// What it finds stays removable, so it can run outside the write.
	find string
	// remove holds the statements for one key.
	remove []string
}

// The kinds of record that age.
var (
	// OldTraces are trees in which every run has ended.
	// A root goes after its descendants, and a chat keeps its history.
	OldTraces = Aging{`SELECT id FROM runs WHERE root IN (
			SELECT id FROM runs AS r INDEXED BY ended_roots WHERE parent = '' AND ended > 0 AND ended < ?1
			AND NOT EXISTS (SELECT 1 FROM runs WHERE root = r.id AND (ended = 0 OR ended >= ?1)) ORDER BY ended LIMIT 16
		) ORDER BY seq DESC`,
		[]string{`DELETE FROM steps WHERE run = ? AND chat IS NULL`, `DELETE FROM runs WHERE id = ?`}}

	// OldToolTraffic is the calls, results and reasoning of turns whose trace is gone and that the model no longer
	// sees. The text of the conversation stays, including what a call sent to the chat.
	OldToolTraffic = Aging{`SELECT DISTINCT run FROM steps INDEXED BY traffic_by_age
		WHERE chat IS NOT NULL AND details != '{}' AND at < ?1
		AND turn < (SELECT first_turn FROM chats WHERE address = chat) AND run NOT IN (SELECT id FROM runs)`,
		dropToolTraffic("run")}

	// OldTurns are the whole turns of chats.
	OldTurns = Aging{`SELECT DISTINCT run FROM steps AS s INDEXED BY history_by_age
		WHERE chat IS NOT NULL AND at < ?1 AND run != ''
		AND NOT EXISTS (SELECT 1 FROM runs WHERE id = s.run AND ended = 0)
		AND NOT EXISTS (SELECT 1 FROM steps WHERE run = s.run AND at >= ?1)`,
		[]string{`DELETE FROM steps WHERE run = ?`}}

	// OldDeliveries are what other runs have said in chats.
	OldDeliveries = Aging{`SELECT id FROM steps INDEXED BY history_by_age
		WHERE chat IS NOT NULL AND at < ?1 AND run = ''`,
		[]string{`DELETE FROM steps WHERE id = ?`}}

	// OldSummaries are the summaries that cover only old turns.
	OldSummaries = Aging{`SELECT concat_ws(' ', address, first_turn, first_step) FROM chats WHERE summary != ''
		AND NOT EXISTS (SELECT 1 FROM steps
		WHERE chat = address AND (turn, id) < (first_turn, first_step) AND at >= ?1)`,
		[]string{`UPDATE chats SET summary = '', summary_exposure = ''
			WHERE concat_ws(' ', address, first_turn, first_step) = ?`}}

	// OldOutcomes are those of requests that were made long ago.
	OldOutcomes = Aging{`SELECT seq FROM outcomes WHERE created < ?1`, []string{`DELETE FROM outcomes WHERE seq = ?`}}

	OldSeenKeys = Aging{`SELECT key FROM seen WHERE at < ?1`, []string{`DELETE FROM seen WHERE key = ?`}}

	OldPairingCodes = Aging{`SELECT code FROM pairing_codes WHERE expires < ?1`,
		[]string{`DELETE FROM pairing_codes WHERE code = ?`}}

	// OldFaults belong to origins that no longer run, and so can never recover.
	OldFaults = Aging{`SELECT origin FROM faults GROUP BY origin
		HAVING max(at) < ?1 AND origin NOT IN (SELECT origin FROM runs)`,
		[]string{`DELETE FROM faults WHERE origin = ?`}}

	OldReports = Aging{`SELECT id FROM reports WHERE at < ?1`, []string{`DELETE FROM reports WHERE id = ?`}}

	OldUsage = Aging{`SELECT DISTINCT day FROM usage WHERE day < date(?1 / 1000, 'unixepoch')`,
		[]string{`DELETE FROM usage WHERE day = ?`}}
)

// dropToolTraffic returns the statements that leave only the text of the steps with a key in a column.
func dropToolTraffic(column string) []string {
	where := ` WHERE ` + column + ` = ? AND `
	return []string{
		`UPDATE steps SET said = NULL, message = json_object('role', 'assistant', 'text', said)` +
			where + `message ->> 'role' = 'tool' AND said IS NOT NULL`,
		`UPDATE steps SET details = '{}',
			message = json_remove(message, '$.reasoning', '$.opaque', '$.calls', '$.brief')` +
			where + `details != '{}'`,
		`DELETE FROM steps` + where + `(message ->> 'role' = 'tool' OR message ->> 'text' IS NULL AND said IS NULL)`,
	}
}

// Prune removes a few records from before a time, and reports whether there were any. If not, it writes nothing.
// SQLite reuses the pages that this frees.
func (s *Store) Prune(kind Aging, before time.Time) (found bool, err error) {
	keys, err := all[string](s.Reader, kind.find+" LIMIT "+strconv.Itoa(prunedPerWrite), before)
	if err != nil || len(keys) == 0 {
		return false, err
	}
	return true, s.Write(func(tx *Tx) error {
		for _, key := range keys {
			for _, statement := range kind.remove {
				if err := tx.exec(statement, key); err != nil {
					return err
				}
			}
		}
		return nil
	})
}
