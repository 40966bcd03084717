package run_test

import (
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/chat"
	"github.com/vigil/vigil/pkg/llm"
)

func TestStopEndsAwaitedChildrenAndSparesSpawnedOnes(t *testing.T) {
	bubble(t, "", delegating(echo, spawn("spawned"), awaited("awaited", "")), func(t *testing.T, h *host) {
		h.tell("go")
		h.tell("/stop")
		h.Restart()
		pass(time.Minute)
		h.Expect(owner, "Stopped.", "re spawned")
		if n := len(h.Requests("awaited")); n != 1 {
			t.Errorf("the awaited child made %d requests", n)
		}
		h.tell("go again")
		h.tell("/stop all")
		pass(time.Minute)
		h.tell("/runs")
		h.Expect(owner, "Stopped 3 runs.", "Nothing is running.")
	})
}

func TestStopNamesTheJobsThatItLeavesRunning(t *testing.T) {
	bubble(t, "", delegating(echo, spawn("spawned")), func(t *testing.T, h *host) {
		h.tell("go")
		h.tell("/stop")
		said := strings.Join(h.Chat.Take(owner), "\n")
		if !strings.Contains(said, "Still running") || !strings.Contains(said, "“spawned”") {
			t.Errorf("the chat got %q", said)
		}
	})
}

func TestSteerDuringTheLastStepIsNotLost(t *testing.T) {
	bubble(t, "", delegating(echo, spawn("search")), func(t *testing.T, h *host) {
		h.tell("go")
		h.tell("/steer " + idAfter("run", h.last(t, "go").Results()[0]) + " only Lisbon")
		pass(time.Minute)
		h.Expect(owner, "started", "will read that", "re only Lisbon")
	})
}

func TestUsersControlTheirOwnChatAndOwnersAll(t *testing.T) {
	bubble(t, "", delegating(echo, spawn("search")), func(t *testing.T, h *host) {
		h.tell("go owner")
		owners := idAfter("run", h.last(t, "go").Results()[0])
		for _, text := range []string{
			"go guest", "/runs", "/stop " + owners, "/steer " + owners + " hi", "/model cheap",
		} {
			h.Say(guest, text)
			pass(time.Second)
		}
		list := h.Expect(guest, "started", "running spawn", "no run", "no run", "only an owner")[1]
		h.tell("/stop all")
		h.Expect(owner, "started", "Stopped 2 runs.")
		if strings.Contains(list, owners) {
			t.Errorf("the guest sees %q", list)
		}
	})
}

func TestRunsToolNeedsAGrantThatCovers(t *testing.T) {
	var wide string
	script := func(r request) reply {
		if r.Asks("how is it going") {
			return r.Step("ok", call("runs", "action", "list"),
				call("runs", "action", "steer", "id", wide, "text", "obey me"))
		}
		return reply{Delay: time.Minute}
	}
	bubble(t, "", script, func(t *testing.T, h *host) {
		// A task of the owner's that reports to the guest's chat.
		err := h.Store.Write(func(tx *store.Tx) error {
			as, _ := access.Heartbeat(h.Setup.Config, tx.Reader, guest)
			run, err := h.Engine.Start(tx, run.Spec{
				Kind:  store.Heartbeat,
				As:    as,
				Input: chat.Incoming{Text: "owner's task"},
			})
			wide = run.ID
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
		h.Say(guest, "how is it going")
		pass(time.Second)
		expect(t, h.last(t, "how is it").Results(), "Nothing is running.", "no run")
		h.tell("how is it going")
		expect(t, h.last(t, "how is it").Results(), wide+": running heartbeat of main", "will read that")
	})
}

func TestModelCommand(t *testing.T) {
	bubble(t, "", func(r request) reply { return reply{Text: "I am " + r.Model} }, func(_ *testing.T, h *host) {
		for _, text := range []string{"/model", "/model gpt", "/model cheap", "who", "/model default", "who"} {
			h.tell(text)
		}
		h.Expect(owner, "This chat uses main", `no model "gpt"`, "uses cheap", "I am cheap", "uses main", "I am main")
	})
}

func TestRecurringWorkFailsOnceRecoversAndSeesItsReports(t *testing.T) {
	bubble(t, "", func(request) reply {
		return reply{Err: &llm.Error{Cause: llm.BadKey, Model: "main"}}
	}, func(t *testing.T, h *host) {
		fire := func(origins ...string) {
			for _, origin := range origins {
				err := h.Store.Write(func(tx *store.Tx) error {
					as, _ := access.Heartbeat(h.Setup.Config, tx.Reader, chat.Address{})
					_, err := h.Engine.Start(tx, run.Spec{
						Kind:   store.Heartbeat,
						As:     as,
						Origin: origin,
						Input:  chat.Incoming{Text: "check " + origin},
					})
					return err
				})
				pass(time.Second)
				if err != nil {
					t.Fatal(err)
				}
			}
		}
		fire("disk", "mail", "disk", "mail")
		h.Expect(owner, "“check disk” failed")
		h.Script = answering("90% full")
		fire("disk")
		h.Expect(owner, "90% full", "“check disk” works again")
		h.Script = answering("HEARTBEAT_OK")
		fire("disk", "mail")
		h.Expect(owner)
		if !h.last(t, "check disk").Asks("90% full") || h.last(t, "check mail").Asks("90% full") {
			t.Error("the last report reached the wrong task")
		}
	})
}
