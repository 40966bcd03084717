package calendar

import (
	"strings"
	"testing"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/testkit/fakeidentity"
	"github.com/vigil/vigil/internal/testkit/servers"
)

func TestCalDAVWithATokenAndInvitations(t *testing.T) {
	server, identity := servers.StartRadicale(t), fakeidentity.New(t, config.Google)
	invite := editArgs{Action: "add", Title: "Tea", Start: "2026-03-23T15:00", Invite: []string{"bo@example.com"}}
	plain := newDesk(t, server, "plain")
	plain.edit(invite, "sends no invitations")

	server.AddCalendar("google")
	d := signedIn(t, identity, config.Calendar{CalDAV: server.AsGoogle(t, identity), Collection: "google"})
	d.server, d.name = server, "google"
	d.allow(invite, "Inviting bo@example.com")
	identity.Expire()
	d.want("Mon 03-23 15:00-16:00 | Tea | organizer ann@example.com; guests bo@example.com (no answer)")
	d.undo(1, nil)

	const weekly = "BEGIN:VEVENT\nUID:e\nDTSTAMP:20260101T000000Z\nSUMMARY:Yoga\nDTSTART:20260406T080000Z\n" +
		"RRULE:FREQ=WEEKLY;COUNT=2\n"
	d.put(weekly + "END:VEVENT\n")
	d.allow(editArgs{Action: "change", ID: d.id("04-13"), Scope: "one", Invite: invite.Invite}, "Inviting")
	if text := d.stored(); strings.Count(text, "ORGANIZER:mailto:"+ann) != 2 || strings.Count(text, "ATTENDEE") != 1 {
		t.Errorf("one date has a guest, and both events need the organizer:\n%s", text)
	}
	d.put(weekly + "ORGANIZER:mailto:di@example.com\nEND:VEVENT\n")
	d.edit(editArgs{Action: "change", ID: d.id("04-13"), Scope: "series", Invite: invite.Invite}, "only an event's")

	identity.Revoke()
	if err := d.Check(t.Context()); err == nil || !strings.Contains(err.Error(), "lapsed; run `vigil connect "+ann) {
		t.Errorf("once revoked: %v", err)
	}
}
