package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/vigil/vigil/internal/testkit/fakellm"
)

// newSmallPhone has a touch screen. Its tests use no mouse, so the page never knows where the finger is.
func newSmallPhone(t *testing.T) *page {
	p := newPage(t, 320, 568)
	p.resize(320, 568, chromedp.EmulateTouch)
	return p
}

func (p *page) tapAt(x, y float64) {
	p.t.Helper()
	for _, touch := range []input.DispatchTouchEventParams{
		{Type: "touchStart", TouchPoints: []*input.TouchPoint{{X: x, Y: y}}},
		{Type: "touchEnd", TouchPoints: []*input.TouchPoint{}},
	} {
		_, err := chromedp.Call(p.tab, input.DispatchTouchEvent, touch)
		must(p.t, err)
	}
}

func (p *page) tap(selector, text string) (x, y float64) {
	p.t.Helper()
	x, y = p.aim(selector, text)
	p.tapAt(x, y)
	return x, y
}

// boxOf is JavaScript for the place and size of an element.
func boxOf(selector, text string) string {
	return "JSON.stringify(" + element(selector, text) + "?.getBoundingClientRect())"
}

// painted evaluates a place as a person sees it. Between frames, the page has not yet scrolled to what it has drawn.
func (p *page) painted(place string) string {
	p.t.Helper()
	p.text(`(window.seen = undefined, requestAnimationFrame(() => {
		const afterLayout = new ResizeObserver(() => { // It is called after the page's own, which are older.
			afterLayout.disconnect();
			window.seen = String(` + place + `);
		});
		afterLayout.observe(document.documentElement);
	}))`)
	p.until("window.seen !== undefined")
	return p.text("seen")
}

func (p *page) wantStill(box, before string) {
	p.t.Helper()
	if after := p.painted(box); after != before {
		p.t.Errorf("%s\nmoved from %s\nto %s", box, before, after)
	}
}

// wantNothingToPressAt checks what a second tap would find, however late it came.
func (p *page) wantNothingToPressAt(x, y float64) {
	p.t.Helper()
	p.until(`loading == 0`)
	const pressable = `document.elementFromPoint(%g, %g).closest("a, button:enabled")?.outerHTML ?? ""`
	found := p.text(fmt.Sprintf(pressable, x, y))
	if found != "" {
		p.t.Errorf("under the finger there is now %s", found)
	}
}

func (v *vigil) requestToLog(word string) string {
	return v.query(`SELECT id FROM requests WHERE subject LIKE 'echo ` + word + `%'`)[0]
}

func TestAClosedRequestKeepsItsPlaceUnderAFinger(t *testing.T) {
	t.Parallel()
	p := newSmallPhone(t)
	v := installAsking(t, nil)
	p.open(v.dashboard() + "#needs")
	for _, word := range []string{"one", "two", "six", "ten"} {
		v.tell("Spawn: Log " + word)
		p.sees(".need", "echo "+word)
	}
	last := boxOf(".need", "echo ten")

	x, y := p.aim(".need:nth-of-type(3) button", "Allow")
	before := p.painted(last)
	p.tapAt(x, y)
	p.sees(".need:nth-of-type(3) .outcome", "Allowed.")
	p.wantNothingToPressAt(x, y)
	p.wantStill(last, before)
	p.shoot("touch-allowed")

	// Neither one that is closed elsewhere nor a new one moves anything.
	x, y = p.aim(".need:nth-of-type(2) button", "Allow")
	before = p.painted(last)
	v.tell("/deny " + v.requestToLog("two"))
	p.sees(".need:nth-of-type(2) .outcome", "Denied.")
	v.tell("Spawn: Log new")
	p.sees(".need:nth-of-type(5)", "echo new")
	p.wantNothingToPressAt(x, y)
	p.wantStill(last, before)

	p.tap(".tally button", "Clear")
	p.until(`document.querySelectorAll(".need").length == 3 && !document.querySelector(".outcome")`)
	v.await("the command that was allowed to run", func() bool { return v.ranLog() == "six\n" })
}

func TestChatScrollsNoNewRequestUnderAFinger(t *testing.T) {
	t.Parallel()
	p := newSmallPhone(t)
	late := make(chan struct{})
	v := installAsking(t, late)
	p.open(v.dashboard() + "#chat")
	p.say("Spawn: Log late")
	v.awaitAsked("Log late")
	p.say("Log first")
	x, y := p.tap(".need button", "Allow")
	p.sees(".need .outcome", "Allowed.")
	p.sees(".message:has(.need) ~ .vigil", "")
	close(late)
	p.sees(".need:has(button)", "echo late")
	p.sees(".latest", "")
	p.until(fmt.Sprintf(`!document.elementFromPoint(%g, %g).closest("[data-aimed]")`, x, y))
	p.shoot("touch-chat")
}

func TestAnEndedJobKeepsItsRowUnderAFinger(t *testing.T) {
	t.Parallel()
	p := newSmallPhone(t)
	v := installAsking(t, nil)
	p.open(v.dashboard() + "#chat")
	for _, word := range []string{"one", "two", "six", "ten", "new"} {
		p.say("Spawn: Log " + word)
		p.sees(".need", "echo "+word)
	}
	p.until(`document.querySelector(".history").offsetHeight > 280`)
	p.tap(".work [aria-expanded]", "5 jobs · 5 waiting")
	p.sees(".work li:last-child", "Log new")
	last := boxOf(".work li", "Log new")

	x, y := p.aim(`.work [aria-label="Stop Log two"]`, "")
	before := p.painted(last)
	p.tapAt(x, y)
	p.sees(".work li:nth-child(2)", "Stopped")
	p.sees(".vigil", "“Log two” was stopped")
	v.tell("/allow " + v.requestToLog("one"))
	p.sees(".work li:nth-child(1)", "Done")
	p.wantNothingToPressAt(x, y)
	p.wantStill(last, before)
	p.shoot("touch-jobs")

	v.wantExit(0, "", "stop", "all")
	p.sees(".vigil", "“Log new” was stopped")
	p.sees(".work li:last-child", "Stopped")
}

func TestAStoppedAnswerKeepsNoSignOfWork(t *testing.T) {
	t.Parallel()
	p := newSmallPhone(t)
	v := install(t, func(fakellm.Request) fakellm.Reply { return fakellm.Reply{Hold: make(chan struct{})} })
	v.startAndOpen(p, "#chat")
	p.say("Ponder")
	p.sees(".preview", "Thinking")
	x, y := p.tap(`[aria-label="Stop the answer"]`, "")
	p.sees(".vigil .outcome", "Stopped before it was finished.")
	p.seesNo(".vigil", "Thinking")
	p.wantNothingToPressAt(x, y)
}

func TestASavedFormLeavesNothingToPressInItsPlace(t *testing.T) {
	t.Parallel()
	p := newSmallPhone(t)
	v := install(t, echo)
	p.open(v.serveDashboard())
	p.until(`document.activeElement.name == "provider"`)
	p.press(kb.End) // "other"
	p.fill("[name=base_url]", v.llm.URL)
	p.fill("[name=model]", "scripted")
	x, y := p.tap("form button.primary", "")
	p.sees(".remark", "is saved")
	p.sees("#health.done", "Running")
	p.wantNothingToPressAt(x, y)
	p.shoot("touch-set-up")

	p.tap("button", "Change the model")
	p.until(`document.activeElement.name == "provider"`)
	p.press(kb.End)
	p.fill("[name=base_url]", v.llm.URL)
	p.fill("[name=model]", "scripted")
	x, y = p.tap("form button.primary", "")
	p.sees("[aria-label=Model] .remark", "")
	p.wantNothingToPressAt(x, y)
	p.shoot("touch-saved")
}

func TestAQuestionShowsNoMarkdown(t *testing.T) {
	t.Parallel()
	p := newSmallPhone(t)
	v := installAsking(t, nil)
	p.open(v.dashboard() + "#chat")
	p.say("Spawn: Choose **Seat** `pick`")
	for _, view := range []string{"Chat", "Needs you"} {
		p.click("nav a", view)
		p.sees(".need .title", "“Choose Seat pick” asks:")
		p.sees(".need button", "Aisle")
		labels := p.text(`[...document.querySelectorAll(".need .actions button")].map((e) => e.textContent)`)
		if !strings.HasPrefix(labels, "Aisle,Window,1. May,> 5 kg") {
			t.Errorf("%s offers %s", view, labels)
		}
	}
	p.tap(".need button", "Aisle")
	p.sees(".need .outcome", "Answered: Aisle")
}
