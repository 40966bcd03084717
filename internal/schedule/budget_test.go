package schedule

import (
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/pkg/llm"
)

func TestNoRunIsForetoldWhileTheBudgetIsSpent(t *testing.T) {
	const orders = "- Alpha (daily at 9)\n- Beta (every 7h)\n- Gamma (daily at 18:00, remind)\n"
	script := func(r request) reply {
		if r.Asks("Alpha") {
			return reply{Text: "Done.", Usage: llm.Usage{Input: 5_000_000}}
		}
		return reply{Text: "Done."}
	}
	bubble(t, orders, script, func(t *testing.T, h *host) {
		h.Start()
		h.wait(10 * time.Hour)
		h.operation("order", Request{Action: "add", Prompt: "Delta", At: "15:03"})
		midnight := h.week().Days[1]
		if stop := h.week().Budget; !stop.Stopped || !stop.Until.Equal(midnight) {
			t.Fatalf("the budget is %+v", stop)
		}
		if gamma := h.standing("Gamma"); gamma.OverBudget || !gamma.Next.Before(midnight) {
			t.Errorf("the reminder is %+v", gamma)
		}
		if list := h.command("tasks", "").Text; !strings.Contains(list, "over budget]") {
			t.Errorf("the list is:\n%s", list)
		}
		for _, o := range []Standing{h.standing("Delta"), h.standing("Beta")} {
			if !o.OverBudget || o.Next.Before(midnight) || !o.Due[0].From.Equal(o.Next) {
				t.Fatalf("got %+v", o)
			}
			calls := len(h.Requests(o.Text))
			h.wait(time.Until(o.Next) - time.Second)
			h.expectCalls(o.Text, calls)
			h.wait(2 * time.Second)
			h.expectCalls(o.Text, calls+1)
		}
	})
}
