package calendar

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/tool"
	"github.com/vigil/vigil/pkg/agent"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// vevent takes its properties apart by "|".
func vevent(properties string) string {
	return "BEGIN:VEVENT\n" + strings.ReplaceAll(properties, "|", "\n") + "\nEND:VEVENT\n"
}

func ics(body string) string { return "BEGIN:VCALENDAR\nVERSION:2.0\n" + body + "END:VCALENDAR\n" }

func file(t *testing.T, data string) config.Calendar {
	path := filepath.Join(t.TempDir(), "calendar.ics")
	if err := os.WriteFile(path, []byte(data), 0o600); err != nil {
		t.Fatal(err)
	}
	return config.Calendar{Path: path}
}

// reader is in Berlin, at noon on the day before the clocks go forward.
func reader(calendars ...config.Calendar) *Client {
	r := New(calendars, must(time.LoadLocation("Europe/Berlin")))
	r.now = func() time.Time { return time.Date(2026, 3, 28, 12, 0, 0, 0, r.loc) }
	return r
}

func call(t *testing.T, r *Client, args arguments) string {
	result, err := r.Tool().Run(t.Context(), must(json.Marshal(args)))
	if err != nil {
		result = agent.Failure(err)
	}
	if len(result.Text) > tool.MaxOutput {
		t.Errorf("the result has %d bytes", len(result.Text))
	}
	return result.Text
}

// brief leaves out the first line, the year and missing titles.
func brief(text string) string {
	_, text, _ = strings.Cut(text, "\n")
	return strings.NewReplacer("2026-", "", " | (no title)", "", "\n", "; ").Replace(text)
}

var march = arguments{From: "2026-03-01", To: "2026-03-31"}

const outlookZone = "BEGIN:VTIMEZONE\nTZID:(UTC-05:00) Office\\, East\n" +
	"BEGIN:STANDARD\nDTSTART:16010101T020000\nTZOFFSETFROM:-0400\nTZOFFSETTO:-0500\n" +
	"RRULE:FREQ=YEARLY;BYDAY=1SU;BYMONTH=11\nEND:STANDARD\n" +
	"BEGIN:DAYLIGHT\nDTSTART:16010101T020000\nTZOFFSETFROM:-0500\nTZOFFSETTO:-0400\n" +
	"RRULE:FREQ=YEARLY;BYDAY=2SU;BYMONTH=3\nEND:DAYLIGHT\nEND:VTIMEZONE\n"

func TestEvents(t *testing.T) {
	const weekly, newYork = "UID:a|DTSTART;TZID=Europe/Berlin:20200106T090000|RRULE:FREQ=WEEKLY",
		"Sat 03-07 15:00; Sat 03-14 14:00"
	for name, c := range map[string]struct{ body, want string }{
		"text": {vevent("DTSTART:20260302T090000Z|DTEND:20260302T100000Z|SUMMARY:Tea, caf\xc3\n \xa9|LOCATION:A\\, " +
			"B|STATUS:TENTATIVE|X-A;B=\"c\"d:e|" +
			"BEGIN:VALARM|DESCRIPTION:alarm|END:VALARM|DESCRIPTION:one\\ntwo"),
			"Mon 03-02 10:00-11:00 | Tea, café (tentative) | at A, B | one two"},
		"floating": {vevent("DTSTART:20260302T230000|DURATION:PT2H"), "Mon 03-02 23:00 to Tue 03-03 01:00"},
		"all day": {vevent("DTSTART;VALUE=DATE:20260329") + vevent("DTSTART;VALUE=DATE:20260228") +
			vevent("DTSTART:20260401"), "Sun 03-29 all day"},
		"many days": {vevent("DTSTART;VALUE=DATE:20260220|DTEND;VALUE=DATE:20260303|RRULE:FREQ=YEARLY"),
			"Fri 02-20 to Mon 03-02 all day"},
		"birthday": {vevent("DTSTART;VALUE=DATE:16040315|RRULE:FREQ=YEARLY"), "Sun 03-15 all day"},
		"exceptions": {vevent(weekly + "|EXDATE;TZID=Europe/Berlin:20260302T090000,20260309T090000|" +
			"EXDATE:20260316T080000Z|EXDATE;VALUE=DATE:20260323|" +
			"RDATE;VALUE=PERIOD:20260305T110000Z/PT1H"), "Thu 03-05 12:00-13:00; Mon 03-30 09:00"},
		"overrides": {vevent("UID:a|RECURRENCE-ID:20260302T080000Z|DTSTART:20260501T080000Z") +
			vevent(weekly+";UNTIL=20260316T080000Z") +
			vevent("UID:a|RECURRENCE-ID:20260309T080000Z|STATUS:CANCELLED") +
			vevent("UID:a|RECURRENCE-ID:20260223T080000Z|DTSTART:20260304T080000Z|SUMMARY:Moved"),
			"Wed 03-04 09:00 | Moved; Mon 03-16 09:00"},
		"revisions": {vevent(weekly+";COUNT=1|SEQUENCE:9") +
			vevent("UID:a|SEQUENCE:10|DTSTART:20260302T090000|RRULE:FREQ=WEEKLY;COUNT=3|EXDATE:20260309T090000") +
			vevent(weekly+"|SEQUENCE:2|STATUS:CANCELLED"), "Mon 03-02 09:00; Mon 03-16 09:00"},
		"cancelled later": {vevent(weekly) + vevent("UID:a|SEQUENCE:1|STATUS:CANCELLED") +
			vevent("UID:a|RECURRENCE-ID:20260302T080000Z"), ""},
		"revised with no sequence": {vevent("UID:a|DTSTAMP:20260102T000000Z|DTSTART:20260302|LOCATION:New") +
			vevent("UID:a|DTSTAMP:20260101T000000Z|DTSTART:20260302|LOCATION:Old"), "Mon 03-02 all day | at New"},
		"one UID for all": {vevent("UID:a|DTSTART:20260302") + vevent("UID:a|DTSTART:20260303"),
			"Mon 03-02 all day; Tue 03-03 all day"},
		"revised override": {vevent("UID:a|SEQUENCE:2|RECURRENCE-ID:20260302T080000Z|DTSTART:20260304T090000") +
			vevent("UID:a|SEQUENCE:1|RECURRENCE-ID;TZID=Europe/Berlin:20260302T090000|DTSTART:20260303T090000"),
			"Wed 03-04 09:00"},
		"override of a deleted date": {vevent(weekly+";UNTIL=20260310|SEQUENCE:2|EXDATE:20260302T080000Z") +
			vevent("UID:a|SEQUENCE:1|RECURRENCE-ID:20260302T080000Z|DTSTART:20260303T090000") +
			vevent("UID:a|SEQUENCE:1|RECURRENCE-ID:20260316T080000Z|RRULE:FREQ=WEEKLY"), "Mon 03-09 09:00"},
		"moved days": {vevent("UID:a|DTSTART;VALUE=DATE:20260302|RRULE:FREQ=WEEKLY;COUNT=3") +
			vevent("UID:a|RECURRENCE-ID;TZID=Europe/London:20260309T000000|DTSTART;VALUE=DATE:20260311") +
			vevent("UID:a|RECURRENCE-ID:20260315T230000Z|DTSTART;VALUE=DATE:20260317"),
			"Mon 03-02 all day; Wed 03-11 all day; Tue 03-17 all day"},
		"this and future": {vevent(weekly) + vevent("UID:a|RECURRENCE-ID;RANGE=THISANDFUTURE:20260309T080000Z|"+
			"DTSTART:20260309T100000Z|DURATION:PT1H|SUMMARY:Late") +
			vevent("UID:a|RECURRENCE-ID:20260316T080000Z|STATUS:CANCELLED"),
			"Mon 03-02 09:00; Mon 03-09 11:00-12:00 | Late; Mon 03-23 11:00-12:00 | Late; Mon 03-30 11:00-12:00 | " +
				"Late"},
		"future moved into the range": {vevent("UID:a|DTSTART:20260101|RRULE:FREQ=MONTHLY") +
			vevent("UID:a|RECURRENCE-ID;RANGE=THISANDFUTURE:20260201|DTSTART:20260122"), "Sun 03-22 all day"},
		"future cancelled": {vevent(weekly) +
			vevent("UID:a|RECURRENCE-ID;RANGE=THISANDFUTURE:20260309T080000Z|STATUS:CANCELLED"), "Mon 03-02 09:00"},
		"empty rule":        {vevent("DTSTART;VALUE=DATE:20260306|RRULE:"), "Fri 03-06 all day"},
		"ends before start": {vevent("DTSTART:20260302|RRULE:FREQ=WEEKLY;UNTIL=20260301"), ""},
		"until a midnight": {vevent("DTSTART:20260302|RRULE:FREQ=WEEKLY;UNTIL=20260308T230000Z"),
			"Mon 03-02 all day; Mon 03-09 all day"},
		"date to a time": {vevent("DTSTART:20260302|DURATION:PT10H") +
			vevent("DTSTART:20260303|DTEND:20260303T235959Z"), "Mon 03-02 00:00-10:00; Tue 03-03 all day"},
		"swapped":      {vevent("DTSTART:20260302T100000|DTEND:20260302T090000"), "Mon 03-02 09:00-10:00"},
		"cancelled":    {vevent(weekly + "|STATUS:CANCELLED"), ""},
		"until a date": {vevent(weekly + ";UNTIL=20260302"), "Mon 03-02 09:00"},
		"last workday": {vevent("DTSTART:20250131T090000|RRULE:FREQ=MONTHLY;BYDAY=MO,TU,WE,TH,FR;BYSETPOS=-1"),
			"Tue 03-31 09:00"},
		"gap": {vevent("DTSTART;TZID=America/New_York:20260307T023000|RRULE:FREQ=DAILY;COUNT=3"),
			"Sat 03-07 08:30; Sun 03-08 08:30; Mon 03-09 07:30"},
		"Windows zone": {vevent("DTSTART;TZID=Eastern Standard Time:20260307T090000|RRULE:FREQ=WEEKLY;COUNT=2"),
			newYork},
		"VTIMEZONE": {vevent(`DTSTART;TZID="(UTC-05:00) Office, East":20260307T090000|`+
			`RRULE:FREQ=WEEKLY;COUNT=2`) + outlookZone, newYork},
		"never": {vevent("DTSTART:20200101T090000|RRULE:FREQ=DAILY;BYMONTH=2;BYMONTHDAY=30"), ""},
	} {
		for _, data := range []string{ics(c.body), "\ufeff" + strings.ReplaceAll(ics(c.body), "\n", "\r\n")} {
			if got := brief(call(t, reader(file(t, data)), march)); got != c.want {
				t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
			}
		}
	}
}

func TestABadEventIsMentionedAndHidesNothing(t *testing.T) {
	const start = "DTSTART:19900101T090000|"
	for bad, want := range map[string]string{
		"UID:x": "no start", "DTSTART:soon": "not a date", `DTSTART;TZID="a"b:1`: "malformed",
		"DTSTART;TZID=Mars:20260302T090000":             "zone",
		"DTSTART;X=" + strings.Repeat("x", 2000) + ":1": "too long", start + "BEGIN:STANDARD": "END",
		start + "RRULE:FREQ=OFTEN": "not valid", start + "RRULE:FREQ=SECONDLY": "too fine",
		start + "RRULE:FREQ=HOURLY":                      "too often",
		start + "RRULE:FREQ=HOURLY;INTERVAL=24;BYHOUR=3": "too fine",
		start + "RRULE:FREQ=MONTHLY;BYDAY=53MO":          "malformed",
	} {
		got := call(t, reader(file(t, ics(vevent("SUMMARY:Bad|"+bad)+vevent("DTSTART:20260302T090000|SUMMARY:Good")))),
			march)
		if !strings.Contains(got, "09:00 | Good") || !strings.Contains(got, `"Bad" may be missing`) ||
			!strings.Contains(got, want) {
			t.Errorf("%.60s: got %s", bad, got)
		}
	}
	cut := "BEGIN:VCALENDAR\n" + vevent("DTSTART:20260302T090000|SUMMARY:Good") + "BEGIN:VEVENT\nDTST"
	got := call(t, reader(file(t, cut)), march)
	if !strings.Contains(got, "Good") || !strings.Contains(got, "cut short") {
		t.Errorf("got %s", got)
	}
}

func TestAListingThatMayLackEventsIsPartial(t *testing.T) {
	for data, want := range map[string]bool{ics(""): false, "BEGIN:VCALENDAR\nVERSION:2.0\n": true} {
		if got, err := reader(file(t, data)).list(t.Context(), arguments{}); err != nil || got.Partial != want {
			t.Errorf("got %+v, %v", got, err)
		}
	}
}

func TestRangeFilterAndPaging(t *testing.T) {
	r := reader(file(t, ics(vevent("DTSTART:20260101T110000|DURATION:PT2H|RRULE:FREQ=DAILY|SUMMARY:Long Lunch")+
		vevent("DTSTART:20260328T090000|SUMMARY:Past"))))
	for args, want := range map[arguments]string{
		{}:                                  "Sat 03-28 11:00-13:00 | Long Lunch; Sun 03-29 11:00-13:00 | Long Lunch",
		{From: "2026-03-28", Query: "PAST"}: "Sat 03-28 09:00 | Past",
		{From: "2026-03-28 09:00", To: "2026-03-28T10:00Z"}: "Sat 03-28 09:00 | Past",
	} {
		if got := brief(call(t, r, args)); got != want {
			t.Errorf("%v: got %s", args, got)
		}
	}
	for _, args := range []arguments{{From: "tomorrow"}, {To: "2020-01-01"}, {To: "2040-01-01"}} {
		if got := call(t, r, args); !strings.HasPrefix(got, "Error") {
			t.Errorf("%v: got %s", args, got)
		}
	}
	args := arguments{From: "2026-01-01", To: "2027-12-31", Query: "lunch"}
	first, note, _ := strings.Cut(call(t, r, args), "repeat with offset ")
	must(fmt.Sscanf(note, "%d", &args.Offset))
	if n := strings.Count(first+call(t, r, args), "Lunch"); n != 730 {
		t.Errorf("two pages hold %d of 730 lunches", n)
	}
}

func TestFeedsKeepTheirAddressSecret(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch strings.TrimPrefix(r.URL.Path, "/s3cret/") {
		case "moved":
			http.Redirect(w, r, "good", http.StatusFound)
		case "good":
			fmt.Fprint(w, ics(vevent("DTSTART:20260302T090000|SUMMARY:Good"+r.Referer()+"|DESCRIPTION:https://"+
				r.Host+"/s3cret/moved")))
		case "loop":
			http.Redirect(w, r, "loop", http.StatusFound)
		case "broken":
			w.Header().Set("Location", "/s3cret/%zz")
			w.WriteHeader(http.StatusFound)
		case "page":
			fmt.Fprint(w, "<html>s3cret</html>")
		case "huge":
			_, _ = io.WriteString(w, strings.Repeat("x", maxFeedBytes+10))
		default:
			http.NotFound(w, r)
		}
	}))
	defer server.Close()
	good := config.Calendar{Name: "home", URL: strings.Replace(server.URL, "https", "webcal", 1) + "/s3cret/moved"}
	for path, want := range map[string]string{
		"gone": "404", "loop": "redirects", "broken": "connection failed", "page": "not an ICS", "huge": "32 MiB",
		"%zz": "not a valid URL",
	} {
		r := reader(good, config.Calendar{URL: server.URL + "/s3cret/" + path})
		r.client.Transport = server.Client().Transport
		for _, got := range []string{call(t, r, march), "calendar home" + fmt.Sprint(r.Check(t.Context()))} {
			if !strings.Contains(got, "calendar home") || !strings.Contains(got, "calendar #2: ") ||
				!strings.Contains(got, want) || strings.Contains(got, "s3cret") {
				t.Errorf("%s: got %s", path, got)
			}
		}
	}
	if got := call(t, reader(good), march); !strings.Contains(got, "not trusted") || strings.Contains(got, "s3cret") {
		t.Errorf("got %s", got)
	}
}

func FuzzFeed(f *testing.F) {
	f.Add(outlookZone + vevent(`UID:a|DTSTART;TZID="(UTC-05:00) Office, East":20260307T090000|DURATION:P1D|`+
		`RRULE:FREQ=WEEKLY;COUNT=2|EXDATE:20260307`))
	f.Fuzz(func(t *testing.T, body string) {
		from := time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)
		c := feed{request: request{from: from, to: from.Add(31 * day)}, local: time.UTC}
		if err := c.addEvents(t.Context(), ics(body)); err != nil {
			t.Fatal(err)
		}
		for _, o := range c.found {
			if !o.start.Before(c.to) || o.end.Before(c.from) || strings.Contains(o.event.text, "\n") {
				t.Fatalf("listed %+v", o)
			}
		}
	})
}

func TestAnotherEncodingIsMentioned(t *testing.T) {
	r := reader(file(t, ics(vevent("DTSTART:20260302|SUMMARY:Caf\xe9"))))
	for _, args := range []arguments{march, {From: march.From, Query: "café"}} {
		if got := call(t, r, args); !strings.Contains(got, "encoding is not UTF-8") {
			t.Errorf("got %s", got)
		}
	}
}

func TestARangeFromNowChangesOnlyWithItsEvents(t *testing.T) {
	r := reader(file(t, ics(vevent("UID:1|DTSTART:20260328T150000|DTEND:20260328T160000|SUMMARY:Dentist"))))
	at := func(hour, minute int) string {
		r.now = func() time.Time { return time.Date(2026, 3, 28, hour, minute, 0, 0, r.loc) }
		return call(t, r, arguments{To: "2h"})
	}
	if early, near := at(9, 0), at(13, 30); early != at(12, 30) || near != at(14, 0) || brief(early) != "" ||
		!strings.Contains(near, "Dentist") {
		t.Errorf("at 09:00 it is %q, and at 13:30 %q", early, near)
	}
}
