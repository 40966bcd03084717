package interpret

import (
	"cmp"
	"slices"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/vigil/vigil/internal/schedule/when"
	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/internal/text/lazy"
	"github.com/vigil/vigil/internal/text/timewords"
)

// shortestInterval keeps a misreading from spending the day's budget.
const shortestInterval = time.Minute

var clocks = lazy.Regexp(`\d\d:\d\d`)

// quoteFinder checks schedules against the words that are said to state them.
type quoteFinder struct {
	*Document
	folded []string
}

func newQuoteFinder(d *Document) quoteFinder {
	f := quoteFinder{Document: d}
	for _, l := range d.lines {
		f.folded = append(f.folded, fold(l.short()))
	}
	return f
}

// fold drops what a model may not copy faithfully: case, width, spaces, emphasis and the kind of dash.
func fold(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r), strings.ContainsRune("*_`\"“”", r):
			return -1
		case unicode.Is(unicode.Pd, r):
			return '-'
		}
		return unicode.ToLower(r)
	}, norm.NFKC.String(text))
}

// validate returns an order's time if its schedule parses, its quotation stands in the file, and the two agree.
func (f quoteFinder) validate(s span) (Time, bool) {
	w, hours, _ := strings.Cut(s.Schedule, "between")
	schedule, err := when.ParseSchedule(strings.Trim(w, ", "))
	between, hoursErr := when.ParseWindow(hours)
	if every := schedule.Interval(); err != nil || hoursErr != nil || every > 0 && every < shortestInterval {
		return Time{}, false
	}
	statesHours := func(l line) bool { return statesClocks(l.short(), between.String()) }
	if !between.IsZero() && !slices.ContainsFunc(f.lines, statesHours) {
		between = when.Window{}
	}
	for quote := range strings.SplitSeq(s.Quote, "\n") {
		i := f.find(fold(quote), s)
		if i < 0 || !agrees(schedule, between, quote, f.lines[i].short()) {
			continue
		}
		t := Time{Schedule: schedule.String(), Quote: strings.TrimSpace(quote), Line: f.lines[i].key}
		if !between.IsZero() {
			t.Between = between.String()
		}
		return t, true
	}
	return Time{}, false
}

// hoursBesides returns the rest of the day, with the line that states some quiet hours. It is zero if none does.
func (f quoteFinder) hoursBesides(quiet string) Time {
	window, err := when.ParseWindow(quiet)
	if err != nil || window.IsZero() {
		return Time{}
	}
	var hours Time
	for _, l := range f.lines {
		if timewords.Date(l.short()) || !statesClocks(l.short(), window.String()) {
			continue
		}
		found := Time{Between: window.Rest().String(), Quote: clip.Head(l.bare(), maxLine), Line: l.key}
		if timewords.Clock(l.short()) {
			return found
		}
		hours = cmp.Or(hours, found) // As in "from 22 to 7".
	}
	return hours
}

// find returns the line that holds a quotation: one of the order's own, else the nearest above, else the nearest below.
func (f quoteFinder) find(quote string, s span) int {
	holds := func(text string) bool { return quote != "" && strings.Contains(text, quote) }
	if i := slices.IndexFunc(f.folded[s.from:s.to], holds); i >= 0 {
		return s.from + i
	}
	for i, text := range slices.Backward(f.folded[:s.from]) {
		if holds(text) {
			return i
		}
	}
	return slices.IndexFunc(f.folded, holds)
}

// isWholeOrder reports a quotation of all of a line, which small models give for an order that states no time.
func (f quoteFinder) isWholeOrder(i int, quote string) bool {
	return strings.Trim(f.folded[i], "#-.") == strings.Trim(fold(quote), "#-.")
}

// agrees catches the misreadings that show without knowing the language.
func agrees(schedule when.Schedule, between when.Window, quote, whole string) bool {
	if len(timewords.Numbers(quote)) == 0 && timewords.Clock(whole) { // Half of "every day at 9" was quoted.
		quote = whole
	}
	numbers, every, spelling := timewords.Numbers(quote), schedule.Interval(), schedule.String()
	isDaily := strings.HasPrefix(spelling, "every day")
	switch {
	case contradicts(quote, spelling):
		return false
	case len(numbers) == 0 && !timewords.Any(quote): // Perhaps a language of which no word is listed.
		isForeign := func(r rune) bool { return r > unicode.MaxASCII && unicode.IsLetter(r) }
		return strings.ContainsFunc(quote, isForeign) && every >= time.Hour
	case timewords.Weekday(quote) && (isDaily || every > 0 && every != 7*24*time.Hour):
		return false
	case every > 0 && timewords.Clock(quote) && between.IsZero():
		return false
	case len(numbers) == 0: // "Weekly" is not every half hour.
		units := timewords.Units(quote)
		if units == nil {
			return true
		}
		if every == 0 {
			return slices.Min(units) <= 24*time.Hour || !isDaily
		}
		return every >= slices.Min(units)/4 && every <= slices.Max(units)*12
	case every > 0:
		units := timewords.Units(quote)
		return slices.ContainsFunc(numbers, func(n int) bool { return statesInterval(n, units, every) })
	}
	return !timewords.Clock(quote) && !isDaily || statesClocks(quote, spelling)
}

// contradicts reports whether a schedule has other weekdays than its quotation, lacks the quotation's
// "every other", or puts an evening time in the morning.
func contradicts(quote, spelling string) bool {
	stated, read := timewords.Weekdays(quote), timewords.Weekdays(spelling)
	times := clocks().FindAllString(spelling, -1)
	sharesDay := slices.ContainsFunc(read, func(day time.Weekday) bool { return slices.Contains(stated, day) })
	wrongDays := len(stated) > 0 && len(read) > 0 && !sharesDay
	wrongWeeks := len(read) > 0 && timewords.Alternates(quote) && !timewords.Alternates(spelling)
	wrongHalfOfDay := len(times) > 0 && timewords.AfterNoon(quote) && slices.Max(times) < "12:00"
	return wrongDays || wrongWeeks || wrongHalfOfDay
}

// statesInterval reports whether n of the units, or n times in one, is the interval. Where none is named, any will do.
func statesInterval(n int, units []time.Duration, every time.Duration) bool {
	if units == nil {
		units = []time.Duration{time.Minute, time.Hour, 24 * time.Hour, 7 * 24 * time.Hour}
	}
	count := time.Duration(n)
	return slices.ContainsFunc(units, func(unit time.Duration) bool {
		return count*unit == every || count > 1 && count*every == unit
	})
}

// statesClocks reports whether a text has the digits of every time of day in a schedule's spelling.
func statesClocks(text, spelling string) bool {
	numbers := timewords.Numbers(text)
	for _, clock := range clocks().FindAllString(spelling, -1) {
		hm := timewords.Numbers(clock)
		hasHour := slices.ContainsFunc(numbers, func(n int) bool { return n == hm[0] || n <= 12 && n%12 == hm[0]%12 })
		if !hasHour || hm[1]%30 != 0 && !slices.Contains(numbers, hm[1]) { // Half an hour is often a word.
			return false
		}
	}
	return true
}
