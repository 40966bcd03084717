package schedule

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/store"
)

const (
	day = 24 * time.Hour
	// keptGone lets a batch that is mistyped or commented out for a while come back with its memory.
	keptGone = 7 * day

	firstBackoff, longestBackoff = 5 * time.Minute, 4 * time.Hour
)

// adopt puts an agenda in force, and brings the plans in line with it, the config and the clock.
func (s *Scheduler) adopt(tx *store.Tx, a *agenda, now time.Time) error {
	tx.After(func() { s.agenda.Store(a) })
	plans, err := tx.Plans()
	if err != nil {
		return err
	}
	for _, b := range a.batches {
		if !slices.ContainsFunc(plans, func(p store.Plan) bool { return p.Origin == b.origin }) {
			plans = append(plans, store.Plan{Origin: b.origin, Gone: true})
		}
		if err := tx.SetOriginLabel(b.origin, s.label(b)); err != nil {
			return err
		}
	}
	for _, before := range plans {
		p := before
		if b, ok := s.batchOf(a, p); ok {
			replan(&p, b.since(&p, now), now)
		} else if !p.Gone {
			p.Gone, p.Wake, p.Failures = true, now.Add(keptGone), 0
			err = clearFaults(tx, p.Origin) // They would keep other batches from telling of the same cause.
		}
		if err == nil && p != before {
			err = tx.SavePlan(p)
		}
		if err != nil {
			return err
		}
	}
	return s.tellAboutFile(tx, a)
}

func (s *Scheduler) batchOf(a *agenda, p store.Plan) (batch, bool) {
	if p.Job != nil {
		return jobBatch(p, s.zone()), true
	}
	b, known := a.find(p.Origin)
	return b.since(&p, s.now()), known
}

// replan changes a plan only if it is new or back, its timing has changed, or the clock has been set back.
func replan(p *store.Plan, b batch, now time.Time) {
	switch {
	case b.once() && b.job != nil:
	case p.Planned.After(now):
		moveOn(p, b, now, b.timing.Next(now))
	case p.Gone || p.Basis != b.basis() && p.Due.After(now):
		due := b.timing.First(now)
		if next := b.timing.Next(p.Planned); !p.Planned.IsZero() && next.After(due) {
			due = next // An interval counts from its last run.
		}
		moveOn(p, b, now, due)
	}
}

func moveOn(p *store.Plan, b batch, now, due time.Time) {
	if due.IsZero() { // It waits for an event, or its date has passed.
		due = b.deadline()
	}
	p.Basis = b.basis()
	p.Planned = now
	p.Due, p.Wake = due, due
	p.Gone, p.Held = false, false
}

// backoff doubles the pause with each failure in a row.
func backoff(failures int) time.Duration { return min(firstBackoff<<min(failures, 10), longestBackoff) }

func backOff(p *store.Plan, now time.Time) {
	if until := now.Add(backoff(p.Failures)); until.After(p.Wake) {
		p.Wake = until
	}
	p.Failures++
}

// treeEnded lets a plan go on, once all that it started has ended.
func (s *Scheduler) treeEnded(tx *store.Tx, tree []store.Run) error {
	root := tree[0]
	if run.PropsOf(root.Kind).InChat() {
		return nil
	}
	if run.PropsOf(root.Kind).Answer == run.ToStore {
		tx.After(func() {
			s.answered.Store(true)
			s.nudge()
		})
		return nil
	}
	p, err := tx.PlanOfRun(root.ID)
	if err != nil || p.Origin == "" {
		if err == nil && root.Origin != "" { // It was removed meanwhile, and the tree may have left reports.
			err = forget(tx, root.Origin)
		}
		return err
	}
	tx.After(s.nudge)
	p.Run = ""
	if p.Job != nil && p.Job.Repeat+p.Job.On == "" {
		return s.onceEnded(tx, p, root)
	}
	outcome, tokens := store.Done, int64(0)
	for _, member := range tree {
		tokens += member.Usage.Total()
		if member.Status == store.Stopped && !run.PropsOf(member.Kind).Awaited() {
			outcome = store.Stopped
		}
	}
	if p.Job == nil && p.EndsAfterRun {
		return errors.Join(tx.EndFiring(p.Origin, root.ID, string(root.Status), tokens), s.onceEnded(tx, p, root))
	}
	if p.EndsAfterReport {
		if reported, err := hasReported(tx.Reader, root); err != nil || reported {
			return errors.Join(
				err,
				s.settleEvents(tx, p, root, outcome),
				tx.EndFiring(p.Origin, root.ID, string(outcome), tokens),
				finish(tx, p),
			)
		}
	}
	switch {
	case len(run.Failures(tree)) > 0:
		outcome = store.Failed
		backOff(&p, s.now())
	case outcome == store.Done:
		p.Failures = 0
		if !p.Gone {
			p.Wake = p.Due
		}
		err = tx.AcceptWatched(p.Origin)
	}
	return errors.Join(
		err,
		s.settleEvents(tx, p, root, outcome),
		tx.EndFiring(p.Origin, root.ID, string(outcome), tokens),
		tx.SavePlan(p),
	)
}

// onceEnded ends a one-off, unless it has been given a new time or the budget ran out before it could begin.
func (s *Scheduler) onceEnded(tx *store.Tx, p store.Plan, root store.Run) error {
	if fired, err := tx.HasFired(p.Origin, p.Due); err != nil || !fired {
		return errors.Join(err, tx.SavePlan(p))
	}
	if root.Cause != store.OverBudget {
		return finish(tx, p)
	}
	if root.Steps == 0 {
		p.Wake = s.now().Add(postponement)
		return tx.SavePlan(p)
	}
	notice := fmt.Sprintf("⚠️ “%s” was cut short (run %s): %s", root.Label, root.ID, root.Result)
	err := tx.Exposed(root.Exposure, func() error { return s.tell(tx, root.Address, notice) })
	return errors.Join(err, finish(tx, p))
}

func forget(tx *store.Tx, origin string) error {
	return errors.Join(clearFaults(tx, origin), tx.ForgetOrigin(origin))
}

func clearFaults(tx *store.Tx, origin string) error {
	for _, part := range []string{origin, suspendedOrigin(origin), lookOrigin(origin)} {
		if _, err := tx.ClearFaults(part); err != nil {
			return err
		}
	}
	return tx.WithdrawRequests(watchKind, origin)
}
