package run_test

import (
	"testing"
	"time"

	"github.com/vigil/vigil/pkg/chat"
)

// replyTo returns a user's reply to the latest message with buttons.
func (h *host) replyTo(user chat.Address, text string) chat.Incoming {
	m := chat.Incoming{Address: user, From: chat.User{ID: user.Chat}, Text: text}
	for _, sent := range h.Chat.All("send") {
		if len(sent.Buttons) > 0 {
			m.Quote = sent.Piece
			m.Offered = sent.Buttons
		}
	}
	return m
}

func riskyIfAsked(r request) reply {
	if r.Asks("do it") {
		return risky(r)
	}
	return reply{Text: "an answer"}
}

func TestAPlainReplyDecidesAsItsButtonDoes(t *testing.T) {
	for text, want := range map[string][]string{
		"yes":                       {"Allowed.", "ran risky"},
		" Yes! ":                    {"Allowed.", "ran risky"},
		"allow":                     {"Allowed.", "ran risky"},
		"Always allow this command": {"from now on", "ran risky"},
		"👍🏽":                        {"Allowed.", "ran risky"},
		"👎":                         {"Denied.", "the owner denied this"},
		"No.":                       {"Denied.", "the owner denied this"},
		"DENY":                      {"Denied.", "the owner denied this"},
	} {
		bubble(t, "", riskyIfAsked, func(t *testing.T, h *host) {
			h.tell("do it")
			h.Expect(owner, "asks to run")
			h.Restart()
			h.Receive(h.replyTo(guest, text))
			m := h.replyTo(owner, text)
			early := h.Engine.IsSettled(h.Store.Reader, m.Offered[0])
			h.Receive(m)
			if early || !h.Engine.IsSettled(h.Store.Reader, m.Offered[0]) ||
				h.Engine.IsSettled(h.Store.Reader, chat.Button{Data: "/undo 1234"}) {
				t.Error("the request's buttons, and no others, should be settled by the owner's reply")
			}
			pass(2 * time.Minute)
			h.Expect(guest, "only an owner")
			h.Expect(owner, want...)
		})
	}
}

func TestNothingElseDecides(t *testing.T) {
	bubble(t, "", riskyIfAsked, func(t *testing.T, h *host) {
		h.tell("do it")
		h.Expect(owner, "asks to run")
		run := h.open(t, 1)[0].Run
		for name, change := range map[string]func(*chat.Incoming){
			"a condition":  func(m *chat.Incoming) { m.Text = "yes, if it is safe" },
			"a question":   func(m *chat.Incoming) { m.Text = "allow?" },
			"half a label": func(m *chat.Incoming) { m.Text = "always" },
			"a forward":    func(m *chat.Incoming) { m.Forwarded = true },
			"a caption":    func(m *chat.Incoming) { m.Attachments = []chat.Attachment{{Kind: chat.Photo, Ref: "x"}} },
			"only a quote": func(m *chat.Incoming) { m.Offered = nil },
			"a preview":    func(m *chat.Incoming) { m.Offered = []chat.Button{{Label: "Stop", Data: "/stop " + run}} },
			"a false label": func(m *chat.Incoming) {
				m.Text = "thanks"
				m.Offered = []chat.Button{{Label: "thanks", Data: m.Offered[0].Data}}
			},
		} {
			t.Log(name)
			m := h.replyTo(owner, "yes")
			change(&m)
			h.Receive(m)
			pass(time.Second)
			h.Expect(owner, "an answer")
			h.open(t, 1)
		}
	})
}

func TestQuotingAQuestionsTextDoesNotAnswerIt(t *testing.T) {
	script := func(r request) reply {
		if r.Asks("what is this?") {
			return reply{Text: "an answer"}
		}
		return booking(r)
	}
	bubble(t, "", script, func(t *testing.T, h *host) {
		h.tell("go")
		h.Expect(owner, "started", "Aisle or window?")
		m := h.replyTo(owner, "what is this?")
		m.Offered = nil
		h.Receive(m)
		pass(time.Second)
		h.Expect(owner, "an answer")
		h.open(t, 1)
	})
}
