package calendar

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/testkit/servers"
	"github.com/vigil/vigil/internal/undo"
	"github.com/vigil/vigil/pkg/agent"
)

// A desk is one calendar on Radicale, and the host of the tool that changes it.
type desk struct {
	*testing.T
	*Client
	server  servers.Radicale
	name    string
	changes []store.Change
	asked   []string
	// meanwhile is called between a call's Gate and its Run.
	meanwhile func()
}

func account(server servers.Radicale) config.Calendar {
	return config.Calendar{Name: "home", CalDAV: server.URL, Username: servers.CalendarUser,
		Password: servers.Password, Write: true}
}

func newDesk(t *testing.T, server servers.Radicale, name string) *desk {
	server.AddCalendar(name)
	settings := account(server)
	settings.Collection = name
	return &desk{T: t, Client: reader(settings), server: server, name: name, meanwhile: func() {}}
}

func (d *desk) Begin(_ context.Context, changes ...store.Change) ([]store.Change, error) {
	return changes, nil
}

func (d *desk) Settle(_ []store.Change, made ...store.Change) error {
	d.changes = append(d.changes, made...)
	return nil
}

// undo reverts a change, counted from 1.
func (d *desk) undo(number int, want error) {
	d.Helper()
	if err := d.revert(d.Context(), d, d.changes[number-1]); !errors.Is(err, want) {
		d.Fatalf("undoing change %d gave %v, want %v", number, err, want)
	}
}

func (d *desk) put(events string) { d.server.Do("PUT", d.name+"/e.ics", ics("PRODID:x\n"+events)) }
func (d *desk) stored() string    { return d.server.Do("GET", d.name+"/e.ics", "") }

func (d *desk) edit(args editArgs, want string) {
	d.Helper()
	tool := d.Actions(d)[0]
	raw := must(json.Marshal(args))
	var result agent.Result
	preview, err := tool.Preview(d.Context(), raw)
	if preview.Act == agent.TellsGuests {
		d.asked = append(d.asked, preview.Text)
		err = errors.New("denied")
	}
	d.meanwhile()
	if err == nil {
		result, err = tool.Run(d.Context(), raw)
	}
	if err != nil {
		result = agent.Failure(err)
	}
	if !strings.Contains(result.Text, want) {
		d.Fatalf("%s gave %q, want %q", raw, result.Text, want)
	}
}

var (
	spring   = arguments{From: "2026-03-01", To: "2026-04-30"}
	listedID = regexp.MustCompile(`id (\S+) (\(repeats\) )?\| `)
)

func (d *desk) id(date string) string {
	return listedID.FindStringSubmatch(call(d.T, d.Client, arguments{From: "2026-" + date, To: "2026-" + date}))[1]
}

func (d *desk) want(listing string) {
	d.Helper()
	if got := listedID.ReplaceAllString(brief(call(d.T, d.Client, spring)), ""); got != listing {
		d.Fatalf("the calendar has\n%s\nwant\n%s", got, listing)
	}
}

func TestAgainstRadicale(t *testing.T) {
	server := servers.StartRadicale(t)
	for name, test := range map[string]func(*desk){
		"single": testSingle, "series": testSeries, "allday": testAllDay, "foreign": testForeignSeries,
		"concurrent": testConcurrentEdit, "refusals": testRefusals, "kinds": testChangeOfKind, "last": testLastDate,
	} {
		t.Run(name, func(t *testing.T) { test(newDesk(t, server, name)) })
	}
	t.Run("discovery", func(t *testing.T) { testDiscovery(t, server) })
}

func testSingle(d *desk) {
	title := "Tea; with Zoë, \\ " + strings.Repeat("ü", 60)
	add := editArgs{Action: "add", Title: title, Start: "2026-03-30T15:00",
		Notes: "a\r\nATTENDEE:mailto:x@example.com\nEND:VEVENT"}
	text := " | " + title + " | a ATTENDEE:mailto:x@example.com END:VEVENT"
	d.edit(add, "Added Mon 2026-03-30 15:00-16:00")
	d.edit(add, "in the calendar already")
	d.want("Mon 03-30 15:00-16:00" + text)
	d.edit(editArgs{Action: "change", ID: d.id("03-30"), Start: "2026-03-27T09:30"}, "to Fri 2026-03-27 09:30-10:30")
	d.edit(editArgs{Action: "cancel", ID: d.id("03-27")}, "Cancelled")
	d.want("")
	d.undo(3, nil)
	d.want("Fri 03-27 09:30-10:30" + text)
	d.undo(2, nil)
	d.undo(2, nil) // As after a crash.
	d.want("Mon 03-30 15:00-16:00" + text)
	d.undo(1, nil)
	d.want("")
}

// The clocks go forward on 29 March.
func testSeries(d *desk) {
	d.edit(editArgs{Action: "add", Title: "Choir", Start: "2026-03-16T19:00", End: "2026-03-16T20:30",
		Repeat: "FREQ=WEEKLY;BYDAY=MO;UNTIL=2026-04-06"}, "Added")
	d.want("Mon 03-16 19:00-20:30 | Choir; Mon 03-23 19:00-20:30 | Choir; Mon 03-30 19:00-20:30 | Choir; " +
		"Mon 04-06 19:00-20:30 | Choir")
	second, third := d.id("03-23"), d.id("03-30")
	d.edit(editArgs{Action: "cancel", ID: second}, "set scope")
	d.edit(editArgs{Action: "cancel", ID: second, Scope: "one"}, "Cancelled only")
	d.edit(editArgs{Action: "change", ID: third, Scope: "one", Start: "2026-04-01T18:00", Location: "Hall"},
		"Changed only")
	exceptions := "Mon 03-16 19:00-20:30 | Choir; Wed 04-01 18:00-19:30 | Choir | at Hall; Mon 04-06 19:00-20:30 | " +
		"Choir"
	d.want(exceptions)
	d.edit(editArgs{Action: "change", ID: d.id("04-06"), Scope: "series", Start: "2026-04-07T20:00", Title: "Band"},
		"Changed all dates")
	d.want("Tue 03-17 20:00-21:30 | Band; Wed 04-01 18:00-19:30 | Band | at Hall; Tue 04-07 20:00-21:30 | Band")
	d.undo(4, nil)
	d.want(exceptions)
	d.edit(editArgs{Action: "cancel", ID: d.id("04-01"), Scope: "one"}, "Cancelled only")
	d.want("Mon 03-16 19:00-20:30 | Choir; Mon 04-06 19:00-20:30 | Choir")
	d.edit(editArgs{Action: "cancel", ID: d.id("03-16"), Scope: "series"}, "Cancelled all dates")
	d.want("")
}

func testAllDay(d *desk) {
	d.edit(editArgs{Action: "add", Title: "Away", Start: "2026-03-28", End: "2026-03-29",
		Repeat: "FREQ=WEEKLY;COUNT=3"}, "Added")
	d.edit(editArgs{Action: "cancel", ID: d.id("04-04"), Scope: "one"}, "Cancelled")
	d.edit(editArgs{Action: "change", ID: d.id("03-28"), Scope: "series", Start: "2026-03-27"}, "Changed")
	d.edit(editArgs{Action: "change", ID: d.id("04-10"), Scope: "one", Start: "2026-04-20"}, "Changed")
	d.want("Fri 03-27 to Sat 03-28 all day | Away; Mon 04-20 to Tue 04-21 all day | Away")
}

func testChangeOfKind(d *desk) {
	d.edit(editArgs{Action: "add", Title: "Fair", Start: "2026-03-29"}, "Added")
	d.edit(editArgs{Action: "change", ID: d.id("03-29"), Start: "2026-03-29T11:00"}, "to Sun 2026-03-29 11:00-12:00")
	d.edit(editArgs{Action: "change", ID: d.id("03-29"), End: "2026-03-29T17:00"}, "to Sun 2026-03-29 11:00-17:00")
	d.edit(editArgs{Action: "change", ID: d.id("03-29"), Start: "2026-04-01", End: "2026-04-02"}, "Changed")
	d.want("Wed 04-01 to Thu 04-02 all day | Fair")
}

func testLastDate(d *desk) {
	d.edit(editArgs{Action: "add", Title: "Rent", Start: "2026-03-05T09:00", Repeat: "FREQ=MONTHLY;COUNT=2"}, "Added")
	d.edit(editArgs{Action: "change", ID: d.id("04-05"), Scope: "series", Start: "2026-04-07T09:00"}, "Changed")
	d.edit(editArgs{Action: "cancel", ID: d.id("03-07"), Scope: "one"}, "Cancelled")
	d.want("Tue 04-07 09:00-10:00 | Rent")
	d.edit(editArgs{Action: "cancel", ID: d.id("04-07"), Scope: "one"}, "Cancelled")
	d.want("")
	d.undo(4, nil)
	d.want("Tue 04-07 09:00-10:00 | Rent")
}

func testForeignSeries(d *desk) {
	d.put(vevent("UID:e|DTSTAMP:20260101T000000Z|DTSTART;TZID=America/New_York:20260302T090000|DURATION:PT30M|" +
		"RRULE:FREQ=WEEKLY;COUNT=2|" +
		"SUMMARY:Call|X-COLOUR:teal|BEGIN:VALARM|ACTION:DISPLAY|DESCRIPTION:Soon|TRIGGER:-PT5M|END:VALARM"))
	d.want("Mon 03-02 15:00-15:30 | Call; Mon 03-09 14:00-14:30 | Call")
	before := d.stored()
	d.edit(editArgs{Action: "change", ID: d.id("03-09"), Scope: "series", Start: "2026-03-09T16:00"}, "Changed")
	d.want("Mon 03-02 17:00-17:30 | Call; Mon 03-09 16:00-16:30 | Call")
	for _, kept := range []string{"X-COLOUR:teal", "TRIGGER:-PT5M",
		"TZID=America/New_York:20260302T110000", "SEQUENCE:1"} {
		if !strings.Contains(d.stored(), kept) {
			d.Errorf("%s is missing in\n%s", kept, d.stored())
		}
	}
	d.undo(1, nil)
	if d.stored() != before {
		d.Errorf("the undo left\n%s\nwant\n%s", d.stored(), before)
	}
}

func testConcurrentEdit(d *desk) {
	retitle := func(title string) {
		d.put(vevent("UID:e|DTSTAMP:20260101T000000Z|DTSTART:20260330T080000Z|DTEND:20260330T090000Z|SUMMARY:" + title))
	}
	retitle("First")
	listed := d.id("03-30")
	retitle("Second")
	d.edit(editArgs{Action: "cancel", ID: listed}, "list it again")
	for _, action := range []string{"change", "cancel"} {
		d.meanwhile = func() { retitle(action) }
		d.edit(editArgs{Action: action, ID: d.id("03-30"), Title: "Mine"}, "changed that event meanwhile")
		d.want("Mon 03-30 10:00-11:00 | " + action)
	}
	d.meanwhile = func() {}
	d.edit(editArgs{Action: "change", ID: d.id("03-30"), Title: "Mine"}, "Changed")
	retitle("Theirs")
	d.undo(1, undo.ErrChangedSince)
	d.want("Mon 03-30 10:00-11:00 | Theirs")
}

func testRefusals(d *desk) {
	const series = "UID:e|DTSTAMP:20260101T000000Z|DTSTART:20260330T080000Z|DTEND:20260330T090000Z|SUMMARY:Gym|" +
		"RRULE:FREQ=WEEKLY;BYDAY=MO,WE;COUNT=2"
	d.put(vevent(series))
	id := d.id("03-30")
	for want, args := range map[string]editArgs{
		"too intricate":         {Action: "change", ID: id, Scope: "series", Start: "2026-03-31T10:00"},
		"give the time of day":  {Action: "change", ID: id, Scope: "one", Start: "2026-03-31"},
		"end must be after":     {Action: "add", Title: "x", Start: "2026-03-31T10:00", End: "2026-03-31T09:00"},
		"no date of that rule":  {Action: "add", Title: "x", Start: "2026-03-31T10:00", Repeat: "FREQ=WEEKLY;BYDAY=FR"},
		"takes a rule like":     {Action: "add", Title: "x", Start: "2026-03-31T10:00", Repeat: "weekly"},
		"set calendar to one":   {Action: "add", Title: "x", Start: "2026-03-31T10:00", Calendar: "work"},
		"[secret]":              {Action: "add", Title: "[secret]", Start: "2026-03-31T10:00"},
		"is not an event's id;": {Action: "cancel", ID: "Gym"},
	} {
		d.edit(args, want)
	}
	d.put(vevent(series + "|ORGANIZER:mailto:ann@example.com|ATTENDEE:mailto:bo@example.com"))
	d.edit(editArgs{Action: "change", ID: id, Scope: "one", Notes: "for Bo"}, "denied")
	if !strings.Contains(fmt.Sprint(d.asked), "for Bo") {
		d.Errorf("the owner was asked %q", d.asked)
	}
	const gym = "Gym | organizer ann@example.com; guests bo@example.com (no answer)"
	d.want("Mon 03-30 10:00-11:00 | " + gym + "; Wed 04-01 10:00-11:00 | " + gym)
}

func testDiscovery(t *testing.T, server servers.Radicale) {
	server.AddCalendar("Work")
	server.AddCalendar("Play")
	d := &desk{T: t, Client: reader(account(server)), meanwhile: func() {}}
	add := editArgs{Action: "add", Title: "Review", Start: "2026-06-01T10:00"}
	d.edit(add, "home/Play, home/Work")
	add.Calendar = "work"
	d.edit(add, "calendar home/Work")
	for _, path := range []string{"", "/", "/ann", "/ann/Work", "/.well-known/caldav", "/ann/nothing/"} {
		settings := account(server)
		settings.CalDAV, settings.Write = server.URL+path, false
		c := reader(settings)
		got := call(t, c, arguments{From: "2026-06-01"})
		if !strings.Contains(got, "\nMon 2026-06-01 10:00-11:00 | Review") || c.Actions(d) != nil {
			t.Errorf("read-only from %q: %s", path, got)
		}
	}
	for want, change := range map[string]func(*config.Calendar){
		"the login was refused": func(c *config.Calendar) { c.Password = "wrong" },
		"to one of: ":           func(c *config.Calendar) { c.Collection = "Holidays" },
	} {
		settings := account(server)
		change(&settings)
		if err := reader(settings).Check(t.Context()); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestADefinedZoneAgreesWithTheSystems(t *testing.T) {
	from := time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	for _, name := range []string{"Europe/Berlin", "Europe/Dublin", "America/Santiago",
		"Australia/Lord_Howe", "Asia/Kolkata"} {
		loc := must(time.LoadLocation(name))
		daily := editArgs{Repeat: "FREQ=DAILY"}
		text := must(New(nil, loc).newObject("u", daily, span{start: from, end: from}, invitation{}))
		f := &feed{request: request{to: from.AddDate(zoneYears, 0, 0)}}
		f.takeZones(text)
		defined := must(f.define(f.defined[name]))
		for wall := from; wall.Year() < 2050; wall = wall.Add(day) {
			if got, want := defined(wall), inLocation(loc)(wall); !got.Equal(want) {
				t.Fatalf("%s, %s: %s, want %s", name, wall, got, want)
			}
		}
	}
}
