package schedule

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/vigil/vigil/internal/schedule/when"
	"github.com/vigil/vigil/internal/text/timewords"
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
		if v.due, err = parseAt(asked.at, now, zone); err != nil {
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
		repeat = anchorRepeat(repeat, v.due.In(zone))
		after = v.due.Truncate(time.Minute).Add(-time.Millisecond)
	}
	schedule, err := parseRepeat(repeat, asked.zone)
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
var repeatTail = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i),?\s+(?:between\s|from\s+\d|until\s.*\d{4})`)
})

func parseRepeat(text, zone string) (when.Schedule, error) {
	schedule, err := when.ParseSchedule(text)
	if err != nil {
		bare, bareErr := when.ParseSchedule("every " + text) // "2h"
		if bareErr != nil {
			return schedule, err
		}
		schedule = bare
	}
	if schedule.Interval() > 0 || zone == "" {
		return schedule, nil
	}
	spelling := schedule.String()
	last := spelling[strings.LastIndex(spelling, " ")+1:]
	if last == "UTC" || last[0] >= 'A' && strings.Contains(last, "/") {
		spelling = strings.TrimSuffix(spelling, last) // The zone that it had.
	}
	return when.ParseSchedule(spelling + " " + zone)
}

// anchorRepeat gives a repeat such as "daily" or "weekdays" the time and day of its first run,
// so that it keeps them when the clocks change.
func anchorRepeat(repeat string, first time.Time) string {
	schedule, err := parseRepeat(repeat, "")
	switch period := strings.TrimPrefix(strings.ToLower(repeat), "every "); {
	case schedule.Interval() == day:
		return first.Format("daily at 15:04")
	case schedule.Interval() == 7*day:
		return first.Format("Monday at 15:04")
	case period == "monthly" || period == "month":
		days := map[int]string{29: "29th or last day", 30: "30th or last day", 31: "last day"}[first.Day()]
		if days != "" { // Not every month has it.
			return "on the " + days + " of every month at " + first.Format("15:04")
		}
		return first.Format("cron: 4 15 2 * *")
	case period == "yearly" || period == "year" || period == "annually":
		if first.Month() == time.February && first.Day() == 29 {
			return "cron: " + first.Format("4 15") + " L 2 *"
		}
		return first.Format("cron: 4 15 2 1 *")
	}
	isUntimed := err != nil || !timewords.Clock(repeat) && !strings.Contains(strings.ToLower(repeat), " at ")
	if _, timedErr := when.ParseSchedule(repeat + first.Format(" at 15:04")); isUntimed && timedErr == nil {
		return repeat + first.Format(" at 15:04")
	}
	return repeat
}

// clockSeconds finds the seconds of a time of day.
var clockSeconds = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(\d:\d\d):([0-5]\d)(?:\.\d+)?$`)
})

// parseAt reads a delay, the next time that the clock shows something, or a day and time.
func parseAt(text string, now time.Time, zone *time.Location) (time.Time, error) {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00"} {
		if t, err := time.Parse(layout, strings.Replace(strings.ToUpper(text), " ", "T", 1)); err == nil {
			return t, nil
		}
	}
	rest := strings.ToLower(text)
	delay := strings.NewReplacer("in an ", "1 ", "in a ", "1 ").Replace(strings.TrimPrefix(rest, "+"))
	_, notSchedule := when.ParseSchedule(rest)
	s, err := when.ParseSchedule("every " + strings.TrimPrefix(delay, "in "))
	if err == nil && s.Interval() > 0 && notSchedule != nil {
		return now.Add(s.Interval()), nil
	}
	var seconds time.Duration
	if parts := clockSeconds().FindStringSubmatch(rest); parts != nil {
		seconds, _ = time.ParseDuration(parts[2] + "s")
		rest = clockSeconds().ReplaceAllString(rest, "$1")
	}
	date, err := when.ParseDate(rest, now.Add(-seconds).In(zone))
	// A bare number after a day is an hour, as in "tomorrow 9". On its own it could be a delay too.
	if i := strings.LastIndex(rest, " "); err != nil && i > 0 {
		date, err = when.ParseDate(rest[:i]+" at"+rest[i:], now.In(zone))
	}
	switch {
	case notSchedule == nil && (err != nil || strings.Contains(rest, "days")):
		return time.Time{}, fmt.Errorf(`%q is a schedule; give it as "repeat"`, text)
	case err == nil && !isWholeDay(date):
		return date.Start(zone).Add(seconds), nil
	}
	const advice = `give "at" like "20m", "15:00" or "2030-01-31 15:00", or "repeat" like "every 2h"`
	return time.Time{}, fmt.Errorf("%q is not a time; %s", text, advice)
}

func isWholeDay(date when.Date) bool { return date.End(time.UTC).Sub(date.Start(time.UTC)) == day }

// parseMoment is parseAt, with a day alone standing for its start.
func parseMoment(text string, now time.Time, zone *time.Location) (time.Time, error) {
	date, err := when.ParseDate(text, now.In(zone))
	if err == nil && isWholeDay(date) {
		return date.Start(zone), nil
	}
	t, atErr := parseAt(text, now, zone)
	if atErr != nil {
		return t, cmp.Or(err, atErr)
	}
	return t, nil
}

// pauseTimes reads a pause's end from its start on, so that "from the 20th to the 5th" ends in the month after.
func (s *Scheduler) pauseTimes(r Request) (start, until time.Time, err error) {
	zone, err := s.zoneNamed(r.Timezone)
	start, until = s.now(), never
	if err == nil && r.At != "" && !strings.EqualFold(r.At, "now") {
		if start, err = parseMoment(r.At, s.now(), zone); start.Before(s.now()) {
			start = s.now()
		}
	}
	if err == nil && r.Until != "" {
		if until, err = parseMoment(r.Until, start, zone); err == nil && !until.After(start) {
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
		start, err = parseMoment(r.At, s.now(), zone)
	}
	if err == nil {
		until, err = parseMoment(r.Until, start, zone)
	}
	if err != nil {
		return start, until, err
	}
	if first, end := dayAround(until, zone); until.Equal(first) {
		until = end
	}
	if !until.After(start) || !until.After(s.now()) {
		err = fmt.Errorf("until %q leaves nothing to skip; it is now %s", r.Until, s.local(s.now()))
	}
	return start, until, err
}

// skipTimes is the day that a request names, or the one run at the time that it names.
func (s *Scheduler) skipTimes(r Request, b batch) (start, until time.Time, err error) {
	zone, err := s.zoneNamed(r.Timezone)
	if err == nil {
		start, err = parseMoment(r.At, s.now(), zone)
	}
	if err != nil {
		return start, until, err
	}
	first, until := dayAround(start, zone)
	next := b.timing.Next(start.Add(-time.Millisecond))
	isClock := b.timing.Schedule.Interval() == 0 && b.On == ""
	switch {
	case start.Equal(first):
	case isClock && next.Equal(start):
		until = start.Add(time.Minute)
	case b.timing.PerDay() > 1:
		return start, until, fmt.Errorf("%q is none of its times; name a whole day, or pause it", r.At)
	default:
		start, next = first, b.timing.Next(first.Add(-time.Millisecond))
	}
	if !until.After(s.now()) || isClock && !next.Before(until) {
		date := first.Format("Mon 2006-01-02")
		err = fmt.Errorf("it has no run to come on %q (%s), so nothing was skipped", r.At, date)
	}
	return start, until, err
}

// dayAround is when the day of a time begins and ends.
func dayAround(t time.Time, zone *time.Location) (start, end time.Time) {
	date, _ := when.ParseDate(t.In(zone).Format(time.DateOnly), time.Time{})
	return date.Start(zone), date.End(zone)
}
