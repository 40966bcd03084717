package e2e

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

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
		p.sees(".ended .trace time",
			p.text(`new Intl.DateTimeFormat(undefined, {timeZoneName: "short"}).formatToParts().at(-1).value`))
		p.seesNo(".trace", "Run the script")
		p.looksRight("trace-list")
		p.click(".pages a", "Older")
		p.sees(".ended .trace", "Run the script")
		p.click(".pages a", "Newest")

		only := func(label string) {
			p.until(`document.querySelectorAll(".ended .trace").length == 1 && ` + element(".ended .trace", label))
			p.sees(".open .trace", "Keep going")
		}
		p.text(`document.querySelector("[name=outcome]").focus()`)
		p.press("F")
		only("Break")
		p.open(strings.Split(p.text("location"), "?")[0])
		p.fill("[type=search]", "zucch")
		only("Run the script")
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

func TestPageFoldsALargeTree(t *testing.T) {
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
