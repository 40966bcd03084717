package scheduler

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/heartbeat"
)

const shortestInterval = time.Minute

// when is a job's time as it was asked for. With both, at says when the repeating begins.
type when struct{ at, repeat, zone string }

// setTime gives a job's plan its schedule and its next instant.
func (s *Scheduler) setTime(p *store.Plan, asked when) (err error) {
	now, zone := s.now(), s.zone()
	if asked.zone != "" {
		if zone, err = time.LoadLocation(asked.zone); err != nil || asked.zone == "Local" {
			return fmt.Errorf("%q is not a time zone; name one like \"Europe/Berlin\", or leave it out", asked.zone)
		}
	}
	var due time.Time
	if asked.at != "" || asked.repeat == "" {
		if due, err = parseAt(asked.at, now, zone); err != nil {
			return err
		}
		if !due.After(now) {
			return fmt.Errorf("%s has passed; it is now %s", s.local(due), s.local(now))
		}
	}
	if p.Job.Repeat = ""; asked.repeat != "" {
		if !due.IsZero() {
			asked.repeat = anchorRepeat(asked.repeat, due.In(zone))
		}
		schedule, err := parseRepeat(asked.repeat, asked.zone)
		if err != nil {
			return err
		}
		if p.Job.Repeat = schedule.String(); due.IsZero() {
			due = schedule.Next(now, s.zone())
		} else if schedule.Interval() == 0 {
			due = schedule.Next(due.Truncate(time.Minute).Add(-time.Millisecond), s.zone())
		}
	}
	moveOn(p, jobWork(*p, s.zone()), now, due)
	return nil
}

func parseRepeat(text, zone string) (heartbeat.Schedule, error) {
	schedule, err := heartbeat.ParseSchedule(text)
	if err != nil {
		bare, bareErr := heartbeat.ParseSchedule("every " + text) // "2h"
		if bareErr != nil {
			return schedule, err
		}
		schedule = bare
	}
	switch every := schedule.Interval(); {
	case every > 0 && every < shortestInterval:
		return schedule, errors.New("a job repeats at most once a minute")
	case every > 0 || zone == "":
		return schedule, nil
	}
	spelling := schedule.String()
	if last := spelling[strings.LastIndex(spelling, " ")+1:]; last == "UTC" || last[0] >= 'A' && strings.Contains(last, "/") {
		spelling = strings.TrimSuffix(spelling, last) // The zone that it had.
	}
	return heartbeat.ParseSchedule(spelling + " " + zone)
}

// anchorRepeat gives a repeat such as "daily" or "weekdays" the time and day of its first run, so that it keeps them when the clocks change.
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
	if _, timedErr := heartbeat.ParseSchedule(repeat + first.Format(" at 15:04")); err != nil && timedErr == nil {
		return repeat + first.Format(" at 15:04")
	}
	return repeat
}

// parseAt reads a delay, the next time that the clock shows something, or a day and time.
func parseAt(text string, now time.Time, zone *time.Location) (time.Time, error) {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00"} {
		if t, err := time.Parse(layout, strings.Replace(strings.ToUpper(text), " ", "T", 1)); err == nil {
			return t, nil
		}
	}
	date, rest := cutDate(strings.ToLower(text), now.In(zone))
	if _, err := heartbeat.ParseSchedule(rest); err == nil {
		return time.Time{}, fmt.Errorf(`%q is a schedule; give it as "repeat"`, text)
	}
	delay := strings.NewReplacer("in an ", "1 ", "in a ", "1 ").Replace(strings.TrimPrefix(rest, "+"))
	if s, err := heartbeat.ParseSchedule("every " + strings.TrimPrefix(delay, "in ")); err == nil && s.Interval() > 0 && date.IsZero() {
		return now.Add(s.Interval()), nil
	}
	var seconds time.Duration
	if t, err := time.Parse(time.TimeOnly, rest); err == nil {
		rest, seconds = t.Format("15:04"), time.Duration(t.Second())*time.Second
	}
	clock, err := heartbeat.ParseSchedule("daily at " + rest)
	switch {
	case err != nil:
	case date.IsZero() && strings.ContainsAny(rest, ":mn"): // A bare number could be a delay too.
		return clock.Next(now.Add(-seconds), zone).Add(seconds), nil
	case !date.IsZero() && len(clock.String()) == len("every day at 00:00"): // One time, in no zone of its own.
		eve := time.Date(date.Year(), date.Month(), date.Day()-1, 12, 0, 0, 0, zone)
		t := clock.Next(eve, zone)
		if t.Day() != date.Day() {
			t = clock.Next(t, zone)
		}
		return t.Add(seconds), nil
	}
	return time.Time{}, fmt.Errorf(`%q is not a time; give "at" like "20m", "15:00" or "2030-01-31 15:00", or "repeat" like "every 2h"`, text)
}

// cutDate takes a date, "today", "tomorrow" or one of the next seven weekdays off a lower-case text. It is zero if there is none.
func cutDate(text string, now time.Time) (date time.Time, rest string) {
	head := text[:min(len(text), len(time.DateOnly))]
	if date, err := time.Parse(time.DateOnly, head); err == nil {
		return date, strings.TrimLeft(text[len(head):], "t, ")
	}
	days := map[string]int{"today": 0, "tomorrow": 1}
	for n := 1; n <= 7; n++ {
		days[strings.ToLower(((now.Weekday() + time.Weekday(n)) % 7).String())] = n
	}
	word, rest, _ := strings.Cut(text, " ")
	if n, ok := days[strings.TrimSuffix(word, ",")]; ok {
		return time.Date(now.Year(), now.Month(), now.Day()+n, 0, 0, 0, 0, time.UTC), rest
	}
	return time.Time{}, text
}
