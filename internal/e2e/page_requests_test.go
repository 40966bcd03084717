package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/vigil/vigil/internal/testkit/fakellm"
)

// installAsking starts a Vigil whose jobs ask for what "Spawn: …" names. The job "Log late" first waits for a channel.
func installAsking(t *testing.T, late <-chan struct{}) *vigil {
	v := install(t, func(r fakellm.Request) fakellm.Reply {
		asked, _, _ := strings.Cut(r.Prompt(), "\n") // Further down, it lists what waits.
		verb, rest, _ := strings.Cut(asked, " ")
		switch verb {
		case "Spawn:":
			return calling("spawn", object{"prompt": rest})(r)
		case "Log":
			reply := calling("exec", object{"command": "echo " + rest + " >> ran.log"})(r)
			if rest == "late" {
				reply.Hold = late
			}
			return reply
		case "Ask":
			return calling("ask_user", object{"question": "Which **" + rest + "**?"})(r)
		case "Choose":
			choices := []string{"**Aisle**", "`Window`", "1. May", "> 5 kg"}
			return calling("ask_user", object{"question": "Which?", "choices": choices})(r)
		case "Write":
			return calling("write_file", object{"path": "AGENTS.md", "content": rest + "\n"})(r)
		}
		return echo(r)
	})
	v.config["tools"] = object{"exec": object{"approval": "always"}}
	// A narrower child's change is held.
	v.config["agents"] = object{"defaults": object{"subagents": object{"excluded_tools": []string{"cron"}}}}
	v.write("AGENTS.md", "Be brief.\n")
	v.start()
	return v
}

// pointAt moves the mouse onto an element, and leaves it there.
func (p *page) pointAt(selector, text string) (x, y float64) {
	p.t.Helper()
	x, y = p.aim(selector, text)
	must(p.t, chromedp.Do(p.tab, chromedp.MouseEvent(chromedp.MouseMoved, x, y)))
	return x, y
}

// cardAt is JavaScript for the text of the request that has a button at a point, once that button has settled.
func cardAt(x, y float64) string {
	return fmt.Sprintf(`document.elementFromPoint(%g, %g).closest("button:not([data-settling])")?.closest(".need")`+
		`?.textContent`, x, y)
}

func TestASecondRequestLeavesTheFirstUnderThePointer(t *testing.T) {
	t.Parallel()
	p := newPage(t, desk, 420) // So low that the chat has to scroll.
	late := make(chan struct{})
	v := installAsking(t, late)
	p.open(v.dashboard() + "#chat")
	p.say("Spawn: Log late")
	v.awaitAsked("Log late")
	p.say("Log first")
	x, y := p.pointAt(".need button", "Allow")
	close(late)
	p.sees(".need", "echo late")
	p.sees(".latest", "")
	must(t, chromedp.Do(p.tab, chromedp.MouseClickXY(x, y)))
	p.sees(".need .outcome", "Allowed.")
	v.await("the command that was read to run", func() bool { return v.ranLog() == "first\n" })
	p.sees(".need:has(button)", "echo late")
}

func TestARequestStaysStillWhenTheChatFirstOverflows(t *testing.T) {
	t.Parallel()
	p := newPage(t, desk, 800)
	late := make(chan struct{})
	v := installAsking(t, late)
	p.open(v.dashboard() + "#chat")
	p.say("Spawn: Log late")
	p.sees(".vigil", "Spawned")
	p.say("Log first")
	p.aim(".need button", "Allow")
	const overflows = `((pane) => pane.scrollHeight > pane.clientHeight)(document.querySelector(".history"))`
	if p.holds(overflows) {
		t.Fatal("the window is too low for this test")
	}
	allow := boxOf(".need button", "Allow")
	before := p.painted(allow)
	close(late)
	p.sees(".need", "echo late")
	p.until(overflows)
	p.wantStill(allow, before)
}

func TestAnAllowThatCameToThePointerTakesNoClick(t *testing.T) {
	t.Parallel()
	p := newPage(t, desk, 330)
	v := installAsking(t, nil)
	p.open(v.dashboard() + "#needs")
	for _, word := range []string{"one", "two", "six"} {
		v.tell("Spawn: Log " + word)
		p.sees(".need", "echo "+word)
	}

	// A request that is answered elsewhere keeps its place.
	x, y := p.pointAt(".need button", "Allow")
	const secondTop = `document.querySelectorAll(".need")[1].getBoundingClientRect().top`
	before := p.painted(secondTop)
	v.tell("/deny " + v.requestToLog("one"))
	p.sees(".need .outcome", "Denied.")
	p.wantStill(secondTop, before)

	p.text(fmt.Sprintf(`document.querySelector("main").scrollBy(0, ((box) => box.y + box.height / 2 - %g)(%s))`,
		y, element(".need button", "Allow")+".getBoundingClientRect()"))
	p.until(cardAt(x, y) + `?.includes("echo two")`)
	must(t, chromedp.Do(p.tab, chromedp.MouseClickXY(x, y)))
	p.sees(".toast.failed", "nothing was done")
	if open := v.query(`SELECT id FROM requests WHERE verdict = 'pending'`); len(open) != 2 {
		t.Errorf("%d requests are open, want 2", len(open))
	}
}

func TestChatShowsWhatBecameOfEachRequest(t *testing.T) {
	t.Parallel()
	atBothWidths(t, func(t *testing.T, p *page) {
		v := installAsking(t, nil)
		p.open(v.dashboard() + "#chat")
		closesAs := func(outcome string) {
			t.Helper()
			p.sees(".need .outcome", outcome)
			p.seesNo(".need button", "")
			v.awaitIdle()
		}

		p.say("Spawn: Write Be kind.")
		p.sees(".need .diff .added", "Be kind.")
		p.sees(".need .diff .place", "From line 1")
		p.sees(".need a", "Trace")
		wantNotIn(t, "the held change", p.text(element(".need", "")+".innerText"), "(run ", "@@")
		p.looksRight("chat-change")
		p.click(".need button", "Accept")
		closesAs("Applied the change to AGENTS.md.")

		p.say("Spawn: Ask train")
		p.sees(".need strong", "train")
		p.click(".need button", "Skip")
		closesAs("Skipped.")

		p.say("Spawn: Ask seat")
		p.click(".message:has(.need form) footer button", "Reply")
		p.say("Window")
		closesAs("Answered: Window")

		// A request goes with its run.
		p.say("Log never")
		p.sees(".need button.primary", "Allow")
		p.sees(".need button.danger", "Deny")
		p.looksRight("chat-request")
		p.say("/stop")
		closesAs("No longer open.")

		p.reload()
		p.sees(".need .outcome", "Applied the change")
		p.looksRight("chat-closed")
		wantNotIn(t, "the chat", p.text(`document.querySelector("[role=log]").innerText`),
			"Denied.", "/allow", "/accept", "/answer", "**")
	})
}

func TestAnOutdatedChangeOffersNoAccept(t *testing.T) {
	t.Parallel()
	p := newPage(t, desk, 800)
	v := installAsking(t, nil)
	p.open(v.dashboard() + "#chat")
	p.say("Spawn: Write Be kind.")
	p.sees(".need button", "Accept")

	// The file changes between the page's last look and the press.
	p.holdBack("api/needs")
	v.write("AGENTS.md", "Be thorough.\n")
	p.click(".need button", "Accept")
	p.sees(".toast.failed", "AGENTS.md changed after this was proposed")
	reject := boxOf(".need button", "Reject")
	before := p.painted(reject)
	p.text("letThrough()")
	p.sees(".need button:disabled", "Accept")
	p.wantStill(reject, before)

	for _, view := range []string{"Needs you", "Chat"} {
		p.click("nav a", view)
		p.sees(".need .warning", "can no longer be accepted")
		p.seesNo(".need button", "Accept")
	}
	p.click(".need button", "Reject")
	p.sees(".need .outcome", "Rejected.")
}

func TestAnAnswerToAClosedRequestIsAnError(t *testing.T) {
	t.Parallel()
	p := newPage(t, desk, 800)
	v := installAsking(t, nil)
	v.tell("Log once")
	p.open(v.dashboard() + "#needs")
	p.sees(".need button", "Deny")
	p.holdBack("api/needs")
	v.tell("/allow " + v.query(`SELECT id FROM requests`)[0])
	p.click(".need button", "Deny")
	p.sees(".toast.failed", "no longer open")
}

func TestAHeldChangeOffersNothingUntilItHasBeenRead(t *testing.T) {
	t.Parallel()
	p := newPage(t, desk, 800)
	v := installAsking(t, nil)
	p.open(v.dashboard() + "#chat")
	p.holdBack("api/diff")
	p.say("Spawn: Write Be kind.")
	visibility := "getComputedStyle(" + element(".need button", "Accept") + ").visibility"
	p.sees(".need button", "Accept")
	p.until(visibility + ` == "hidden"`)
	accept := boxOf(".need button", "Accept")
	before := p.painted(accept)

	p.text("letThrough()")
	p.until(visibility + ` == "visible"`)
	p.wantStill(accept, before)
}
