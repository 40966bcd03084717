package when

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/internal/text/lazy"
)

const (
	calendarExamples = `write it like "every other tuesday at 9am", "first monday of the month at 9am", ` +
		`"every year on 3 March" or "on 12 January at 9am"`
	// defaultHour is for a rule that names no time of day.
	defaultHour = "09:00"
	maxRounds   = 120
)

var (
	isoDate  = lazy.Regexp(`\b(\d{4})-(\d\d?)-(\d\d?)(?:t|\b)`)
	seconds  = lazy.Regexp(`(\d:\d\d):\d\d\b`)
	starting = lazy.Regexp(`(?i)\b(?:starting|beginning)(?: from)? `)
)

var synonyms = strings.NewReplacer("working day", "weekday", "business day", "weekday")

// dateWords is words, with 2027-01-05 spelled out as "5 january 2027".
func dateWords(text string) []string {
	text = synonyms.Replace(strings.ToLower(plain(text)))
	return words(isoDate().ReplaceAllStringFunc(seconds().ReplaceAllString(text, "$1"), func(date string) string {
		parts := isoDate().FindStringSubmatch(date)
		month, _ := ParseNumber(parts[2])
		return fmt.Sprintf("%s %s %s ", parts[3], time.Month(month), parts[1])
	}))
}

// monthOf reads "march", "mar" or "sept". It is 0 for any other word.
func monthOf(word string) time.Month {
	for m := time.January; m <= time.December; m++ {
		if abbreviates(word, m.String()) {
			return m
		}
	}
	return 0
}

// abbreviates reports whether a word in lower case is a capitalised name, or at least three letters of its start.
func abbreviates(word, name string) bool {
	return len(word) >= 3 && word[0] == name[0]+('a'-'A') && strings.HasPrefix(name[1:], word[1:])
}

func isMonth(word string) bool { return monthOf(word) != 0 }

// ordinalOf is dayOfMonth, with the words that count weekdays.
func ordinalOf(word string) int {
	if i := slices.Index([]string{"second", "third", "fourth", "fifth"}, word); i >= 0 {
		return i + 2
	}
	return dayOfMonth(word)
}

// periodOf reads "week", "months", "yearly" and the like, and says how many periods the word stands for.
func periodOf(word string) (period string, count int) {
	switch word = strings.TrimSuffix(strings.TrimSuffix(word, "s"), "ly"); word {
	case "day", "week", "month", "year":
		return word, 1
	case "annual":
		return "year", 1
	case "fortnight":
		return "week", 2
	}
	return "", 0
}

// calendar collects what the words of a rule or a date say.
type calendar struct {
	rule
	clocks  phrase
	year    int
	repeats bool
	// atTimes is set while a bare number is an hour. closed is set once days have been followed by times.
	atTimes, closed bool
}

func readCalendar(w []string) (c calendar, err error) {
	w = slices.Concat([]string{""}, w, []string{""})
	for i := 1; i < len(w)-1 && err == nil; i++ {
		err = c.read(w[i-1], w[i], w[i+1])
	}
	return c, err
}

func (c *calendar) read(before, word, after string) error {
	n, isNumber := ParseNumber(word)
	_, isClock := parseClock(word)
	period, count := periodOf(word)
	nextPeriod, _ := periodOf(after)
	days := daysOfWeek(word)
	if d, ok := weekday(word); ok {
		days = 1 << d
	}
	atTimes := c.atTimes
	c.atTimes = word == "at" || atTimes && (word == "and" || isClock)
	inDate := isMonth(after) || after == "of" || isMonth(before) && c.ordinals == 0 || before == "the"
	switch rounds := amount(word); {
	case word == "every" || word == "each":
		c.repeats = true
	case (before == "every" || before == "each") && rounds >= 1 && (word == "other" || nextPeriod != ""):
		if c.every = int(rounds); float64(c.every) != rounds || c.every > maxRounds {
			return fmt.Errorf("%q is not a whole number up to %d", word, maxRounds)
		}
	case period == "day" && ordinalOf(before) >= 0:
	case period != "" && c.period == "":
		c.period, c.every, c.repeats = period, max(c.every, 1)*count, true
	case isMonth(word) && c.month == 0:
		c.month = monthOf(word)
	case isMonth(word), c.closed && (days != 0 || ordinalOf(word) >= 0), ordinalOf(word) >= 0 && c.weekdays != 0,
		days != 0 && c.weekdays == 0 && c.ordinals != 0 && ordinalOf(before) < 0:
		return errors.New("it names several kinds of day; make a task for each")
	case days != 0:
		c.weekdays |= days
	case ordinalOf(word) >= 0:
		c.ordinals |= 1 << ordinalOf(word)
	case isNumber && n >= 1 && n <= 31 && inDate:
		c.ordinals |= 1 << n
	case isNumber && n >= 1970 && n <= 2200 && c.year == 0:
		c.year = n
	case isClock && (atTimes || likeClock(word)):
		c.clocks.times = append(c.clocks.times, word)
		c.closed = c.ordinals|c.weekdays != 0
	case isPartOfDay(word) && c.clocks.partOfDay == "":
		c.clocks.partOfDay = strings.TrimSuffix(strings.TrimSuffix(word, "ly"), "s")
	case !slices.Contains([]string{"and", "at", "on", "the", "of", "in", "once"}, word):
		return fmt.Errorf("%q is not understood", word)
	}
	return nil
}

// likeCalendar reports whether words that the simpler grammar has refused are meant as a rule.
func likeCalendar(w []string) bool {
	for i, word := range w {
		period, count := periodOf(word)
		counted := i > 0 && amount(w[i-1]) > 1 && i > 1 && w[i-2] == "every"
		if isMonth(word) || period == "year" || count > 1 || counted && (period != "" || isWeekday(word)) ||
			i > 0 && ordinalOf(w[i-1]) >= 0 && (isWeekday(word) || daysOfWeek(word) != 0) {
			return true
		}
	}
	return false
}

// parseWords reads a schedule in words: one that a cron line could say, or else a rule.
func parseWords(text string) (Schedule, error) {
	s, err := parsePhrase(words(text))
	if err == nil || !likeCalendar(dateWords(text)) {
		return s, err
	}
	if s, err = parseCalendar(text); err != nil {
		err = fmt.Errorf("%w; %s", err, calendarExamples)
	}
	return s, err
}

func parseCalendar(text string) (s Schedule, err error) {
	parts := starting().Split(text, 2)
	w := dateWords(parts[0])
	c, err := readCalendar(w)
	if err != nil {
		return s, err
	}
	if len(parts) > 1 {
		start, err := ParseDate(parts[1], time.Time{})
		if err != nil {
			return s, err
		}
		c.start = start.wall.Truncate(day)
		if start.timed {
			c.clocks.times = append(c.clocks.times, start.wall.Format("15:04"))
		}
	}
	if err := c.settle(w); err != nil {
		return s, err
	}
	if c.clocks.times == nil {
		c.clocks.times = []string{defaultHour}
	}
	for _, word := range c.clocks.times {
		s.add(c.clocks.clock(word))
	}
	s.rule = c.rule
	return s, nil
}

// settle works out the period where the words only imply it, and refuses what they leave open.
func (c *calendar) settle(w []string) (err error) {
	const counts = 1<<6 - 1 // From the first to the fifth, and the last.
	implied := "week"
	if c.month != 0 {
		implied = "year"
	} else if c.ordinals != 0 {
		implied = "month"
	}
	countsWeekdays := c.weekdays != 0 && c.ordinals != 0 && c.ordinals&^counts == 0 // As in "first monday".
	recursYearly := countsWeekdays && c.year == 0 && slices.Contains(w, "of")       // As in "first monday of May".
	lacksDays := implied == "week" && c.weekdays == 0 || implied != "week" && c.ordinals == 0
	severalWeekdays := c.weekdays != workweek && len(c.weekdays.members()) > 1
	switch {
	case c.ordinals == 1<<2 && c.weekdays != 0 && c.month == 0 && c.period == "":
		return errors.New(`it could mean "every other" or "of the month"`)
	case !c.repeats && c.month != 0 && !recursYearly:
		return c.settleOnce(w)
	case c.year != 0:
		return errors.New(`a year goes with one date, or after "starting"`)
	case c.period == "day" && c.ordinals|c.weekdays == 0 && c.month == 0 && c.clocks.times != nil:
	case c.period != "" && c.period != implied, lacksDays, !c.repeats:
		return errors.New("it does not say on which days")
	case c.weekdays != 0 && c.ordinals != 0 && (!countsWeekdays || severalWeekdays):
		return errors.New("it must name the first to fifth, or the last, of one day of the week")
	case c.clocks.times == nil && c.clocks.partOfDay != "":
		return errors.New("it names no time of day")
	case len(c.clocks.times) > maxListedTimes:
		return fmt.Errorf("it lists more than %d times", maxListedTimes)
	case c.month != 0 && c.weekdays == 0:
		_, err = dateOf(firstRound.Year(), c.month, slices.Max(append(c.ordinals.members(), 1)))
	}
	c.period, c.every = cmp.Or(c.period, implied), max(c.every, 1)
	return err
}

// settleOnce wants the word "on", since a bare date in a parenthesis is usually a remark.
func (c *calendar) settleOnce(w []string) error {
	switch {
	case !slices.Contains(w, "on") && !slices.Contains(w, "once"):
		return errors.New(`one date starts with "on"`)
	case len(c.ordinals.members()) != 1 || c.ordinals.has(lastDay) || !c.start.IsZero():
		return errors.New("it does not name one day")
	case len(c.clocks.times) != 1:
		return errors.New("one date needs one time of day")
	case c.weekdays != 0:
		return errors.New("give the date without the day of the week")
	}
	date, err := dateOf(cmp.Or(c.year, firstRound.Year()), c.month, c.ordinals.members()[0])
	c.period, c.every, c.once = "year", 1, true
	if c.year != 0 {
		c.start = date
	}
	return err
}

func dateOf(year int, month time.Month, n int) (time.Time, error) {
	date := time.Date(year, month, n, 0, 0, 0, 0, time.UTC)
	if date.Day() != n {
		return date, fmt.Errorf("%s has no %s", month, ordinal(n))
	}
	return date, nil
}
