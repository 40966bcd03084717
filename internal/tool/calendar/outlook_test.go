package calendar

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/signin"
	"github.com/vigil/vigil/internal/testkit/fakegraph"
	"github.com/vigil/vigil/internal/testkit/fakeidentity"
	"github.com/vigil/vigil/internal/undo"
)

const ann = "ann@example.com"

func signedIn(t *testing.T, identity *fakeidentity.Server, settings config.Calendar) *desk {
	store := signin.Store{Home: config.Home(t.TempDir())}
	identity.SignIn(t, store, ann, signin.IMAP, signin.WriteCalendar)
	settings.Name, settings.Username, settings.OAuth, settings.Write = "home", ann, identity.App, true
	return &desk{T: t, Client: reader(settings).WithSignIns(store), meanwhile: func() {}}
}

func outlookDesk(t *testing.T) (*desk, *fakegraph.Server, *fakeidentity.Server) {
	identity := fakeidentity.New(t, config.Microsoft)
	server := fakegraph.New(t, identity)
	return signedIn(t, identity, config.Calendar{Collection: "Calendar"}), server, identity
}

// allow makes a change that the owner has to be asked about, and returns what they were shown.
func (d *desk) allow(args editArgs, want string) string {
	d.Helper()
	d.edit(args, "denied")
	tool, raw := d.Actions(d)[0], must(json.Marshal(args))
	preview := must(tool.Preview(d.Context(), raw))
	if result, err := tool.Run(d.Context(), raw); err != nil || !strings.Contains(result.Text, want) {
		d.Fatalf("%s gave %q, %v; want %q", raw, result.Text, err, want)
	}
	return preview.Text + preview.Note
}

const tenToEleven = `"start": {"dateTime": "2026-03-23T10:00:00", "timeZone": "W. Europe Standard Time"},
	"end": {"dateTime": "2026-03-23T11:00:00", "timeZone": "W. Europe Standard Time"}`

func TestOutlookEventsAreChangedAndPutBack(t *testing.T) {
	d, server, _ := outlookDesk(t)
	add := editArgs{Action: "add", Title: "Dentist", Start: "2026-03-30T15:00", Notes: "bring the card"}
	d.edit(add, "Added Mon 2026-03-30 15:00-16:00")
	d.edit(add, "in the calendar already")
	move := editArgs{Action: "change", ID: d.id("03-30"), Start: "2026-03-27T09:30", Location: "Town", Notes: "none"}
	d.edit(move, "to Fri 2026-03-27 09:30-10:30")
	d.edit(editArgs{Action: "change", ID: d.id("03-27"), Start: "2026-03-28", End: "2026-03-29"}, "all day")
	d.want("Sat 03-28 to Sun 03-29 all day | Dentist | at Town | none")
	d.edit(editArgs{Action: "cancel", ID: d.id("03-28")}, "Cancelled")
	d.want("")
	d.undo(4, nil)
	d.undo(4, nil) // As after a crash.
	d.undo(3, nil)
	d.want("Fri 03-27 09:30-10:30 | Dentist | at Town | none")
	d.undo(2, nil)
	d.want("Mon 03-30 15:00-16:00 | Dentist | bring the card")
	d.undo(1, nil)
	d.want("")

	d.edit(add, "Added")
	d.meanwhile = func() { server.Put(`{"subject": "Dentist", "showAs": "oof"}`) }
	d.edit(editArgs{Action: "cancel", ID: d.id("03-30")}, "somebody has changed")
	d.undo(len(d.changes), undo.ErrChangedSince)
}

func TestAnOutlookSeriesKeepsItsTimeOfDay(t *testing.T) {
	d, server, _ := outlookDesk(t)
	server.Put(`{"subject": "Yoga", ` + tenToEleven + `, "recurrence": {
		"pattern": {"type": "weekly", "interval": 1, "daysOfWeek": ["monday"], "firstDayOfWeek": "monday"},
		"range": {"type": "endDate", "startDate": "2026-03-23", "endDate": "2026-04-06"}}}`)
	const mondays = "Mon 03-23 10:00-11:00 | Yoga; Mon 03-30 10:00-11:00 | Yoga; Mon 04-06 10:00-11:00 | Yoga"
	d.want(mondays)
	d.edit(editArgs{Action: "cancel", ID: d.id("03-30")}, "set scope")
	d.edit(editArgs{Action: "change", ID: d.id("03-30"), Scope: "series", Start: "2026-03-31T18:00"}, "all dates")
	d.want("Tue 03-24 18:00-19:00 | Yoga; Tue 03-31 18:00-19:00 | Yoga; Tue 04-07 18:00-19:00 | Yoga")
	d.undo(1, nil)
	d.edit(editArgs{Action: "cancel", ID: d.id("03-30"), Scope: "series"}, "Cancelled all")
	d.want("")
	d.undo(3, nil)
	d.want(mondays)

	d.edit(editArgs{Action: "change", ID: d.id("03-23"), Scope: "one", Start: "2026-03-23T12:00"}, "only")
	d.edit(editArgs{Action: "cancel", ID: d.id("03-30"), Scope: "one"}, "only")
	d.edit(editArgs{Action: "change", ID: d.id("04-06"), Scope: "series", Start: "2026-04-06T08:00"}, "intricate")
	d.edit(editArgs{Action: "cancel", ID: d.id("04-06"), Scope: "series"}, "cancel it in Outlook")
	d.edit(editArgs{Action: "change", ID: d.id("04-06"), Scope: "series", Title: "Gym"}, "all dates")
	d.want("Mon 03-23 12:00-13:00 | Yoga; Mon 04-06 10:00-11:00 | Gym")
	for _, number := range []int{7, 6, 5} {
		d.undo(number, nil)
	}
	d.want(mondays)
}

func TestRulesBecomeOutlookPatterns(t *testing.T) {
	d, _, _ := outlookDesk(t)
	d.edit(editArgs{Action: "add", Title: "Run", Start: "2026-03-28T00:30",
		Repeat: "FREQ=DAILY;UNTIL=20260330"}, "Added")
	d.want("Sat 03-28 00:30-01:30 | Run; Sun 03-29 00:30-01:30 | Run; Mon 03-30 00:30-01:30 | Run")
	first := stamp{wall: time.Date(2026, 3, 31, 9, 0, 0, 0, time.UTC), zone: inLocation(time.UTC)}
	for rule, want := range map[string]string{
		"FREQ=DAILY;BYDAY=TU,SU":            `"weekly","interval":1,"daysOfWeek":["tuesday","sunday"]`,
		"FREQ=WEEKLY;INTERVAL=2;COUNT=3":    `"firstDayOfWeek":"monday"},"range":{"type":"numbered"`,
		"FREQ=MONTHLY;BYMONTHDAY=-1":        `"absoluteMonthly","interval":1,"dayOfMonth":31`,
		"FREQ=MONTHLY;BYDAY=-1TU":           `"relativeMonthly","interval":1,"daysOfWeek":["tuesday"],"index":"last"`,
		"FREQ=YEARLY":                       `"absoluteYearly","interval":1,"month":3,"dayOfMonth":31`,
		"FREQ=YEARLY;BYMONTH=3;BYDAY=-1TU":  `"relativeYearly","interval":1,"month":3`,
		"FREQ=DAILY;UNTIL=20260402T080000Z": `"endDate":"2026-04-01"`,
		"FREQ=MONTHLY":                      "null", "FREQ=MONTHLY;BYDAY=TU": "null", "FREQ=HOURLY": "null",
		"FREQ=YEARLY;BYDAY=13TU": "null", "FREQ=WEEKLY;BYMONTH=3": "null",
	} {
		recurrence, _ := recurrenceOf(rule, first)
		if got := string(must(json.Marshal(recurrence))); !strings.Contains(got, want) {
			t.Errorf("%s became %s, want %s", rule, got, want)
		}
	}
}

func TestOutlookGuestsAreInvitedOnlyAfterApproval(t *testing.T) {
	d, server, _ := outlookDesk(t)
	add := editArgs{Action: "add", Title: "Tea", Start: "2026-03-30T15:00", Invite: []string{"Bo <bo@example.com>"}}
	if shown := d.allow(add, "Inviting"); !strings.Contains(shown, "Inviting bo@example.com") {
		t.Errorf("the owner saw %q", shown)
	}
	d.edit(add, "in the calendar already")
	d.allow(editArgs{Action: "change", ID: d.id("03-30"), Invite: []string{"cy@example.com, bo@example.com"}}, "cy@")
	d.undo(2, nil)
	shown := d.allow(editArgs{Action: "cancel", ID: d.id("03-30")}, "Cancelled")
	if !strings.Contains(shown, "cannot be undone") {
		t.Errorf("the owner saw %q", shown)
	}
	d.undo(4, errGuestsTold)
	want := []string{"invite bo@example.com", "invite cy@example.com", "cancel cy@example.com", "cancel bo@example.com"}
	if !slices.Equal(server.Told(), want) {
		t.Errorf("the guests were sent %q", server.Told())
	}
	server.Put(`{"subject": "Review", ` + tenToEleven + `, "isOrganizer": false,
		"organizer": {"emailAddress": {"name": "Di \"D\"", "address": "di@example.com"}},
		"responseStatus": {"response": "declined"}}`)
	d.want("Mon 03-23 10:00-11:00 | Review (declined) | " +
		"organizer Di 'D' <di@example.com>; guests " + ann + " (declined)")
	d.edit(editArgs{Action: "change", ID: d.id("03-23"), Invite: []string{"bo@example.com"}}, "'s organizer")
	d.edit(editArgs{Action: "change", ID: d.id("03-23"), Invite: []string{"bo\r\nATTENDEE:x"}}, "takes addresses")
}

func TestOutlookUnderStrain(t *testing.T) {
	d, server, identity := outlookDesk(t)
	server.LoseNextAnswer()
	d.edit(editArgs{Action: "add", Title: "Tea", Start: "2026-03-30T15:00"}, "may have been made")
	server.Throttle(3)
	identity.Expire()
	d.want("Mon 03-30 15:00-16:00 | Tea")
	d.undo(1, nil)
	d.want("")
	server.Throttle(4)
	d.edit(editArgs{Action: "add", Title: "Tea", Start: "2026-03-30T15:00"}, "429 ApplicationThrottled")
	d.meanwhile = identity.Revoke
	d.edit(editArgs{Action: "add", Title: "Tea", Start: "2026-03-30T15:00"}, "lapsed; run `vigil connect "+ann)
	if len(d.changes) != 2 {
		t.Errorf("%d changes were entered, want the event and its undo", len(d.changes))
	}
}
