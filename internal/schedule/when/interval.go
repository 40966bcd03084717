package when

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	maxInterval = 3660 * day
	letters     = "abcdefghijklmnopqrstuvwxyz"
)

func isLetters(word string) bool { return word != "" && strings.Trim(word, letters) == "" }

func startsWithDigit(word string) bool { return word != "" && '0' <= word[0] && word[0] <= '9' }

// unit is the length of time that a word names, or 0.
func unit(word string) time.Duration {
	switch word {
	case "s", "sec", "secs", "second", "seconds":
		return time.Second
	case "m", "min", "mins", "minute", "minutes":
		return time.Minute
	case "h", "hr", "hrs", "hour", "hours":
		return time.Hour
	case "d", "day", "days":
		return day
	case "w", "wk", "wks", "week", "weeks":
		return 7 * day
	case "fortnight":
		return 14 * day
	}
	return 0
}

var counting = strings.Fields("one two three four five six seven eight nine ten eleven twelve")

// amount reads "2", "1.5", "two", "other" or "half". It is 0 for any other word.
func amount(word string) float64 {
	if startsWithDigit(word) {
		if n, err := strconv.ParseFloat(word, 64); err == nil {
			return n
		}
	}
	if i := slices.Index(counting, word); i >= 0 {
		return float64(i + 1)
	}
	return map[string]float64{"half": 0.5, "other": 2, "fifteen": 15, "twenty": 20, "thirty": 30}[word]
}

// cutInterval reads "15m", "1h30m", "2 hours and 5 minutes" or "hour" from the start of w. It is 0 if there is none.
func cutInterval(w []string) (d time.Duration, rest []string, err error) {
	var total float64
	for rest = w; len(rest) > 0; {
		next := rest
		if total > 0 && next[0] == "and" {
			next = next[1:]
		}
		length, used := term(next, total == 0)
		if used == 0 {
			break
		}
		total += length
		rest = next[used:]
		if total < float64(time.Second) || total > float64(maxInterval) {
			return 0, nil, errors.New("an interval must be between a second and ten years")
		}
	}
	return time.Duration(math.Round(total)), rest, nil
}

// term reads one length of time, in nanoseconds, and says how many words it took.
func term(w []string, first bool) (length float64, used int) {
	w = append(slices.Clip(w), "", "", "")
	switch {
	case first && unit(w[0]) > 0:
		return float64(unit(w[0])), 1
	case w[0] == "half" && w[1] == "an" && w[2] == "hour":
		return float64(time.Hour / 2), 3
	case unit(w[1]) > 0 && (amount(w[0]) > 0 || w[0] == "0"):
		return amount(w[0]) * float64(unit(w[1])), 2
	case !startsWithDigit(w[0]):
		return 0, 0
	}
	for word := w[0]; word != ""; { // 1h30m
		name := strings.TrimLeft(word, "0123456789.")
		rest := strings.TrimLeft(name, letters)
		n, err := strconv.ParseFloat(strings.TrimSuffix(word, name), 64)
		size := unit(strings.TrimSuffix(name, rest))
		if err != nil || size == 0 {
			return 0, 0
		}
		length, word = length+n*float64(size), rest
	}
	return length, 1
}

func formatInterval(d time.Duration) (text string) {
	for _, name := range []string{"d", "h", "m"} {
		if n := d / unit(name); n > 0 {
			text, d = fmt.Sprintf("%s%d%s", text, n, name), d%unit(name)
		}
	}
	if d > 0 {
		text += strconv.FormatFloat(float64(d)/1e9, 'f', -1, 64) + "s"
	}
	return text
}
