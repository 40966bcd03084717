package when

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	maxSpokenTimes = 6 // A schedule with more is shown as a cron line, if one can say it.
	maxListedTimes = 48
	examples       = `write it like "every 15m", "every day at 08:00", "mondays at 9am" or "cron: 0 9 * * 1-5"`
)

// phrase collects what the words of a schedule say, in whichever order they come.
type phrase struct {
	every          time.Duration
	times          []string
	days, weekdays set
	// except holds the days of the week that are left out.
	except     set
	monthly    bool
	partOfDay  string
	mixedParts bool
	// order has a "d" for each stretch of days that was read, and a "t" for each of times.
	order string
}

func parsePhrase(w []string) (Schedule, error) {
	var p phrase
	for len(w) > 0 {
		var err error
		times, days, weekdays := len(p.times), p.days, p.weekdays
		if w, err = p.read(w[0], w[1:]); err != nil {
			return Schedule{}, err
		}
		if len(p.times) > times {
			p.order = strings.TrimSuffix(p.order, "t") + "t"
		} else if p.days != days || p.weekdays != weekdays {
			p.order = strings.TrimSuffix(p.order, "d") + "d"
		}
	}
	return p.schedule()
}

// read takes in one word, with those that belong to it, and returns the words that remain.
func (p *phrase) read(word string, rest []string) ([]string, error) {
	ahead := append(slices.Clip(rest), "", "")
	first, namesDay := weekday(word)
	_, isClock := parseClock(word)
	switch {
	case word == "every" || word == "each":
		if ahead[1] == "day" && (ahead[0] == "second" || dayOfMonth(ahead[0]) > 0 && !slices.Contains(rest, "month")) {
			return nil, errors.New(`it could be an interval or a date; ` +
				`write it like "every 2 days" or "on the 2nd of every month at 9:00"`)
		}
		if likeClock(ahead[0]) && strings.ContainsAny(ahead[0], letters) { // "Every 1:30" could be an interval.
			return rest, p.repeat(day)
		}
		d, rest, err := cutInterval(rest)
		if err == nil && d == 0 && amount(ahead[0]) > 0 {
			err = fmt.Errorf("%q needs a unit from seconds to weeks; %s", ahead[0], examples)
		}
		return rest, cmp.Or(err, p.repeat(d))
	case adverb(word) > 0:
		return rest, p.repeat(adverb(word))
	case word == "once" && slices.Contains([]string{"a", "an", "per"}, ahead[0]) && unit(ahead[1]) > 0:
		return rest[2:], p.repeat(unit(ahead[1]))
	case word == "except":
		return p.readExceptions(rest)
	case namesDay:
		last, isRange := weekday(ahead[1])
		if isRange = isRange && ahead[0] == "to"; isRange {
			rest = rest[2:]
		}
		p.weekdays |= 1 << first
		for isRange && first != last {
			first = (first + 1) % 7
			p.weekdays |= 1 << first
		}
	case daysOfWeek(word) != 0:
		p.weekdays |= daysOfWeek(word)
	case word == "or" && ahead[0] == "last" && p.days&allDays != 0:
		p.days, rest = p.days|1<<orLast, rest[1:]
	case dayOfMonth(word) >= 0:
		p.days |= 1 << dayOfMonth(word)
	case word == "month" || word == "monthly":
		p.monthly = true
	case isPartOfDay(word):
		part := strings.TrimSuffix(strings.TrimSuffix(word, "ly"), "s")
		p.mixedParts = p.mixedParts || p.partOfDay != "" && p.partOfDay != part
		p.partOfDay = part
	case isClock:
		p.times = append(p.times, word)
	case startsWithDigit(word):
		return nil, fmt.Errorf("%q is not a time of day, a day of the month or an interval; %s", word, examples)
	case !slices.Contains([]string{"and", "at", "on", "the", "of", "in", "day"}, word):
		return nil, fmt.Errorf("%q is not understood; %s", word, examples)
	}
	return rest, nil
}

// readExceptions takes in the days of the week that follow "except".
func (p *phrase) readExceptions(w []string) (rest []string, err error) {
	var left phrase
	for rest = w; len(rest) > 0 && err == nil; rest, err = left.read(rest[0], rest[1:]) {
		if !isWeekday(rest[0]) && daysOfWeek(rest[0]) == 0 && rest[0] != "on" && rest[0] != "and" {
			break
		}
	}
	p.except |= left.weekdays
	if left.weekdays == 0 {
		err = errors.New(`"except" takes days of the week, as in "daily at 8 except sundays"`)
	}
	return rest, err
}

func (p *phrase) repeat(d time.Duration) error {
	if d > 0 && p.every > 0 {
		return errors.New("it repeats in two ways; keep one, or make two tasks")
	}
	p.every += d
	return nil
}

func (p *phrase) schedule() (Schedule, error) {
	if p.except != 0 {
		if p.weekdays == 0 && p.every > day {
			return Schedule{}, errors.New("this interval cannot leave out days; " + examples)
		}
		if p.weekdays = cmp.Or(p.weekdays, allWeekdays) &^ p.except; p.weekdays == 0 {
			return Schedule{}, errors.New("it leaves out all of its days")
		}
	}
	s := Schedule{dates: dates{allMonths, cmp.Or(p.days, allDays), cmp.Or(p.weekdays, allWeekdays)}}
	if s.days&allDays == allDays {
		s.days = allDays
	}
	onDays := p.days != 0 || p.weekdays != 0
	switch {
	case p.weekdays != 0 && (p.days != 0 || p.monthly), p.monthly && p.days == 0:
		return s, errors.New(`choose days of the week, or days of the month like "on the 1st of every month at 9:00"`)
	case len(p.order) > 2:
		return s, errors.New("it gives different days different times; make two tasks")
	case p.mixedParts && slices.ContainsFunc(p.times, isOpenHour):
		return s, errors.New(`it names two parts of the day; ` +
			`use am and pm, or the 24-hour clock as in "daily at 08:00 and 18:00"`)
	case onDays && slices.ContainsFunc(p.times, p.isAfterMidnight):
		return s, errors.New(`a time after midnight could be on either day; ` +
			`name the day that it falls on, as in "saturdays at 00:30"`)
	case len(p.times) > maxListedTimes:
		return s, fmt.Errorf("it lists more than %d times; use a cron line", maxListedTimes)
	case p.every > 0 && p.every < day && p.weekdays != 0 && len(p.times) == 0 && p.partOfDay == "":
		return s.stepped(p.every)
	case p.every > 0 && !onDays && len(p.times) == 0 && p.partOfDay == "":
		return Every(p.every), nil
	case p.every != 0 && p.every != day && (p.every != 7*day || p.weekdays == 0):
		return s, errors.New("this interval cannot be tied to a day or a time; " + examples)
	case len(p.times) == 0:
		return s, errors.New("it names no time of day; " + examples)
	case p.every == 0 && !onDays && p.partOfDay == "":
		return s, errors.New("it does not say on which days; " + examples)
	}
	for _, word := range p.times {
		s.add(p.clock(word))
	}
	return s, nil
}

// clock reads a time in the light of the part of day: "every evening at 8" is 20:00, "every night at 2" is 02:00.
func (p *phrase) clock(word string) clock {
	c, _ := parseClock(word)
	switch hour := c / 60; {
	case !isOpenHour(word):
	case p.partOfDay == "morning" && hour == 12:
		c -= 12 * 60
	case p.partOfDay == "afternoon" && hour < 12,
		p.partOfDay == "evening" && hour >= 4,
		p.partOfDay == "night" && hour >= 6:
		c += 12 * 60
	}
	return c
}

// isAfterMidnight reports a time of an evening or night that the calendar counts to the next day.
func (p *phrase) isAfterMidnight(word string) bool {
	return (p.partOfDay == "evening" || p.partOfDay == "night") && p.clock(word)%minutesPerDay < 6*60
}

// isOpenHour reports whether a time could be before or after noon.
func isOpenHour(word string) bool {
	c, _ := parseClock(word)
	return startsWithDigit(word) && word[0] != '0' && !strings.HasSuffix(word, "m") && c/60 <= 12
}

// stepped makes "every 15m on weekdays" follow the clock, from midnight.
func (s Schedule) stepped(every time.Duration) (Schedule, error) {
	if every%time.Minute != 0 || time.Hour%every != 0 && (every%time.Hour != 0 || day%every != 0) {
		return s, errors.New("on chosen days, an interval must be minutes that divide an hour, " +
			"or hours that divide a day")
	}
	for c := clock(0); c < minutesPerDay; c += clock(every / time.Minute) {
		s.add(c)
	}
	return s, nil
}

func adverb(word string) time.Duration {
	return map[string]time.Duration{"hourly": time.Hour, "daily": day, "everyday": day, "weekly": 7 * day}[word]
}

func isPartOfDay(word string) bool {
	parts := []string{"morning", "afternoon", "evening", "night", "nightly"}
	return slices.Contains(parts, strings.TrimSuffix(word, "s"))
}

// weekday reads "monday", "mondays", "mon", "tues" and the like.
func weekday(word string) (int, bool) {
	word = strings.TrimSuffix(strings.TrimSuffix(word, "s"), "'")
	for d := range 7 {
		if abbreviates(word, time.Weekday(d).String()) {
			return d, true
		}
	}
	return 0, false
}

func isWeekday(word string) bool {
	_, ok := weekday(word)
	return ok
}

func daysOfWeek(word string) set {
	return map[string]set{"weekday": workweek, "workday": workweek, "weekend": weekend}[strings.TrimSuffix(word, "s")]
}

// dayOfMonth reads "1st", "first" or "last". It is -1 for any other word.
func dayOfMonth(word string) int {
	if word == "first" {
		return 1
	}
	n, _ := ParseNumber(strings.TrimRight(word, "stndrh")) // It is lastDay if there is none.
	if n > 31 || word != ordinal(n) {
		return -1
	}
	return n
}

func ordinal(n int) string {
	if n == lastDay {
		return "last"
	}
	if n%10 >= 1 && n%10 <= 3 && n/10 != 1 {
		return strconv.Itoa(n) + []string{"st", "nd", "rd"}[n%10-1]
	}
	return strconv.Itoa(n) + "th"
}

// speakable reports whether the days can be put in words.
func (d dates) speakable() bool {
	return d.months == allMonths && (d.days == allDays || d.weekdays == allWeekdays)
}

func (s *Schedule) phrase() string {
	var days, times []string
	for _, c := range s.clocks() {
		times = append(times, c.String())
	}
	switch {
	case s.rule.every > 0:
		return s.rule.phrase(list(times))
	case s.days != allDays:
		for _, n := range (s.days & allDays).members() {
			days = append(days, ordinal(n))
		}
		if s.days.has(orLast) {
			days[len(days)-1] += " or last day"
		}
		if s.days.has(lastDay) {
			days = append(days, "last day")
		}
		days = []string{"on the " + list(days) + " of every month"}
	case s.weekdays == allWeekdays:
		days = []string{"every day"}
	case s.weekdays == workweek:
		days = []string{"weekdays"}
	case s.weekdays == weekend:
		days = []string{"weekends"}
	default:
		days = weekdayNames(s.weekdays, "s")
	}
	return list(days) + " at " + list(times)
}

// weekdayNames names some days of the week from Monday on, each with an ending.
func weekdayNames(days set, ending string) (names []string) {
	for d := 1; d <= 7; d++ {
		if days.has(d % 7) {
			names = append(names, strings.ToLower(time.Weekday(d%7).String())+ending)
		}
	}
	return names
}

func list(items []string) string {
	if last := len(items) - 1; last > 0 {
		return strings.Join(items[:last], ", ") + " and " + items[last]
	}
	return strings.Join(items, "")
}
