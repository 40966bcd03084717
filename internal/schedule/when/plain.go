package when

import (
	"slices"
	"strings"
	"unicode"

	"github.com/vigil/vigil/internal/text/timewords"
)

const (
	maxPhraseWords = 16
	// MaxPlainLine is the longest line, in bytes, in which PlainSchedule looks for a schedule.
	MaxPlainLine = 1000
)

var (
	fillers = strings.Fields("and at on the of in to")
	// qualifiers next to a phrase mean that it is only a part of what the line says about time.
	qualifiers = strings.Fields(`at on in of to and or but from between during until till after before around about
		by except unless starting only than twice times past half quarter other utc gmt local`)
	// clauses before a phrase make it describe something else: "check that the backup runs every day".
	clauses = strings.Fields(`that if whether when which who why not never don't no e.g is are was
		sure verify confirm ensure`)
)

// PlainSchedule reads a schedule that stands whole at the start or end of an item's or heading's first line.
// It is zero whenever the line could mean something else. above is the text of the headings over the line.
func PlainSchedule(text, above string, isHeading bool) Schedule {
	line, nested, _ := strings.Cut(text, "\n")
	if len(line) > MaxPlainLine || !timewords.Any(line) {
		return Schedule{}
	}
	spelling := strings.NewReplacer("(", " ( ", ")", " ", "|", "-", ": ", " : ", ", ", " , ")
	isOrnament := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("`\"'?", r)
	}
	line = strings.TrimFunc(plain(strings.NewReplacer("—", " - ", "*", "").Replace(line)), isOrnament)
	w := strings.Fields(spelling.Replace(line))
	for n := min(len(w), maxPhraseWords); n > 0; n-- {
		for _, c := range []candidate{{w[:n], w[n:], true}, {w[len(w)-n:], w[:len(w)-n], false}} {
			s, bare := c.parse()
			if s.IsZero() {
				continue
			}
			rest := strings.Join(c.rest, " ")
			saysNothingElse := len(c.rest) == 0 && !isHeading && nested == ""
			if saysNothingElse || !c.isWhole(bare, isHeading) || bare && namesDays(rest+"\n"+above) {
				return Schedule{} // A shorter phrase would be a part of this one.
			}
			return s
		}
	}
	return Schedule{}
}

// A candidate is a line cut into a phrase and the rest.
type candidate struct {
	phrase, rest []string
	leading      bool
}

// parse takes a bare time of day, such as "7:30 AM", as daily.
func (c candidate) parse() (s Schedule, bare bool) {
	first, last := strings.ToLower(c.phrase[0]), strings.ToLower(c.phrase[len(c.phrase)-1])
	startsWithFiller := first != "at" && first != "on" && slices.Contains(fillers, first)
	if isSeparator(first) || isSeparator(last) || startsWithFiller || slices.Contains(fillers, last) {
		return Schedule{}, false
	}
	text := strings.Join(c.phrase, " ")
	if s, err := ParseSchedule(text); err == nil && s.every != unit("second") { // Not "every second item".
		if s.every == 0 && !timewords.Repeats(text) && !slices.ContainsFunc(words(text), recurs) {
			return Schedule{}, false // "On Friday at 9:00" may mean one Friday.
		}
		namesTime := slices.Contains(words(text), "at") || slices.ContainsFunc(words(text), likeClock)
		if s.IsOnce() || s.rule.every > 0 && !namesTime {
			return Schedule{}, false // Prose names dates for other reasons too.
		}
		return s, false
	}
	w := words(text)
	isOtherWord := func(word string) bool { return !likeClock(word) && word != "at" && word != "and" }
	if !slices.ContainsFunc(w, likeClock) || slices.ContainsFunc(w, isOtherWord) {
		return Schedule{}, false
	}
	s, _ = ParseSchedule("daily at " + text)
	return s, true
}

// isWhole reports whether the phrase is all that the line says about when it runs.
func (c candidate) isWhole(bare, isHeading bool) bool {
	rest := strings.Join(c.rest, " ")
	said := slices.DeleteFunc(slices.Clone(c.rest), isSeparator)
	if len(said) == 0 {
		return true
	}
	neighbour, word := c.rest[len(c.rest)-1], said[len(said)-1]
	if c.leading {
		neighbour, word = c.rest[0], said[0]
	}
	apart, lone := isSeparator(neighbour), len(c.phrase) == 1
	switch {
	case timewords.Clock(rest), timewords.Weekday(rest), hasAny(said, []string{"every", "except"}),
		slices.Contains(qualifiers, strings.ToLower(word)), isZoneName(word), !apart && startsWithDigit(word):
		return false
	case c.leading:
		return apart || !lone || bare // Not "Hourly rates".
	case !isHeading && neighbour == ":" && len(said) == 1: // "Time: 17:00" is a field of some other order.
		return false
	case neighbour != "(" && slices.Contains(c.rest, "(") && !apart: // The phrase is part of an aside.
		return false
	case strings.HasSuffix(word, "]"): // The phrase is part of a link.
		return false
	case bare:
		return neighbour == "(" || neighbour == "-"
	}
	likeName := lone && c.phrase[0] != strings.ToLower(c.phrase[0]) // As in "China Daily".
	return apart || !hasAny(said, clauses) && !likeName
}

func recurs(word string) bool {
	return slices.Contains([]string{"every", "each", "to", "month"}, word) ||
		strings.HasSuffix(word, "days") || daysOfWeek(word) != 0
}

func isSeparator(word string) bool { return strings.Trim(word, "-:,(") == "" }

// isZoneName knows abbreviations such as PT and CEST, which name no one zone.
func isZoneName(word string) bool {
	isAbbreviation := len(word) >= 2 && len(word) <= 4 && word == strings.ToUpper(word) && strings.HasSuffix(word, "T")
	return isAbbreviation || strings.HasPrefix(word, "UTC") || strings.HasPrefix(word, "GMT")
}

func hasAny(w, among []string) bool {
	return slices.ContainsFunc(w, func(word string) bool {
		return slices.Contains(among, strings.ToLower(strings.TrimSuffix(word, ".")))
	})
}

// namesDays reports whether text says that a bare time of day is not meant for every day.
func namesDays(text string) bool {
	text = strings.NewReplacer("daily", "", "every day", "").Replace(strings.ToLower(text))
	namesOneDay := hasAny(strings.Fields(text), []string{"today", "tomorrow", "tonight", "log"})
	return namesOneDay || timewords.Repeats(text) || timewords.Weekday(text) || timewords.Date(text)
}
