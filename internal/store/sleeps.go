package store

import (
	"encoding/json"
	"time"
)

// Asleep sums up the sleep of an order.
type Asleep struct {
	Until time.Time `json:"until"`
	// Runs left the Sleeps that it rests on, and Checks describes their checks for people.
	Runs   []string `json:"runs"`
	Checks []string `json:"checks,omitempty"`
	// Wording is the order's when it fell asleep, and Calls is how many model calls that took.
	Wording string `json:"wording"`
	Calls   int    `json:"calls"`
}

// Sleep is what one run has asked for with quiet. Its checks are made with that run's rights.
type Sleep struct {
	Until time.Time `json:"until"`
	// Instructions is a digest of the run's system prompt.
	Instructions string  `json:"instructions"`
	Checks       []Check `json:"checks"`
}

// Check is a read-only call, with the result that a model has found nothing to tell about.
type Check struct {
	Tool string          `json:"tool"`
	Args json.RawMessage `json:"args"`
	// Exposure is that of the run when the call was written, and ResultExposure that of its Result.
	Exposure string `json:"exposure,omitempty"`
	// Offline keeps a command from the network.
	Offline        bool   `json:"offline,omitempty"`
	Result         string `json:"result"`
	ResultExposure string `json:"result_exposure,omitempty"`
	// At is when it gave that result.
	At time.Time `json:"at"`
}

// SaveSleep adds or replaces what a run has left for an origin.
func (tx *Tx) SaveSleep(origin, run string, s Sleep) error {
	return tx.exec(`INSERT OR REPLACE INTO sleeps VALUES (?, ?, ?)`, origin, run, asJSON{s})
}

// Sleeps returns what runs have left for an origin, by their ids.
func (r *Reader) Sleeps(origin string) (map[string]Sleep, error) {
	rows, err := all[noteRow[string, Sleep]](r, `SELECT run, details FROM sleeps WHERE origin = ?`, origin)
	sleeps := map[string]Sleep{}
	for _, row := range rows {
		sleeps[row.key] = row.value
	}
	return sleeps, err
}

// KeepSleeps removes an origin's sleeps, except for those of some runs.
func (tx *Tx) KeepSleeps(origin string, runs []string) error {
	return tx.exec(`DELETE FROM sleeps WHERE origin = ?
		AND run NOT IN (SELECT value FROM json_each(?) WHERE value IS NOT NULL)`, origin, asJSON{runs})
}
