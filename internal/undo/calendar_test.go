package undo_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/vigil/vigil/internal/api/changes"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/testkit/runstest"
	"github.com/vigil/vigil/internal/testkit/servers"
	"github.com/vigil/vigil/internal/tool/calendar"
	"github.com/vigil/vigil/internal/undo"
	"github.com/vigil/vigil/pkg/agent"
	"github.com/vigil/vigil/pkg/chat"
	"github.com/vigil/vigil/pkg/llm"
)

var owner, guest = runstest.Owner, runstest.Guest

// A desk is a daemon's core that keeps calendar receipts.
type desk struct {
	*runstest.Host
	t *testing.T
	// asleep keeps the Keeper from serving after the next start, as if the daemon died before it got to a wish.
	asleep bool
}

// receiptTool stores a receipt for a change that no server has seen, or with an id reads one.
func receiptTool(receipts calendar.Receipts) agent.Tool {
	type args struct {
		ID string `json:"id,omitempty"`
	}
	return agent.NewTool("receipt", "Add or read a receipt.", func(_ context.Context, a args) (agent.Result, error) {
		if a.ID != "" {
			change, err := receipts.Get(a.ID)
			return agent.Text("found " + change.Summary), err
		}
		_, err := receipts.Add(calendar.Change{Summary: "Added *Tea*"})
		return agent.Text("stored"), err
	})
}

// script makes the call that a message's first word names, and answers with its result.
func script(r runstest.Request) runstest.Reply {
	if results := r.Results(); len(results) > 0 {
		return runstest.Reply{Text: "result: " + results[0]}
	}
	call := runstest.Call("receipt")
	switch words := strings.Fields(r.Prompt()); words[0] {
	case "read":
		call = runstest.Call("receipt", "id", words[1])
	case "book":
		call = runstest.Call("calendar_edit", "action", "add", "title", "Dentist", "start", "2031-03-12T09:00")
	}
	return runstest.Reply{Calls: []llm.Call{call}}
}

func newDesk(t *testing.T, config string) *desk {
	d := &desk{t: t}
	wire := func(h *runstest.Host) []func(context.Context) error {
		client := calendar.New(h.CurrentConfig().Tools.Calendars, time.UTC)
		keeper := undo.New(undo.Options{
			Store: h.Store, Outbox: h.Outbox, Calendar: func() *calendar.Client { return client },
		})
		changes.AddEvents(h.API, keeper)
		h.Setup.Features = append(h.Setup.Features, func(_ context.Context, run *run.Builder) error {
			run.Offer(receiptTool(keeper.For(run.Handle)))
			run.Offer(client.Actions(keeper.For(run.Handle), run.Approve)...)
			return nil
		})
		if d.asleep {
			return nil
		}
		return []func(context.Context) error{keeper.Serve}
	}
	d.Host = runstest.Start(t, runstest.Options{Config: config, Script: script, Wire: wire})
	return d
}

// say sends a message, waits for as many messages in return as are wanted, and checks them.
func (d *desk) say(user chat.Address, text string, want ...string) []string {
	d.t.Helper()
	before := len(d.Chat.All("send"))
	d.Say(user, text)
	d.awaitSent(before + len(want))
	return d.Expect(user, want...)
}

func (d *desk) awaitSent(count int) {
	deadline := time.Now().Add(time.Minute)
	for len(d.Chat.All("send")) < count && time.Now().Before(deadline) {
		time.Sleep(5 * time.Millisecond)
	}
}

// undoButton is the command of the latest receipt's button.
func (d *desk) undoButton() (command string) {
	for _, m := range d.Chat.All("send") {
		if len(m.Buttons) == 1 && m.Buttons[0].Label == "Undo" {
			command = m.Buttons[0].Data
		}
	}
	return command
}

func withRadicale(t *testing.T) (d *desk, hasEvent func() bool) {
	server := servers.StartRadicale(t)
	server.AddCalendar("home")
	const config = `"tools": {"calendars": [{"caldav": %q, "username": %q, "password": %q, "write": true}]}`
	d = newDesk(t, fmt.Sprintf(config, server.URL, servers.CalendarUser, servers.Password))
	return d, func() bool { return strings.Contains(server.Do("GET", "home/", ""), "Dentist") }
}

func TestTheButtonUndoesAChange(t *testing.T) {
	d, hasEvent := withRadicale(t)
	d.say(owner, "book", "Dentist", "The user has receipt")
	if !hasEvent() {
		t.Fatal("the event was not added")
	}
	got := d.say(owner, d.undoButton(), "Undoing that", "Undone")
	if hasEvent() {
		t.Error("the event is still there")
	}
	if strings.Contains(got[1], "Dentist") {
		t.Errorf("the notice joins the history, yet holds the event's text: %q", got[1])
	}
}

func TestAnUndoIsCarriedOutAfterARestart(t *testing.T) {
	d, hasEvent := withRadicale(t)
	d.asleep = true
	d.Restart()
	d.say(owner, "book", "Dentist", "The user has receipt")
	d.say(owner, d.undoButton(), "Undoing that")
	if !hasEvent() {
		t.Fatal("the event went before the restart")
	}
	d.asleep = false
	d.Restart()
	d.awaitSent(4)
	d.Expect(owner, "Undone")
	if hasEvent() {
		t.Error("the event is still there")
	}
}

func TestAFailedUndoIsReportedOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDesk(t, "")
		d.say(owner, "add", "Added *Tea*", "stored")
		button := d.undoButton()
		d.say(owner, button, "Undoing that", "no longer allows changes to that calendar. To try again: "+button)
		d.Restart()
		time.Sleep(48 * time.Hour)
		d.Expect(owner)
	})
}

func TestAReceiptBelongsToItsChat(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDesk(t, "")
		d.say(owner, "add", "Added", "stored")
		id := strings.TrimPrefix(d.undoButton(), "/undoevent ")
		d.say(owner, "read "+id, "found Added")
		d.say(guest, "read "+id, "no such receipt")
		d.say(guest, d.undoButton(), "somebody who may change the calendar")

		// An owner may undo anybody's change, and hears the outcome in their own chat.
		d.say(guest, "add", "Added", "stored")
		d.say(owner, d.undoButton(), "Undoing that", "could not undo")
		d.Expect(guest)
	})
}

func TestReceiptsLastThirtyDays(t *testing.T) {
	const day = 24 * time.Hour
	synctest.Test(t, func(t *testing.T) {
		d := newDesk(t, "")
		d.say(owner, "add", "Added", "stored")
		time.Sleep(30*day - time.Hour)
		d.say(owner, d.undoButton(), "Undoing that", "could not undo")
		time.Sleep(2 * day)
		d.say(owner, d.undoButton(), "no such receipt")
	})
}
