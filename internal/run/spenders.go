// This file says what a model call is listed under, for usage and for the notice of a budget that is used up.

package run

import (
	"cmp"
	"strings"

	"github.com/vigil/vigil/internal/model"
	"github.com/vigil/vigil/internal/store"
)

// spendingOrigin is the origin of a run's charges. Background work that does not recur, such as a job spawned in a
// chat, is charged to the run with which it began.
func spendingOrigin(db *store.Reader, run store.Run) (string, error) {
	if run.Origin != "" || !run.Background {
		return run.Origin, nil
	}
	id, err := db.FirstInBackground(run.ID)
	return store.RunPrefix + id, err
}

// Spenders names what has spent something.
type Spenders struct {
	labels map[string]string
	// exposures has, by name, that of a run whose label may be a stranger's words.
	exposures map[string]string
}

// LoadSpenders reads the names that some sums need.
func LoadSpenders(db *store.Reader, sums []store.Spending) (Spenders, error) {
	labels, err := db.OriginLabels()
	if err != nil {
		return Spenders{}, err
	}
	var ids []string
	for _, sum := range sums {
		if id, isRun := strings.CutPrefix(sum.Origin, store.RunPrefix); isRun {
			ids = append(ids, id)
		}
	}
	runs, err := db.RunLabels(ids)
	exposures := map[string]string{}
	for _, run := range runs {
		labels[store.RunPrefix+run.ID] = run.Label
		exposures[run.Label] = cmp.Or(exposures[run.Label], run.Exposure)
	}
	return Spenders{labels, exposures}, err
}

// Name goes by label, so that a task whose schedule was changed stays one row.
func (s Spenders) Name(sum store.Spending) string {
	switch {
	case model.IsAudio(sum.Model):
		return sum.Model
	case s.labels[sum.Origin] != "":
		return s.labels[sum.Origin]
	case strings.HasPrefix(sum.Origin, store.RunPrefix), sum.Origin == "" && sum.Background:
		return "(other jobs)" // Their runs are no longer kept.
	}
	return cmp.Or(sum.Origin, "(chat)")
}
