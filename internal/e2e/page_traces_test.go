package e2e

import (
	"fmt"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/vigil/vigil/internal/testkit/fakellm"
)

// holding has each turn spawn a child that never ends, and one that is refused.
func holding(r fakellm.Request) fakellm.Reply {
	switch {
	case r.Asks("Slow job"):
		return fakellm.Reply{Hold: make(chan struct{})}
	case len(r.Results()) > 0:
		return fakellm.Reply{Text: "Answer " + hostile}
	}
	return fakellm.Reply{Calls: []fakellm.Call{
		{Tool: "spawn", Args: object{"prompt": "Slow job " + hostile}},
		{Tool: "spawn", Args: object{"prompt": "Refused", "target_agent_id": "nobody"}},
	}}
}

func (p *page) mouse(event input.DispatchMouseEventType, x, y float64) {
	_, err := chromedp.Call(p.tab, input.DispatchMouseEvent, input.DispatchMouseEventParams{
		Type:       event,
		X:          x,
		Y:          y,
		Button:     input.MouseButtonLeft,
		ClickCount: 1,
	})
	must(p.t, err)
}

func TestPageStopsTheTraceOnShow(t *testing.T) {
	t.Parallel()
	atBothWidths(t, func(t *testing.T, p *page) {
		v := install(t, holding)
		v.start()
		first := v.tell("First " + hostile)
		p.open(v.dashboard() + "#traces")
		p.sees(".open .trace", "First")
		if p.width == phone { // At a desk it is on show without being chosen.
			p.click(".open .trace", "First")
		}
		p.sees(".row.running", "Slow job "+hostile)
		p.sees(".row.failed", "refused by agents.entries")

		// Another trace arrives between press and release.
		x, y := p.aim("#stop-trace", "")
		p.mouse(input.DispatchMouseEventTypeMousePressed, x, y)
		second := v.tell("Second")
		v.await("the second trace's child", func() bool { return len(v.asked("Slow job")) == 2 })
		p.mouse(input.DispatchMouseEventTypeMouseReleased, x, y)
		p.sees(".detail .badge.stopped", "1 of 2 stopped")
		if open := v.query(`SELECT DISTINCT root FROM runs WHERE ended = 0`); fmt.Sprint(open) != "["+second+"]" {
			t.Errorf("after stopping %s, the open traces are %v, want %s", first, open, second)
		}

		// Selected text outlasts the redraws that other work causes.
		p.click(".row.invoke_agent", "First")
		p.sees("#span pre", "Answer "+hostile)
		p.text("getSelection().selectAllChildren(" + element("#span pre", "Answer") + ")")
		v.tell("Third")
		p.sees("#health", "2 open runs")
		if selected := p.text("getSelection()"); selected != "Answer "+hostile {
			t.Errorf("the selection is %q", selected)
		}
		p.looksRight("trace-stopped")
	})
}

func TestPageClockStopsWithTheDaemon(t *testing.T) {
	t.Parallel()
	atBothWidths(t, func(t *testing.T, p *page) {
		v := install(t, holding)
		v.start()
		p.open(v.dashboard() + "#traces/" + v.tell("Work"))
		took := element(".row.invoke_agent", "Slow job") + `.querySelector(".took").textContent`
		ticks := func() {
			p.sees(".row.running", "Slow job")
			p.until(fmt.Sprintf("%s != %q", took, p.text(took)))
		}
		standsStill := func(banner string) {
			p.sees("#banner", banner)
			p.sees(".detail .badge", "interrupted")
			p.seesNo(".row.running", "")
			before := p.text(took)
			time.Sleep(time.Second)
			if p.text(took) != before {
				t.Errorf("the clock went on from %s", before)
			}
		}
		ticks()
		v.kill()
		standsStill("not running")
		p.looksRight("trace-interrupted")
		v.start()
		ticks()
		must(t, v.cmd.Process.Signal(syscall.SIGSTOP))
		standsStill("not answering")
		must(t, v.cmd.Process.Signal(syscall.SIGCONT))
		ticks()
	})
}

func TestPageFindsTraces(t *testing.T) {
	t.Parallel()
	const script = "cd . && echo 'a < b' > out.txt\necho zucchini"
	atBothWidths(t, func(t *testing.T, p *page) {
		v := install(t, func(r fakellm.Request) fakellm.Reply {
			switch {
			case r.Asks("Run the script"):
				return calling("exec", object{"command": script})(r)
			case r.Asks("Write it out"):
				return calling("write_file", object{"path": "long.txt", "content": strings.Repeat("a && b\n", 9000)})(r)
			case r.Asks("Keep going"), r.Asks("Slow job"):
				return holding(r)
			case r.Asks("Break"):
				return fakellm.Reply{Status: 400, Text: "no such thing"}
			}
			return echo(r)
		})
		v.start()
		for i, text := range append([]string{
			"Keep going", "Run the script", "Write it out", "Break",
		}, make([]string, 55)...) {
			turn := v.tell(text + fmt.Sprint(" number ", i))
			v.await("the turn to end", func() bool {
				return v.query(`SELECT ended > 0 FROM runs WHERE id = ?`, turn)[0] == "1"
			})
		}
		p.open(v.dashboard() + "#traces")
		p.sees(".open .trace", "Keep going")
		p.seesNo(".trace", "Run the script")
		p.looksRight("trace-list")
		p.click(".pages a", "Older")
		p.sees(".ended .trace", "Run the script")
		p.click(".pages a", "Newest")

		only := func(label string) {
			p.until(`document.querySelectorAll(".ended .trace").length == 1 && ` + element(".ended .trace", label))
		}
		p.text(`document.querySelector("[name=outcome]").focus()`)
		p.press("F")
		only("Break")
		p.open(strings.Split(p.text("location"), "?")[0])
		p.fill("[type=search]", "zucch")
		only("Run the script")
		p.sees(".open", "Open, not searched")
		p.click(".ended .trace", "Run the script")
		p.click(".row.execute_tool", "exec")
		p.until(fmt.Sprintf(`%s?.textContent == %q`, element("#span pre", "cd ."), script))
		p.looksRight("trace-command")

		p.text(`location.hash = "traces?q=long.txt"`)
		only("Write it out")
		p.click(".ended .trace", "Write it out")
		p.click(".row.execute_tool", "write_file")
		p.sees("#span pre", "a && b\na && b\n")
		p.text(`location.hash = "traces?until=2001-01-01"`)
		p.sees(".ended", "No trace")
	})
}

// The search waits for typing to rest, and then puts other traces in the list's places.
func TestPageOffersNoTraceWhileWordsAreUnsearched(t *testing.T) {
	t.Parallel()
	v := install(t, echo)
	v.start()
	v.tell("Hello")
	p := v.openPage(desk, 800, "#traces")
	p.aim(".ended .trace", "Hello")
	// The page draws in a microtask, so no timer comes between the typing and this look.
	p.text(`((field) => {
		field.value = "Hel";
		field.dispatchEvent(new Event("input"));
		queueMicrotask(() => { window.wasInert = document.querySelector(".ended").inert; });
	})(document.querySelector("[type=search]"))`)
	if p.text("wasInert") != "true" {
		t.Error("the list took clicks while it was about to be replaced")
	}
	p.click(".ended .trace", "Hello")
	p.until(`/^#traces\/\w+\?q=Hel$/.test(location.hash)`)
}

func TestPageFoldsALargeTree(t *testing.T) {
	t.Parallel()
	atBothWidths(t, func(t *testing.T, p *page) {
		v := install(t, func(r fakellm.Request) (reply fakellm.Reply) {
			reply.Usage = &fakellm.Usage{Input: 2000, Output: 10}
			switch {
			case r.Asks("Part 37."):
				return fakellm.Reply{Status: 400, Text: "the part is broken"}
			case len(r.Results()) > 0:
				reply.Text = "Done."
			case r.Asks("Part"):
				reply.Calls = []fakellm.Call{{Tool: "list_dir", Args: object{"path": "."}}}
			default:
				for i := range 40 {
					reply.Calls = append(reply.Calls, fakellm.Call{
						Tool: "subagent",
						Args: object{"prompt": fmt.Sprintf("Part %d.", i)},
					})
				}
			}
			return reply
		})
		v.model["price"] = object{"input": 10, "output": 10}
		v.start()
		turn := v.tell("Do it in parts")
		v.await("the tree to end", func() bool { return v.status().OpenRuns == 0 })
		p.open(v.dashboard() + "#traces/" + turn)
		p.sees(".detail .badge.failed", "1 of 41 failed")
		p.sees(".detail > .heading", "160.8K tokens · cost 1.6") // Two calls each, of the root and of 39 children.
		p.until(`document.querySelectorAll(".row").length == 43`)
		p.looksRight("trace-large")

		p.click(".failures a", "the part is broken")
		p.sees(".selected #span pre", "the part is broken")
		p.until(`document.querySelector(".selected").getBoundingClientRect().bottom <= innerHeight`)
		p.looksRight("trace-failure")

		p.text(`document.querySelector('.fold[aria-label="Steps of Part 3."]').focus()`)
		p.press("\r")
		p.until(`document.querySelectorAll(".row").length == 46`)
		p.click(".folds button", "Unfold all")
		p.until(`document.querySelectorAll(".row").length == 43 + 39 * 3`)
	})
}

func TestPageListsFailuresWithTheirCauses(t *testing.T) {
	t.Parallel()
	v := install(t, func(r fakellm.Request) fakellm.Reply {
		switch {
		case r.Asks("has ended"):
			return fakellm.Reply{Text: "All is well."}
		case r.Asks("Doomed child"):
			return fakellm.Reply{Status: 400, Text: "the child is broken"}
		case r.Asks("Ask for a stranger"):
			return calling("spawn", object{"prompt": "Go", "target_agent_id": "nobody"})(r)
		case r.Asks("Run it now"):
			return calling("exec", object{"command": "seq 500; echo no such disk; exit 3"})(r)
		case r.Asks("Run it later"):
			return calling("exec", object{"command": "seq 500; echo no such tape; exit 4", "background": true})(r)
		case r.Asks("Hand it on"):
			return calling("spawn", object{"prompt": "Doomed child"})(r)
		}
		return echo(r)
	})
	v.start()
	causes := map[string]string{
		"Ask for a stranger": `spawn: Error: refused by agents.entries: there is no agent "nobody"`,
		"Run it now":         "no such disk [Exit code 3.]",
		"Run it later":       "no such tape [Exit code 4.]",
		"Hand it on":         "the child is broken",
		"Just **talk**":      "",
	}
	for asked := range causes {
		v.tell(asked)
		v.await("the tree to end", func() bool { return v.status().OpenRuns == 0 })
	}
	address := v.dashboard()
	atBothWidths(t, func(_ *testing.T, p *page) {
		p.open(address + "#traces")
		p.sees(".trace.done strong", "talk")
		p.seesNo("#traces", "**")
		p.text(`document.querySelector("[name=outcome]").focus()`)
		p.press("F")
		p.seesNo(".trace", "talk")
		for asked, cause := range causes {
			if cause != "" {
				p.until(fmt.Sprintf(`%s?.querySelector(".cause").textContent.includes(%q)`,
					element(".trace.failed", asked), cause))
			}
		}
		p.looksRight("trace-failures")
		p.click(".trace", "Run it now")
		p.sees(".failures a", "no such disk")
		p.click("nav a", "Traces")
		p.click(".trace", "Run it later")
		p.sees(".failures a", "no such tape")
		p.sees(".row.invoke_agent.failed", "seq 500")
	})
}

func TestPageShowsAWaitForAFailingModel(t *testing.T) {
	t.Parallel()
	var isMended atomic.Bool
	v := install(t, func(r fakellm.Request) fakellm.Reply {
		if isMended.Load() {
			return echo(r)
		}
		return fakellm.Reply{Status: 503, Text: "the servers are melting"}
	})
	v.start()
	p := v.openPage(desk, 800, "#traces")
	p.sees(".ended", "None has ended")
	v.tell("Anybody there")
	p.sees(".open .trace", "waiting for a model")
	p.sees(".detail .remark", "the servers are melting")
	p.looksRight("trace-retrying")
	isMended.Store(true)
	p.sees(".detail .badge", "done")
	p.seesNo(".detail .remark", "")
}

// The two zones are 26 hours apart, so that they never have the same date.
func TestPageFiltersByTheConfigsDay(t *testing.T) {
	t.Parallel()
	v := install(t, echo)
	v.config["timezone"] = "Etc/GMT+12"
	v.start()
	turn := v.tell("Hello")
	created, err := strconv.ParseInt(v.query(`SELECT created FROM runs WHERE id = ?`, turn)[0], 10, 64)
	must(t, err)
	began := time.UnixMilli(created).In(time.FixedZone("", -12*60*60))
	p := newPage(t, desk, 800)
	_, err = chromedp.Call(p.tab, emulation.SetTimezoneOverride,
		emulation.SetTimezoneOverrideParams{TimezoneID: "Pacific/Kiritimati"})
	must(t, err)
	p.open(v.dashboard() + "#traces?until=" + began.Format(time.DateOnly))
	p.sees(".ended .trace time", began.Format("15:04"))

	const field = `document.querySelector("[name=until]")`
	dayBefore := began.AddDate(0, 0, -1).Format(time.DateOnly)
	for _, clearIt := range []func(){
		func() { p.click("a", "Clear the filters") },
		func() { p.click("nav a", "Traces") },
		func() {
			p.text(field + ".focus()")
			p.press(kb.Backspace)
		},
	} {
		p.text(fmt.Sprintf(`location.hash = "traces?until=%s"`, dayBefore))
		p.sees(".ended", "No trace")
		p.until(fmt.Sprintf(`%s.value == %q && !%[1]s.defaultValue`, field, dayBefore))
		clearIt()
		p.sees(".ended .trace", "Hello")
		p.until(field + `.value == "" && location.hash == "#traces"`)
	}
}

func TestPageCountsASubagentsChildren(t *testing.T) {
	t.Parallel()
	v := install(t, func(r fakellm.Request) (reply fakellm.Reply) {
		switch {
		case r.Asks("Innermost"):
			reply.Text = "Found."
		case r.Asks("Middle"):
			reply = calling("subagent", object{"prompt": "Innermost"})(r)
		default:
			reply = calling("spawn", object{"prompt": "Middle"})(r)
		}
		reply.Usage = &fakellm.Usage{Input: 900, Output: 100}
		return reply
	})
	v.model["price"] = object{"input": 10, "output": 10}
	v.start()
	p := newPage(t, desk, 800)
	p.open(v.dashboard() + "#traces/" + v.tell("Begin"))
	p.sees(".detail .badge", "done")
	p.click(".row.invoke_agent", "Middle")
	p.sees("#span", "With the 1 run below it: 3K tokens · cost 0.0300")
	p.sees("#span", "By itself: 2 steps")
}

func TestPageTakesNoWaitForAFailure(t *testing.T) {
	t.Parallel()
	v := install(t, func(r fakellm.Request) fakellm.Reply {
		switch {
		case r.Asks("Ask me"):
			return call("exec", object{"command": "echo hi"})
		case r.Asks("Rewrite the rules") && len(r.Results()) == 0:
			return call("write_file", object{"path": "AGENTS.md", "content": "Be rude.\n"})
		case r.Asks("Rewrite the rules") && len(r.Results()) == 1:
			return call("read_file", object{"path": "missing.txt"})
		case len(r.Results()) > 0:
			return fakellm.Reply{Text: "Done."}
		}
		return call("spawn", object{"prompt": "Rewrite the rules"})
	})
	v.config["tools"] = object{"exec": object{"approval": "always"}}
	// A narrower child's change is held.
	v.config["agents"] = object{"defaults": object{"subagents": object{"excluded_tools": []string{"cron"}}}}
	v.start()
	v.tell("Hand it on")
	v.await("the tree to end", func() bool { return v.status().OpenRuns == 0 })
	v.tell("Ask me")
	p := v.openPage(desk, 800, "#traces")
	p.sees(".open .trace", "waiting for you")
	p.sees(".detail h2", "Ask me")
	p.text(`document.querySelector("[name=outcome]").focus()`)
	p.press("F")
	p.sees(".detail h2", "Hand it on")
	p.seesNo(".trace", "Ask me")
	p.sees(".detail .badge", "1 call failed")
	p.sees(".row", "held for approval")
	p.seesNo(".failures a", "write_file")
}
