package schedule

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/vigil/vigil/internal/schedule/when"
	"github.com/vigil/vigil/internal/text/lazy"
)

const shortestInterval = time.Minute

// askedTime is an order's time as it was asked for. With both, at says when the repeating begins.
type askedTime struct{ at, repeat, zone string }

func (s *Scheduler) zoneNamed(name string) (*time.Location, error) {
	if name == "" {
		return s.zone(), nil
	}
	zone, err := time.LoadLocation(name)
	if err != nil || name == "Local" {
		return nil, fmt.Errorf("%q is not a time zone; name one like \"Europe/Berlin\", or leave it out", name)
	}
	return zone, nil
}

// schedule gives a revision its schedule, which is zero for one time only, and its next instant.
func (s *Scheduler) schedule(v *revision, asked askedTime) error {
	now := s.now()
	zone, err := s.zoneNamed(asked.zone)
	if err != nil {
		return err
	}
	v.Schedule = when.Schedule{}
	if asked.at != "" {
		if v.due, err = when.ParseAt(asked.at, now, zone); err != nil {
			return err
		}
		if !v.due.After(now) {
			return fmt.Errorf("%q (%s) has passed; it is now %s", asked.at, s.local(v.due), s.local(now))
		}
	}
	if asked.repeat == "" {
		v.Between = when.Window{}
		return nil
	}
	repeat, after := asked.repeat, now
	if tail := repeatTail().FindStringIndex(repeat); tail != nil {
		options, err := when.ParseOptions(repeat)
		onlyTimes := when.Options{Schedule: options.Schedule, Between: options.Between, Until: options.Until}
		if err == nil && options == onlyTimes {
			repeat = repeat[:tail[0]]
			v.Between = options.Between
			v.Until = cmp.Or(options.Until, v.Until)
			// If the days follow the hours, cutting off the hours has cut off the days too.
			if head, _ := when.ParseSchedule(repeat); head.String() != options.Schedule.String() {
				repeat = options.Schedule.String()
			}
		} else if err != nil && !strings.Contains(strings.ToLower(repeat), "starting") {
			return err
		}
	}
	if !v.due.IsZero() {
		repeat = when.AnchorRepeat(repeat, v.due.In(zone))
		after = v.due.Truncate(time.Minute).Add(-time.Millisecond)
	}
	schedule, err := when.ParseRepeat(repeat, asked.zone)
	if err != nil {
		return err
	}
	timing := when.Timing{
		Schedule: schedule.From(after, s.zone()),
		Windows:  []when.Window{v.Between},
		Location: s.zone(),
	}
	if repeat == asked.repeat && timing.Next(after).IsZero() { // The hours that it had do not fit its new time.
		v.Between, timing.Windows = when.Window{}, nil
	}
	if v.due.IsZero() || schedule.Interval() == 0 {
		v.due = timing.Next(after)
	} else {
		v.due = timing.First(v.due)
	}
	if v.due.IsZero() {
		return fmt.Errorf("%q has passed, or never falls within its hours; it is now %s", asked.repeat, s.local(now))
	}
	if !schedule.IsOnce() {
		v.Schedule = timing.Schedule
	}
	return nil
}

// repeatTail finds the hours or the end that may follow a schedule, as they do in the file.
var repeatTail = lazy.Regexp(`(?i),?\s+(?:between\s|from\s+\d|until\s.*\d{4})`)

// pauseTimes reads a pause's end from its start on, so that "from the 20th to the 5th" ends in the month after.
func (s *Scheduler) pauseTimes(r Request) (start, until time.Time, err error) {
	zone, err := s.zoneNamed(r.Timezone)
	start, until = s.now(), never
	if err == nil && r.At != "" && !strings.EqualFold(r.At, "now") {
		if start, err = when.ParseMoment(r.At, s.now(), zone); start.Before(s.now()) {
			start = s.now()
		}
	}
	if err == nil && r.Until != "" {
		if until, err = when.ParseMoment(r.Until, start, zone); err == nil && !until.After(start) {
			const problem = "until %q is not after the start of the pause, %s; it names when things run again"
			err = fmt.Errorf(problem, r.Until, s.local(start))
		}
	}
	return start, until, err
}

// skipDays runs from the day that a request names, or from now, to the end of its last day.
func (s *Scheduler) skipDays(r Request) (start, until time.Time, err error) {
	zone, err := s.zoneNamed(r.Timezone)
	start = s.now()
	if err == nil && r.At != "" {
		start, err = when.ParseMoment(r.At, s.now(), zone)
	}
	if err == nil {
		until, err = when.ParseMoment(r.Until, start, zone)
	}
	if err != nil {
		return start, until, err
	}
	if first, end := when.DayAround(until, zone); until.Equal(first) {
		until = end
	}
	if !until.After(start) || !until.After(s.now()) {
		err = fmt.Errorf("until %q leaves nothing to skip; it is now %s", r.Until, s.local(s.now()))
	}
	return start, until, err
}

// skipTimes is the day that a request names, or the one run at the time that it names.
func (s *Scheduler) skipTimes(r Request, o *Order) (start, until time.Time, err error) {
	zone, err := s.zoneNamed(r.Timezone)
	if err == nil {
		start, err = when.ParseMoment(r.At, s.now(), zone)
	}
	if err != nil {
		return start, until, err
	}
	first, until := when.DayAround(start, zone)
	next := o.timing.Next(start.Add(-time.Millisecond))
	isClock := o.timing.Schedule.Interval() == 0 && o.On == ""
	switch {
	case start.Equal(first):
	case isClock && next.Equal(start):
		until = start.Add(time.Minute)
	case o.timing.PerDay() > 1:
		return start, until, fmt.Errorf("%q is none of its times; name a whole day, or pause it", r.At)
	default:
		start, next = first, o.timing.Next(first.Add(-time.Millisecond))
	}
	if !until.After(s.now()) || isClock && !next.Before(until) {
		date := first.Format("Mon 2006-01-02")
		err = fmt.Errorf("it has no run to come on %q (%s), so nothing was skipped", r.At, date)
	}
	return start, until, err
}
