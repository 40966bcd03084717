package outbox_test

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/vigil/vigil/internal/testkit/runstest"
	"github.com/vigil/vigil/pkg/chat"
)

// blockable is a host in which one chat has blocked the bot, until blocked is cleared. No terminal is attached.
type blockable struct {
	*runstest.Host
	blocked atomic.Bool
	refused atomic.Int64
}

func block(t *testing.T, in chat.Address) *blockable {
	b := &blockable{Host: runstest.New(t, runstest.Options{
		Script: func(runstest.Request) runstest.Reply { return runstest.Reply{Text: "an answer"} },
		Wire: func(h *runstest.Host) []func(context.Context) error {
			h.API.AddOutbox()
			return nil
		},
	})}
	b.blocked.Store(true)
	b.Chat.Fail = func(m chat.Outgoing) error {
		if m.To == chat.Terminal {
			return &chat.RateLimitError{Wait: 1000 * time.Hour}
		}
		if m.To != in || !b.blocked.Load() {
			return nil
		}
		b.refused.Add(1)
		return &chat.RefusedError{Reason: "bot was blocked", Unreachable: true}
	}
	b.Start()
	return b
}

func TestABlockedChatIsSuspendedListedAndServedLate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := block(t, guest)
		post(t, b.Host, guest, "first", "second")
		pass(36 * time.Hour)
		b.Restart()
		pass(36 * time.Hour)
		b.Say(owner, "/outbox")
		pass(time.Second)
		b.Expect(owner, "cannot reach telegram:1002: bot was blocked",
			"telegram:1002: 2 waiting, suspended for 3 days (bot was blocked)")
		if n := b.refused.Load(); n > 72*6+30 {
			t.Errorf("%d attempts in three days", n)
		}

		b.blocked.Store(false)
		b.Say(guest, "I am back")
		pass(time.Second)
		got := b.Expect(guest, "first\n\n(This comes 3 days late", "second\n\n(This comes 3 days late", "an answer")
		if strings.Contains(got[2], "late") {
			t.Errorf("a fresh answer reads %q", got[2])
		}
		b.Say(owner, "/outbox")
		pass(time.Second)
		b.Expect(owner, "can reach telegram:1002 again", "No message is waiting")
	})
}

func TestAShortBlockByTheOwnerLeavesNoStaleNotice(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := block(t, owner)
		post(t, b.Host, owner, "reminder")
		pass(8 * time.Second)
		m, err := b.Store.NextOutgoing(chat.Terminal, false)
		if err != nil || !strings.Contains(m.Text, "cannot reach telegram:1001") {
			t.Errorf("the terminal is to get %q, %v", m.Text, err)
		}
		b.blocked.Store(false)
		pass(5 * time.Second)
		b.Expect(owner, "reminder")
		if left, err := b.Store.Queue(); err != nil || len(left) > 0 {
			t.Errorf("still queued: %+v, %v", left, err)
		}
	})
}

func TestOnlyAnOwnersWordDropsSuspendedMessages(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := block(t, guest)
		b.Say(guest, "hi")
		pass(time.Minute)
		for _, text := range []string{"/stop all", "/outbox drop telegram:7", "/outbox drop telegram:1002"} {
			b.Say(owner, text)
		}
		pass(time.Second)
		b.Expect(owner, "cannot reach", "Nothing to stop.", "no message waits for telegram:7", "1 in all")
		b.blocked.Store(false)
		b.Say(guest, "/outbox")
		pass(time.Hour)
		b.Expect(guest, "only an owner")
		b.Expect(owner)
	})
}

func TestARefusedMessageIsQuotedToTheOwnerAndBlocksNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := runstest.New(t, runstest.Options{})
		h.Chat.Fail = func(m chat.Outgoing) error {
			if m.Piece == "buy milk" || m.To == owner && strings.Contains(m.Piece, "taboo") {
				return &chat.RefusedError{Reason: "not this one"}
			}
			return nil
		}
		h.Start()
		post(t, h, guest, "buy milk", "fine")
		h.Expect(guest, "fine")
		h.Expect(owner, "could not deliver a message to telegram:1002: not this one. It read:\n\nbuy milk")
		post(t, h, owner, "taboo")
		h.Expect(chat.Terminal, "taboo")

		// A message that only begins like a notice is still reported to the owner.
		h.Chat.Fail = func(m chat.Outgoing) error {
			if m.To == guest {
				return &chat.RefusedError{Reason: "not this one"}
			}
			return nil
		}
		post(t, h, guest, "⚠️ I could not deliver the parcel")
		h.Expect(owner, "the parcel")
		h.Expect(chat.Terminal)
	})
}
