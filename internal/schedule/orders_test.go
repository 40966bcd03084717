package schedule

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/sandbox"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/testkit/runstest"
)

func (h *host) expectFile(want string) {
	h.t.Helper()
	if got, err := os.ReadFile(filepath.Join(h.Home.Workspace(), FileName)); err != nil || string(got) != want {
		h.t.Fatalf("the file is %q, want %q: %v", got, want, err)
	}
}

// cron has the model call the tool for the order that has some words.
func (h *host) cron(action, words, more, want string) {
	h.t.Helper()
	shown, ok := h.command("tasks", "show "+words).Data.(Answer)
	if !ok {
		h.t.Fatalf("no order has the words %q", words)
	}
	h.say(owner, fmt.Sprintf(`{"action": %q, "id": %q%s}`, action, shown.Order.ID, more), want)
}

func TestAFileTaskIsChangedOnItsOwnLine(t *testing.T) {
	const top, end = "\ufeff# Mine\r\n\r\n", "\r\n- Water (Mon-Fri at 7:30, remind)  \r\n"
	bubble(t, top+"* Briefing (Mon-Fri at 7:30) <!-- note -->"+end, obedient, func(_ *testing.T, h *host) {
		h.startForDays()
		h.say(owner, `{"action": "list"}`, "(weekdays at 07:30, next Mon 2000-01-03 07:30 UTC): Briefing")
		h.say(guest, `{"action": "list"}`, "no jobs")
		h.say(guest, "/tasks remove Briefing", "no job or task")
		h.cron("change", "briefing", `, "at": "tomorrow 8:00"`, "this task repeats")
		h.cron("change", "briefing", `, "at": "7:45"`, "weekdays at 07:45, next Mon 2000-01-03 07:45")
		h.cron("change", "briefing", `, "repeat": "weekdays at 8"`, "next Mon 2000-01-03 08:00")
		h.cron("skip", "briefing", "", "next Tue 2000-01-04 08:00")
		h.cron("change", "briefing", `, "prompt": "Briefing from\n- feed four", "until": "5 January"`,
			"next Tue 2000-01-04 08:00")
		h.cron("change", "briefing", `, "prompt": "Briefing\n- more (hourly, to: telegram:5)"`, "Error")
		h.expectFile(top + "* Briefing from (weekdays at 08:00, until 2000-01-05) <!-- note -->\r\n  - feed four" + end)
		h.cron("list", "briefing", "", "feed four\n\nIt stands on line 3")
		h.cron("pause", "water", "", "Paused in HEARTBEAT.md")
		h.down(time.Hour)
		h.wait(7 * day)
		h.Expect(owner, "report ready", "report ready", "has ended, as it was to run until 2000-01-05")
		h.say(owner, "/tasks briefing", "ended")
		h.say(owner, "/tasks remove briefing", "Removed")
		h.say(owner, "/resume water", "next Mon 2000-01-10 07:30")
		h.expectFile(top + end[2:])
		h.wait(3 * day)
		h.Expect(owner, "Water")
	})
}

func TestAnEditChangesNoOtherTask(t *testing.T) {
	bubble(t, "Be brief.\n\n## Work (paused)\n- Look (daily at 9)\n", obedient, func(_ *testing.T, h *host) {
		h.Start()
		h.say(owner, "/resume look", "depends on a heading")
		h.say(owner, "/tasks remove look", "Removed") // Without a list, the prose would be an order.
		h.expectFile("Be brief.\n\n## Work (paused)\n- [x] Look (daily at 9)\n")

		const openClaw = "tasks:\n- name: a\n  interval: 6h\n  prompt: Backups\n"
		h.edit(openClaw)
		h.say(owner, "/pause backups", "paused until it is resumed")
		h.say(owner, "/tasks change backups repeat every 2h", "every 2h, paused until")
		h.expectFile(strings.Replace(openClaw, "6h", "2h", 1))
		h.wait(day)
		h.expectCalls("Backups", 0)
	})
}

func TestAnInterpretedTaskIsChangedOnItsOwnLine(t *testing.T) {
	bubble(t, spanish, planning, func(_ *testing.T, h *host) {
		h.interprets = true
		h.Start()
		h.wait(time.Minute)
		h.Expect(owner, "runs every day at 08:00")
		h.say(owner, "/pause limonero until the 3rd", "next Mon 2000-01-03 08:00")
		h.expectFile(strings.Replace(spanish, "limonero", "limonero (every day at 08:00, paused until 2000-01-03)", 1))
		h.say(owner, "/resume limonero", "next Sat 2000-01-01 08:00")
		h.say(owner, "/tasks change limonero repeat daily at 10", "next Sat 2000-01-01 10:00")
		h.expectFile(strings.Replace(spanish, "limonero", "limonero (every day at 10:00)", 1))
		h.wait(day)
		h.expectCalls("", 2) // The one reading, and the order.
	})
}

// sandboxPolicy is a run.Policy that gives all work one sandbox.
type sandboxPolicy func(*run.Setup) *sandbox.Sandbox

func (p sandboxPolicy) Sandbox(setup *run.Setup, _ access.Identity, _ store.Run) *sandbox.Sandbox {
	return p(setup)
}

func (sandboxPolicy) Confine(h *run.Handle) (run.Confinement, error) {
	return run.Confinement{Sandbox: h.Sandbox, Files: h.Files, Gate: runstest.AskNobody(h)}, nil
}

func TestAProtectedFileIsLeftToTheGuard(t *testing.T) {
	bubble(t, "- Look (daily at 9)", obedient, func(_ *testing.T, h *host) {
		h.Start()
		h.Engine.SetPolicy(sandboxPolicy(func(setup *run.Setup) *sandbox.Sandbox {
			path, _ := filepath.EvalSymlinks(filepath.Join(h.Home.Workspace(), FileName))
			return setup.Sandbox.Protecting(sandbox.Protection{
				Paths: func() []string { return []string{path} },
				Write: func(_ string, data []byte) error { // Like the guard, it writes to the store.
					err := h.Store.Write(func(*store.Tx) error { return nil })
					return errors.Join(err, fmt.Errorf("held: %s", data))
				},
			})
		}))
		h.cron("pause", "look", "", "Look (daily at 9, paused)")
		h.expectFile("- Look (daily at 9)")
	})
}

func TestARunEditsTheFileOnlyWithAToolThatWrites(t *testing.T) {
	bubble(t, "- Look (daily at 9)", obedient, func(_ *testing.T, h *host) {
		h.Config = `"agents": {"defaults": {"excluded_tools": ["write_file", "edit_file"]}}`
		h.Start()
		h.cron("remove", "look", "", "which this run lacks")
		h.expectFile("- Look (daily at 9)")
	})
}

func TestSkippingOneTaskOfABatch(t *testing.T) {
	bubble(t, "- Ferns (daily at 9, remind)\n- Roses (daily at 9, remind)", obedient, func(t *testing.T, h *host) {
		h.startForDays()
		h.cron("skip", "ferns", `, "at": "tomorrow"`, "skipped on Sun 2000-01-02, next")
		h.wait(3 * day)
		if got := h.Expect(owner, "Ferns", "Roses", "Ferns"); strings.Contains(got[1], "Ferns") {
			t.Errorf("the skipped task was sent: %q", got)
		}
	})
}

func TestAPauseOfEverything(t *testing.T) {
	bubble(t, "- Briefing (daily at 8)\n- Pills (mondays at 20:00, remind)", obedient, func(_ *testing.T, h *host) {
		h.startForDays()
		h.say(owner, `{"action": "add", "prompt": "Parcel", "at": "4 January 12:00"}`, "Scheduled")
		h.say(guest, `{"action": "add", "prompt": "Theirs", "at": "2000-01-04 12:00"}`, "Scheduled")
		h.say(owner, "/pause everything from the 2nd until the 9th",
			"from Sun 2000-01-02 00:00 UTC until Sun 2000-01-09 00:00 UTC. Reminders go on.")
		h.wait(4 * day)
		h.Expect(owner, "report ready", "Pills")
		h.Expect(guest, "report ready")
		h.say(owner, "/tasks", "Next: Sun 2000-01-09 08:00")
		h.down(4*day + time.Hour)
		h.wait(8 * time.Hour)
		h.Expect(owner, "report ready", "report ready") // The one-off, and that day's briefing.

		h.say(owner, `{"action": "pause"}`, "until it is resumed. Reminders go on.")
		h.say(owner, `{"action": "pause", "id": "reminders"}`, "Every reminder is paused")
		h.say(guest, "/resume", "resumed: 0")
		h.wait(3 * day)
		h.say(owner, "/resume", "Resumed.")
		h.wait(day)
		h.Expect(owner, "report ready")
	})
}

func TestANewTimeOfDayKeepsTheDays(t *testing.T) {
	bubble(t, "- Bins (every other tuesday, remind)", obedient, func(_ *testing.T, h *host) {
		h.startForDays()
		h.say(owner, `{"action": "add", "message": "Pills", "repeat": "mondays at 9 Asia/Tokyo"}`, "Scheduled")
		h.cron("change", "pills", `, "at": "10:00"`, "mondays at 10:00 Asia/Tokyo")
		h.wait(5 * day)
		h.Expect(owner, "Pills", "Bins")
		h.say(owner, "/tasks change bins at 7pm", "next Tue 2000-01-18 19:00")
		h.say(owner, "/tasks delete pills", "Removed")
	})
}

func TestSkippingSeveralDays(t *testing.T) {
	bubble(t, "- Ferns (daily at 9, remind)", obedient, func(_ *testing.T, h *host) {
		h.startForDays()
		h.cron("skip", "ferns", `, "at": "monday", "until": "1999-12-31"`, "nothing to skip")
		h.say(owner, "/tasks skip ferns from monday to friday",
			"skipped from Mon 2000-01-03 00:00 UTC until Sat 2000-01-08")
		h.wait(8 * day)
		h.Expect(owner, "Ferns", "Ferns", "Ferns")
	})
}

func TestSkippingAnInstantTwiceSkipsItOnce(t *testing.T) {
	for _, schedule := range []string{"daily at 9", "daily at 00:00", "every 2h"} {
		bubble(t, "- Ferns ("+schedule+")", answer("HEARTBEAT_OK"), func(t *testing.T, h *host) {
			h.Start()
			h.wait(time.Minute)
			o := h.standing("Ferns")
			for range 2 {
				h.operation("order", Request{Action: "skip", ID: o.ID, At: o.Next.Format(time.RFC3339Nano)})
			}
			if next := h.standing("Ferns").Next; !next.Equal(o.Due[1].From) {
				t.Errorf("%s: the next time is %s, want %s", schedule, next, o.Due[1].From)
			}
		})
	}
}

func TestAPlannedPauseOutlastsAShortOne(t *testing.T) {
	bubble(t, "- Briefing (daily at 8)", obedient, func(_ *testing.T, h *host) {
		h.startForDays()
		h.say(owner, "/pause from the 4th to the 8th", "from Tue 2000-01-04")
		h.say(owner, "/pause from the 3rd to the 7th",
			"is paused from Mon 2000-01-03 00:00 UTC until Fri 2000-01-07 00:00 UTC. Reminders")
		h.say(owner, "/pause", "paused until it is resumed, and paused from Mon 2000-01-03")
		h.say(owner, "/resume briefing", "It is still paused")
		h.say(owner, "/resume", "Resumed. Every task and watch is paused from Mon 2000-01-03")
		h.wait(7 * day)
		h.expectCalls("Briefing", 3)
		h.Expect(owner, "report ready", "report ready", "report ready")

		h.say(owner, "/pause from the 20th for a week", "until Thu 2000-01-27")
		h.say(owner, "/resume", "To take that back: /resume all from 2000-01-20 00:00")
		h.say(owner, "/resume from the 21st", "no planned pause or skip begins")
		h.say(owner, "/resume all from 2000-01-20 00:00", "Resumed.")
		if pause := h.command("tasks", "").Data.(Listing).Pause; pause != "" {
			h.t.Errorf("taking the pause back left this: %s", pause)
		}
		h.say(owner, "/pause briefing from the 20th", "Paused in")
		h.say(owner, "/pause briefing for a day", "paused until Sun 2000-01-09")
		for range 2 {
			h.say(owner, "/resume briefing", "paused from 2000-01-20, next Sat 2000-01-08")
		}
		h.say(owner, "/resume briefing from the 20th", "Resumed in")
		h.expectFile("- Briefing (daily at 8)")
	})
}

func TestOrdersThatEnd(t *testing.T) {
	script := func(r request) reply {
		if r.Asks("first report") && time.Now().Hour() < 3 {
			return reply{Text: "HEARTBEAT_OK"}
		}
		return obedient(r)
	}
	const file = "- Parcel (hourly, once)\n- Dentist (on 12 January at 9am, remind)\n" +
		"- Taxes (on 13 January at 9am)\n- Bins (every other tuesday, remind)"
	bubble(t, file, script, func(_ *testing.T, h *host) {
		h.startForDays()
		h.say(guest, `{"action": "add", "prompt": "Price", "repeat": "every 2h", "once": true}`, "Scheduled")
		const drink = `{"action": "add", "message": "Drink", ` +
			`"repeat": "every 4h between 9:00 and 17:00", "until": "tomorrow"}`
		h.say(guest, drink, "next Sat 2000-01-01 09:00")
		h.wait(12*day + 12*time.Hour)
		h.Expect(owner, "report ready", "“Parcel” has ended", "Bins", "Dentist", "report ready")
		h.Expect(guest, "report ready", "“Price” has ended", "Drink", "Drink", "Drink", "Drink", "“Drink” has ended")
		h.down(time.Hour)
		h.wait(6 * day)
		h.Expect(owner, "Bins")
		h.expectCalls("Parcel", 4)
		h.expectOrders(4)
		h.say(owner, "/tasks taxes", "ended")
		h.expectFile(file)
	})
}

func TestCronTakesTheSchedulesOfTheFile(t *testing.T) {
	bubble(t, "", obedient, func(_ *testing.T, h *host) {
		h.Start()
		for i, c := range [][2]string{
			{`"repeat": "every other tuesday"`, "starting 2000-01-04"},
			{
				`"repeat": "every other tuesday", "at": "2000-01-11 18:00"`,
				"every other tuesday at 18:00 starting 2000-01-11",
			},
			{`"repeat": "first monday of the month at 8"`, "next Mon 2000-01-03 08:00"},
			{`"repeat": "every year on 3 March"`, "next Fri 2000-03-03 09:00"},
			{`"repeat": "on 12 January at 9am"`, "(once, next Wed 2000-01-12 09:00"},
			{`"at": "on 12 January at 9am"`, "next Wed 2000-01-12 09:00"},
			{`"repeat": "hourly from 9am to 5pm on weekdays"`, "next Mon 2000-01-03 09:00"},
			{`"at": "tonight at 8"`, "next Sat 2000-01-01 20:00"},
			{`"repeat": "every blue moon"`, "every blue moon"},
			{`"repeat": "daily at 8 between 9:00 and 17:00"`, "never falls"},
			{`"repeat": "hourly", "until": "1999-12-31"`, "ends before"},
			{`"watch": "https://shop.example/"`, "instead"},
		} {
			h.say(owner, fmt.Sprintf(`{"action": "add", "message": "text %d", %s}`, i, c[0]), c[1])
		}
	})
}

func TestAReminderIsSnoozedWithoutAModel(t *testing.T) {
	bubble(t, "- Pills (daily at 1, remind)", obedient, func(t *testing.T, h *host) {
		h.Start()
		key := func() string {
			sent := h.Chat.All("send")
			return strings.TrimPrefix(sent[len(sent)-1].Buttons[0].Data, "/done ")
		}
		h.wait(90 * time.Minute)
		first := key()
		h.Expect(owner, "Pills")
		h.say(guest, "/snooze "+first+" 1h", "done, snoozed already")
		h.say(owner, "/snooze "+first+" 1h", "Snoozed until Sat 2000-01-01 02:30")
		h.say(owner, "/snooze "+first+" 1h", "done, snoozed already")
		h.down(time.Minute)
		h.wait(2 * time.Hour)
		second := key()
		h.Expect(owner, "Pills")
		h.say(owner, "/done "+second, "Done.")
		h.expectCalls("", 0)
		if plans := h.expectOrders(1); !plans[0].InFile() {
			t.Error("the snoozed reminder is still there")
		}
	})
}

func TestAWatchMadeInAChatEndsWithItsAlert(t *testing.T) {
	script := func(r request) reply {
		if r.Asks("first report") && !r.Asks("289") {
			return reply{Text: "HEARTBEAT_OK"}
		}
		return obedient(r)
	}
	bubble(t, "", script, func(_ *testing.T, h *host) {
		h.options.Fetch = serve(func() string { return fmt.Sprint("Price: ", 349-60*(time.Now().Hour()/5)) })
		h.Start()
		h.say(owner, `{"action": "add", "prompt": "Under 300?", "watch": "https://shop.invalid/", "once": true}`,
			"every 30m")
		h.wait(day)
		h.Expect(owner, "report ready", "has ended")
		h.expectCalls("first report", 2)
		h.expectOrders(0)
	})
}
