package e2e

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"testing"
	"time"

	"github.com/vigil/vigil/internal/testkit/fakellm"
	"github.com/vigil/vigil/internal/testkit/servers"
)

func TestAnEventDeletedJustBeforeAKillIsPutBack(t *testing.T) {
	dav := servers.StartRadicale(t)
	dav.AddCalendar("home")
	dav.Do("PUT", "home/e.ics", "BEGIN:VCALENDAR\r\nVERSION:2.0\r\nPRODID:x\r\nBEGIN:VEVENT\r\nUID:e\r\n"+
		"DTSTART:20310304T120000Z\r\nSUMMARY:Dentist\r\nEND:VEVENT\r\nEND:VCALENDAR\r\n")
	before := dav.Do("GET", "home/e.ics", "")

	// The answer to a DELETE never arrives.
	behind, err := url.Parse(dav.URL)
	must(t, err)
	deleted := make(chan struct{}, 1)
	relay := httputil.NewSingleHostReverseProxy(behind)
	relay.ModifyResponse = func(resp *http.Response) error {
		if resp.Request.Method == http.MethodDelete {
			deleted <- struct{}{}
			<-resp.Request.Context().Done()
		}
		return nil
	}
	front := httptest.NewServer(relay)
	t.Cleanup(front.Close)

	p := newTelegram(t)
	v := install(t, func(req fakellm.Request) fakellm.Reply {
		switch results := req.Results(); len(results) {
		case 0:
			return call("calendar", object{"from": "2031-03-04"})
		case 1:
			id := regexp.MustCompile(`id (\S+)`).FindStringSubmatch(results[0])[1]
			return callOnDemand("calendar_edit", object{"action": "cancel", "id": id})
		}
		return fakellm.Reply{Text: "finished"}
	}, p)
	v.config["tools"] = object{"calendars": []object{
		{"caldav": front.URL, "username": servers.CalendarUser, "password": servers.Password, "write": true},
	}}
	v.start()
	say(p, "Cancel the dentist")
	select {
	case <-deleted:
	case <-time.After(time.Minute):
		t.Fatalf("nothing was deleted; the chat has %s", transcript(p))
	}
	v.kill()
	wantNotIn(t, "the calendar", dav.Do("GET", "home/", ""), "Dentist")

	v.start()
	p.press(v.awaitText(p, "deleted the event of Tue 2031-03-04"), "Undo")
	v.awaitText(p, "Undone")
	if after := dav.Do("GET", "home/e.ics", ""); after != before {
		t.Errorf("the event is\n%s\nwant\n%s", after, before)
	}
}
