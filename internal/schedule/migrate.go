// This file takes over what format 17 and earlier stored for a batch of tasks. It needs the file, which SQL lacks.

package schedule

import (
	"github.com/vigil/vigil/internal/schedule/file"
	"github.com/vigil/vigil/internal/store"
)

// inheritBatches finishes the migration of the rows that stood for a whole batch, under a digest of its options.
// The batch's first task takes the row over, and record gives each of the others a copy.
func (a *agenda) inheritBatches(found, rows []store.Order) {
	batches, inherited := map[string]store.Order{}, map[string]bool{}
	for _, row := range rows {
		if row.Spec.ID == "" {
			batches[row.Origin] = row
		}
	}
	for i, o := range a.orders {
		key := o.Key()
		if o.Once || o.Schedule.IsOnce() {
			key += "\n" + o.Text
		}
		batch, ok := batches[taskPrefix+file.Digest(key)]
		if !ok || found[i].Origin != "" {
			continue
		}
		found[i] = batch
		if inherited[batch.Origin] {
			found[i].Origin, found[i].SharedAs = "", []string{batch.Origin}
		}
		inherited[batch.Origin] = true
	}
}
