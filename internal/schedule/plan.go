// This file keeps an order's place in time.

package schedule

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/vigil/vigil/internal/schedule/when"
	"github.com/vigil/vigil/internal/store"
)

const (
	day = 24 * time.Hour
	// keptGone lets a task that is mistyped or commented out for a while, or a job that has ended, come back.
	keptGone = 7 * day
	// slip is how far the clock can be set back without a time of day coming round again.
	// Past that, the clock is taken to have been wrong, or to be wrong now.
	slip = 3 * time.Hour

	firstBackoff, longestBackoff = 5 * time.Minute, 4 * time.Hour
)

// basis spells all that the next run's time depends on. When it changes, that time is worked out again.
func (o *Order) basis() string {
	if o.timing.Schedule.Interval() > 0 && len(o.timing.Windows) == 0 {
		return o.timing.Schedule.String()
	}
	return fmt.Sprint(o.timing.Schedule, o.timing.Windows, o.timing.Location)
}

// replan changes the next time only if that is asked for, the timing has changed, or the clock has been set back.
func (o *Order) replan(now time.Time, anew bool) {
	if o.Expired.After(now.Add(slip)) {
		o.revive()
		o.Wake = o.Due
	}
	switch {
	case o.Ended && o.InFile():
		o.Gone, o.Wake = false, never
	case o.Ended, o.oneOff() && !o.InFile():
	case o.Planned.After(now.Add(slip)):
		was := store.Displaced{Planned: o.Planned, Due: o.Due}
		o.moveOn(now, o.timing.Next(now))
		o.Displaced = was
	case o.Planned.After(now) && o.frequent():
		o.moveOn(now, o.timing.Next(now))
	case anew || o.Basis != o.basis() && o.Due.After(now):
		due := o.timing.First(now)
		if !o.Planned.IsZero() && o.timing.Schedule.Interval() > 0 {
			due = latest(due, o.timing.Next(o.Planned)) // An interval counts from its last run.
		}
		o.moveOn(now, due)
	}
}

// returnFromThePast takes up the plan that a clock which was far behind has displaced, now that it is right again.
func (o *Order) returnFromThePast(now time.Time) {
	if was := o.Displaced; was.Due.After(o.Due) && !now.Before(was.Planned) && now.Sub(o.Due) > missedAfter {
		o.moveOn(was.Planned, was.Due)
		o.Displaced = store.Displaced{}
	}
}

func (o *Order) moveOn(now, due time.Time) {
	if due.IsZero() { // It waits for an event, or its date has passed.
		due = o.deadline()
	}
	o.Basis = o.basis()
	o.Planned = now
	o.Due, o.Wake = due, due
	o.Gone, o.Held = false, false
}

// joinPeers moves an order with an interval to the next time of another that it may run with, which saves calls.
func (o *Order) joinPeers(peers []*Order, now time.Time) {
	if o.timing.Schedule.Interval() == 0 || !o.Watch.IsZero() {
		return
	}
	for _, peer := range peers {
		isOnTime := peer.Due.After(now) && peer.Wake.Equal(peer.Due) && !peer.Gone
		isSooner := !o.Due.After(now) || peer.Due.Before(o.Due)
		if isOnTime && isSooner && peer.Basis == o.Basis && peer.group() == o.group() {
			o.Due, o.Wake = peer.Due, peer.Due
			return
		}
	}
}

// canRevive reports whether an order has ended by itself, and still has times to come.
func (o *Order) canRevive(now time.Time) bool { return o.Ended && !o.oneOff() && !o.isOver(now) }

func (o *Order) revive() {
	o.Ended, o.Gone, o.Expired = false, false, time.Time{}
}

// opening is the first moment from at on that lies within the order's hours.
func (o *Order) opening(at time.Time) time.Time {
	hours := o.timing
	hours.Schedule = when.Every(time.Minute)
	return hours.First(at)
}

// deadline is when an order ends by its until, or never.
func (o *Order) deadline() time.Time {
	if o.Until.IsZero() {
		return never
	}
	return o.Until.End(o.timing.Location)
}

func (o *Order) isOver(at time.Time) bool { return !at.Before(o.deadline()) }

// backoff doubles the pause with each failure in a row.
func backoff(failures int) time.Duration { return min(firstBackoff<<min(failures, 10), longestBackoff) }

func (o *Order) backOff(now time.Time) {
	o.Wake = latest(o.Wake, now.Add(backoff(o.Failures)))
	o.Failures++
}

// backlog is what an order has to make up for.
type backlog struct {
	// One run stands for the instants from earliest to latest. They are zero if all were missed.
	earliest, latest time.Time
	missed           bool
	next             time.Time
}

func (o *Order) backlog(now time.Time) backlog {
	due := o.Due
	d := backlog{missed: now.Sub(due) > missedAfter, next: due}
	if o.frequent() { // Its time of day means nothing, so after a late run it counts from there.
		d.earliest, d.latest, d.next = due, due, o.timing.Next(due)
		if d.missed {
			d.latest = now
		}
		if now.Sub(due) > lateAfter || !d.next.After(now) {
			d.next = o.timing.Next(now)
		}
		return d
	}
	if d.missed && o.timing.Schedule.Interval() == 0 {
		d.next = o.timing.Next(now.Add(-missedAfter - time.Millisecond))
	}
	for ; !d.next.IsZero() && !d.next.After(now); d.next = o.timing.Next(d.next) {
		if now.Sub(d.next) <= missedAfter {
			d.earliest, d.latest = cmp.Or(d.earliest, d.next), d.next
		}
	}
	d.next = cmp.Or(d.next, now.Add(day))
	return d
}

func earliest(x, y time.Time) time.Time { return slices.MinFunc([]time.Time{x, y}, time.Time.Compare) }

func latest(x, y time.Time) time.Time { return slices.MaxFunc([]time.Time{x, y}, time.Time.Compare) }
