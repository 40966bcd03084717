package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"
)

const draftText = `document.querySelector(".composer textarea")?.value`

// holdBack keeps the page's requests whose address holds a text from the server, and counts them in `held`,
// until the test calls letThrough(). It returns once no earlier read is on its way.
func (p *page) holdBack(address string) {
	p.text(fmt.Sprintf(`((real, gate) => {
		window.held = 0;
		window.letThrough = gate.resolve;
		window.fetch = (url, init) => url.includes(%q) ? (held++, gate.promise.then(() => real(url, init)).finally(
			() => held--)) : real(url, init);
	})(fetch, Promise.withResolvers())`, address))
	p.until("loading == 0")
}

// awaitKept waits until the browser has written all that the page has asked it to keep.
func (p *page) awaitKept() {
	p.text(`(window.written = false,
		import("./typed.js").then((typed) => typed.keep("test")).then(() => written = true))`)
	p.until("written")
}

func (p *page) reload() {
	p.awaitKept()
	must(p.t, chromedp.Do(p.tab, chromedp.Reload()))
}

func (p *page) attach(name string, content []byte) {
	file := filepath.Join(p.t.TempDir(), name)
	must(p.t, os.WriteFile(file, content, 0o600))
	p.sees(".composer", "")
	must(p.t, chromedp.Do(p.tab, chromedp.SetUploadFiles(chromedp.CSS(".composer input[type=file]"), []string{file})))
	p.sees(".composer .chip", name)
}

func (v *vigil) wantSaid(texts ...string) {
	v.t.Helper()
	v.wantColumn(`SELECT text FROM web_messages WHERE by_owner ORDER BY id`, texts...)
}

func TestWhatWasTypedOutlivesAReloadAndTheTab(t *testing.T) {
	t.Parallel()
	p := newPage(t, phone, 740)
	v := install(t, echo)
	v.start()
	address := v.dashboard() + "#chat"
	p.inAnotherTab(func(p *page) {
		seesTheDraft := func() {
			p.until(draftText + ` == "pay 50"`)
			p.sees(".replying", "echo hello")
			p.sees(".composer .chip", "bill.txt")
		}
		p.open(address)
		p.say("hello")
		p.click(".vigil footer button", "Reply")
		p.attach("bill.txt", []byte("50 euros"))
		p.press("pay 50")
		p.reload()
		seesTheDraft()

		v.kill()
		p.sees("#banner", "Vigil is not running")
		p.click(".composer button.primary", "Send")
		p.click(".unsent button", "Edit")
		seesTheDraft()
		p.click(".composer button.primary", "Send")
		p.sees(".unsent", "Will be sent when Vigil is back")
		p.looksRight("chat-offline")
		p.awaitKept()
	})
	v.start()
	p.open(address)
	p.sees(".own .file", "bill.txt")
	p.seesNo(".unsent", "")
	wantIn(t, "the request", v.awaitAsked("pay 50").Prompt(), "> echo hello", "bill.txt, 8 bytes")
	v.wantSaid("hello", "pay 50")
}

func TestTwoTabsAndTwoPressesSendOnce(t *testing.T) {
	t.Parallel()
	p := newPage(t, desk, 800)
	v := install(t, echo)
	address := v.dashboard() + "#chat"
	p.open(address)
	p.sees("#banner", "Vigil is not running")
	p.fill(".composer textarea", "pay 50")
	p.inAnotherTab(func(other *page) {
		other.open(address)
		other.until(draftText + ` == "pay 50"`)
		other.text(`((send) => [send.click(), send.click()])(document.querySelector(".composer button.primary"))`)
		p.until(draftText + ` == ""`)
		p.sees(".unsent", "pay 50")
		v.start()
		other.sees(".vigil", "echo pay 50")
		other.seesNo(".unsent", "")
	})
	v.awaitIdle()
	v.wantSaid("pay 50")
}

func TestEditTakesBackOrSaysThatItIsTooLate(t *testing.T) {
	t.Parallel()
	p := newPage(t, desk, 800)
	v := install(t, echo)
	v.startAndOpen(p, "#chat")
	p.sees(".welcome", "")

	// The message is still on its way, and arrives after it was taken back.
	p.holdBack("chat/messages")
	p.say("pay 500")
	p.until("held == 1")
	p.click(".unsent button", "Edit")
	p.until(draftText + ` == "pay 500"`)
	p.say("pay 50")
	p.text("letThrough()")
	p.sees(".vigil", "echo pay 50")
	v.wantSaid("pay 50")

	// The message has arrived, and the page has yet to hear so.
	p.holdBack("chat/updates")
	p.text(`fetch = ((real) => (url, init) => url.includes("chat/messages") ?
		real(url, init).then(() => new Promise(() => {})) : real(url, init))(fetch)`)
	p.say("pay 7")
	v.awaitAsked("pay 7")
	p.click(".unsent button", "Edit")
	p.sees(".toast.failed", "Too late")
	p.text("letThrough()")
	p.sees(".vigil", "echo pay 7")
	p.until(draftText + ` == ""`)
}

func TestEditJoinsNoQueuedMessageToTheDraft(t *testing.T) {
	t.Parallel()
	p := newPage(t, phone, 740)
	v := install(t, echo)
	p.open(v.dashboard() + "#chat")
	p.sees("#banner", "Vigil is not running")
	p.say("pay 500")
	p.fill(".composer textarea", "hello")
	p.click(".unsent button", "Edit")
	p.sees(".unsent", "Taken back")
	p.until(draftText + ` == "hello"`)

	v.start()
	p.click(".composer button.primary", "Send")
	p.sees(".vigil", "echo hello")
	p.click(".unsent button", "Edit")
	p.until(draftText + ` == "pay 500"`)
	p.sees(".moved", "Moved to the box")
	v.wantSaid("hello")
}

func TestSigningOutLeavesNoDraftAndNoQueuedMessage(t *testing.T) {
	t.Parallel()
	p := newPage(t, desk, 800)
	v := install(t, echo)
	v.servingPage("")
	v.start()
	signIn := func() {
		link, _ := v.signInLink()
		p.open("about:blank")
		p.open(link)
		p.click("#accept", "")
		p.sees(".welcome", "")
	}
	signIn()
	p.holdBack("chat/messages")
	p.say("pay 500")
	p.sees(".unsent", "pay 500")
	p.attach("bill.txt", []byte("500 euros"))
	p.press("my own words")
	p.awaitKept()
	p.text("window.confirm = () => true") // It asks before it deletes what was typed.
	p.click("#signout", "")
	p.sees("#help", "To sign in")

	signIn()
	p.until(draftText + ` == ""`)
	p.seesNo(".composer .chip", "")
	p.say("hello")
	p.sees(".vigil", "echo hello")
	v.wantSaid("hello")
}
