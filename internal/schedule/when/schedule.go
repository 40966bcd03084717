package when

import (
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/internal/text/clip"
)

const (
	day              = 24 * time.Hour
	maxScheduleBytes = 500
)

// Schedule is an interval, or times of day on chosen days. The zero Schedule never falls due.
// Two schedules mean the same if their Strings are equal.
type Schedule struct {
	every time.Duration
	times [24]set // For each hour, its minutes.
	dates
	rule rule           // A rule that is not zero chooses the days in place of dates.
	zone *time.Location // A nil zone means the caller's.
}

// Every is the schedule of an interval, of at least a second. It is the zero Schedule unless d is positive.
func Every(d time.Duration) Schedule {
	if d <= 0 {
		return Schedule{}
	}
	return Schedule{every: min(max(d, time.Second), maxInterval)}
}

// ParseSchedule reads an interval ("every 15m"), a time in words ("weekdays at 9am", "every other tuesday",
// "on 12 January at 9am") or a cron line ("cron: 0 9 * * 1-5").
// The last two may end in a zone, such as "Europe/Berlin".
func ParseSchedule(text string) (Schedule, error) {
	s, err := parseSchedule(text)
	if err != nil {
		return Schedule{}, fmt.Errorf("schedule %q: %w", clip.Line(text, 80), err)
	}
	return s, nil
}

func parseSchedule(text string) (s Schedule, err error) {
	if len(text) > maxScheduleBytes {
		return s, fmt.Errorf("it is longer than %d bytes", maxScheduleBytes)
	}
	text = plain(text)
	key, line := CutKey(text)
	isCron := key == "cron"
	if isCron {
		text = strings.Trim(line, "`\"'")
	}
	text, zone, err := cutZone(text)
	if err != nil {
		return s, err
	}
	if interval, ok := strings.CutPrefix(strings.ToLower(text), "@every "); ok {
		s, err = parsePhrase(words("every " + interval))
	} else if isCron || strings.Contains(text, "*") || strings.HasPrefix(text, "@") {
		s, err = parseCron(text)
	} else {
		s, err = parseWords(text)
	}
	if err == nil && zone != nil && s.every > 0 {
		err = errors.New("an interval has no time zone; leave it out")
	}
	s.zone = zone
	return s, err
}

// cutZone takes a leading CRON_TZ= or a trailing zone name off a schedule.
func cutZone(text string) (rest string, zone *time.Location, err error) {
	fields := strings.Fields(text)
	if len(fields) == 0 {
		return "", nil, nil
	}
	name := fields[len(fields)-1]
	region, _, hasRegion := strings.Cut(strings.ToLower(name), "/")
	_, isDay := weekday(region)
	if key, value, _ := strings.Cut(fields[0], "="); strings.EqualFold(key, "CRON_TZ") || strings.EqualFold(key, "TZ") {
		name, fields = value, fields[1:]
	} else if region == "utc" || region == "gmt" || hasRegion && !isDay && isLetters(region) {
		fields = fields[:len(fields)-1]
		if n := len(fields); n > 0 && strings.EqualFold(fields[n-1], "in") {
			fields = fields[:n-1]
		}
	} else {
		return strings.Join(fields, " "), nil, nil
	}
	zone, err = loadZone(name)
	return strings.TrimRight(strings.Join(fields, " "), ","), zone, err
}

func loadZone(name string) (*time.Location, error) {
	lower := strings.ToLower(name)
	if lower == "utc" || lower == "gmt" || lower == "etc/utc" {
		return time.UTC, nil
	}
	titled := []byte(lower)
	for i, c := range titled {
		if 'a' <= c && c <= 'z' && (i == 0 || titled[i-1] == '/' || titled[i-1] == '_') {
			titled[i] -= 'a' - 'A'
		}
	}
	for _, spelling := range []string{string(titled), name} {
		if region, _, ok := strings.Cut(spelling, "/"); ok && isLetters(strings.ToLower(region)) {
			if zone, err := time.LoadLocation(spelling); err == nil {
				return zone, nil
			}
		}
	}
	return nil, fmt.Errorf("%q is not a time zone; name one like \"Europe/Berlin\" or \"UTC\"", name)
}

// IsZero reports whether s is no schedule at all.
func (s Schedule) IsZero() bool { return s == Schedule{} }

// Interval is the time between runs, or 0 for a schedule that follows the clock.
func (s Schedule) Interval() time.Duration { return s.every }

// MovedTo is s on the same days at another time of day, such as "8" or "6:30pm".
// It reports false unless text is such a time and s runs once on each of its days.
func (s Schedule) MovedTo(text string) (Schedule, bool) {
	w := slices.DeleteFunc(words(text), func(word string) bool { return word == "at" })
	if s.every == day {
		s = Schedule{dates: dates{allMonths, allDays, allWeekdays}}
	} else if len(s.clocks()) != 1 {
		return Schedule{}, false
	}
	c, isClock := parseClock(strings.Join(w, " "))
	if !isClock {
		return Schedule{}, false
	}
	s.times = [24]set{}
	s.add(c)
	return s, true
}

// String is the one spelling of s, which ParseSchedule reads back. It is empty for the zero Schedule.
func (s Schedule) String() string {
	switch {
	case s.IsZero():
		return ""
	case s.every > 0:
		return "every " + formatInterval(s.every)
	}
	text, ok := s.cronLine()
	if !ok || s.rule.every > 0 || len(s.clocks()) <= maxSpokenTimes && s.speakable() {
		text = s.phrase()
	}
	if s.zone != nil {
		text += " " + s.zone.String()
	}
	return text
}

// Next is the first time that s falls due after the given one, on the clock of loc unless s names its own zone.
// A time that daylight saving skips is due when the gap ends. One that it repeats is due the first time only.
func (s Schedule) Next(after time.Time, loc *time.Location) time.Time {
	if s.every > 0 {
		return after.Add(s.every).In(loc)
	}
	zone := s.zoneOr(loc)
	if s.rule.every > 0 {
		if next := s.nextByRule(after, zone); !next.IsZero() {
			return next.In(loc)
		}
		return time.Time{}
	}
	wall := wallClock(after.In(zone))
	date := wall.Truncate(day)
	from := clock(wall.Sub(date) / time.Minute)
	for range 8*366 + 1 { // Two leap days can be eight years apart.
		for c := from; c < minutesPerDay && s.includes(date); c++ {
			if c = s.firstFrom(c); c == minutesPerDay {
				break
			}
			if t := instant(date.Add(time.Duration(c)*time.Minute), zone); t.After(after) {
				return t.In(loc)
			}
		}
		date, from = date.Add(day), 0
	}
	return time.Time{}
}

func (s *Schedule) zoneOr(loc *time.Location) *time.Location {
	if s.zone != nil {
		return s.zone
	}
	return loc
}

func (s *Schedule) add(c clock) { s.times[c/60%24] |= 1 << (c % 60) }

// firstFrom is the first of the schedule's times from c on, or minutesPerDay.
func (s *Schedule) firstFrom(c clock) clock {
	for ; c < minutesPerDay; c += 60 - c%60 {
		if later := s.times[c/60] >> (c % 60); later != 0 {
			return c + clock(bits.TrailingZeros64(uint64(later)))
		}
	}
	return c
}

// clocks lists the schedule's times of day, earliest first. An interval has none.
func (s *Schedule) clocks() (all []clock) {
	for c := s.firstFrom(0); c < minutesPerDay; c = s.firstFrom(c + 1) {
		all = append(all, c)
	}
	return all
}

// wallClock is what a clock shows at t, as a time in UTC, where every day has 24 hours.
func wallClock(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

// instant is the first moment at which the zone's clock shows wall, or has jumped past it.
func instant(wall time.Time, zone *time.Location) (t time.Time) {
	for _, side := range []time.Duration{-day, day} { // The offsets before and after any change.
		_, offset := wall.Add(side).In(zone).Zone()
		if t = wall.Add(-time.Duration(offset) * time.Second).In(zone); wallClock(t).Equal(wall) {
			return t
		}
	}
	_, gapEnd := t.ZoneBounds()
	return gapEnd
}
