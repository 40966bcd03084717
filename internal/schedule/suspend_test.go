package schedule

import (
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/internal/schedule/when"
	"github.com/vigil/vigil/internal/testkit/runstest"
	"github.com/vigil/vigil/pkg/chat"
)

func TestJobsWaitForTheirChannel(t *testing.T) {
	script := func(r request) reply {
		return r.Step("set", runstest.Call("cron", "action", "add", "message", "Call Ann", "at", "1h"),
			runstest.Call("cron", "action", "add", "message", "Bins", "repeat", "saturdays at 9:00"))
	}
	bubble(t, "", script, func(t *testing.T, h *host) {
		h.startForDays()
		h.say(owner, "remind me", "set")
		h.Config = `"channels": {}`
		h.down(0)
		h.wait(3 * day)
		h.Expect(chat.Terminal, "suspended until telegram is back")
		for _, list := range []string{"jobs", "tasks"} {
			if got := h.command(list, "").Text; strings.Count(got, "suspended until telegram") != 2 {
				t.Errorf("/%s: %q", list, got)
			}
		}
		h.Config = ""
		h.down(0)
		h.wait(time.Minute)
		h.Expect(owner, "Call Ann\n\n(This is late", "Bins\n\n(This is late")
		h.expectOrders(1)
		h.wait(7 * day)
		h.Expect(owner, "Bins")
	})
}

func TestARepeatFromALateDaySkipsNoMonth(t *testing.T) {
	for _, c := range [][3]string{
		{"monthly", "2027-01-31", "2027-02-28 2027-03-31 2027-04-30"},
		{"every month", "2027-01-30", "2027-02-28 2027-03-30 2027-04-30"},
		{"monthly", "2028-01-29", "2028-02-29 2028-03-29 2028-04-29"},
		{"yearly", "2028-02-29", "2029-02-28 2030-02-28 2031-02-28 2032-02-29"},
	} {
		at, _ := time.Parse(time.DateTime, c[1]+" 09:30:00")
		schedule, err := when.ParseRepeat(when.AnchorRepeat(c[0], at), "")
		if err == nil {
			schedule, err = when.ParseRepeat(schedule.String(), "UTC") // As it is stored.
		}
		for want := range strings.FieldsSeq(c[2]) {
			if at = schedule.Next(at, time.UTC); err != nil || at.Format(time.DateTime) != want+" 09:30:00" {
				t.Fatalf("%s from %s: got %v, want %s: %v", c[0], c[1], at, want, err)
			}
		}
	}
}
