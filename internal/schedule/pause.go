package schedule

import (
	"errors"
	"time"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/schedule/when"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/chat"
)

// The subjects of a pause of many orders: the owners' tasks and watches, and their reminders.
const allTasks, allReminders = "all", "reminders"

// never is the time of what does not fall due, or does not end.
var never = time.UnixMilli(time.Date(9000, time.January, 1, 0, 0, 0, 0, time.UTC).UnixMilli())

// pauses are the times in which one order does not run.
type pauses []store.Pause

// writtenPauses returns the pause that is written among an order's options, without the stored ones.
func (o *Order) writtenPauses() pauses {
	if !o.Pause.Paused {
		return nil
	}
	written := store.Pause{Start: o.Pause.From.Start(o.timing.Location), Until: never}
	if !o.Pause.Until.IsZero() {
		written.Until = o.Pause.Until.Start(o.timing.Location)
	}
	return pauses{written}
}

func (s *Scheduler) pausesOf(db *store.Reader, o *Order) (pauses, error) {
	all := o.writtenPauses()
	stored, err := db.Pauses()
	for _, p := range stored {
		holds := p.Subject == o.ID
		if err == nil && (p.Subject == allTasks && !o.Remind || p.Subject == allReminders && o.Remind) {
			holds, err = s.isOwners(db, o)
		}
		if holds {
			all = append(all, p)
		}
	}
	return all, err
}

// end is when the pauses that cover a time are over, or that time if none does.
func (all pauses) end(at time.Time) time.Time {
	for _, p := range all {
		if !p.Start.After(at) && p.Until.After(at) {
			return all.end(p.Until)
		}
	}
	return at
}

func (all pauses) cover(at time.Time) bool { return all.end(at).After(at) }

// split tells the skips from the pauses proper.
func (all pauses) split() (paused, skipped pauses) {
	for _, p := range all {
		if p.Skip {
			skipped = append(skipped, p)
		} else {
			paused = append(paused, p)
		}
	}
	return paused, skipped
}

// next is when an order will really run, or never.
func (o *Order) next(all pauses, now time.Time) time.Time {
	if o.Held {
		return o.firstFrom(all, o.resumption(o.Due, now))
	}
	return o.firstFrom(all, o.Wake)
}

// firstFrom is one of the order's times if no pause covers it, and else the first after the pauses, or never.
func (o *Order) firstFrom(all pauses, at time.Time) time.Time {
	for at.Before(never) && all.cover(at) {
		at = o.resumption(at, all.end(at))
	}
	if o.Ended || o.isOver(at) {
		return never
	}
	return at
}

// isOwners keeps an owner's holiday from stopping the jobs that other people have made.
func (s *Scheduler) isOwners(db *store.Reader, o *Order) (bool, error) {
	if o.InFile() || o.Spec.Rights.User == (chat.Address{}) {
		return true, nil
	}
	people, err := access.Load(s.Setup().Config, db)
	return err == nil && people.IsOwner(o.Spec.Rights.User), err
}

// resumption is the first run after a pause that ends at from. Only a one-off makes up for the time that it has lost.
func (o *Order) resumption(due, from time.Time) time.Time {
	switch {
	case o.oneOff() || !from.Before(never):
		return from
	case o.frequent():
		due = o.timing.First(from)
	case o.timing.Schedule.Interval() > 0: // It keeps its time of day.
		for !due.IsZero() && due.Before(from) {
			due = o.timing.Next(due)
		}
	default:
		due = o.timing.Next(from.Add(-time.Millisecond))
	}
	if due.IsZero() {
		return never
	}
	return due
}

// rest deals with an order that has fallen due in a pause, and reports whether that is all for now.
// What the pause has covered is passed over, and so is neither late nor missed.
func (ps pass) rest(o *Order) (bool, error) {
	all, err := ps.pausesOf(ps.tx.Reader, o)
	switch {
	case err != nil, !o.Held && !all.cover(o.Due) && !all.cover(ps.now):
		return false, err
	case all.cover(ps.now):
		o.Held, o.Wake = true, earliest(all.end(ps.now), o.deadline())
		return true, ps.tx.SaveOrder(o.Order)
	}
	from := latest(all.end(o.Due), o.Wake)
	if o.oneOff() || o.On != "" {
		o.Held, o.Wake = true, from
		return false, nil
	}
	o.moveOn(ps.now, o.resumption(o.Due, from))
	ps.tx.After(ps.nudge)
	return true, ps.tx.SaveOrder(o.Order)
}

// corrects reports whether a new pause takes the place of an old one, which it does if they overlap.
// But one that begins now leaves alone what is planned for later.
func corrects(p, old store.Pause, now time.Time) bool {
	overlaps := old.Start.Before(p.Until) && old.Until.After(p.Start)
	return !old.Skip && overlaps && (p.Start.After(now) || !old.Start.After(now))
}

// addPause stores a pause in place of those that it corrects.
func (ps pass) addPause(p store.Pause) error {
	now := ps.Scheduler.now() // The pass began earlier, so by its clock a pause that begins now would be planned.
	stored, err := ps.tx.Pauses()
	for _, old := range stored {
		if old.Subject == p.Subject && corrects(p, old, now) {
			err = errors.Join(err, ps.tx.RemovePause(old))
		}
	}
	return errors.Join(err, ps.tx.AddPause(p))
}

// takesBack reports whether a request to resume is about a pause or skip: one that has begun, or else the one whose
// start it names, if that is a planned pause or a skip that is not over.
func (s *Scheduler) takesBack(r Request, p store.Pause) bool {
	now, zone := s.now(), s.zone()
	if r.At == "" {
		return !p.Start.After(now)
	}
	named, err := when.ParseDate(r.At, now.In(zone))
	isAhead := p.Start.After(now) || p.Skip && p.Until.After(now)
	return err == nil && isAhead && !p.Start.Before(named.Start(zone)) && p.Start.Before(named.End(zone))
}

// pausesChanged has each order that waits for the end of a pause look again.
func (ps pass) pausesChanged() error {
	ps.tx.After(ps.nudge)
	rows, err := ps.tx.Orders()
	for _, p := range rows {
		if p.Held && !p.Gone && p.Wake.After(ps.now) {
			p.Wake = ps.now
			err = errors.Join(err, ps.tx.SaveOrder(p))
		}
	}
	// Pauses are kept for a while after they end. After downtime, they tell which runs were not missed.
	return errors.Join(err, ps.tx.ForgetPauses(ps.now.Add(-90*day)))
}
