package schedule

import (
	"regexp"
	"testing"
	"time"

	"github.com/vigil/vigil/internal/schedule/when"
)

func TestWhatTheFormsAllowIsUnderstood(t *testing.T) {
	now := time.Date(2030, 1, 7, 8, 0, 0, 0, time.UTC) // A Monday.
	for text, want := range map[string]time.Duration{
		"1 minute":         time.Minute,
		"in 2 hours":       2 * time.Hour,
		"1 day":            day,
		"2 weeks":          14 * day,
		"45 seconds":       45 * time.Second,
		"Tomorrow at 8am":  day,
		"at 9am":           time.Hour,
		"9:00":             time.Hour,
		"7pm":              11 * time.Hour,
		"today 6:30 PM":    630 * time.Minute,
		"tomorrow 8 am":    day,
		"Wednesday 08:00":  2 * day,
		"2030-01-10 08:00": 3 * day,
	} {
		got, err := when.ParseAt(text, now, time.UTC)
		if err != nil || got.Sub(now) != want || !regexp.MustCompile(atField.Pattern).MatchString(text) {
			t.Errorf("%q is not allowed, or is %s, %v", text, got, err)
		}
	}
	for _, text := range []string{
		"every weekend at 9am",
		"every month on the 22nd at 18:00",
		"Every Tuesday at 7pm",
		"every hour",
		"every 3 days",
		"every day at 7:30",
		"every weekday at 9am",
		"every Monday and Friday at 7:00 PM",
	} {
		_, err := when.ParseRepeat(text, "")
		if err != nil || !regexp.MustCompile(repeatField.Pattern).MatchString(text) {
			t.Errorf("%q is not allowed, or: %v", text, err)
		}
	}
}
