package mail

import (
	"context"
	"io"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/testkit/servers"
)

func TestOnlyMailThatPassesAFilterIsListed(t *testing.T) {
	d := startDovecot(t)
	box := d.box("filter")
	client, post := New([]config.Mailbox{box}), d.postman(t, box)
	_, start, err := client.Matching(t.Context(), "", Filter{})
	check(err)
	post.deliver(letter("rent is due"), nil)
	post.deliver("From: =?utf-8?q?J=C3=BCrgen?= <j@flats.example>\nSubject: boiler\n\nThe rent went up.\n", nil)
	post.deliver(letter("lunch"), nil)
	for filter, want := range map[Filter]string{
		{From: "jürgen"}:                       "boiler",
		{From: "@flats.example or Ann"}:        "rent boiler lunch",
		{About: "RENT"}:                        "rent boiler",
		{From: "ann", About: "rent or boiler"}: "rent",
		{About: `"rent went" or lunch`}:        "boiler lunch",
		{About: `"went rent"`}:                 "",
	} {
		listing, next, err := client.Matching(t.Context(), start, filter)
		var got []string
		for line := range strings.Lines(listing) {
			got = append(got, strings.Fields(strings.Split(line, "|")[4])[0])
		}
		if strings.Join(got, " ") != want || err != nil {
			t.Errorf("%+v: got %q, %v", filter, listing, err)
		}
		rest, _, err := client.Matching(t.Context(), next, Filter{})
		if rest != "" || err != nil {
			t.Errorf("%+v left %q, %v", filter, rest, err)
		}
	}
}

// awaiting runs await until the test ends.
func awaiting(t *testing.T, box config.Mailbox, p pace) (arrivals chan struct{}, failures chan error) {
	arrivals, failures = make(chan struct{}, 1000), make(chan error, 1000)
	var done sync.WaitGroup
	done.Go(func() {
		New([]config.Mailbox{box}).await(t.Context(), p,
			func() { arrivals <- struct{}{} }, func(err error) { failures <- err })
	})
	t.Cleanup(done.Wait)
	return arrivals, failures
}

func receive[T any](t *testing.T, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(25 * time.Second): // Less than a round of the usual pace.
		t.Fatal("nothing came")
	}
	return value
}

func TestArrivingMailIsAnnounced(t *testing.T) {
	renewing, polling := usualPace, usualPace
	renewing.renew, polling.poll = 20*time.Millisecond, 20*time.Millisecond
	d := startDovecot(t)
	plain := dovecot{servers.StartDovecot(t, "imap_capability = IMAP4rev1")}
	for name, c := range map[string]struct {
		server dovecot
		pace   pace
	}{"idle": {d, usualPace}, "renewing": {d, renewing}, "polling": {plain, polling}} {
		t.Run(name, func(t *testing.T) {
			box := c.server.box(name)
			post := c.server.postman(t, box)
			if post.Caps().Has("IDLE") == (name == "polling") {
				t.Fatalf("the server offers %v", post.Caps())
			}
			arrivals, failures := awaiting(t, box, c.pace)
			receive(t, arrivals)
			for range 2 {
				time.Sleep(100 * time.Millisecond) // Several of the short rounds.
				if len(arrivals)+len(failures) > 0 {
					t.Fatalf("%d calls and %d failures without mail", len(arrivals), len(failures))
				}
				post.deliver(letter("rent"), nil)
				receive(t, arrivals)
			}
		})
	}
}

func TestWaitingOutlastsABrokenConnection(t *testing.T) {
	d := startDovecot(t)
	relay := must(net.Listen("tcp", "127.0.0.1:0"))
	context.AfterFunc(t.Context(), func() { relay.Close() })
	connections := make(chan net.Conn, 10)
	go func() {
		for {
			near, err := relay.Accept()
			if err != nil {
				return
			}
			far := must(net.Dial("tcp", d.TLS))
			connections <- near
			go func() { _, _ = io.Copy(near, far) }()
			go func() {
				_, _ = io.Copy(far, near)
				far.Close()
			}()
		}
	}()
	box, quick := d.box("broken"), usualPace
	post := d.postman(t, box)
	box.Server, quick.firstRetry = relay.Addr().String(), time.Millisecond
	arrivals, failures := awaiting(t, box, quick)
	receive(t, arrivals)
	receive(t, connections).Close()
	if err := receive(t, failures); !strings.Contains(err.Error(), "mail account broken") {
		t.Errorf("got %v", err)
	}
	receive(t, arrivals) // For what came meanwhile.
	post.deliver(letter("rent"), nil)
	receive(t, arrivals)
}

func TestASilentServerIsGivenUp(t *testing.T) {
	silent := must(net.Listen("tcp", "127.0.0.1:0"))
	defer silent.Close()
	hasty := usualPace
	hasty.answer = 20 * time.Millisecond
	_, failures := awaiting(t, config.Mailbox{Server: silent.Addr().String(), Username: "ann"}, hasty)
	if err := receive(t, failures); !strings.Contains(err.Error(), "did not answer in time") {
		t.Errorf("got %v", err)
	}
}
