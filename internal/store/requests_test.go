package store

import (
	"testing"
	"time"
)

func TestATypedAnswerAgesWithItsRequest(t *testing.T) {
	s := openReleased(t, format17, "")
	old := time.UnixMilli(1_000_000)
	recent := old.Add(time.Hour)
	must(t, s.Write(func(tx *Tx) error { return tx.RecordOutcome(Request{ID: "a", Created: old}, "My PIN is 1234") }))
	must(t, s.Write(func(tx *Tx) error { return tx.RecordOutcome(Request{ID: "b", Created: recent}, "Allowed.") }))
	want(t, true)(s.Prune(OldOutcomes, recent))
	want(t, []Outcome{{ID: "b", Created: recent, Text: "Allowed."}})(s.Outcomes())
}
