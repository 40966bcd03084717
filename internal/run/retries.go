package run

import (
	"cmp"
	"context"
	"slices"

	"github.com/vigil/vigil/internal/model"
)

// Retry is a run whose call to a model has failed, and is being tried again.
type Retry struct {
	Run     string `json:"run"`
	Root    string `json:"-"`
	Problem string `json:"problem"`
}

// Retries lists the runs that wait for a failing model, by their ids.
func (e *Engine) Retries() (all []Retry) {
	for _, retry := range e.retries.Range {
		all = append(all, retry.(Retry))
	}
	slices.SortFunc(all, func(x, y Retry) int { return cmp.Compare(x.Run, y.Run) })
	return all
}

// noteRetries has the retries of one call to a model listed until done is called.
func (a *active) noteRetries(ctx context.Context) (_ context.Context, done func()) {
	e := a.engine
	note := func(err error) { e.retries.Store(a.ID, Retry{a.ID, a.Root, e.Secrets.Mask(err.Error())}) }
	return model.OnRetry(ctx, note), func() { e.retries.Delete(a.ID) }
}
