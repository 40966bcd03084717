package outbox_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/testkit/runstest"
	"github.com/vigil/vigil/pkg/chat"
)

var owner, guest = runstest.Owner, runstest.Guest

func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func post(t *testing.T, h *runstest.Host, to chat.Address, texts ...string) {
	t.Helper()
	for _, text := range texts {
		queue(t, h, store.Outgoing{To: to, Text: text})
	}
}

func queue(t *testing.T, h *runstest.Host, m store.Outgoing) {
	t.Helper()
	if err := h.Store.Write(func(tx *store.Tx) error { return h.Outbox.Send(tx, m) }); err != nil {
		t.Fatal(err)
	}
	synctest.Wait()
}

func TestOutageKeepsOrderAndRepeatsNoPiece(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h, healed := runstest.New(t, runstest.Options{}), time.Now().Add(3*time.Hour)
		keys := map[string]bool{}
		h.Chat.Fail = func(m chat.Outgoing) error {
			if m.Piece != "two" || time.Now().After(healed) {
				return nil
			}
			keys[m.Key] = true
			return errors.New("bad gateway")
		}
		h.Start()
		post(t, h, owner, "one\ftwo\fthree", "four")
		post(t, h, guest, "elsewhere")
		h.Expect(guest, "elsewhere")
		pass(time.Hour)
		h.Restart()
		pass(3 * time.Hour)
		h.Expect(owner, "one", "two", "three", "four")
		if len(keys) != 1 {
			t.Errorf("one piece was tried under the keys %v", keys)
		}
	})
}

func TestPaceAndRetryAfter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h, start := runstest.New(t, runstest.Options{}), time.Now()
		h.Chat.Pace = chat.Limits{ChatGap: time.Second}
		h.Chat.Fail = func(m chat.Outgoing) error {
			if m.Piece == "6" && time.Since(start) < 10*time.Second {
				return &chat.RateLimitError{Wait: 40 * time.Second}
			}
			return nil
		}
		h.Start()
		post(t, h, owner, "1", "2", "3", "4", "5", "6")
		pass(time.Minute)
		var times []time.Duration
		for _, sent := range h.Chat.All("send") {
			times = append(times, sent.At.Sub(start))
		}
		if got := fmt.Sprint(times); got != "[0s 0s 0s 1s 2s 43s]" {
			t.Errorf("sent at %s", got)
		}
	})
}

func TestAGroupsTopicsSharePaceWithItsPreviews(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := runstest.New(t, runstest.Options{
			Script: func(runstest.Request) runstest.Reply {
				return runstest.Reply{Text: "a\fb\fc", Delay: 9 * time.Second}
			},
		})
		h.Chat.Pace = chat.Limits{ChatGap: 3 * time.Second, PerMinute: 20}
		h.Start()
		for topic := range 20 {
			askInGroup(h, fmt.Sprint(topic+2), "1", "hi")
			pass(2 * time.Second)
		}
		pass(10 * time.Minute)
		var times []time.Time
		for _, s := range append(h.Chat.All("send"), h.Chat.All("preview")...) {
			if s.Piece != "" {
				times = append(times, s.At)
			}
		}
		slices.SortFunc(times, time.Time.Compare)
		if len(h.Chat.All("send")) != 60 || len(times) == 60 {
			t.Fatalf("%d sends of %d requests", len(h.Chat.All("send")), len(times))
		}
		for i := range times[20:] {
			if within := times[i+20].Sub(times[i]); within < time.Minute {
				t.Fatalf("21 requests within %s", within)
			}
		}
	})
}

func askInGroup(h *runstest.Host, topic, id, text string) {
	group := chat.Address{Channel: "telegram", Chat: "-200", Thread: topic}
	h.Receive(chat.Incoming{ID: id, Address: group, Group: true, From: chat.User{ID: guest.Chat}, Text: text})
}

func TestInAGroupAnAnswerRepliesToItsQuestion(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := runstest.Start(t, runstest.Options{
			Script: func(runstest.Request) runstest.Reply {
				return runstest.Reply{Text: "a\fb", Delay: 9 * time.Second}
			},
		})
		askInGroup(h, "", "41", "first")
		pass(time.Second)
		askInGroup(h, "", "42", "too late for that turn")
		askInGroup(h, "", "43", "/help")
		pass(time.Second)
		h.Restart()
		pass(time.Minute)
		h.Receive(chat.Incoming{ID: "44", Address: owner, From: chat.User{ID: owner.Chat}, Text: "in private"})
		pass(time.Minute)
		var got []string
		for _, s := range h.Chat.All("send") {
			got = append(got, s.ReplyTo)
		}
		// The restart has the turn take in the second question before it answers.
		if want := []string{"43", "42", "", "", ""}; !slices.Equal(got, want) {
			t.Errorf("the pieces reply to %q, want %q", got, want)
		}
	})
}

func TestALongAnswerIsItsBeginningAndAFile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h, long := runstest.Start(t, runstest.Options{}), "1\f2\f3\f4\f5\f6 "+runstest.Secret
		post(t, h, owner, "1\f2\f3\f4\f5", long)
		h.Expect(owner, "1", "2", "3", "4", "5", "1", "2", "in the file", "")
		if file := h.Chat.All("send")[8].File; file == nil || string(file.Data) != "1\f2\f3\f4\f5\f6 [secret]" {
			t.Errorf("the file is %+v", file)
		}

		queue(t, h, store.Outgoing{To: owner, Text: long, Buttons: []chat.Button{{Label: "Allow", Data: "/allow 1"}}})
		h.Expect(owner, "1", "2", "3", "4", "5", "6")

		// More pieces have been sent than it has parts, as when it has grown by a remark on lateness.
		if err := h.Store.Write(func(tx *store.Tx) error {
			err := h.Outbox.Send(tx, store.Outgoing{To: owner, Text: long})
			m, _ := tx.NextOutgoing(owner, false)
			return errors.Join(err, tx.SetSent(m.ID, 5))
		}); err != nil {
			t.Fatal(err)
		}
		pass(time.Second)
		if sent := h.Chat.All("send"); len(sent) != 16 || sent[15].File == nil {
			t.Errorf("the rest came as %+v", sent[15:])
		}
	})
}

// slowChat has the owner's question answered in five pieces, of which two are still queued.
func slowChat(t *testing.T) *runstest.Host {
	h := runstest.New(t, runstest.Options{
		Script: func(runstest.Request) runstest.Reply { return runstest.Reply{Text: "1\f2\f3\f4\f5"} },
	})
	h.Chat.Pace = chat.Limits{ChatGap: 10 * time.Second}
	h.Start()
	h.Say(owner, "hi")
	pass(time.Second)
	h.Expect(owner, "1", "2", "3")
	return h
}

func TestAReminderOvertakesABacklog(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := slowChat(t)
		post(t, h, owner, "reminder")
		pass(time.Minute)
		h.Expect(owner, "reminder", "4", "5")
	})
}

func TestStopClearsAnswersAndLeavesReminders(t *testing.T) {
	for _, argument := range []string{"", "all", "ID"} {
		synctest.Test(t, func(t *testing.T) {
			h := slowChat(t)
			post(t, h, owner, "reminder")
			stop := "/stop " + strings.Replace(argument, "ID", h.Chat.All("send")[0].Run, 1)
			h.Say(guest, stop)
			h.Say(owner, stop)
			pass(time.Minute)
			h.Expect(owner, "reminder", "Stopped. I dropped a message")
		})
	}
}

func TestMessageThatMakesAChannelPanicIsRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := runstest.New(t, runstest.Options{})
		h.Chat.Fail = func(m chat.Outgoing) error {
			if m.Piece == "poison" {
				panic("a bug")
			}
			return nil
		}
		h.Start()
		post(t, h, guest, "poison", "next")
		h.Expect(guest, "next")
		h.Expect(owner, "internal error: a bug")
	})
}
