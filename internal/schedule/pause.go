package schedule

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/schedule/file"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/prose"
	"github.com/vigil/vigil/pkg/chat"
)

// The subjects of a pause of many orders: the owners' tasks and watches, and their reminders.
const allTasks, allReminders = "all", "reminders"

// never is the time of what does not fall due, or does not end.
var never = time.UnixMilli(time.Date(9000, time.January, 1, 0, 0, 0, 0, time.UTC).UnixMilli())

// pauses are the times in which one batch does not run.
type pauses struct {
	batch
	// common hold for all its orders, and own for the order with that line.
	common []store.Pause
	own    map[int][]store.Pause
}

// writtenPauses returns the pause that is written among a batch's options, without the stored ones.
func writtenPauses(b batch) pauses {
	all := pauses{batch: b, own: map[int][]store.Pause{}}
	if b.Pause.Paused {
		zone := b.timing.Location
		written := store.Pause{Start: b.Pause.From.Start(zone), Until: never}
		if !b.Pause.Until.IsZero() {
			written.Until = b.Pause.Until.Start(zone)
		}
		all.common = append(all.common, written)
	}
	return all
}

func (s *Scheduler) pausesOf(db *store.Reader, b batch) (pauses, error) {
	all := writtenPauses(b)
	stored, err := db.Pauses()
	for _, p := range stored {
		if p.Subject == allTasks && !b.Remind || p.Subject == allReminders && b.Remind {
			isOwners, err := s.isOwners(db, b)
			if err != nil {
				return all, err
			}
			if isOwners {
				all.common = append(all.common, p)
			}
		}
		for _, order := range b.Orders {
			if b.ids[order.Line] == p.Subject {
				all.own[order.Line] = append(all.own[order.Line], p)
			}
		}
	}
	return all, err
}

// isOwners keeps an owner's holiday from stopping the jobs that other people have made.
func (s *Scheduler) isOwners(db *store.Reader, b batch) (bool, error) {
	if b.job == nil || b.job.Rights.User == (chat.Address{}) {
		return true, nil
	}
	people, err := access.Load(s.Setup().Config, db)
	return err == nil && people.IsOwner(b.job.Rights.User), err
}

// after is when the pauses that cover a time are over, or that time if none does.
func after(at time.Time, all []store.Pause) time.Time {
	for _, p := range all {
		if !p.Start.After(at) && p.Until.After(at) {
			at = p.Until
		}
	}
	return at
}

// end is the first moment from at on in which any of the orders may run.
func (all pauses) end(at time.Time) time.Time {
	for {
		end := never
		for _, order := range all.Orders {
			if own := after(at, all.own[order.Line]); own.Before(end) {
				end = own
			}
		}
		if end = after(end, all.common); !end.After(at) {
			return at
		}
		at = end
	}
}

func (all pauses) cover(at time.Time) bool { return all.end(at).After(at) }

// awake leaves out the orders that are skipped or paused while others of their batch run.
func (all pauses) awake(at time.Time) batch {
	b := all.batch
	isPaused := func(order file.Order) bool { return after(at, all.own[order.Line]).After(at) }
	orders := slices.DeleteFunc(slices.Clone(b.Orders), isPaused)
	if len(orders) > 0 && len(orders) < len(b.Orders) {
		b.Orders, b.label = orders, labelOf(orders)
	}
	return b
}

// next is when a plan will really run, or never.
func (all pauses) next(p store.Plan, now time.Time) time.Time {
	at := p.Wake
	if p.Held {
		at = all.resumption(p.Due, now)
	}
	for at.Before(never) && all.cover(at) {
		at = all.resumption(at, all.end(at))
	}
	if p.Ended || all.isOver(at) {
		return never
	}
	return at
}

// resumption is the first run after a pause that ends at from. Only a one-off makes up for the time that it has lost.
func (b batch) resumption(due, from time.Time) time.Time {
	switch {
	case b.once() || !from.Before(never):
		return from
	case b.frequent():
		due = b.timing.First(from)
	case b.timing.Schedule.Interval() > 0: // It keeps its time of day.
		for !due.IsZero() && due.Before(from) {
			due = b.timing.Next(due)
		}
	default:
		due = b.timing.Next(from.Add(-time.Millisecond))
	}
	if due.IsZero() {
		return never
	}
	return due
}

// deadline is when a batch ends by its until, or never.
func (b batch) deadline() time.Time {
	if b.Until.IsZero() {
		return never
	}
	return b.Until.End(b.timing.Location)
}

func (b batch) isOver(at time.Time) bool { return !at.Before(b.deadline()) }

// isResting reports whether a batch is paused or has ended, for what starts it other than the clock.
func (ps pass) isResting(p store.Plan, b batch) (bool, error) {
	all, err := ps.pausesOf(ps.tx.Reader, b)
	return p.Ended || b.isOver(ps.now) || all.cover(ps.now), err
}

// rest deals with a plan that has fallen due in a pause, and reports whether that is all for now.
// What the pause has covered is passed over, and so is neither late nor missed.
func (ps pass) rest(p *store.Plan, b batch) (bool, error) {
	all, err := ps.pausesOf(ps.tx.Reader, b)
	switch {
	case err != nil, !p.Held && !all.cover(p.Due) && !all.cover(ps.now):
		return false, err
	case all.cover(ps.now):
		p.Held, p.Wake = true, earliest(all.end(ps.now), b.deadline())
		return true, ps.tx.SavePlan(*p)
	}
	from := latest(all.end(p.Due), p.Wake)
	if b.once() {
		p.Held, p.Wake = true, from
		return false, nil
	}
	moveOn(p, b, ps.now, b.resumption(p.Due, from))
	ps.tx.After(ps.nudge)
	return true, ps.tx.SavePlan(*p)
}

// addPause stores a pause in place of those that it overlaps, which it is taken to correct.
// A pause that begins now leaves alone those that are planned for later.
func (ps pass) addPause(p store.Pause) error {
	stored, err := ps.tx.Pauses()
	for _, old := range stored {
		overlaps := old.Start.Before(p.Until) && old.Until.After(p.Start)
		if old.Subject == p.Subject && !old.Skip && overlaps && (p.Start.After(ps.now) || !old.Start.After(ps.now)) {
			err = errors.Join(err, ps.tx.RemovePause(old))
		}
	}
	return errors.Join(err, ps.tx.AddPause(p))
}

// endPauses ends what holds the subjects back now, and keeps the pauses that are planned for later.
// If the subjects are not paused now, it drops those later pauses instead.
func (ps pass) endPauses(subjects ...string) error {
	stored, err := ps.tx.Pauses()
	stored = slices.DeleteFunc(stored, func(p store.Pause) bool { return !slices.Contains(subjects, p.Subject) })
	isPaused := slices.ContainsFunc(stored, func(p store.Pause) bool {
		return !p.Skip && !p.Start.After(ps.now) && p.Until.After(ps.now)
	})
	for _, p := range stored {
		if !isPaused || !p.Start.After(ps.now) {
			err = errors.Join(err, ps.tx.RemovePause(p))
		}
	}
	return err
}

// pausesChanged has each plan that waits for the end of a pause look again.
func (ps pass) pausesChanged() error {
	ps.tx.After(ps.nudge)
	plans, err := ps.tx.Plans()
	for _, p := range plans {
		if p.Held && !p.Gone && p.Wake.After(ps.now) {
			p.Wake = ps.now
			err = errors.Join(err, ps.tx.SavePlan(p))
		}
	}
	// Pauses are kept for a while after they end. After downtime, they tell which runs were not missed.
	return errors.Join(err, ps.tx.ForgetPauses(ps.now.Add(-90*day)))
}

// finish ends an order for good. A job goes, and an order of the file stays there without running.
func finish(tx *store.Tx, p store.Plan) error {
	if p.Job != nil {
		return errors.Join(tx.RemovePauses(jobID(p)), forget(tx, p.Origin))
	}
	p.Ended, p.Held = true, false
	if !p.Gone {
		p.Wake = never
	}
	return tx.SavePlan(p)
}

// hasReported reports whether a tree has told its chat something. Words beside the "all is well" token do not count.
func hasReported(db *store.Reader, root store.Run) (bool, error) {
	reports, err := db.Reports(root.Origin)
	words := prose.StripSilence(root.Result)
	isAllClear := words != "" && words != strings.TrimSpace(root.Result)
	return len(reports) > 0 && !reports[len(reports)-1].At.Before(root.Created) && !isAllClear, err
}
