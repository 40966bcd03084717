package run_test

import (
	"testing"
	"time"

	"github.com/vigil/vigil/pkg/chat"
)

func risky(r request) reply {
	if results := r.Results(); len(results) > 0 {
		return reply{Text: results[0]}
	}
	return r.Step("", call("exec", "command", "risky *thing*"))
}

// press chooses a button of the latest request, and returns the answer.
func (h *host) press(t *testing.T, user chat.Address, label string) string {
	t.Helper()
	var data string
	for _, sent := range h.Chat.All("send") {
		for _, button := range sent.Buttons {
			if button.Label == label {
				data = button.Data
			}
		}
	}
	answer, _, err := h.Inbox.Press(t.Context(), chat.Press{Address: user, From: chat.User{ID: user.Chat}, Data: data})
	if err != nil {
		t.Fatal(err)
	}
	pass(2 * time.Minute)
	return answer
}

func TestOnlyAnOwnerApprovesAndARestartChangesNothing(t *testing.T) {
	bubble(t, "", risky, func(t *testing.T, h *host) {
		h.tell("do it")
		expect(t, h.Expect(owner, "Agent main"), "\nrisky *thing*\n")
		h.Restart()
		expect(t, []string{
			h.press(t, guest, "Allow"),
			h.press(t, chat.Address{Channel: "telegram", Chat: "666"}, "Allow"),
		}, "only an owner", "not allowed")
		h.Expect(owner)
		if h.executed.Load() != 0 || len(h.Chat.All("typing")) != 0 {
			t.Fatal("the command ran, or the chat showed typing while it waited")
		}
		expect(t, []string{h.press(t, owner, "Allow"), h.press(t, owner, "Deny")}, "Allowed", "no longer open")
		h.Expect(owner, "ran risky")

		h.tell("once more")
		h.press(t, owner, "Deny")
		h.Expect(owner, "asks to run", "the owner denied this")
	})
}

func TestAlwaysAllowHoldsUntilItIsTakenBack(t *testing.T) {
	bubble(t, "", risky, func(t *testing.T, h *host) {
		h.tell("do it")
		h.press(t, owner, "Always allow this command")
		h.tell("again")
		pass(time.Minute)
		h.tell("/approvals")
		list := h.Expect(owner, "asks to run", "ran risky", "ran risky", "Always allowed")[3]
		h.tell("/approvals forget " + idAfter("id", list))
		h.tell("and again")
		h.Expect(owner, "Forgotten", "asks to run")
	})
}

func TestWaitingForApprovalHoldsNoSlotAndNoClockAndExpires(t *testing.T) {
	config := `"agents": {"defaults": {"subagents": {"max_concurrent": 1}}}`
	script := func(r request) reply {
		switch {
		case r.Asks("first"):
			return r.Step("started", spawn("asker"))
		case r.Asks("second"):
			return r.Step("started", spawn("worker"))
		case r.Asks("asker"):
			return risky(r).After(time.Second)
		}
		return echo(r)
	}
	bubble(t, config, script, func(_ *testing.T, h *host) {
		h.tell("first")
		h.tell("second")
		pass(30 * time.Minute)
		h.tell("/runs")
		h.Expect(owner, "started", "asks to run", "started", "re worker", "waiting for approval")
		pass(31 * time.Minute)
		h.Expect(owner, "no owner answered")
	})
}

func TestOthersRequestsGoToTheOwner(t *testing.T) {
	bubble(t, `"routes": [{"channel": "telegram", "user": "1002", "agent": "main"}]`, risky,
		func(t *testing.T, h *host) {
			h.Say(guest, "do it")
			pass(time.Second)
			h.Expect(owner, "for telegram:1002")
			h.press(t, owner, "Allow")
			h.Expect(guest, "I have asked the owner", "ran risky")
		})
}

func TestAwaitedChildCannotAsk(t *testing.T) {
	bubble(t, "", delegating(risky, awaited("child", "")), func(t *testing.T, h *host) {
		h.tell("go")
		h.Expect(owner, "started")
		expect(t, h.last(t, "go").Results(), "a subagent cannot ask")
	})
}

// A gate may word its question anew after a restart, as the browser's does for a page that is gone.
func TestNobodyIsAskedAboutACallThatHadBegun(t *testing.T) {
	bubble(t, "", risky, func(t *testing.T, h *host) {
		h.tell("do it")
		h.tell("/allow " + idAfter("/allow", h.Expect(owner, "asks to run")[0]))
		h.Expect(owner, "Allowed")
		h.Stop()
		h.rewording = " on another page"
		h.Start()
		pass(time.Hour)
		got := h.Expect(owner, "may or may not have gone through", "outcome is unknown")
		expect(t, got[:1], "risky *thing*")
		if n := h.executed.Load(); n != 1 {
			t.Errorf("the command ran %d times", n)
		}
	})
}
