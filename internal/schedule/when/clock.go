package when

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"
)

const minutesPerDay = 24 * 60

// A clock is a time of day, in minutes after midnight.
type clock int

func (c clock) String() string { return fmt.Sprintf("%02d:%02d", c/60, c%60) }

func clockOf(t time.Time) clock {
	hour, minute, _ := t.Clock()
	return clock(hour*60 + minute)
}

// parseClock reads "08:00", "8.30", "8", "8:30pm", "noon" or "midnight". "24:00" is minutesPerDay.
func parseClock(word string) (clock, bool) {
	switch word {
	case "noon", "midday":
		return 12 * 60, true
	case "midnight":
		return 0, true
	}
	word, am := strings.CutSuffix(word, "am")
	word, pm := strings.CutSuffix(word, "pm")
	hours, minutes, exact := strings.Cut(strings.ReplaceAll(word, ".", ":"), ":")
	if !exact {
		minutes = "00"
	}
	h, isHour := ParseNumber(hours)
	m, isMinute := ParseNumber(minutes)
	if !isHour || !isMinute || len(minutes) != 2 || m > 59 || (am || pm) && (am == pm || h < 1 || h > 12) {
		return 0, false
	}
	if am || pm {
		h %= 12
	}
	if pm {
		h += 12
	}
	return clock(h*60 + m), h*60+m <= minutesPerDay
}

// ParseNumber reads a word that is all digits, up to 65535.
func ParseNumber(word string) (int, bool) {
	n, err := strconv.ParseUint(word, 10, 16)
	return int(n), err == nil
}

// plain undoes what word processors and phones do to spaces, dashes and quotes.
func plain(text string) string {
	return strings.Map(func(r rune) rune {
		switch r {
		case '‐', '‑', '‒', '–', '—', '−':
			return '-'
		case '‘', '’':
			return '\''
		case '“', '”':
			return '"'
		case '\u200b', '\u200e', '\u200f', '\u2060', '\ufeff':
			return -1
		}
		return r
	}, norm.NFKC.String(text))
}

var respelling = strings.NewReplacer("a.m.", "am", "p.m.", "pm", "a.m", "am", "p.m", "pm", "o'clock", " ",
	"--", " to ", "-", " to ", ",", " and ", "&", " and ", "/", " and ")

// words splits a phrase into lower-case words. A dash becomes "to", and "8 p.m." becomes "8pm".
func words(text string) []string {
	var out []string
	for word := range strings.FieldsSeq(respelling.Replace(strings.ToLower(plain(text)))) {
		last := len(out) - 1
		switch word = strings.TrimSuffix(word, "."); {
		case last >= 0 && (word == "am" || word == "pm"):
			out[last] += word
		case last >= 0 && out[last] == "12" && (word == "noon" || word == "midnight"):
			out[last] = word
		case word == "through" || word == "thru" || word == "until" || word == "till":
			out = append(out, "to")
		case word != "":
			out = append(out, word)
		}
	}
	return out
}
