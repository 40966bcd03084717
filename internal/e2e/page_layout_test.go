package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/vigil/vigil/internal/testkit/fakellm"
)

// isInSight is true of an element that can be seen without scrolling.
const isInSight = `((e) => {
	const {x, y} = e.getBoundingClientRect();
	return e.contains(document.elementFromPoint(x + 20, y + 10));
})`

// axeFile is installed by scripts/checkjs.sh.
const axeFile = "../../scripts/js/node_modules/axe-core/axe.min.js"

// runAxe sets window.violations. Its rules are those of WCAG 2.2 AA, which include the size of touch targets.
const runAxe = `(window.violations = undefined, axe.run(document, {
	runOnly: ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa", "best-practice"],
	resultTypes: ["violations"],
	preload: false,
	...%s,
}).then((found) => {
	window.violations = found.violations.map((v) => v.id + ": " + v.nodes.slice(0, 4).map((n) =>
		n.target + " (" + n.failureSummary.split("\n")[1].trim().slice(0, 200) + ")").join("; ")).join("\n");
}))`

// sticksOut lists what scrolls sideways, or is cut off by the window. Only tables and rows of tabs may scroll so.
const sticksOut = `[...document.querySelectorAll("html, body, body *")].filter((e) => {
	if (!e.checkVisibility() || e.closest(".wide, main nav")) return false;
	const scrolls = e.matches("html, body, main, #views") || getComputedStyle(e).overflowX == "auto";
	const pressable = e.matches("button, input, select, textarea, #views a");
	if (scrolls && e.scrollWidth > e.clientWidth) return true;
	return pressable && e.getBoundingClientRect().right > innerWidth + 1;
}).map((e) => e.cloneNode().outerHTML).join("\n")`

// tabsFitAThumb also checks that each name keeps clear of the next.
const tabsFitAThumb = `[...document.querySelectorAll("#views a")].every((tab) =>
	tab.offsetHeight >= 44 && tab.offsetWidth >= Math.max(36, tab.querySelector("span").offsetWidth + 2))`

const tripPlan = "### Two trains\n\n# Summary\n\n### Speed\n\nThe **early** one is faster, says " +
	"[the timetable](https://trains.example/a/rather/long/address/that/does/not/break/by/itself).\n\n" +
	"| Train | Leaves from | Arrives at | Minutes |\n|---|---|---|--:|\n| 08:12 | Hauptbahnhof | Innsbruck | 94 |\n\n" +
	"```sh\nbook --train 08:12 --seat window --passenger 'A rather long name that fills the line'\n```"

// installLivedIn starts a Vigil that has something to show in each view, and returns the id of a trace with a child.
func installLivedIn(t *testing.T) (v *vigil, trace string) {
	v = install(t, func(r fakellm.Request) fakellm.Reply {
		switch asked, _, _ := strings.Cut(r.Prompt(), "\n"); {
		case strings.Contains(asked, "Compare the trains"):
			return fakellm.Reply{Text: tripPlan}
		case strings.Contains(asked, "Plan the trip"):
			return calling("spawn", object{"prompt": "Pick a seat"})(r)
		case strings.Contains(asked, "Pick a seat"):
			question := object{"question": "Which seat on the **08:12**?", "choices": []string{"Window", "Aisle"}}
			return calling("ask_user", question)(r)
		case strings.Contains(asked, "Book it"):
			return calling("exec", object{"command": "echo 'booked the 08:12 to Innsbruck' >> bookings.log"})(r)
		}
		return fakellm.Reply{Text: "HEARTBEAT_OK"}
	})
	v.config["timezone"] = "Europe/Berlin"
	v.config["tools"] = object{"exec": object{"approval": "always"}}
	v.model["price"] = object{"input": 3, "output": 15}
	v.write("HEARTBEAT.md", "# Heartbeat\n\nKeep each report under five lines.\n\n"+
		"- Take out the bins (daily at 07:30, remind)\n- Call home (sundays at 18:00, remind)\n"+
		"- Look for mail that needs an answer (every 2h, between 08:00-22:00, paused)\n"+
		"- Feed the cat (daily at 25:00)\n")
	v.write("memory/MEMORY.md", "## Ada\n- Is allergic to walnuts.\n- Takes the 07:52 train on office days.\n")
	v.write("memory/2026-03-01.md", "- The boiler was serviced.\n")
	v.start()
	trace = v.tell("Plan the trip")
	v.awaitAsked("Pick a seat")
	return v, trace
}

func TestEveryViewFitsAndIsAccessible(t *testing.T) {
	t.Parallel()
	axe, err := os.ReadFile(axeFile)
	if err != nil {
		t.Skipf("run scripts/checkjs.sh first, which installs axe-core: %v", err)
	}
	p := newPage(t, desk, 800)
	v, trace := installLivedIn(t)
	address := v.dashboard()
	p.open(address + "#chat")
	p.say("Compare the trains")
	p.sees("td", "Innsbruck")
	p.say("Book it")
	p.sees("button", "Deny")
	must(t, chromedp.Do(p.tab, chromedp.Evaluate[chromedp.Void](string(axe))))

	for _, view := range []struct{ name, address, shows string }{
		{"needs", "needs", "Aisle"},
		{"chat", "chat", "Deny"},
		{"orders", "orders", "Call home"},
		{"editor", "orders/edit", "Does not run"},
		{"memory", "memory", "2026-03-01"},
		{"traces", "traces", "Book it"},
		{"trace", "traces/" + trace, "Pick a seat"},
		{"agents", "agents", "exec"},
		{"usage", "usage", "(chat)"},
		{"setup", "setup", "Change the model"},
	} {
		p.text(fmt.Sprintf("location.hash = %q", view.address))
		p.sees("main#"+strings.Split(view.address, "/")[0], view.shows)
		for _, width := range []int64{320, 880, desk} {
			if width == desk {
				p.resize(width, 800)
			} else {
				p.resize(width, 700, chromedp.EmulateTouch)
			}
			p.until(fmt.Sprintf(`innerWidth == %d && loading == 0 && !document.querySelector(".unparsed")`, width))
			if view.name == "chat" { // A change of width leaves the end of the history in sight.
				p.until(isInSight + "(" + element("button", "Deny") + ")")
			}
			p.shoot("view-" + view.name)
			if found := p.text(sticksOut); found != "" {
				t.Errorf("%s at %d px is too wide:\n%s", view.name, width, found)
			}
			p.until(tabsFitAThumb)
			p.wantAccessible(fmt.Sprintf("%s at %d px", view.name, width))
		}
	}
}

// wantAccessible runs all rules in the light scheme, and those that a colour can break in the dark one.
func (p *page) wantAccessible(what string) {
	p.t.Helper()
	options := map[string]string{"light": `{}`, "dark": `{runOnly: ["color-contrast", "link-in-text-block"]}`}
	for _, scheme := range colorSchemes {
		p.prefer(scheme)
		p.text(fmt.Sprintf(runAxe, options[scheme]))
		p.until("window.violations !== undefined")
		if found := p.text("violations"); found != "" {
			p.t.Errorf("%s, %s:\n%s", what, scheme, found)
		}
	}
}

func TestPageWorksByKeyboard(t *testing.T) {
	t.Parallel()
	const onChatTab = `document.activeElement.matches('#views [href="#chat"]:focus-visible')`
	p := newPage(t, desk, 800)
	v, _ := installLivedIn(t)
	p.open(v.dashboard() + "#chat")
	p.fill(".composer textarea", "/")
	p.sees("#commands", "status")
	p.press(kb.Escape) // This one closes the menu.
	p.seesNo("#commands", "")
	p.press(kb.Escape)
	p.until(onChatTab)

	must(t, chromedp.Do(p.tab, chromedp.KeyEvent("\t", chromedp.KeyModifiers(chromedp.ModifierShift))))
	p.press("\r")
	p.until(`document.activeElement.matches("main#needs:focus-visible")`)

	// An answered request loses its buttons, and the focus stays in the view without landing on another button.
	p.sees("button", "Aisle")
	p.text(element("button", "Aisle") + ".focus()")
	p.press("\r")
	p.seesNo("button", "Aisle")
	p.until(`document.activeElement.matches(":is(main, main *):not(button):focus-visible")`)
	p.press(kb.Escape)
	p.press("\t")
	p.until(onChatTab)
}
