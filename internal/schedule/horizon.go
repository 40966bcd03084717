// This file deals with what the passing of time does to checks. What it guesses from a task's words only ever
// shortens a sleep.

package schedule

import (
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/internal/schedule/when"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/lazy"
	"github.com/vigil/vigil/internal/text/timewords"
)

const longestSleep = day

var (
	timestamp = lazy.Regexp(`(?:[A-Z][a-z]{2} )?(\d{4}-\d\d-\d\d)[ T](\d\d:\d\d)(?::\d\d(?:\.\d+)?)?`)
	timeOfDay = lazy.Regexp(`(?i)\b(?:\d\d?(?::\d\d)? ?[ap]m|\d\d?:\d\d|noon|midday|midnight)\b`)
)

func parseTimestamp(text string, zone *time.Location) time.Time {
	parts := timestamp().FindStringSubmatch(text)
	at, _ := time.ParseInLocation("2006-01-02 15:04", parts[1]+" "+parts[2], zone)
	return at
}

// withoutNow takes the present time out of a result, so that the clock alone is no change.
func withoutNow(result string, now time.Time) string {
	return timestamp().ReplaceAllStringFunc(result, func(text string) string {
		if age := now.Sub(parseTimestamp(text, now.Location())); age >= 0 && age < 70*time.Second {
			return "(now)"
		}
		return text
	})
}

// namesFixedTime reports whether a check asks about a time of day near now. It would go on asking about that time,
// while the task means one that moves.
func namesFixedTime(check store.Check, now time.Time) bool {
	return slices.ContainsFunc(timestamp().FindAllString(string(check.Args), -1), func(text string) bool {
		at := parseTimestamp(text, now.Location())
		isWholeDay := strings.Contains(text[len("2006-01-02"):], "00:00") || strings.Contains(text, "23:59")
		return !isWholeDay && now.Sub(at).Abs() < 2*day
	})
}

// horizon is the first moment at which time alone may change what a task makes of some results:
// a time of day that it names, as in "by noon"; a time in the results coming as near or lying as far back as it says,
// as in "the next two hours"; or the end of a day that a check names.
func horizon(task string, checks []store.Check, now time.Time) time.Time {
	first := never
	consider := func(at time.Time) {
		if at.After(now) {
			first = earliest(first, at)
		}
	}
	for _, words := range timeOfDay().FindAllString(task, -1) {
		at, _ := when.ParseAt(words, now, now.Location())
		consider(at)
	}
	spans := spansIn(task)
	for _, check := range checks {
		var lastPast time.Time
		for _, text := range timestamp().FindAllString(check.Result, -1) {
			at := parseTimestamp(text, now.Location())
			if !at.After(now) {
				lastPast = latest(lastPast, at)
			}
			for _, span := range spans {
				consider(at.Add(-span))
			}
		}
		for _, span := range spans {
			consider(lastPast.Add(span))
		}
		if timewords.Date(string(check.Args)) {
			_, midnight := when.DayAround(now, now.Location())
			consider(midnight)
		}
	}
	return first
}

// spansIn lists the lengths of time that a task names.
func spansIn(task string) (spans []time.Duration) {
	words := strings.Fields(strings.ToLower(letters(task)))
	for i, word := range words {
		for _, phrase := range []string{strings.Join(words[max(0, i-1):i+1], " "), word} {
			if s, err := when.ParseSchedule("every " + phrase); err == nil && s.Interval() > 0 {
				spans = append(spans, s.Interval())
				break
			}
		}
	}
	return spans
}
