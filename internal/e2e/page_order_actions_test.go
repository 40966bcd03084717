package e2e

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/vigil/vigil/internal/api"
	"github.com/vigil/vigil/internal/api/control"
	"github.com/vigil/vigil/internal/api/orders"
	"github.com/vigil/vigil/internal/schedule"
	"github.com/vigil/vigil/internal/testkit/fakellm"
)

// sendTwice has each of the page's presses reach the server twice, as when an answer is lost on its way.
const sendTwice = `window.fetch = ((real) => async (url, init) => {
	if (url == "api/order-on-page") await real(url, init);
	return real(url, init);
})(fetch)`

// submit sends the open form, and puts away what it answers.
func (p *page) submit(answer string) {
	p.t.Helper()
	p.click("form .primary", "")
	p.dismiss(answer)
	p.click("form .close", "Close")
	p.seesNo("form", "")
}

func (v *vigil) wantColumn(statement string, want ...string) {
	v.t.Helper()
	if got := v.query(statement); !slices.Equal(got, want) {
		v.t.Fatalf("%s gives %q, want %q", statement, got, want)
	}
}

func TestPageAddsAndChangesOrders(t *testing.T) {
	t.Parallel()
	atBothWidths(t, func(t *testing.T, p *page) {
		v := install(t, echo)
		v.startAndOpen(p, "#orders")
		p.click("button", "Add an order")
		p.until(`document.activeElement.name == "kind"`)
		p.press("\tCall the **dentist**\tsoonish\r")
		p.sees("form .problem", `"soonish" is not a time`)
		p.looksRight("order-form")
		p.reload()
		p.until(`document.querySelector("[name=text]")?.value == "Call the **dentist**"`)
		p.fill("[name=at]", "50h")
		p.text(sendTwice)
		p.submit("Added")
		p.sees("summary strong", "dentist")
		v.wantColumn(`SELECT count(*) FROM orders`, "1")

		p.click("summary", "dentist")
		p.sees("dd", "this page")
		p.seesNo("#orders", "web:local")
		p.click("button", "Change")
		p.until(`/^\d{4}-.* \d\d:\d\d$/.test(document.querySelector("[name=at]")?.value)`)
		p.fill("[name=at]", "1 June 2100 at 9:15")
		p.reload()
		p.submit("Changed")
		p.sees(".reminder summary", "2100 09:15")

		// It is sent to a chat that the person has.
		p.text(sendTwice)
		p.act("Run now", "Sent")
		v.wantColumn(`SELECT count(*) FROM ledger`, "1")
		p.click("summary", "dentist")

		p.click("button", "Add an order")
		p.until(`document.activeElement.name == "kind"`)
		p.press("A t\tLook at the price\t\tevery 2h")
		p.click("form summary", "More options")
		p.fill("[name=watch]", "`echo 12`")
		p.submit("Added")
		p.sees(".watch summary code", "echo 12")

		// The form shows the options as they are, and sends only what was changed.
		p.click(".watch summary", "")
		p.click("details[open] button", "Change")
		p.until(`document.querySelector("[name=repeat]")?.value == "every 2h"`)
		p.fill("[name=at]", "1 June 2100 at 9:15")
		p.submit("Changed")
		p.sees(".watch summary", "2100 09:15 · every 2h")
		p.click("nav a", "Chat")
		p.sees("#chat", "Call the dentist")
	})
}

func TestAPressCountsOnceAcrossARestart(t *testing.T) {
	v := install(t, echo)
	send := func(at string) error {
		press := orders.Press{Key: "form", Request: schedule.Request{Action: "add", Message: "Pills", At: at}}
		_, err := orders.PerformOnPage.Call(t.Context(), control.Client{Home: v.home}.Do, press)
		return err
	}
	v.start()
	for range 2 {
		if send("soonish") == nil {
			t.Fatal("a refused press passes for one that was carried out")
		}
	}
	must(t, send("50h"))
	v.order(`{"action": "remove", "id": "Pills"}`)
	v.stop(syscall.SIGTERM)
	v.start()
	must(t, send("50h"))
	jobs, err := orders.ListJobs.Call(t.Context(), control.Client{Home: v.home}.Do, api.None{})
	if err != nil || len(jobs) > 0 {
		t.Errorf("the repeat has added %d jobs, error %v", len(jobs), err)
	}
}

func TestPageKeepsAPlannedHoliday(t *testing.T) {
	t.Parallel()
	const task = "- Water the ferns (daily at 9:00, remind, paused from 2100-08-01 until 2100-08-15)\n"
	atBothWidths(t, func(t *testing.T, p *page) {
		v := install(t, echo)
		v.write("HEARTBEAT.md", task)
		v.startAndOpen(p, "#orders")
		p.text(sendTwice)
		p.click("header button", "Plan a pause")
		p.until(`document.activeElement.name == "ids"`)
		p.press("\t1 June 2100\t15 June")
		p.submit("The pause is planned")
		const holiday = "paused from Tue, Jun 1, 2100 00:00 until Tue, Jun 15, 2100 00:00"
		p.sees(".plan", holiday)
		for _, press := range [][2]string{{"Pause all", "Paused"}, {"Resume all", "Resumed"}} {
			p.click("button", press[0])
			p.dismiss(press[1])
		}
		p.sees("button", "Pause all")
		v.order(`{"action": "resume"}`)
		v.wantColumn(`SELECT count(*) FROM pauses`, "1")

		// So does the one on a task's line.
		p.click("summary", "ferns")
		p.act("Pause", "Paused")
		p.act("Resume", "Resumed")
		p.seesNo(".badge", "paused")
		v.wantFile("HEARTBEAT.md", task)
		p.looksRight("holiday")
		p.act("Take back", "Taken back")
		v.wantFile("HEARTBEAT.md", "- Water the ferns (daily at 9:00, remind)\n")
		p.seesNo("details .plan:not(.gone)", "")
		p.click(".plan button", "Take back")
		p.sees(".plan.gone", holiday)
		v.wantColumn(`SELECT count(*) FROM pauses`, "0")
	})
}

func TestPageEndsAPauseWhoseDateHasNoYear(t *testing.T) {
	t.Parallel()
	v := install(t, echo)
	v.start()
	p := v.openPage(desk, 800, "#orders")
	p.click("header button", "Plan a pause")
	p.until(`document.activeElement.name == "ids"`)
	p.press("E\t\tJanuary\r")
	p.sees("form .problem", "does not name one day")
	v.wantColumn(`SELECT count(*) FROM pauses`, "0")
	p.fill("[name=until]", "5 January 12:00")
	p.submit("Paused")
	p.sees(".remark", "Reminders are paused until")
	v.wantColumn(`SELECT subject FROM pauses WHERE until - start < 367 * 86400000 ORDER BY 1`, "all", "reminders")
}

func TestPageSkipsOnceForADoubleClick(t *testing.T) {
	t.Parallel()
	v := install(t, echo)
	v.start()
	v.order(`{"action": "add", "message": "Pills", "at": "1 June 2100 at 9:00", "repeat": "every 2h"}`)
	p := v.openPage(desk, 800, "#orders")
	p.click("summary", "Pills")
	// Without their keys, it is the instant alone that makes the two requests one.
	p.text(`window.fetch = ((real) => (url, init) =>
		real(url, {...init, body: init.body?.replace(/"key":"[^"]*",/, "")}))(fetch)`)
	p.text(sendTwice)
	x, y := p.aim("button", "Skip next")
	must(t, chromedp.Do(p.tab, chromedp.MouseClickXY(x, y)))
	p.sees("summary", "2100 11:00")
	p.until(element("button", "Skipped") + `?.ariaBusy == "false"`)
	must(t, chromedp.Do(p.tab, chromedp.MouseClickXY(x, y, chromedp.ClickCount(2))))
	p.dismiss("Skipped")
	v.wantColumn(`SELECT count(*) FROM pauses`, "1")
}

func TestPageStartsNoSecondCopyOfAPausedTask(t *testing.T) {
	t.Parallel()
	v := install(t, func(fakellm.Request) fakellm.Reply { return fakellm.Reply{Hold: make(chan struct{})} })
	v.write("HEARTBEAT.md", "- Copy the photos (every 300d)\n")
	v.start()
	v.awaitAsked("Copy the photos")
	p := v.openPage(desk, 800, "#orders")
	p.click("summary", "photos")
	for _, press := range [][3]string{{"Pause", "Paused", "Run now"}, {"Resume", "Resumed", "Run again"}} {
		p.act(press[0], press[1])
		p.act(press[2], "It is still running.")
	}
	v.wantColumn(`SELECT count(*) FROM runs`, "1")
}

func TestPageShowsWhatASleepingOrderChecks(t *testing.T) {
	t.Parallel()
	v := install(t, func(r fakellm.Request) fakellm.Reply {
		if len(r.Results()) == 0 {
			return call("read_file", object{"path": "status.txt"})
		}
		return call("quiet", object{"until": "24h"})
	})
	v.write("status.txt", "fine\n")
	v.write("HEARTBEAT.md", "- Tell me if a service is down (every 1h)\n")
	v.start()
	p := v.openPage(phone, 740, "#orders")
	p.click("summary", "asleep with 1 check")
	p.sees("dd .check", "read_file path status.txt")
	p.looksRight("order-asleep")
}

func TestPageGivesTheCauseOfAFailedResult(t *testing.T) {
	t.Parallel()
	v := install(t, func(r fakellm.Request) fakellm.Reply {
		switch {
		case r.Asks("Ask the airline"):
			return fakellm.Reply{Status: 400, Text: "the airline is closed"}
		case len(r.Results()) > 0:
			return fakellm.Reply{Text: "All went well."}
		}
		return call("spawn", object{"prompt": "Ask the airline"})
	})
	v.write("HEARTBEAT.md", "- Compare fares (every 300d)\n")
	v.start()
	p := v.openPage(desk, 800, "#orders")
	p.click("summary", "the airline is closed")
	p.sees(".result", "the airline is closed")
	if text := p.text("document.body.innerText"); strings.Contains(text, "went well") {
		t.Errorf("the page says: %s", text)
	}
}

// TestEveryViewFitsAndIsAccessible sees the views as they open. This sees what opens within them.
func TestOpenOrdersAndTracesFitAndAreAccessible(t *testing.T) {
	t.Parallel()
	axe, err := os.ReadFile(axeFile)
	if err != nil {
		t.Skipf("run scripts/checkjs.sh first, which installs axe-core: %v", err)
	}
	v := install(t, calling("exec", object{"command": "echo no such disk; exit 3"}))
	v.config["budget"] = object{"background_tokens_per_day": 0}
	v.write("HEARTBEAT.md", "- Water the ferns (daily at 9:00, remind, paused from 2100-08-01)\n")
	v.start()
	turn := v.tell("Check the disk")
	p := v.openPage(320, 700, "#orders")
	p.click("summary", "ferns")
	must(t, chromedp.Do(p.tab, chromedp.Evaluate[chromedp.Void](string(axe))))
	check := func(name string) {
		p.until(`loading == 0 && !document.querySelector(".unparsed")`)
		p.shoot(name)
		if found := p.text(sticksOut); found != "" {
			t.Errorf("%s is too wide:\n%s", name, found)
		}
		p.wantAccessible(name)
	}
	for _, button := range []string{"Remove", "Plan a pause", "Change"} {
		p.click("details button", button)
	}
	p.click("form summary", "More options")
	check("order-open")
	p.text(fmt.Sprintf(`location.hash = "traces/%s/%[1]s/1.0"`, turn))
	p.sees("#span", "no such disk")
	check("trace-open")
	p.click("a", "All traces")
	p.sees(".cause", "no such disk")
	check("traces-failed")
	p.click("nav a", "Usage")
	p.sees(".remark", "has stopped")
	check("usage-stopped")
}
