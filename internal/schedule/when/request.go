// This file reads the times of a request in a chat, which unlike those of the file count from now.

package when

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/vigil/vigil/internal/text/lazy"
	"github.com/vigil/vigil/internal/text/timewords"
)

// ParseRepeat is ParseSchedule for a request, which may leave out "every" and name its zone apart.
func ParseRepeat(text, zone string) (Schedule, error) {
	schedule, err := ParseSchedule(text)
	if err != nil {
		bare, bareErr := ParseSchedule("every " + text) // "2h"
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
	return ParseSchedule(spelling + " " + zone)
}

// AnchorRepeat gives a repeat such as "daily" or "weekdays" the time and day of its first run,
// so that it keeps them when the clocks change.
func AnchorRepeat(repeat string, first time.Time) string {
	schedule, err := ParseRepeat(repeat, "")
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
	if _, timedErr := ParseSchedule(repeat + first.Format(" at 15:04")); isUntimed && timedErr == nil {
		return repeat + first.Format(" at 15:04")
	}
	return repeat
}

// clockSeconds finds the seconds of a time of day.
var clockSeconds = lazy.Regexp(`(\d:\d\d):([0-5]\d)(?:\.\d+)?$`)

// ParseAt reads a delay, the next time that the clock shows something, or a day and time.
func ParseAt(text string, now time.Time, zone *time.Location) (time.Time, error) {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00"} {
		if t, err := time.Parse(layout, strings.Replace(strings.ToUpper(text), " ", "T", 1)); err == nil {
			return t, nil
		}
	}
	rest := strings.ToLower(text)
	delay := strings.NewReplacer("in an ", "1 ", "in a ", "1 ").Replace(strings.TrimPrefix(rest, "+"))
	_, notSchedule := ParseSchedule(rest)
	s, err := ParseSchedule("every " + strings.TrimPrefix(delay, "in "))
	if err == nil && s.Interval() > 0 && notSchedule != nil {
		return now.Add(s.Interval()), nil
	}
	var seconds time.Duration
	if parts := clockSeconds().FindStringSubmatch(rest); parts != nil {
		seconds, _ = time.ParseDuration(parts[2] + "s")
		rest = clockSeconds().ReplaceAllString(rest, "$1")
	}
	date, err := ParseDate(rest, now.Add(-seconds).In(zone))
	// A bare number after a day is an hour, as in "tomorrow 9". On its own it could be a delay too.
	if i := strings.LastIndex(rest, " "); err != nil && i > 0 {
		date, err = ParseDate(rest[:i]+" at"+rest[i:], now.In(zone))
	}
	switch {
	case notSchedule == nil && (err != nil || strings.Contains(rest, "days")):
		return time.Time{}, fmt.Errorf(`%q is a schedule; give it as "repeat"`, text)
	case err == nil && date.timed:
		return date.Start(zone).Add(seconds), nil
	}
	const advice = `give "at" like "20m", "15:00" or "2030-01-31 15:00", or "repeat" like "every 2h"`
	return time.Time{}, fmt.Errorf("%q is not a time; %s", text, advice)
}

// ParseMoment is ParseAt, with a day alone standing for its start.
func ParseMoment(text string, now time.Time, zone *time.Location) (time.Time, error) {
	date, err := ParseDate(text, now.In(zone))
	if err == nil && !date.timed {
		return date.Start(zone), nil
	}
	t, atErr := ParseAt(text, now, zone)
	if atErr != nil {
		return t, cmp.Or(err, atErr)
	}
	return t, nil
}

// DayAround is when the day of a time begins and ends.
func DayAround(t time.Time, zone *time.Location) (start, end time.Time) {
	date, _ := ParseDate(t.In(zone).Format(time.DateOnly), time.Time{})
	return date.Start(zone), date.End(zone)
}
