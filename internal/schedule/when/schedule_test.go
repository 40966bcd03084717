package when

import (
	"math"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var spellings = map[string][]string{
	"every 1h": {
		"every 60m",
		"Every 1 hour",
		"hourly",
		"once an hour",
		"each hour",
		"every\u00a0one hour",
		"cron: @every 1h",
	},
	"every 2s":    {"every 2 seconds"},
	"every 30m":   {"every half hour", "every half an hour", "every 30 mins", "every 0.5h"},
	"every 1h30m": {"every 90 minutes", "every 1 hour and 30 minutes", "every 1.5 hours"},
	"every 1d":    {"daily", "every day", "every 24h"},
	"every 14d":   {"every other week", "once a fortnight", "every fortnight", "every 2w"},
	"every day at 08:00": {
		"daily at 8am",
		"at 8 a.m. every day",
		"every morning at 8",
		"cron: 0 8 * * *",
		"0 8 * * 0-7",
		"cron: 0 8 1-31 * mon",
	},
	"every day at 08:00 and 18:00": {
		"daily at 8am and 6pm",
		"every morning at 8am and evening at 18:00",
		"daily at 18:00, 8.00",
		"cron:\t0\t8,18 * * *",
	},
	"every day at 00:00": {
		"daily at midnight",
		"daily at 12am",
		"every day at 24:00",
		"@daily",
		"cron:  @midnight",
		"every night at 12",
	},
	"every day at 20:30": {"every evening at 8:30", "nightly at 8:30 PM"},
	"weekdays at 15:00": {
		"every weekday at 3pm",
		"every day except weekends at 3pm",
		"daily at 15:00 except on sat and sun",
		"mon-sat except saturday at 15:00",
		"Mon–Fri at 15:00",
		"monday through friday at 3 pm",
		"cron: `0 15 * * MON-FRI`",
	},
	"weekends at 09:00": {"sat-sun at 9", "cron: 0 9 * * 6-7", "cron: 0 9 * * sat-sun", "cron: 0 9 * * 6,7"},
	"mondays at 09:00":  {"mondays at 9am", "weekly on Monday at 9", "on Monday’s at 9:00"},

	"mondays, wednesdays and fridays at 12:00": {"every mon, wed and fri at noon", "mon/wed/fri at 12 noon"},
	"on the 1st of every month at 09:00": {
		"monthly on the first at 9am",
		"every 1st day of the month at 9",
		"every 1st at 9",
		"cron: 0 9 1 * *",
	},
	"on the 15th and last day of every month at 17:00": {"last day and 15th of the month at 5pm"},
	"every day at 09:00 Asia/Tokyo": {
		"CRON_TZ=Asia/Tokyo 0 9 * * *",
		"cron: TZ=Asia/Tokyo\t0 9 * * *",
		"daily at 9 in asia/tokyo",
		"cron: 0 9 * * * Asia/Tokyo",
	},
	"cron: */15 * * * 1-5": {
		"every 15m on weekdays",
		"every 15m except sat-sun",
		"cron: 0,15,30,45 * * * mon-fri",
	},
	"cron: 0 9 13 * 5":     {"cron: 0 9 13 * fri"},
	"cron: 0 0 29 2 * UTC": {"cron: 0 0 29 feb * utc"},
}

func TestEqualMeaningsHaveOneSpelling(t *testing.T) {
	for want, texts := range spellings {
		for _, text := range append(texts, want) {
			if s, err := ParseSchedule(text); err != nil || s.String() != want {
				t.Errorf("%q: got %q, %v; want %q", text, s, err, want)
			}
		}
	}
}

func TestBadSchedulesNameTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"":                                      "no time of day",
		"every":                                 "no time of day",
		"mondays":                               "no time of day",
		"at 9am":                                "which days",
		"every 15":                              "needs a unit",
		"every 2 months":                        "which days",
		"every 0s":                              "between a second",
		"every 99999999999h":                    "ten years",
		"every -1h":                             "not understood",
		"daily at 25:00":                        `"25:00"`,
		"daily at 13pm":                         `"13pm"`,
		"every tuexday at 9":                    `"tuexday"`,
		"every 2h at 9am":                       "cannot be tied",
		"mondays of the month at 9":             "choose days",
		"hourly, every 2h":                      "two ways",
		"every 7m on weekdays":                  "divide",
		"daily at 9 Mars/Olympus":               "not a time zone",
		"every 2h UTC":                          "no time zone",
		"cron: 0 0 30 2 *":                      "no time that exists",
		"cron: , * * * *":                       "no time that exists",
		"cron: */90 * * * *":                    "every 90m",
		"cron: CRON_TZ=UTC":                     "minute, hour",
		"cron: TZ=UTC TZ=UTC":                   "minute, hour",
		"cron: 0 0 9 * * *":                     "5 fields",
		"cron: 0 9 * * 8":                       "maximum",
		"weekdays at 8 and weekends at 10":      "two tasks",
		"at 9 on mondays and at 5pm on fridays": "two tasks",
		"on the 1st at 9 and the 15th at 10":    "two tasks",
		"every morning at 8 and evening at 6":   "24-hour",
		"every second day":                      "every 2 days",
		"every 2nd day at 9":                    "every 2 days",
		"daily at 8 except holidays":            "takes days of the week",
		"mondays at 8 except mondays":           "all of its days",
		"weekly at 8 except sundays":            "cannot leave out",
		"@reboot":                               "minute, hour",
		"@every 0s":                             "between a second",
		strings.Repeat("daily ", 100):           "longer than",
	} {
		if s, err := ParseSchedule(text); err == nil || !strings.Contains(err.Error(), want) || !s.IsZero() {
			t.Errorf("%q: got %q, %v; want an error with %q", text, s, err, want)
		}
	}
}

func TestAScheduleIsMovedWithinItsDays(t *testing.T) {
	for _, c := range [][3]string{
		{"weekdays at 7:30", "8", "weekdays at 08:00"},
		{"daily", "at 6:30 pm", "every day at 18:30"},
		{"cron: 0 9 1 3 * UTC", "noon", "cron: 0 12 1 3 * UTC"},
		{"every other tuesday starting 2030-01-08", "19:00", "every other tuesday at 19:00 starting 2030-01-08"},
		{"daily at 8 and 18", "9", ""},
		{"weekly", "9", ""},
		{"every 2h", "9", ""},
		{"daily at 8", "tomorrow 9", ""},
		{"daily at 8", "20m", ""},
	} {
		if got, ok := must(ParseSchedule(c[0])).MovedTo(c[1]); got.String() != c[2] || ok != (c[2] != "") {
			t.Errorf("%q moved to %q is %q, want %q", c[0], c[1], got, c[2])
		}
	}
}

func FuzzParseSchedule(f *testing.F) {
	for want, texts := range spellings {
		f.Add(want)
		f.Add(texts[0])
	}
	f.Fuzz(func(t *testing.T, text string) {
		s, err := ParseSchedule(text)
		if err != nil {
			return
		}
		back, err := ParseSchedule(s.String())
		next := s.Next(someDay, time.UTC)
		readsBack := err == nil && back.String() == s.String()
		if !readsBack || !next.After(someDay) || !next.Equal(back.Next(someDay, time.UTC)) {
			t.Fatalf("%q is %q, due %v, and reads back as %q, %v", text, s, next, back, err)
		}
	})
}

func TestNext(t *testing.T) {
	for _, c := range []struct{ schedule, zone, after, want string }{
		{"cron: 0 9 * * * Asia/Shanghai", "UTC", "2026-06-01T00:00:00Z", "2026-06-01T01:00:00Z"},
		{"cron: 0 9 * * 1-5", "Europe/Berlin", "2026-10-23T09:01:00+02:00", "2026-10-26T09:00:00+01:00"},
		{"daily at 2:30", "America/New_York", "2026-03-08T00:00:00-05:00", "2026-03-08T03:00:00-04:00"},
		{"daily at 1:30", "America/New_York", "2026-11-01T01:30:00-04:00", "2026-11-02T01:30:00-05:00"},
		{"daily at midnight", "America/Santiago", "2026-09-05T12:00:00-04:00", "2026-09-06T01:00:00-03:00"},
		{"daily at 2:15", "Australia/Lord_Howe", "2026-10-04T00:00:00+10:30", "2026-10-04T02:30:00+11:00"},
		{"daily at 9", "Pacific/Apia", "2011-12-29T09:00:00-10:00", "2011-12-31T00:00:00+14:00"},
		{"cron: 0 0 29 2 *", "UTC", "2096-02-29T00:00:00Z", "2104-02-29T00:00:00Z"},
		{"cron: 0 9 13 * 5", "UTC", "2026-01-09T09:00:00Z", "2026-01-13T09:00:00Z"},
		{"last day of the month at 9", "UTC", "2028-02-01T00:00:00Z", "2028-02-29T09:00:00Z"},
		{"every 2h", "Europe/Berlin", "2026-03-29T01:00:00+01:00", "2026-03-29T04:00:00+02:00"},
	} {
		after, zone := must(time.Parse(time.RFC3339, c.after)), must(time.LoadLocation(c.zone))
		got := must(ParseSchedule(c.schedule)).Next(after, zone)
		if got.Format(time.RFC3339) != c.want {
			t.Errorf("%v: got %v", c, got)
		}
	}
	if next := (Schedule{}).Next(someDay, time.UTC); !next.IsZero() {
		t.Errorf("the zero Schedule is due at %v", next)
	}
}

// The oracle watches a clock tick through a year, and fires when it first reaches or passes a wanted time.
func TestAYearOfInstants(t *testing.T) {
	const tick = 15 * time.Minute
	for _, name := range []string{
		"UTC",
		"Europe/Berlin",
		"America/New_York",
		"America/Santiago",
		"Australia/Lord_Howe",
		"America/Nuuk",
		"Asia/Kathmandu",
		"Africa/Casablanca",
	} {
		loc := must(time.LoadLocation(name))
		for text, wanted := range map[string]func(time.Time) bool{
			"cron: */15 * * * *": func(time.Time) bool { return true },
			"daily at midnight and 9": func(w time.Time) bool {
				return w.Minute() == 0 && (w.Hour() == 0 || w.Hour() == 9)
			},
			"cron: 15,45 1,2,23 * * 6,7": func(w time.Time) bool {
				return w.Minute()%30 == 15 && (w.Hour() == 1 || w.Hour() == 2 || w.Hour() == 23) && w.Weekday()%6 == 0
			},
		} {
			s, start := must(ParseSchedule(text)), time.Date(2027, 1, 1, 0, 0, 0, 0, loc)
			reached := wallClock(start)
			for now := start.Add(tick); now.Year() == 2027; now = now.Add(tick) {
				due := false
				for reached.Before(wallClock(now)) {
					reached = reached.Add(tick)
					due = due || wanted(reached)
				}
				if next := s.Next(now.Add(-tick), loc); next.Equal(now) != due || next.Before(now) {
					t.Fatalf("%s in %s: due at %v is %v, but Next is %v", text, name, now, due, next)
				}
			}
		}
	}
}

func TestWindows(t *testing.T) {
	for text, want := range map[string]string{
		"08:00-22:00":        "08:00-22:00",
		"08:00 and 20:00":    "08:00-20:00",
		"9am to 5pm":         "09:00-17:00",
		"between 9 – 17":     "09:00-17:00",
		"22-6":               "22:00-06:00",
		"18:00-24:00":        "18:00-24:00",
		"6pm until midnight": "18:00-24:00",
		"00:00-24:00":        "00:00-24:00",
		"":                   "00:00-24:00",
		"9 to 5":             "morning or afternoon",
		"1 to 5pm":           "morning or afternoon",
		"8:00-8:00":          "ends when",
		"8-25":               "not a time",
		"8am":                "a start and an end",
	} {
		w, err := ParseWindow(text)
		wrongWindow := err == nil && (w.String() != want || must(ParseWindow(want)) != w)
		wrongError := err != nil && (startsWithDigit(want) || !strings.Contains(err.Error(), want))
		if wrongWindow || wrongError {
			t.Errorf("%q: got %v, %v; want %s", text, w, err, want)
		}
	}
	night := must(ParseWindow("22:00-06:00"))
	for hour, want := range map[time.Duration]bool{21: false, 22: true, 0: true, 5: true, 6: false} {
		if at := clockOf(someDay.Add(hour * time.Hour)); night.admits(at) != want || !(Window{}).admits(at) {
			t.Errorf("at %v the night is not %v", at, want)
		}
	}
}

func TestTiming(t *testing.T) {
	berlin := must(time.LoadLocation("Europe/Berlin"))
	now := time.Date(2026, 3, 28, 19, 50, 10, 0, berlin) // A Saturday. At 02:00 the clocks go forward.
	for _, c := range []struct {
		schedule, windows, first, next string
		perDay                         float64
	}{
		{"every 15m", "", "28 19:50:10", "28 20:05:10", 96},
		{"every 15m", "8-20", "28 19:50:10", "29 08:00:00", 48},
		{"every 2s", "22:00-06:00;5-12", "29 05:00:00", "29 05:00:02", 1800},
		{"every 1h", "02:00-03:00", "30 02:00:00", "31 02:00:00", 1},
		{"every 2w", "", "28 19:50:10", "11 20:50:10", 1. / 14},
		{"weekdays at 7 and 9", "8-20", "30 09:00:00", "31 09:00:00", 5. / 7},
		{"daily at 2:30", "02:00-03:00", "29 03:00:00", "30 02:30:00", 1},
		{"daily at 9 and 18 Asia/Tokyo", "8-20", "29 11:00:00", "30 11:00:00", 1},
		{"daily at 9 Asia/Tokyo", "8-20", "never", "", 0},
		{"daily at 7", "8-20", "never", "", 0},
		{"every 1m", "8-9;10-11", "never", "", 0},
	} {
		timing := Timing{Schedule: must(ParseSchedule(c.schedule)), Location: berlin}
		for text := range strings.SplitSeq(c.windows, ";") {
			timing.Windows = append(timing.Windows, must(ParseWindow(text)))
		}
		first, next := "never", ""
		if at := timing.First(now); !at.IsZero() {
			first, next = at.Format("02 15:04:05"), timing.Next(at).Format("02 15:04:05")
		}
		if first != c.first || next != c.next || math.Abs(timing.PerDay()-c.perDay) > 1e-6 {
			t.Errorf("%v: got %s, %s and %v a day", c, first, next, timing.PerDay())
		}
	}
}
