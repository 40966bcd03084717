package e2e

import (
	"testing"

	"github.com/vigil/vigil/internal/testkit/fakellm"
)

func TestPageRanksUsageByTheBudgetsUnit(t *testing.T) {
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
	p := newPage(t, 320, 700)
	p.open(v.dashboard() + "#usage")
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
