package calendar

import (
	"strings"
	"testing"
)

func TestCallsAndAttachmentsAreListedAndFound(t *testing.T) {
	r := reader(file(t, ics(vevent("DTSTART:20260302T100000|X-GOOGLE-CONFERENCE:https://meet.example/g|"+
		"CONFERENCE;VALUE=URI:https://meet.example/c|ATTACH:https://a.example/ticket.pdf|"+
		"ATTACH;ENCODING=BASE64;VALUE=BINARY;FILENAME=map.png:AAAA"))))
	const want = "Mon 03-02 10:00 | call https://meet.example/c | call https://meet.example/g | " +
		"attachment https://a.example/ticket.pdf | attachment map.png (not read)"
	for _, query := range []string{"", "ticket.pdf", "meet.example/g"} {
		if got := brief(call(t, r, arguments{From: march.From, To: march.To, Query: query})); got != want {
			t.Errorf("%q finds %q", query, got)
		}
	}
}

func TestASharedChatNeitherSeesNorFindsAddresses(t *testing.T) {
	r := reader(file(t, ics(vevent("DTSTART:20260302T100000|ORGANIZER;CN=Ann:mailto:ann@a.example|"+
		"ATTENDEE;CN=bo@a.example:mailto:bo@a.example|ATTENDEE:mailto:cy@a.example"))))
	r.namesOnly = true
	if got := call(t, r, march); strings.Contains(got, "@") || !strings.Contains(got, "Ann; guests somebody") {
		t.Errorf("got %q", got)
	}
	if got := brief(call(t, r, arguments{From: march.From, To: march.To, Query: "cy@"})); got != "" {
		t.Errorf("an address finds %q", got)
	}
}
