package when

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/teambition/rrule-go"
)

// A rule chooses the days that a cron line cannot, as a calendar's recurrence rule does. The zero rule is none.
type rule struct {
	// period is "day", "week", "month" or "year", and every is how many of them make one round.
	period string
	every  int
	month  time.Month
	// ordinals are days of the month, or with weekdays the first, second or last of those in it.
	ordinals, weekdays set
	// start is the day from which rounds are counted, at midnight UTC. It is zero if none was given.
	start time.Time
	once  bool
}

// firstRound is where rounds are counted from without a start: a Monday that begins a leap year.
var firstRound = time.Date(1996, time.January, 1, 0, 0, 0, 0, time.UTC)

var frequencies = map[string]rrule.Frequency{
	"day":   rrule.DAILY,
	"week":  rrule.WEEKLY,
	"month": rrule.MONTHLY,
	"year":  rrule.YEARLY,
}

// days iterates over the rule's days, each at midnight UTC. It misses none from the given day on,
// but may begin with earlier ones.
func (r rule) days(from time.Time) rrule.Next {
	o := rrule.ROption{Interval: r.every, Dtstart: r.start, Freq: frequencies[r.period]}
	switch {
	case r.start.IsZero() && r.every > 1:
		o.Dtstart = firstRound
	case r.start.IsZero():
		o.Dtstart = from
	case r.once:
		o.Count = 1
	}
	if r.month != 0 {
		o.Bymonth = []int{int(r.month)}
	}
	var places []int
	for _, n := range r.ordinals.members() {
		if n == lastDay {
			n = -1
		}
		places = append(places, n)
	}
	for _, d := range r.weekdays.members() {
		name := []rrule.Weekday{rrule.SU, rrule.MO, rrule.TU, rrule.WE, rrule.TH, rrule.FR, rrule.SA}[d]
		if places == nil || r.weekdays == workweek {
			o.Byweekday, o.Bysetpos = append(o.Byweekday, name), places
			continue
		}
		for _, n := range places {
			o.Byweekday = append(o.Byweekday, name.Nth(n))
		}
	}
	if r.weekdays == 0 {
		o.Bymonthday = places
	}
	recurrence, err := rrule.NewRRule(o)
	if err != nil { // The parser keeps every number within the library's bounds.
		return func() (time.Time, bool) { return time.Time{}, false }
	}
	return recurrence.Iterator()
}

// nextByRule is Schedule.Next for a schedule with a rule.
func (s *Schedule) nextByRule(after time.Time, zone *time.Location) time.Time {
	from, times := wallClock(after.In(zone)).Truncate(day), s.clocks()
	days := s.rule.days(from)
	for date, ok := days(); ok && times != nil; date, ok = days() {
		for i := 0; i < len(times) && !date.Before(from); i++ {
			if t := instant(date.Add(time.Duration(times[i])*time.Minute), zone); t.After(after) {
				return t
			}
		}
	}
	return time.Time{}
}

// IsOnce reports whether s is one date, such as "on 12 January at 9am".
func (s Schedule) IsOnce() bool { return s.rule.once }

// From settles what the words leave open, such as which Tuesdays are "every other" or the year of a date:
// the schedule begins at the first chance after the given time. Any other schedule is returned as it is.
func (s Schedule) From(after time.Time, loc *time.Location) Schedule {
	if !s.rule.start.IsZero() || !s.rule.once && s.rule.every <= 1 {
		return s
	}
	soonest, zone := s, s.zoneOr(loc)
	soonest.rule.every = 1
	if first := soonest.nextByRule(after, zone); !first.IsZero() {
		s.rule.start = wallClock(first.In(zone)).Truncate(day)
	}
	return s
}

// share is the part of all days that the rule chooses.
func (r rule) share() float64 {
	if r.once {
		return 0
	}
	const cycle = 28*365 + 7
	r.start = time.Time{}
	chosen, days := 0, r.days(firstRound)
	for date, ok := days(); ok && date.Sub(firstRound) < cycle*day; date, ok = days() {
		chosen++
	}
	return float64(chosen) / cycle
}

// phrase is the one spelling of the rule with its times of day.
func (r rule) phrase(times string) string {
	var ordinals []string
	for _, n := range r.ordinals.members() {
		ordinals = append(ordinals, ordinal(n))
	}
	if r.ordinals.has(lastDay) {
		ordinals = slices.Concat(ordinals[1:], ordinals[:1])
	}
	weekdays := weekdayNames(r.weekdays, "")
	if r.weekdays == workweek {
		weekdays = []string{"weekday"}
	} else if r.weekdays == 0 && r.ordinals.has(lastDay) {
		weekdays = []string{"day"}
	}
	days := strings.TrimSpace(list(ordinals) + " " + list(weekdays))
	text := "every " + r.period
	if r.every > 1 {
		text = fmt.Sprintf("every %d %ss", r.every, r.period)
	}
	switch {
	case r.once && r.start.IsZero():
		return fmt.Sprintf("on %d %s at %s", r.ordinals.members()[0], r.month, times)
	case r.once:
		return r.start.Format("on 2 January 2006 at ") + times
	case r.period == "week" && r.every == 2:
		text = "every other " + days
	case r.period == "week":
		text += " on " + days
	case r.period == "month":
		text += " on the " + days
	case r.period == "year":
		text += " on the " + days + " of " + r.month.String()
	}
	text += " at " + times
	if !r.start.IsZero() {
		text += r.start.Format(" starting 2006-01-02")
	}
	return text
}
