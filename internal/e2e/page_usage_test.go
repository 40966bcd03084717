package e2e

import (
	"regexp"
	"testing"

	"github.com/vigil/vigil/internal/testkit/fakellm"
)

func TestPageRanksUsageByTheBudgetsUnit(t *testing.T) {
	t.Parallel()
	// Output is dear, so the task with the fewest tokens spends the most.
	v := install(t, func(r fakellm.Request) fakellm.Reply {
		if r.Asks("Write the essay") {
			return fakellm.Reply{Text: "HEARTBEAT_OK", Usage: &fakellm.Usage{Input: 1, Output: 850}}
		}
		return fakellm.Reply{Text: "HEARTBEAT_OK", Usage: &fakellm.Usage{Input: 200_000, Output: 1}}
	})
	v.model["price"] = object{"input": 1, "output": 1000}
	v.config["budget"] = object{"background_cost_per_day": 1}
	v.write("HEARTBEAT.md", "- Write the essay (on 1 June 2100 at 9:00)\n- Read the **logs** (every 300d)\n")
	v.start()
	p := v.openPage(320, 700, "#usage")
	p.sees("#days", "0.2010 of 1.00")
	p.seesNo(".remark", "")

	v.order(`{"action": "run", "id": "essay"}`)
	p.sees("#tasks .meter:first-of-type", "85.0% of today's budget")
	p.sees("#tasks .meter:last-of-type strong", "logs")
	p.sees("h2", "Cost by task")
	p.sees(".remark", "Background work has stopped")
	p.sees("tbody tr", "1.05")
	p.looksRight("usage-spent")

	// It is the engine's word.
	v.order(`{"action": "run", "id": "logs"}`)
	p.click("nav a", "Orders")
	p.sees(".order .badge", "over budget")
}

func TestPageSaysWhichJobSpentTheBudget(t *testing.T) {
	t.Parallel()
	v := install(t, func(r fakellm.Request) fakellm.Reply {
		switch {
		case r.Asks("Find a flight"):
			return fakellm.Reply{Text: "Found.", Usage: &fakellm.Usage{Input: 900, Output: 100}}
		case len(r.Results()) > 0:
			return fakellm.Reply{Text: "On it."}
		}
		return call("spawn", object{"prompt": "Find a flight", "label": "Flights"})
	})
	v.model["price"] = object{"input": 100, "output": 100}
	v.config["budget"] = object{"background_cost_per_day": 0.05}
	v.start()
	v.order(`{"action": "add", "prompt": "Look at the mail", "repeat": "every 15m"}`)
	v.tell("Book it")
	p := v.openPage(desk, 800, "#usage")
	p.until(element("#tasks .meter", "Flights") +
		`?.textContent.includes("1K · cost 0.1000 today · 200.0% of today's budget")`)
	p.until(`!` + element("#tasks .meter", "(chat)") + `.textContent.includes("budget")`)

	// The notice and the command line agree.
	v.tell("Book another")
	v.await("the notice", func() bool {
		const notice = `SELECT 1 FROM steps WHERE instr(message, 'Most went to: Flights') AND
			instr(message, 'cost 0.1000, 1000 tokens')`
		return len(v.query(notice)) > 0
	})
	out, err := v.command("usage").Output()
	must(t, err)
	if !regexp.MustCompile(`(?m)^Flights .* 0\.1000$`).Match(out) {
		t.Errorf("vigil usage says:\n%s", out)
	}

	p.click("nav a", "Orders")
	p.sees(".remark.failed", "no task runs until midnight")
	p.sees("summary .badge", "over budget")
	p.sees("summary", "tomorrow 00:")
	p.looksRight("orders-over-budget")
	p.click("nav a", "Needs you")
	p.sees(".need.failed", "Today's budget is used up")
}
