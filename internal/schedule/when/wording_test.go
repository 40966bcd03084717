package when

import (
	"strings"
	"testing"
	"time"
)

func TestWordingsAreRightOrRefused(t *testing.T) {
	for text, want := range map[string]string{
		"every evening at 12:30":  "every day at 00:30",
		"every morning at 12:30":  "every day at 00:30",
		"every evening at 1":      "every day at 01:00",
		"every 9am":               "every day at 09:00",
		"every 9am on weekdays":   "weekdays at 09:00",
		"cron: 0 19 * * 1#2":      "every month on the 2nd monday at 19:00",
		"cron: 0 19 * * 5L":       "every month on the last friday at 19:00",
		"cron: 0 19 3 * 1#2":      "needs * for day and month",
		"cron: 0 19 15W * *":      "cannot read 15w; a cron line is",
		"friday nights at 12:30":  "could be on either day",
		"evry 15m":                `looks like "every 15m"`,
		"every15m":                `looks like "every 15m"`,
		"Dialy at 8":              `looks like "daily at 8"`,
		"wendesdays at 9, remind": "follows other words", //nolint:misspell // The typo is the case.
		"mondyas at 9":            `looks like "mondays at 9"`,
		"remnd":                   `looks like "remind"`,
		"wacth: `df`":             "looks like \"watch: `df`\"",
		"dairy":                   "",
		"very important":          "",
		"agents: all":             "",
	} {
		_, written, err := CutOptions("Look (" + text + ")")
		var options Options
		if err == nil {
			options, err = Options{}.With(written)
		}
		isRefusal := err != nil && want != "" && strings.Contains(err.Error(), want)
		if !isRefusal && (err != nil || options.String() != want) {
			t.Errorf("%q: got %q, %v; want %q", text, options, err, want)
		}
	}
}

func TestAWeekdaySaidOnThatDay(t *testing.T) {
	saturday := time.Date(2027, time.January, 2, 10, 0, 0, 0, time.UTC)
	for text, want := range map[string]string{
		"saturday at 15:00":         "2027-01-02 15:00",
		"saturday at 9:00":          "2027-01-09 09:00",
		"next saturday at 15:00":    "2027-01-09 15:00",
		"saturday":                  "2027-01-09",
		"this saturday":             "2027-01-02",
		"this saturday at 9:00":     "2027-01-02 09:00",
		"this coming monday at 9am": "2027-01-04 09:00",
		"tonight at 1":              "2027-01-03 01:00",
		"monday night at 12:30":     "2027-01-05 00:30",
	} {
		if got, err := ParseDate(text, saturday); got.String() != want {
			t.Errorf("%q: got %q, %v; want %q", text, got, err, want)
		}
	}
}

func TestDailyFallsInWakingHoursUnlessOthersAreNamed(t *testing.T) {
	night := time.Date(2027, time.January, 2, 3, 0, 0, 0, time.UTC)
	daily := Timing{Schedule: Every(day), Windows: []Window{{}}}
	if first, next := daily.First(night), daily.Next(night); first.Hour() != 8 || next != first.Add(day) {
		t.Errorf("got %v and %v", first, next)
	}
	daily.Windows = []Window{{2 * 60, 4 * 60}}
	if first := daily.First(night); first != night {
		t.Errorf("got %v", first)
	}
}
