package when

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/internal/text/lazy"
)

// Date is a day, or a minute of one, on whichever clock its reader has. The zero Date was not given.
type Date struct {
	wall  time.Time // In UTC.
	timed bool
}

// ParseDate reads "2027-01-05" or "5 January 2027", with or without a time of day. Unless now is zero, it also reads
// "tomorrow", "monday", "the 5th", "5 January", "15:00" and "in 3 days", as the first such moment on now's clock.
func ParseDate(text string, now time.Time) (Date, error) {
	d, err := parseDate(text, now)
	if err != nil {
		const advice = `write it like "2030-01-05" or "5 January 2030 18:00"`
		return Date{}, fmt.Errorf("date %q: %w; %s", clip.Line(text, 80), err, advice)
	}
	return d, nil
}

func parseDate(text string, now time.Time) (d Date, err error) {
	if len(text) > maxScheduleBytes {
		return d, errors.New("it is too long")
	}
	if t, err := time.Parse(time.RFC3339, text); err == nil && !now.IsZero() {
		return Date{wallClock(t.In(now.Location())).Truncate(time.Minute), true}, nil
	}
	w := plainDateWords(text)
	today := wallClock(now).Truncate(day)
	if length, rest, _ := cutInterval(w); length > 0 && len(rest) == 0 && unit(w[0]) == 0 && !now.IsZero() {
		return Date{wallClock(now.Add(length + time.Minute - 1)).Truncate(time.Minute), true}, nil
	}
	if len(w) == 2 && strings.TrimSuffix(w[1], "s") == "month" && !now.IsZero() {
		if n := amount(w[0]); n >= 1 && n <= maxRounds && n == math.Trunc(n) {
			return Date{addMonths(wallClock(now).Truncate(time.Minute), int(n)), true}, nil
		}
	}
	named := slices.IndexFunc(w, func(word string) bool { return word == "today" || word == "tomorrow" })
	if named >= 0 {
		if w[named] == "tomorrow" {
			today = today.Add(day)
		}
		w = slices.Delete(w, named, named+1)
	}
	c, err := readCalendar(w)
	if err != nil {
		return d, err
	}
	var at time.Duration
	if d.timed = len(c.clocks.times) == 1; d.timed {
		at = time.Duration(c.clocks.clock(c.clocks.times[0])) * time.Minute
		namesEvening := c.weekdays != 0 || named >= 0 && (now.Hour() >= 6 || today.After(wallClock(now)))
		if namesEvening && c.clocks.isAfterMidnight(c.clocks.times[0]) { // "Friday night at 1" is on Saturday.
			at = at%day + day
		}
	}
	days := c.ordinals.members()
	several := c.repeats || len(days) > 1 || len(c.clocks.times) > 1 || len(c.weekdays.members()) > 1
	incomplete := c.month != 0 && days == nil || c.year != 0 && c.month == 0 || c.clocks.partOfDay != "" && !d.timed
	empty := named < 0 && days == nil && c.weekdays == 0 && !d.timed
	switch {
	case several, incomplete, empty, c.ordinals.has(lastDay):
		return d, errors.New("it does not name one day")
	case c.year != 0:
		if today, err = dateOf(c.year, c.month, days[0]); err != nil {
			return d, err
		}
	case now.IsZero():
		return d, errors.New("it needs a day, a month and a year")
	case named < 0:
		// On a Monday, "monday" is a week away, but "this monday" and a time that is still to come are today.
		isThis := hasAny(words(text), []string{"this"})
		if days == nil && c.weekdays != 0 && !isThis && (!d.timed || hasAny(words(text), []string{"next"})) {
			today = today.Add(day)
		}
		fits := func() bool {
			onDate := (days == nil || today.Day() == days[0]) && (c.month == 0 || today.Month() == c.month)
			onWeekday := days != nil || c.weekdays == 0 || c.weekdays.has(int(today.Weekday()))
			isAhead := !d.timed || isThis || today.Add(at).After(wallClock(now))
			return onDate && onWeekday && isAhead
		}
		for tries := 0; !fits(); today, tries = today.Add(day), tries+1 {
			if tries > 8*366 {
				return d, errors.New("there is no such day")
			}
		}
	}
	if c.weekdays != 0 && !c.weekdays.has(int(today.Weekday())) {
		return d, errors.New(today.Format("2 January 2006 is a Monday"))
	}
	d.wall = today.Add(at)
	return d, nil
}

// plainDateWords is dateWords, with "in a week" as "1 week" and "tonight" as "today night".
func plainDateWords(text string) (plain []string) {
	w := append(dateWords(text), "")
	for i, word := range w[:len(w)-1] {
		switch {
		case word == "in" || word == "next":
		case (word == "a" || word == "an") && plain == nil:
			plain = append(plain, "1")
		case word == "tonight":
			plain = append(plain, "today", "night")
		case word == "this" && isPartOfDay(w[i+1]):
			plain = append(plain, "today")
		case (word == "this" || word == "coming") && (isWeekday(w[i+1]) || w[i+1] == "coming"):
		default:
			plain = append(plain, word)
		}
	}
	return plain
}

// addMonths ends on the last day of a month that lacks t's day.
func addMonths(t time.Time, n int) time.Time {
	later := t.AddDate(0, n, 0)
	if later.Day() != t.Day() {
		return later.AddDate(0, 0, -later.Day())
	}
	return later
}

// IsZero reports whether no date was given.
func (d Date) IsZero() bool { return d == Date{} }

// String is the one spelling of d, which ParseDate reads back. It is empty for the zero Date.
func (d Date) String() string {
	switch {
	case d.IsZero():
		return ""
	case d.timed:
		return d.wall.Format("2006-01-02 15:04")
	}
	return d.wall.Format(time.DateOnly)
}

// Start is when the day or minute begins on a clock. It is zero for the zero Date.
func (d Date) Start(loc *time.Location) time.Time {
	if d.IsZero() {
		return time.Time{}
	}
	return instant(d.wall, loc)
}

// End is when the day or minute is over.
func (d Date) End(loc *time.Location) time.Time {
	switch {
	case d.timed:
		d.wall = d.wall.Add(time.Minute)
	case !d.IsZero():
		d.wall = d.wall.Add(day)
	}
	return d.Start(loc)
}

// Pause is a time in which an order does not run: from the start of From to the start of Until.
// Either may be left open.
type Pause struct {
	Paused      bool
	From, Until Date
}

var pauseForm = lazy.Regexp(`(?i)^paused(?:\s+from:?\s+(.+?))?(?:\s+(?:until|till|to):?\s+(.+))?$`)

func parsePause(text string) (p Pause, err error) {
	parts := pauseForm().FindStringSubmatch(plain(text))
	if parts == nil {
		const advice = `write "paused", "paused until 2030-01-05" or "paused from 2029-12-20 until 2030-01-05"`
		return p, fmt.Errorf("%q is not understood; %s", clip.Line(text, 80), advice)
	}
	var fromErr error
	p.Paused = true
	if parts[1] != "" {
		p.From, fromErr = ParseDate(parts[1], time.Time{})
	}
	if parts[2] != "" {
		p.Until, err = ParseDate(parts[2], time.Time{})
	}
	if err = cmp.Or(fromErr, err); err == nil && !p.Until.IsZero() && !p.Until.wall.After(p.From.wall) {
		err = fmt.Errorf("%q does not end after it starts", clip.Line(text, 80))
	}
	return p, err
}

// String is the pause as an option. It is empty if there is none.
func (p Pause) String() string {
	var parts []string
	if p.Paused {
		parts = append(parts, "paused")
	}
	if !p.From.IsZero() {
		parts = append(parts, "from", p.From.String())
	}
	if !p.Until.IsZero() {
		parts = append(parts, "until", p.Until.String())
	}
	return strings.Join(parts, " ")
}
