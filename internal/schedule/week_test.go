package schedule

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/internal/testkit/runstest"
)

func (h *host) week() Week {
	h.t.Helper()
	answer := h.operation("orders", nil)
	week, ok := answer.Data.(Week)
	if !ok {
		h.t.Fatal(answer.Text)
	}
	return week
}

func (h *host) standing(words string) Standing {
	h.t.Helper()
	orders := h.week().Orders
	return orders[slices.IndexFunc(orders, func(o Standing) bool { return strings.Contains(o.Text, words) })]
}

// The week is a forecast, so the days are left to pass and compared with it.
func TestTheWeekForetellsEachRun(t *testing.T) {
	const file = `- Alpha (weekdays at 07:30)
- Bravo (weekdays at 07:30)
- Charlie (every 5h, between 08:00-22:00)
- Delta (daily at 9, paused until 2000-01-04)
- Echo (every other tuesday)
- Foxtrot (on 5 January at 9am)
- Golf (every 2d, until 2000-01-05)
- Hotel (daily at 10, paused)
`
	ran := make(chan string, 200)
	record := func(r request) reply {
		for _, name := range []string{
			"Alpha",
			"Bravo",
			"Charlie",
			"Delta",
			"Echo",
			"Foxtrot",
			"Golf",
			"Hotel",
			"India",
		} {
			if strings.Contains(r.Prompt(), name) {
				ran <- time.Now().UTC().Format(time.DateTime+" ") + name
			}
		}
		return reply{Text: "HEARTBEAT_OK"}
	}
	bubble(t, file, record, func(t *testing.T, h *host) {
		h.Config = `"timezone": "Europe/Berlin"`
		h.startForDays()
		h.command("order", `{"action": "add", "prompt": "India", "repeat": "daily at 12:00 and 18:00"}`)
		h.wait(time.Hour)
		h.command("tasks", "skip Bravo")
		h.command("pause", "India from monday until wednesday")
		for len(ran) > 0 {
			<-ran
		}
		week := h.week()
		var foretold, happened []string
		for _, o := range week.Orders {
			for _, span := range o.Due {
				foretold = append(foretold, span.From.UTC().Format(time.DateTime+" ")+o.Text)
			}
		}
		h.wait(time.Until(week.Days[len(week.Days)-1]))
		for len(ran) > 0 {
			happened = append(happened, <-ran)
		}
		slices.Sort(foretold)
		slices.Sort(happened)
		if len(happened) < 40 || !slices.Equal(foretold, happened) {
			t.Errorf("foretold:\n%s\nhappened:\n%s", strings.Join(foretold, "\n"), strings.Join(happened, "\n"))
		}
	})
}

func TestFrequentRunsAreOneSpanForEachOpening(t *testing.T) {
	bubble(t, "- Ping (every 1m, between 08:00-10:00, remind)\n", answer(""), func(t *testing.T, h *host) {
		h.Start()
		due := h.standing("Ping").Due
		if len(due) != 8 || slices.ContainsFunc(due, func(s Span) bool {
			return s.From.Format("15:04") != "08:00" || s.Until.Sub(s.From) < 2*time.Hour-smallestStep
		}) {
			t.Errorf("got %v", due)
		}
	})
}

func TestAnOrdersRecordOutlastsAPause(t *testing.T) {
	const orders = "- Alpha " + runstest.Secret + " (daily at 9)\n"
	bubble(t, orders, answer("found "+runstest.Secret), func(t *testing.T, h *host) {
		h.startForDays()
		h.wait(10 * day)
		h.command("pause", "Alpha")
		h.wait(time.Minute)
		o := h.standing("Alpha")
		hasRecord := len(o.Results) == resultsShown && o.Calls == daysCounted-1 && o.Tokens != 0
		isPaused := o.Planned[0].Lasts && !o.CanSkip && len(o.Due) == 0 && len(o.Pauses) == 1
		if !hasRecord || !isPaused {
			t.Fatalf("got %+v", o)
		}
		run, err := h.Store.Run(o.Results[0].Trace)
		if err != nil || !run.Created.Equal(o.Results[0].At) || o.Results[0].Text != "found [secret]" {
			t.Errorf("got %+v, %v", o.Results[0], err)
		}
		if data, _ := json.Marshal(h.week()); strings.Contains(string(data), runstest.Secret) {
			t.Errorf("the secret is in %s", data)
		}
	})
}

func (h *host) draft(text string) (outline string, asksModel bool) {
	draft := h.operation("draft", map[string]string{"text": text}).Data.(Draft)
	var parts []string
	for _, p := range draft.Passages {
		part := fmt.Sprintf("%d-%d %s", p.Line, p.Last, p.Kind)
		for _, o := range p.Orders {
			part += " (" + o.When + ")"
		}
		part += strings.Repeat(" problem", len(p.Problems))
		if p.Doubted {
			part += " doubted"
		}
		if p.Interpreted != "" {
			part += " interpreted"
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, "; "), draft.AsksModel
}

func TestADraftIsReadLineByLine(t *testing.T) {
	bubble(t, spanish, planning, func(t *testing.T, h *host) {
		h.interprets = true
		h.Start()
		h.wait(time.Minute)
		plans, _ := h.Store.Orders()
		for _, c := range []struct {
			text, want string
			asksModel  bool
		}{
			{"", "", false},
			{
				"# Mine\nBe brief.\nAnd kind.\n\n- Brief me (daily at 8)\n  - with news\n" +
					"- [x] Done\n<!-- old -->\n- Odd (hourly, agent: nobody)\n",
				"1-1 heading; 2-3 note; 5-6 task (every day at 08:00); 7-8 ignored; 9-9 unused problem",
				false,
			},
			{
				spanish,
				"1-1 heading; 2-2 task (every day at 08:00) interpreted; 4-4 heading; 5-5 note; 7-7 heading; 8-8 note",
				false,
			},
			{"- Jeden Freitag um 18 Uhr: Bericht", "1-1 task (every 1d) doubted", true},
		} {
			if got, asks := h.draft(c.text); got != c.want || asks != c.asksModel {
				t.Errorf("%q is read as %q, %v", c.text, got, asks)
			}
		}
		h.wait(time.Minute)
		h.expectCalls("", 1) // A draft costs nothing, and changes nothing.
		h.expectOrders(len(plans))
	})
}

func TestASkipIsNoPause(t *testing.T) {
	bubble(t, "- Alpha (daily at 18:00, remind)\n", answer(""), func(t *testing.T, h *host) {
		h.Start()
		h.wait(time.Hour)
		for _, action := range []string{"skip", "pause", "resume"} {
			h.operation("order", Request{Action: action, ID: "Alpha"})
			h.wait(time.Minute)
			if o := h.standing("Alpha"); !o.Skipped || o.Paused != (action == "pause") {
				t.Fatalf("after %s: %+v", action, o)
			}
		}
		start := h.standing("Alpha").Planned[0].Start
		answer := h.operation("order", Request{Action: "resume", ID: "Alpha", At: start.Format(time.RFC3339)})
		if o := h.standing("Alpha"); o.Skipped || o.Next.Day() != start.Day() {
			t.Errorf("%s\n%+v", answer.Text, o)
		}
	})
}
