package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

	"github.com/vigil/vigil/internal/api"
	"github.com/vigil/vigil/internal/api/control"
	"github.com/vigil/vigil/internal/testkit/fakellm"
)

const householdTasks = `# Heartbeat

Keep each report under five lines.

- Send me the weather and the day's appointments (weekdays at 07:30)
- Look for mail that needs an answer (every 2h, between 08:00-22:00)
- Check that the backup has finished (daily at 03:00)
- Tell me if the price of the bike drops (every 30m, watch: ` + "`cat price.txt`" + `)
- Sum up the week's spending (sundays at 18:00)
- Water the tomatoes (daily at 19:00, remind, paused)
`

// installHousehold sets the clocks to noon in Berlin, when no task is due and the backup's next time is tomorrow.
func installHousehold(t *testing.T, p *page) *vigil {
	v := install(t, func(req fakellm.Request) fakellm.Reply {
		if req.Asks("backup") {
			return fakellm.Reply{Text: "The backup ended at 02:41 with 3 warnings. " + hostile}
		}
		return fakellm.Reply{Text: "HEARTBEAT_OK"}
	})
	v.config["timezone"] = "Europe/Berlin"
	v.setClock(time.Date(2031, time.March, 12, 11, 0, 0, 0, time.UTC))
	p.syncClock(v)
	v.model["price"] = object{"input": 3, "output": 15}
	v.write("HEARTBEAT.md", householdTasks)
	v.write("price.txt", "1200\n")
	return v
}

func (v *vigil) order(request string) {
	v.t.Helper()
	_, err := control.Client{Home: v.home}.Do(v.t.Context(), api.Request{Op: "order", Args: []byte(request)})
	must(v.t, err)
}

// typeAtEnd adds to what the editor holds.
func (p *page) typeAtEnd(keys string) {
	p.t.Helper()
	p.sees("textarea", "")
	p.text(`((area) => { area.focus(); area.selectionStart = area.value.length; })(document.querySelector("textarea"))`)
	p.press(keys)
}

func (p *page) editorHolds(text string) {
	p.t.Helper()
	p.until(fmt.Sprintf(`document.querySelector("textarea")?.value.includes(%q)`, text))
}

// act presses a button of the open order, and puts away what it answers.
func (p *page) act(button, answer string) {
	p.t.Helper()
	p.click("details[open] button", button)
	p.dismiss(answer)
}

func (p *page) dismiss(toast string) {
	p.t.Helper()
	p.sees(".toast", toast)
	p.click(".toast button", "")
}

func TestPageRunsStandingOrders(t *testing.T) {
	t.Parallel()
	atBothWidths(t, func(t *testing.T, p *page) {
		v := installHousehold(t, p)
		v.start()
		v.order(`{"action": "add", "message": "Call the dentist", "at": "50h"}`)
		p.open(v.dashboard() + "#orders")
		p.sees("#orders header", "Times in GMT+1")
		p.sees("summary", "Call the dentist")
		backup := element("details", "backup")
		p.until(backup + `.querySelectorAll(".due").length >= 7 && ` + backup +
			`.querySelector(".due").title.endsWith("03:00")`)
		p.looksRight("orders")

		p.click("summary", "backup")
		p.act("Run now", "Started.")
		p.sees("a.result", hostile)
		p.sees("dd", "1 model call")
		p.sees("dd", "cost 0.")
		p.act("Skip next", "Skipped")
		p.until(backup + `.querySelector(".pause")`)
		p.looksRight("order")
		p.act("Take back", "Taken back")
		p.until(`!` + backup + `.querySelector(".pause")`)

		// A pause is written into the file. The row stays open, with its results and the keyboard's focus.
		p.click("details[open] button", "Pause")
		p.sees("details[open] .badge", "paused")
		v.wantFile("HEARTBEAT.md", strings.Replace(householdTasks, "03:00)", "03:00, paused)", 1))
		p.sees("a.result", "3 warnings")
		p.until(`document.activeElement.textContent === "Paused"`)
		p.click("details[open] button", "Resume")
		p.seesNo("details[open] .badge", "paused")
		v.wantFile("HEARTBEAT.md", householdTasks)
		p.click(".toast button", "")

		p.click("a.result", "")
		p.until(`location.hash.startsWith("#traces/")`)
		p.sees("#traces", "backup")
		p.click("nav a", "Orders")

		v.kill()
		p.sees("#banner", "not running")
		v.start()
		p.seesNo("#banner", "")
		for _, order := range []string{"spending", "dentist"} {
			p.click("summary", order)
			p.click("details[open] button", "Remove")
			p.act("Remove f", "Removed")
			p.sees("details[open] .badge", "gone")
			p.click("summary", order)
			p.seesNo("details[open]", "")
		}
		v.wantFile("HEARTBEAT.md", strings.Replace(householdTasks, "- Sum up the week's spending (sundays at 18:00)\n",
			"", 1))
		p.click("button", "Pause all")
		p.dismiss("Paused")
		p.sees(".remark", "Tasks and watches are paused")
		p.sees("summary", "spending") // It keeps its place, although the list has been drawn anew.
		p.until(`!document.querySelector(".due")`)
		p.click("button", "Resume all")
		p.sees(".due", "")
	})
}

func TestPageKeepsItsPlaceAmongOrders(t *testing.T) {
	t.Parallel()
	atBothWidths(t, func(t *testing.T, p *page) {
		v := install(t, echo)
		var file strings.Builder
		for i := range 40 {
			fmt.Fprintf(&file, "- Errand number %d, %s (on 1 January 2100 at 09:%02d)\n", i, hostile, i)
		}
		v.write("HEARTBEAT.md", file.String())
		v.startAndOpen(p, "#orders")
		p.click("summary", "number 30,")
		p.sees("details[open] .words", "number 30,")
		p.text(`getSelection().selectAllChildren(document.querySelector(".words"))`)
		top := p.text(`document.querySelector("main").scrollTop`)
		v.order(`{"action": "add", "message": "First", "at": "2h"}`)
		p.sees("summary", "First")
		p.until(`getSelection().toString().includes("number 30,") && document.querySelector("main").scrollTop === ` +
			top)

		// An order goes from above between press and release.
		x, y := p.aim("details[open] button", "Pause")
		p.mouse(input.DispatchMouseEventTypeMousePressed, x, y)
		v.order(`{"action": "remove", "id": "30"}`)
		time.Sleep(500 * time.Millisecond) // For a redraw, which must not come.
		p.mouse(input.DispatchMouseEventTypeMouseReleased, x, y)
		p.sees("details[open] .badge", "paused")
		p.sees("details[open] .words", "number 30,")
		p.until(element("summary", "number 29,") + `?.querySelector(".badge")?.textContent == "gone"`)
		p.looksRight("many-orders")
	})
}

func TestPageEditsTheHeartbeat(t *testing.T) {
	t.Parallel()
	atBothWidths(t, func(t *testing.T, p *page) {
		v := installHousehold(t, p)
		windows := func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") }
		v.write("HEARTBEAT.md", windows(householdTasks))
		v.startAndOpen(p, "#orders")
		p.click("a", "Edit HEARTBEAT.md")
		p.sees(".passage.note", "under five lines")
		p.sees(".passage.task", "every day at 03:00")

		typed := "- Every Friday at 16:00 count the stock\n- Feed the cat (daily at 25:00)\n"
		p.typeAtEnd(strings.ReplaceAll(typed, "\n", "\r"))
		p.sees(".passage.task", "at 16:00")
		p.sees(".passage.failed", "Feed the cat")
		p.click(".passage", "count the stock")
		p.until(`document.activeElement.value?.slice(0, document.activeElement.selectionStart).endsWith("count ` +
			`the stock")`)
		p.looksRight("editor")
		v.wantFile("HEARTBEAT.md", windows(householdTasks))

		// The typing outlasts another view, a daemon that is killed, and a newer edit.
		p.click("nav a", "Usage")
		v.kill()
		newer := strings.Replace(householdTasks, "five lines.", "three lines. "+hostile, 1)
		v.write("HEARTBEAT.md", windows(newer))
		v.start()
		p.click("nav a", "Orders")
		p.click("a", "Edit HEARTBEAT.md")
		p.sees(".remark", "has changed since you began")
		p.click("button", "Save")
		p.sees(".conflict", "+Keep each report under three lines.")
		p.editorHolds(typed)
		v.wantFile("HEARTBEAT.md", windows(newer))
		p.looksRight("conflict")

		p.click("button", "Combine both")
		p.editorHolds(newer + typed)
		must(t, chromedp.Do(p.tab, chromedp.KeyEvent("s", chromedp.KeyModifiers(chromedp.ModifierCtrl))))
		p.sees(".state", "Saved")
		v.wantFile("HEARTBEAT.md", windows(newer+typed))

		p.click(".editor a", "Orders")
		p.sees("summary", "count the stock")
		p.click("a.remark.failed", "Line 12")
		p.sees(`.passage[aria-current="true"]`, "Feed the cat")
	})
}

func TestPageCorrectsMemory(t *testing.T) {
	t.Parallel()
	atBothWidths(t, func(t *testing.T, p *page) {
		v := install(t, echo)
		for day := range 9 {
			v.write(fmt.Sprintf("memory/2026-03-0%d.md", day+1), "- The boiler was serviced.\n")
		}
		v.startAndOpen(p, "#memory")
		facts := "- Is allergic to walnuts.\n- Takes the 07:52 train on office days, and likes to hear of delays " +
			"before leaving the house.\n"
		p.typeAtEnd(strings.ReplaceAll(facts, "\n", "\r"))
		p.click("button", "Save")
		p.sees(".state", "Saved")
		v.tell("what do you know")
		if system := v.awaitAsked("what do you know").System; !strings.Contains(system, "allergic to walnuts") {
			t.Errorf("the model was not given what was saved:\n%s", system)
		}

		v.write("memory/MEMORY.md", facts+"- "+hostile+"\n")
		p.editorHolds(hostile) // With nothing typed, the editor follows the file.
		p.looksRight("memory")

		p.click("#memory nav a", "2026-03-09.md")
		p.editorHolds("boiler")
		p.typeAtEnd("mine")
		v.write("memory/2026-03-09.md", "theirs\n")
		p.click("button", "Save")
		p.click("button", "Discard mine")
		p.until(`document.querySelector("textarea").value === "theirs\n"`)
		v.wantFile("memory/2026-03-09.md", "theirs\n")
	})
}
