package when

import (
	"cmp"
	"slices"
	"time"
)

// Timing is a schedule that runs only while all of its windows are open.
// An interval that ends outside them waits for them to open. A clock time outside them is left out.
type Timing struct {
	Schedule Schedule
	Windows  []Window
	// Location is the clock of the windows, and of a schedule that names no zone. Nil is UTC.
	Location *time.Location
}

// wakingHours hold "daily" and "weekly" where nothing else says at which hours they run.
var wakingHours = Window{8 * 60, 22 * 60}

// First is when something that has never run falls due: an interval at once, a clock schedule at its next time.
// It is zero if the windows never admit the schedule.
func (t Timing) First(now time.Time) time.Time {
	if t.Schedule.every > 0 {
		return t.opening(now)
	}
	return t.Next(now)
}

// Next is when the run that follows the one at the given time falls due.
// It is zero if the windows never admit the schedule.
func (t Timing) Next(after time.Time) time.Time {
	s := t.Schedule
	switch {
	case s.every > 0:
		return t.opening(after.Add(s.every))
	case s.zone == nil: // The windows judge a time as written, so it still runs when daylight saving moves it.
		for hour, minutes := range s.times {
			for minute := 0; minutes>>minute != 0; minute++ {
				if !t.admits(clock(hour*60 + minute)) {
					s.times[hour] &^= 1 << minute
				}
			}
		}
		return s.Next(after, t.location())
	}
	for range 370 { // Each round skips a closed stretch, and two zones have shown all their offsets within a year.
		next := s.Next(after, t.location())
		if next.IsZero() {
			break
		}
		open := t.opening(next)
		if open.IsZero() || open.Equal(next) {
			return open
		}
		after = open.Add(-time.Nanosecond)
	}
	return time.Time{}
}

// PerDay is the number of runs in an average day.
func (t Timing) PerDay() float64 {
	s := t.Schedule
	if s.every == 0 {
		admitted := 0
		for _, c := range s.clocks() {
			if t.isOpen(instant(someDay.Add(time.Duration(c)*time.Minute), s.zoneOr(t.location()))) {
				admitted++
			}
		}
		if s.rule.every > 0 {
			return float64(admitted) * s.rule.share()
		}
		return float64(admitted) * s.share()
	}
	// Windows open and close on the minute, so a shorter interval is counted by the minute and scaled.
	coarse := Timing{Schedule: Every(max(s.every, time.Minute)), Windows: t.Windows}
	start := coarse.First(someDay)
	if start.IsZero() {
		return 0
	}
	runs, end := 0, start
	for ; end.Sub(start) < 28*day; end = coarse.Next(end) {
		runs++
	}
	return float64(runs) * float64(day) / float64(end.Sub(start)) * float64(coarse.Schedule.every) / float64(s.every)
}

// opening is the first moment from at on when all windows are open, or zero if there is none.
func (t Timing) opening(at time.Time) time.Time {
	for range 3 * minutesPerDay { // A change of clocks can skip one day's opening.
		if t.isOpen(at) {
			return at.In(t.location())
		}
		at = at.Truncate(time.Minute).Add(time.Minute)
	}
	return time.Time{}
}

func (t *Timing) isOpen(at time.Time) bool { return t.admits(clockOf(at.In(t.location()))) }

func (t *Timing) admits(c clock) bool {
	isDaily := t.Schedule.every == day || t.Schedule.every == 7*day
	if isDaily && !slices.ContainsFunc(t.Windows, func(w Window) bool { return !w.IsZero() }) {
		return wakingHours.admits(c)
	}
	for _, w := range t.Windows {
		if !w.admits(c) {
			return false
		}
	}
	return true
}

func (t *Timing) location() *time.Location { return cmp.Or(t.Location, time.UTC) }
