package telegram

import (
	"errors"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/vigil/vigil/internal/channel/platform"
	"github.com/vigil/vigil/internal/testkit/faketelegram"
)

func TestNewRefusesBadOptionsWithoutEchoingThem(t *testing.T) {
	for _, options := range []Options{
		{}, {Token: "SECRET"}, {Token: "12:"}, {Token: "bot12:SECRET"}, {Token: "12:SECRET\nx"}, {Token: "12:SECRET/x"},
		{Token: "12:a", BaseURL: "SECRET.test"}, {Token: "12:a", BaseURL: "http://e.test/?SECRET"},
	} {
		if _, err := New(options); err == nil || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("New(%+v) = %v", options, err)
		}
	}
}

func TestIdentifyTakesAPastedToken(t *testing.T) {
	b := newBench(t)
	b.restart(" " + faketelegram.Token + "\r\n")
	if b.server.Connections() != 0 {
		t.Error("New made a request")
	}
	if name, err := b.Identify(t.Context()); name != faketelegram.BotName || err != nil {
		t.Errorf("Identify = %q, %v", name, err)
	}
}

func TestBacklogArrivesAsOneBatch(t *testing.T) {
	b := newBench(t)
	backlog := strings.Fields("a b c d e f")
	for _, text := range backlog {
		b.server.Say(pat, text)
	}
	stop := b.listen()
	b.wantTexts(backlog...)
	stop()
	if b.batches != 1 || len(b.server.Calls("deleteWebhook")) != 0 {
		t.Errorf("%d batches, or the webhook was touched", b.batches)
	}
	for _, poll := range b.server.Calls("getUpdates") {
		if poll.Params["allowed_updates"] == "" {
			t.Errorf("a poll names no kinds of update: %v", poll.Params)
		}
	}
}

func TestNothingIsAcknowledgedUntilItIsStored(t *testing.T) {
	b := newBench(t)
	var full atomic.Bool
	full.Store(true)
	b.store = func() error {
		if b.server.Pending() != 1 {
			t.Error("the update was acknowledged before it was stored")
		}
		if full.Load() {
			return errors.New("disk full")
		}
		return nil
	}
	b.server.Say(pat, "hello")
	b.listen()
	b.waitHealth("disk full")
	full.Store(false)
	b.wantTexts("hello")
	b.waitHealth("")
}

func TestARedeliveredMessageKeepsItsKey(t *testing.T) {
	b := newBench(t)
	stop := b.listen()
	b.server.Post(faketelegram.Message{From: pat, Text: "hi"}, faketelegram.Message{From: pat, Text: "hi"})
	first := b.drain()
	stop()
	b.restart(faketelegram.Token)
	b.server.Redeliver()
	b.listen()
	again := b.drain()
	if !reflect.DeepEqual(first, again) || first[0].Key == first[1].Key ||
		!strings.HasPrefix(first[0].Key, "123456789:") {
		t.Errorf("first %+v, then %+v", first, again)
	}
}

func TestOffsetIsDroppedOnceAllIsAcknowledged(t *testing.T) {
	b := newBench(t)
	b.timing.poll = 0
	b.server.Say(pat, "hi")
	b.listen()
	b.server.Wait("three polls", func() bool { return len(b.server.Calls("getUpdates")) >= 3 })
	for i, want := range []string{"0", "2", "0"} {
		if got := b.server.Calls("getUpdates")[i].Params["offset"]; got != want {
			t.Errorf("poll %d has offset %s, want %s", i, got, want)
		}
	}
}

func TestAStalledPollIsGivenUp(t *testing.T) {
	b := newBench(t)
	b.timing.poll, b.timing.call = 0, 200*time.Millisecond
	b.server.Fail("getUpdates", faketelegram.Fault{Stall: true, Times: 1})
	b.server.Say(pat, "still there?")
	stop := b.listen()
	b.wantTexts("still there?")
	stop()
	if b.health[0] == nil || b.server.Overlaps() != 0 {
		t.Errorf("health %v, %d overlapping polls", b.health[0], b.server.Overlaps())
	}
}

func TestFailedPollsAreExplainedAndOutlasted(t *testing.T) {
	for want, fault := range map[string]faketelegram.Fault{
		"another program is polling": {
			Status: http.StatusConflict, Description: "Conflict: terminated by other getUpdates request",
		},
		"has a webhook": {Status: http.StatusConflict,
			Description: "Conflict: can't use getUpdates method while webhook is active"},
		"HTTP 502":               {Status: http.StatusBadGateway, Body: "<html>cannot reach /bot" + faketelegram.Token},
		"HTTP 401":               {Status: http.StatusUnauthorized, Body: "the proxy wants a password"},
		"base_url and the token": {Status: http.StatusNotFound},
		"not the Bot API's":      {Status: http.StatusOK, Body: "<html>Welcome to the hotel"},
		"has no id":              {Status: http.StatusOK, Body: `{"ok":true,"result":[7]}`},
	} {
		t.Run(want, func(t *testing.T) {
			b := newBench(t)
			b.listen()
			b.waitHealth("")
			b.server.Fail("getUpdates", fault)
			b.waitHealth(want)
			b.server.Say(pat, "back")
			b.server.Heal()
			b.wantTexts("back")
			b.waitHealth("")
			if n := b.server.Overlaps(); n != 0 {
				t.Errorf("%d overlapping polls", n)
			}
		})
	}
}

func TestBackOffGrowsToACap(t *testing.T) {
	c, _ := New(Options{Token: faketelegram.Token})
	synctest.Test(t, func(t *testing.T) {
		retry := platform.NewPauses(c.timing.firstRetry, c.timing.lastRetry)
		for i := range 1000 {
			began := time.Now()
			retry.After(t.Context(), nil)
			if wait := time.Since(began); wait <= 0 || wait > 30*time.Second || i > 20 && wait < 10*time.Second {
				t.Fatalf("wait %d is %v", i, wait)
			}
		}
	})
}

func TestARefusedTokenEndsListen(t *testing.T) {
	wrong, revoked := newBench(t), newBench(t)
	wrong.restart("42:WrongWrongWrong")
	revoked.server.Fail("getUpdates", faketelegram.Fault{Status: http.StatusUnauthorized})
	for _, b := range []*bench{wrong, revoked} {
		if err := b.Listen(t.Context(), b); err == nil || !strings.Contains(err.Error(), "@BotFather") {
			t.Errorf("Listen = %v", err)
		}
	}
}

func TestMenuNeitherDelaysPollsNorGivesUp(t *testing.T) {
	b := newBench(t)
	b.timing.call = time.Hour
	b.server.Fail("setMyCommands", faketelegram.Fault{Stall: true})
	b.server.Say(pat, "hi")
	stop := b.listen()
	b.wantTexts("hi")
	stop()

	b.server.Fail("setMyCommands", faketelegram.Fault{Status: http.StatusBadGateway, Times: 3})
	b.listen()
	b.server.Wait("the menu", func() bool { return slices.Equal(b.server.Menu(), []string{"status", "model"}) })
}
