package calendar

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/icholy/digest"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/schedule/when"
	"github.com/vigil/vigil/internal/testkit/servers"
)

func wantAll(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

func TestInvitationsKeepTheirDetails(t *testing.T) {
	const start = "DTSTART:20260305T090000Z|"
	r := reader(file(t, ics("X-WR-CALNAME:ann@example.com\n"+
		vevent(start+"SUMMARY:Review|ORGANIZER;CN=Bo Roy:mailto:bo@example.org|"+
			"ATTENDEE;CN=Ann Lee;PARTSTAT=DECLINED:MAILTO:Ann@example.com")+
		vevent(start+"SUMMARY:Catch-up|URL:https://meet.example/abc|ATTENDEE;PARTSTAT=DECLINED:mailto:cy@example.net|"+
			"DESCRIPTION:"+strings.Repeat("Agenda. ", 50)+"Passcode: 7788")+
		vevent(start+`SUMMARY:Odd guest|ATTENDEE;CN=Di "D" Fox;X="open:mailto:di@example.net`))))
	wantAll(t, call(t, r, march), "Review (declined) | organizer Bo Roy <bo@example.org>; guests Ann Lee",
		"Catch-up | link https://meet.example/abc | guests cy@example.net (declined)", "query its title", "| Odd guest")
	for _, query := range []string{"catch-up", "cy@example.net"} {
		wantAll(t, call(t, r, arguments{From: march.From, To: march.To, Query: query}), "Passcode: 7788")
	}
}

func TestASeriesNamesNoZoneThatOthersDoNotKnow(t *testing.T) {
	for _, loc := range []*time.Location{time.Local, time.FixedZone("Local", 3600)} {
		start := time.Date(2026, 3, 30, 9, 0, 0, 0, loc)
		args := editArgs{Repeat: "FREQ=DAILY;UNTIL=20260401"}
		text, err := New(nil, loc).newObject("u", args, span{start, start, false}, invitation{})
		if when.ZoneName(loc) == "" {
			if !errors.Is(err, errUnnamedZone) {
				t.Errorf("a zone without a name gives %v and\n%s", err, text)
			}
			continue
		}
		if err != nil || strings.Contains(text, "Local") {
			t.Errorf("got %v and\n%s", err, text)
		}
		wantAll(t, call(t, New([]config.Calendar{file(t, text)}, loc), spring), "): 3\n", "2026-04-01 09:00")
	}
}

func TestAnEventWithApplesPlaceCanBeChanged(t *testing.T) {
	text := ics(vevent("UID:a|DTSTART:20260305T090000Z|SUMMARY:Lunch|LOCATION:Old Inn|" + appleLocation +
		`;VALUE=URI;X-ADDRESS="1 High St|Town";X-TITLE=Old|Inn:geo:1,2`))
	for name, keepsPin := range map[string]bool{"SUMMARY": true, "LOCATION": false} {
		f := feed{local: time.UTC, request: must(reader().request(march))}
		if err := f.addObject(t.Context(), &object{text: text}); err != nil {
			t.Fatal(err)
		}
		r := must(revise(f.found[0], f.to, f.from))
		r.changeOne(nil, map[string]string{name: "Cafe"})
		got := must(r.text())
		if !strings.Contains(got, name+":Cafe") || strings.Contains(got, "X-ADDRESS") != keepsPin {
			t.Errorf("with a new %s it wrote:\n%s", name, got)
		}
	}
}

// behindDigest puts Radicale behind a front that, like Baikal, takes only Digest.
func behindDigest(t *testing.T, radicale servers.Radicale) string {
	challenge := &digest.Challenge{Realm: "BaikalDAV", Nonce: "n", Opaque: "o", QOP: []string{"auth"}}
	proxy := httputil.NewSingleHostReverseProxy(must(url.Parse(radicale.URL)))
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		given, err := digest.ParseCredentials(r.Header.Get("Authorization"))
		if err != nil || given.Response != must(digest.Digest(challenge, digest.Options{
			Method: r.Method, URI: r.RequestURI, Count: given.Nc, Cnonce: given.Cnonce,
			Username: servers.CalendarUser, Password: servers.Password,
		})).Response {
			w.Header().Set("WWW-Authenticate", challenge.String())
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		r.SetBasicAuth(servers.CalendarUser, servers.Password)
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(front.Close)
	return front.URL
}

func TestAServerThatWantsDigest(t *testing.T) {
	radicale := servers.StartRadicale(t)
	d := newDesk(t, radicale, "digest")
	d.put(vevent("UID:a|DTSTAMP:20260101T000000Z|DTSTART:20260305T090000Z|SUMMARY:Lunch"))
	settings := account(radicale)
	settings.CalDAV = behindDigest(t, radicale)
	wantAll(t, call(t, reader(settings), march), "Lunch")
	settings.Password = "wrong"
	wantAll(t, call(t, reader(settings), march), "the login was refused")
}
