package e2e

import (
	"fmt"
	"net/url"
	"testing"

	"github.com/chromedp/chromedp"
)

// pressablePlaces lists where each thing is that can be pressed, outside the top bar.
const pressablePlaces = `[...document.querySelectorAll(":is(main, #views) :is(a, button, textarea)")]
	.map((e) => JSON.stringify(e.getBoundingClientRect()))`

// toastCoversNothing is true if a toast keeps clear of the view, and of all that can be pressed in the top bar.
const toastCoversNothing = `((toast) => [...document.querySelectorAll("main, #bar > :is(a, button)")]
	.filter((e) => e.checkVisibility({visibilityProperty: true})).map((e) => e.getBoundingClientRect())
	.every((box) => box.top >= toast.bottom || box.left >= toast.right || box.right <= toast.left)
)(document.querySelector(".toast").getBoundingClientRect())`

// useModules puts the page's shared modules at hand, as window.ui.
func (p *page) useModules() {
	p.t.Helper()
	p.text(`Promise.all(["actions", "text", "time", "ui", "lib/preact"].map((name) =>
		import(new URL(name + ".js", location)))).then((all) => { window.ui = Object.assign({}, ...all); })`)
	p.until("window.ui")
}

// draw shows an htm template over the view. What it draws may count presses in window.presses.
func (p *page) draw(template string) {
	p.t.Helper()
	p.text(`(window.presses ??= 0, window.stage ??= document.body.appendChild(document.createElement("section")),
		stage.style.cssText = "position: fixed; inset: 100px; background: var(--card)",
		ui.render(ui.html` + "`" + template + "`, stage))")
}

func openModules(t *testing.T) *page {
	p, v := newPage(t, desk, 800), install(t, echo)
	v.config["timezone"] = "America/New_York"
	p.open(v.dashboard() + "#memory")
	p.sees("#banner", "not running")
	p.useModules()
	return p
}

func TestBannersAndToastsMoveAndCoverNothing(t *testing.T) {
	t.Parallel()
	atBothWidths(t, func(t *testing.T, p *page) {
		v := install(t, echo)
		v.startAndOpen(p, "#memory")
		p.aim("textarea", "")
		before := p.painted(pressablePlaces)
		v.kill()
		p.sees("#banner code", "vigil run")
		p.seesNo("#banner", "`")
		p.until(`((b) => b.scrollHeight <= b.clientHeight)(document.querySelector("#banner"))`)
		p.shoot("banner")

		p.useModules()
		p.text("ui.toast('Run `vigil doctor` **now**.')")
		p.sees(".toast", "Run vigil doctor now.")
		p.shoot("toast")
		p.wantStill(pressablePlaces, before)
		p.until(toastCoversNothing)
		p.text("expireToast()")
		p.seesNo(".toast", "")

		p.text(`ui.toast("A line of a long error.\n".repeat(9) + "Its end.", true)`)
		p.sees(".toast button", "More")
		p.until(toastCoversNothing)
		p.shoot("toast-long")
		p.click(".toast button", "More")
		p.sees(".toast dialog", "Its end.")
		p.shoot("toast-whole")
		p.click(".toast dialog button", "")
		p.seesNo(".toast", "")
	})
}

func TestAButtonThatHasJustMovedTakesNoClick(t *testing.T) {
	t.Parallel()
	const button = `<p key=%q><${ui.Action} run=${async () => { presses++; }}>Allow<//></p>`
	p := openModules(t)
	p.draw(fmt.Sprintf(button+button, "first", "second"))
	x, y := p.aim("section p button", "Allow")
	// The first goes at the last moment, and the second takes its place.
	p.text(`addEventListener("pointermove", () => stage.firstChild.remove(), {once: true})`)
	p.text(`window.setTimeout = ((real) => (run, ms) => ms == 500 && !window.settle ? (window.settle = run, 0)
		: real(run, ms))(setTimeout)`) // However slow this machine is, the click comes before the button has settled.
	must(t, chromedp.Do(p.tab, chromedp.MouseEvent("mouseMoved", x, y), chromedp.MouseClickXY(x, y)))
	p.sees(".toast.failed", "had just moved")
	if presses := p.text("presses"); presses != "0" {
		t.Fatalf("the button acted %s times", presses)
	}
	p.text("settle()")
	p.click("section p button", "Allow")
	p.until("presses == 1")
}

func TestAnActionIsSafeToPressTwiceAndShowsARefusal(t *testing.T) {
	t.Parallel()
	p := openModules(t)
	p.draw(`<${ui.Action} id="act" run=${async () => { presses++; throw new Error("No *a*.md."); }}>Skip<//>`)
	x, y := p.aim("#act", "")
	must(t, chromedp.Do(p.tab, chromedp.MouseClickXY(x, y), chromedp.MouseClickXY(x, y, chromedp.ClickCount(2))))
	p.sees(".toast.failed", "No *a*.md.")
	p.aim("#act", "")
	p.text(`(act.click(), act.click())`) // As from the keyboard.
	if presses := p.text("presses"); presses != "2" {
		t.Errorf("two double presses acted %s times", presses)
	}
}

func TestTextIsDrawnWithoutItsMarksAndStaysText(t *testing.T) {
	t.Parallel()
	p := openModules(t)
	markdown := "**Bold** [map](https://maps.example/a) ![pic](https://pics.example/p.png) " + hostile +
		"\n\n```\nls *.md\n```"
	p.draw(fmt.Sprintf("<${ui.Text} markdown=${%q} />", markdown))
	p.sees("section p", "Bold map (maps.example) pic (pics.example) "+hostile)
	p.until(`!stage.querySelector("img, i")`)
	p.text(`navigator.clipboard.writeText = async (text) => { window.copied = text; }`)
	p.click("section button", "Copy")
	p.until(`window.copied == "ls *.md"`)
}

func TestTimesAreInTheConfigsZone(t *testing.T) {
	t.Parallel()
	p := openModules(t)
	for expression, want := range map[string]string{
		`ui.wall("2031-03-09T04:30:00Z")`:                         "2031-03-08T23:30",
		`ui.when("2031-03-09T07:30:00Z", "2031-03-09T04:30:00Z")`: "tomorrow 03:30", // The clocks change.
	} {
		if got := p.text(expression); got != want {
			t.Errorf("%s is %q, want %q", expression, got, want)
		}
	}
}

func TestAFirstVisitOpensOnSomethingToDo(t *testing.T) {
	t.Parallel()
	p := newPage(t, desk, 800)
	v := install(t, echo)
	bare, err := url.Parse(v.serveDashboard())
	must(t, err)
	bare.Fragment = ""
	p.open(bare.String())
	p.sees("main#setup", "")

	v = install(t, calling("exec", object{"command": "echo booked"}))
	v.config["tools"] = object{"exec": object{"approval": "always"}}
	v.start()
	address := v.dashboard()
	p.open(address)
	p.sees("main#chat", "Write to Vigil")

	v.tell("Plan the trip")
	p.until(`document.title.startsWith("(1)")`)
	p.open("about:blank")
	p.open(address)
	p.sees("main#needs", "echo booked")
}
