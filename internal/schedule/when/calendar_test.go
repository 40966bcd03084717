package when_test

import (
	"strings"
	"testing"
	"time"

	textunicode "golang.org/x/text/encoding/unicode"

	"github.com/vigil/vigil/internal/schedule/file"
	"github.com/vigil/vigil/internal/schedule/when"
)

// friday is 25 December 2026, in Berlin.
func friday(t *testing.T) time.Time {
	zone, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	return time.Date(2026, 12, 25, 17, 0, 0, 0, zone)
}

func TestSchedulesThatPeopleSay(t *testing.T) {
	now := friday(t)
	for text, want := range map[string]string{
		"every other tuesday":                            "26-12-29 09:00, 27-01-12 09:00, 27-01-26 09:00",
		"Every 2 weeks on Mon and Thu at 6pm":            "26-12-28 18:00, 26-12-31 18:00, 27-01-11 18:00",
		"fortnightly on friday evening at 8":             "26-12-25 20:00, 27-01-08 20:00, 27-01-22 20:00",
		"every other sunday at 2:30 starting 2027-03-14": "27-03-14 02:30, 27-03-28 03:00, 27-04-11 02:30",
		"first monday of the month":                      "27-01-04 09:00, 27-02-01 09:00, 27-03-01 09:00",
		"2nd and last Friday of every month at noon":     "27-01-08 12:00, 27-01-29 12:00, 27-02-12 12:00",
		"last working day of the month at 16:00":         "26-12-31 16:00, 27-01-29 16:00, 27-02-26 16:00",
		"every 3 months on the 1st at 8":                 "27-01-01 08:00, 27-04-01 08:00, 27-07-01 08:00",
		"every other month on the last day":              "26-12-31 09:00, 27-02-28 09:00, 27-04-30 09:00",
		"every 3 days at 7am":                            "26-12-26 07:00, 26-12-29 07:00, 27-01-01 07:00",
		"every year on 3 March":                          "27-03-03 09:00, 28-03-03 09:00, 29-03-03 09:00",
		"yearly on March 3rd at 8am Asia/Tokyo":          "27-03-03 00:00, 28-03-03 00:00, 29-03-03 00:00",
		"every 29 February":                              "28-02-29 09:00, 32-02-29 09:00, 36-02-29 09:00",
		"every year on the second sunday of May":         "27-05-09 09:00, 28-05-14 09:00, 29-05-13 09:00",
		"on 12 January at 9am":                           "27-01-12 09:00",
		"on Jan 12, 2028 at 21:30":                       "28-01-12 21:30",
		"once on 2027-02-01 at 7":                        "27-02-01 07:00",
		"on 2026-01-12 at 9am":                           "",
	} {
		file := file.Parse([]byte("- Look (" + text + ")"))
		if len(file.Batches) != 1 || file.Batches[0].Schedule.IsZero() {
			t.Errorf("%q: %v", text, file.Problems)
			continue
		}
		written := file.Batches[0].Schedule
		s := written.From(now, now.Location())
		for _, s := range []when.Schedule{written, s} {
			if again, err := when.ParseSchedule(s.String()); err != nil || again.String() != s.String() {
				t.Errorf("%q is spelled %q, which reads as %q: %v", text, s, again, err)
			}
		}
		var got []string
		for at := s.Next(now, now.Location()); !at.IsZero() && len(got) < 3; at = s.Next(at, now.Location()) {
			got = append(got, at.Format("06-01-02 15:04"))
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%q falls on %q, want %s", text, got, want)
		}
	}
	for text, want := range map[string]string{
		"every second tuesday at 9":                  "could mean",
		"every year on 30 February":                  "no 30th",
		"on 12 January":                              "time of day",
		"every year":                                 "which days",
		"first monday and third friday of the month": "several",
		"every other tuesday at 8 and thursday at 9": "several",
		"every year on 1 January and 1 July":         "several",
		"6th monday of the month":                    "fifth",
		"every other tuesday or so":                  `"or"`,
	} {
		_, err := when.ParseSchedule(text)
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), text) {
			t.Errorf("%q: %v, want %q", text, err, want)
		}
	}
}

func TestDates(t *testing.T) {
	for text, want := range map[string]string{
		"2027-01-05":           "2027-01-05",
		"2027-01-05T08:00:00":  "2027-01-05 08:00",
		"2027-01-05T08:00:00Z": "2027-01-05 09:00",
		"the 5th":              "2027-01-05",
		"5 January":            "2027-01-05",
		"Tue, Jan 5 at 6pm":    "2027-01-05 18:00",
		"tomorrow":             "2026-12-26",
		"today":                "2026-12-25",
		"friday":               "2027-01-01",
		"9:00":                 "2026-12-26 09:00",
		"2h":                   "2026-12-25 19:00",
		"in 2 weeks":           "2027-01-08 17:00",
		"a week":               "2027-01-01 17:00",
		"in an hour":           "2026-12-25 18:00",
		"half an hour":         "2026-12-25 17:30",
		"a month":              "2027-01-25 17:00",
		"two months":           "2027-02-25 17:00",
		"tonight at 8":         "2026-12-25 20:00",
		"this evening at 7":    "2026-12-25 19:00",
		"tonight":              "",
		"next month":           "",
		"5/1":                  "",
		"next week":            "",
		"2027-02-30":           "",
		"2027-13-01":           "",
		"monday 5 January":     "",
		"January":              "",
		"":                     "",
	} {
		if got, err := when.ParseDate(text, friday(t)); got.String() != want {
			t.Errorf("%q is %q, want %q: %v", text, got, want, err)
		}
	}
}

func TestOptionsThatPauseAndEnd(t *testing.T) {
	for text, want := range map[string]string{
		"(hourly, paused)":                                  "every 1h, paused",
		"(Paused until January 5, 2027)":                    "paused until 2027-01-05",
		"(on: ci, once)":                                    "on: ci, once",
		"(paused from 2026-12-20 to 2027-01-05)":            "paused from 2026-12-20 until 2027-01-05",
		"(daily until 5 Jan 2027)":                          "every 1d, until 2027-01-05",
		"(watch: https://a.example/, select: div > .price)": "watch: https://a.example/, select: `div > .price`",
		"(until it is fixed)":                               "default",
		"(paused ones too)":                                 "default",
		"(12 January at 9am)":                               "default",
		"(on: the shelf)":                                   "default",
		"(hourly from 9am to 5pm on weekdays)":              "cron: 0 * * * 1-5, between 09:00-17:00",
		"(once a week)":                                     "every 7d",
		"(until 5 January)":                                 "a year",
		"(paused until monday)":                             "a year",
		"(hourly, on: ci)":                                  "two tasks",
		"(select: .price)":                                  `add "watch"`,
	} {
		file := file.Parse([]byte("- Look " + text))
		wrongKey := len(file.Batches) == 1 && file.Batches[0].Key != want
		wrongProblem := len(file.Batches) == 0 && !strings.Contains(file.Problems[0].Text, want)
		if wrongKey || wrongProblem {
			t.Errorf("%q: %v, %v, want %q", text, file.Batches, file.Problems, want)
		}
	}
}

func TestAnEditChangesItsLinesAndNothingElse(t *testing.T) {
	eight := map[string]string{"schedule": "weekdays at 08:00"}
	for _, c := range []struct {
		before, after string
		edit          file.Edit
	}{
		{
			"* [ ] Brief (Mon-Fri at 7:30, To: telegram:1) <!-- mine -->  ",
			"* [ ] Brief (weekdays at 08:00, To: telegram:1) <!-- mine -->  ",
			file.Edit{Options: eight},
		},
		{"• Brief\n  - news", "• Brief (weekdays at 08:00)\n  - news", file.Edit{Options: eight}},
		{"- 简报（hourly）", "- 简报 (hourly, paused)", file.Edit{Options: map[string]string{"paused": "paused"}}},
		{"- Brief (paused)", "- Brief", file.Edit{Options: map[string]string{"paused": ""}}},
		{"1. Brief (hourly)\n   - old", "1. Tell (hourly)\n   - new", file.Edit{Text: "Tell\n- new"}},
		{
			"- name: a\n  interval: 6h\n  prompt: b",
			"- name: a\n  interval: 2h\n  prompt: b",
			file.Edit{Options: map[string]string{"schedule": "every 2h"}},
		},
	} {
		c.edit.Line, c.edit.Last = 3, 3+strings.Count(c.before, "\n")
		for _, newline := range []string{"\n", "\r\n", "\r"} {
			for _, wide := range []bool{false, true} {
				saved := func(task string) string {
					text := strings.ReplaceAll("\ufeff# Mine \n\n"+task+"\n- Other  (daily)", "\n", newline)
					if wide {
						utf16 := textunicode.UTF16(textunicode.LittleEndian, textunicode.IgnoreBOM)
						text, _ = utf16.NewEncoder().String(text)
					}
					return text
				}
				if got, err := c.edit.Apply([]byte(saved(c.before))); err != nil || string(got) != saved(c.after) {
					t.Errorf("got %q, want %q: %v", got, saved(c.after), err)
				}
			}
		}
	}
}
