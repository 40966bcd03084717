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
		if err := h.Store.Write(func(tx *store.Tx) error { return h.Outbox.Send(tx, store.Outgoing{To: to, Text: text}) }); err != nil {
			t.Fatal(err)
		}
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
		if h.Expect(owner, "one", "two", "three", "four"); len(keys) != 1 {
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

func TestRefusalIsReportedOnceAndBlocksNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := runstest.New(t, runstest.Options{})
		h.Chat.Fail = func(m chat.Outgoing) error {
			if m.Piece == "blocked" {
				return &chat.RefusedError{Reason: "bot was blocked"}
			}
			return nil
		}
		h.Start()
		post(t, h, guest, "blocked", "blocked", "fine", "blocked")
		h.Expect(guest, "fine")
		h.Expect(owner, "could not deliver a message to telegram:1002: bot was blocked", "could not deliver")
		post(t, h, owner, "blocked")
		h.Expect(chat.Terminal, "could not deliver a message to telegram:1001")
	})
}

func pieces(shown []runstest.Shown) (texts []string) {
	for _, s := range shown {
		texts = append(texts, s.Piece)
	}
	return texts
}

func TestAnswerReplacesItsPreviewAndTypingStops(t *testing.T) {
	for answer, reply := range map[string]runstest.Reply{
		"Half way.":        {Text: "Half way. HEARTBEAT_OK"},
		"could not answer": {Text: "Half way.", Err: errors.New("no luck")},
	} {
		synctest.Test(t, func(t *testing.T) {
			h := runstest.Start(t, runstest.Options{Script: func(runstest.Request) runstest.Reply { return reply.After(10 * time.Second) }})
			h.Say(owner, "hi")
			pass(5 * time.Second)
			h.Restart()
			pass(time.Minute)
			h.Expect(owner, answer)
			sent, previews, typing := h.Chat.All("send")[0], h.Chat.All("preview"), h.Chat.All("typing")
			if last := previews[len(previews)-1]; sent.Replace == "" || last.Piece != "Half way." || last.At.After(sent.At) {
				t.Errorf("sent %+v after the previews %+v", sent, previews)
			}
			if fresh := slices.DeleteFunc(previews, func(s runstest.Shown) bool { return s.Replace != "" && s.Piece != "" }); len(fresh)%2 != 1 {
				t.Errorf("a preview was left behind: %+v", fresh)
			}
			if len(typing) < 4 || typing[len(typing)-1].At.After(sent.At) {
				t.Errorf("typing is %+v", typing)
			}
		})
	}
}

func TestLongTurnShowsWhatItDoesAndAStopClearsIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := runstest.Start(t, runstest.Options{Script: func(r runstest.Request) runstest.Reply {
			if strings.HasPrefix(r.Prompt(), "child") {
				return runstest.Reply{Text: "private to the child", Delay: time.Minute}
			}
			return r.Step("done", runstest.Call("subagent", "prompt", "child"))
		}})
		h.Say(owner, "hi")
		pass(10 * time.Second)
		h.Say(owner, "/stop")
		pass(time.Minute)
		if got := pieces(h.Chat.All("preview")); !slices.Equal(got, []string{"⏳ subagent…", ""}) {
			t.Errorf("previews are %q", got)
		}
	})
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
