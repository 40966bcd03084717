package e2e

import (
	"fmt"
	"testing"

	"github.com/chromedp/chromedp"
)

// pressTwiceSlowly presses a button, and the same spot again once the page has settled and would take any click.
// The spot must by then say what was done.
func (p *page) pressTwiceSlowly(selector, caption, done string) {
	p.t.Helper()
	x, y := p.aim(selector, caption)
	must(p.t, chromedp.Do(p.tab, chromedp.MouseClickXY(x, y)))
	p.until(fmt.Sprintf(`((e) => e.textContent == %q && e.ariaBusy == "false" && !e.closest("[data-settling]"))`+
		`(document.elementFromPoint(%g, %g)) && loading == 0`, done, x, y))
	p.text(`window.presses = 0`)
	must(p.t, chromedp.Do(p.tab, chromedp.MouseClickXY(x, y)))
	if sent := p.text("presses"); sent != "0" {
		p.t.Fatalf("a second press on %q has sent %s requests", caption, sent)
	}
}

const countPresses = `window.fetch = ((real) => (url, init) => {
	window.presses += url == "api/order-on-page";
	return real(url, init);
})(fetch)`

func TestNoButtonOfOrdersTurnsIntoAnother(t *testing.T) {
	t.Parallel()
	atBothWidths(t, func(t *testing.T, p *page) {
		v := install(t, echo)
		v.start()
		v.order(`{"action": "add", "message": "Pills", "repeat": "daily at 23:59"}`)
		p.open(v.dashboard() + "#orders")
		p.text(countPresses)
		p.click("summary", "Pills")
		const button = "details button"

		p.pressTwiceSlowly(button, "Skip next", "Skipped")
		p.pressTwiceSlowly(button, "Skip another", "Skipped")
		v.wantColumn(`SELECT count(*) FROM pauses`, "2")
		p.sees("summary .badge", "skipped")
		p.pressTwiceSlowly(button, "Run now", "Sent")
		p.pressTwiceSlowly(button, "Run again", "Sent")

		// An order that is skipped can be paused, and resuming leaves its skips.
		p.pressTwiceSlowly(button, "Pause", "Paused")
		p.sees("summary .badge", "paused")
		p.looksRight("order-pressed")
		p.pressTwiceSlowly(button, "Resume", "Resumed")
		v.wantColumn(`SELECT count(*) FROM pauses`, "2")
		p.pressTwiceSlowly(button, "Take back", "Taken back")
		v.wantColumn(`SELECT count(*) FROM pauses`, "1")
		p.seesNo("summary .badge", "")

		p.pressTwiceSlowly("header button", "Pause all", "Paused")
		p.pressTwiceSlowly("button", "Resume all", "Resumed")
		p.click("header button", "Plan a pause")
		p.fill("[name=until]", "2 weeks")
		p.pressTwiceSlowly("form button", "Plan it", "Planned")
		p.looksRight("pause-planned")
	})
}
