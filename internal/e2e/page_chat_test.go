package e2e

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/chromedp/cdproto/cdp"
	cdppage "github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"github.com/vigil/vigil/internal/testkit/fakellm"
)

func (p *page) say(text string) {
	p.t.Helper()
	p.fill(".composer textarea", text)
	p.click(".composer button.primary", "Send")
}

func TestPageChats(t *testing.T) {
	t.Parallel()
	atBothWidths(t, func(t *testing.T, p *page) {
		var loaded atomic.Int32
		elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { loaded.Add(1) }))
		t.Cleanup(elsewhere.Close)
		rest := make(chan struct{})
		v := install(t, func(r fakellm.Request) fakellm.Reply {
			switch {
			case r.Asks("Compare"):
				return fakellm.Reply{
					Pause: rest,
					Text: "The **early** train is faster.\n\n| Train | Minutes |\n|---|--:|\n| 08:12 | 94 |\n" +
						"| 09:40 | 131 |\n\n" +
						fmt.Sprintf("[Book it](%[1]s/book) ![map](%[1]s/map.png) [run](javascript:alert(1)) %s\n"+
							"\nThat is all.", elsewhere.URL, hostile),
				}
			case r.Asks("Send it back"):
				return calling("message", object{"content": "Here it is", "files": []string{"plan.txt"}})(r)
			case r.Asks("Log it"):
				return calling("exec", object{"command": "echo once >> ran.log"})(r)
			}
			return echo(r)
		})
		v.config["tools"] = object{"exec": object{"approval": "always"}}
		v.write("plan.txt", "Leave at eight.")
		v.startAndOpen(p, "#chat")
		p.sees(".welcome", "Write to Vigil")
		p.looksRight("chat-empty")

		p.say("Compare the trains")
		p.sees(".preview strong", "early")
		close(rest)
		p.sees("[role=log] .vigil", "That is all.")
		p.seesNo(".preview", "")
		p.sees(".vigil td", "131")
		p.sees(".vigil .prose", hostile)
		p.until(`!document.querySelector('.prose img, .prose a[href^="javascript"]')`)
		p.looksRight("chat")

		p.click(".vigil footer a", "Trace")
		p.sees(".row.invoke_agent", "Compare the trains")
		p.click("nav a", "Chat")

		p.attach("café list.txt", []byte("oat milk"))
		p.say("Keep this")
		p.sees(".own .file", "café list.txt")
		wantIn(t, "the request", v.awaitAsked("Keep this").Prompt(), "list.txt")
		v.awaitIdle()

		p.say("Send it back")
		p.sees(".vigil .file", "plan.txt")
		p.text(`fetch(` + element(".vigil .file", "plan.txt") +
			`.href).then((r) => r.text()).then((text) => { window.file = text })`)
		p.until(`window.file == "Leave at eight."`)
		v.awaitIdle()

		p.say("Log it")
		p.sees(".vigil .actions button", "Deny")
		p.click(".vigil .actions button", "Allow")
		p.seesNo(".vigil .actions button", "Deny")
		v.await("the command to run", func() bool { return v.ranLog() == "once\n" })
		v.awaitIdle()

		// A request that is answered elsewhere loses its buttons here too.
		p.say("Log it again")
		p.sees(".vigil .actions button", "Deny")
		p.click("nav a", "Needs you")
		p.click("#needs .need button", "Deny")
		p.click("nav a", "Chat")
		p.sees(".vigil .outcome", "Denied.")
		p.seesNo(".vigil .actions button", "Deny")
		if loaded.Load() != 0 {
			t.Error("the page loaded an address that the model named")
		}
	})
}

// A browser opens only six connections to a host.
func TestPageWorksInManyTabs(t *testing.T) {
	t.Parallel()
	first := newPage(t, desk, 800)
	v := install(t, echo)
	v.start()
	address := v.dashboard() + "#chat"
	var closeTabs []context.CancelFunc
	for range 7 {
		tab, closeTab := chromedp.NewContext(first.tab)
		t.Cleanup(closeTab)
		closeTabs = append(closeTabs, closeTab)
		p := &page{t: t, tab: tab, width: desk}
		p.open(address)
		p.sees("#health.done", "Running")
	}
	first.open(address)
	_, err := chromedp.Call(first.tab, cdppage.BringToFront, cdp.Empty{})
	must(t, err)
	first.say("among many")
	first.sees(".vigil", "echo among many")
	for _, closeTab := range closeTabs {
		closeTab()
	}
	first.say("alone")
	first.sees(".vigil", "echo alone")
}

func TestPageChatOutlastsTheDaemonAndTheTab(t *testing.T) {
	t.Parallel()
	atBothWidths(t, func(t *testing.T, p *page) {
		closed := make(chan struct{})
		v := install(t, func(r fakellm.Request) fakellm.Reply {
			switch {
			case r.Asks("Look into it"):
				return calling("spawn", object{"prompt": "Slow job"})(r)
			case r.Asks("Slow job"):
				return fakellm.Reply{Hold: closed, Text: "The report is in."}
			}
			return echo(r)
		})
		v.start()
		address := v.dashboard()
		p.open(address + "#chat")
		p.say("first")
		p.sees(".vigil", "echo first")

		v.kill()
		p.say("second")
		p.sees(".unsent", "Will be sent when Vigil is back")
		v.start()
		p.sees("[role=log] .vigil", "echo second")
		p.seesNo(".unsent", "")
		if n := len(v.asked("second")); n != 1 {
			t.Errorf("the message reached the model %d times", n)
		}

		p.say("Look into it")
		v.awaitAsked("Slow job")
		p.open("about:blank")
		close(closed)
		v.awaitIdle()
		p.open(address + "#usage") // In the chat, the count would go at once.
		p.sees(`nav a[href="#chat"] .count`, "")
		p.click("nav a", "Chat")
		p.sees(".vigil", "The report is in.")
		p.sees(".vigil", "echo first")
		p.seesNo("nav .count", "")
	})
}
