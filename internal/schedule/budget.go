package schedule

import (
	"time"

	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/store"
)

// budgetStop asks the engine whether it would refuse an order's run. A reminder needs no model.
func (s *Scheduler) budgetStop(db *store.Reader, o *Order) (run.BudgetStop, error) {
	as, refusal := o.identity(s.Setup().Config, db)
	if o.Remind || refusal != nil {
		return run.BudgetStop{}, nil //nolint:nilerr // An order without rights fails for that reason, when it is due.
	}
	return s.Engine.BudgetStop(db, as)
}

// firstAfter is the first of an order's times, from at on, that the budget lets run, or never.
// Unlike in a pause, the order keeps its beat meanwhile, and a one-off keeps asking.
func (o *Order) firstAfter(stop run.BudgetStop, all pauses, at time.Time) time.Time {
	if stop.Stopped && stop.Until.IsZero() {
		return never
	}
	for at.Before(stop.Until) {
		following := o.timing.Next(at)
		if o.oneOff() {
			following = at.Add(postponement)
		}
		if following.IsZero() {
			return never
		}
		at = o.firstFrom(all, following)
	}
	return at
}
