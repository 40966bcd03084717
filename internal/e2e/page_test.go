package e2e

import (
	"bufio"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	cdppage "github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"github.com/vigil/vigil/internal/api/control"
)

var screenshots = flag.String("screenshots", "", "a folder in which the page's tests save what they see")

const (
	desk, phone = 1280, 360
	// pagePatience only ever ends a test that has failed.
	pagePatience = 45 * time.Second
	// hostile is text that would show as an element if the page took it for markup.
	hostile = `<img src=x onerror="alert(1)"><i>hi</i>`
)

// recordFaults keeps what a person would find in the browser's console.
const recordFaults = `window.faults = [];
addEventListener("error", (e) => faults.push(e.message ?? "cannot load " + (e.target.src ?? e.target.href)), true);
addEventListener("unhandledrejection", (e) => faults.push(String(e.reason?.stack ?? e.reason)));
addEventListener("securitypolicyviolation", (e) => faults.push(e.violatedDirective + " refused " + e.blockedURI));`

// recordRawMarks makes it a fault of any test if a banner or toast shows Markdown, HTML or a command with an id.
const recordRawMarks = `new MutationObserver(() => {
	const said = [...document.querySelectorAll("#banner, .toast")].map((e) => e.textContent).join(" ");
	if (/\x60|\*\*|<html|\/(undo|allow|deny|stop|trace) [a-z2-7]{10}/.test(said)) faults.push("raw text: " + said);
}).observe(document, {subtree: true, childList: true, characterData: true});`

// countLoading keeps the number of reads that the page is waiting for, each to the end of its body.
const countLoading = `window.loading = 0;
window.fetch = ((real) => (url, init) => {
	const reads = !init?.method || url == "api/markdown";
	loading += reads;
	const whole = (response) => response.clone().arrayBuffer().then(() => response);
	return real(url, init).then(whole).finally(() => { loading -= reads; });
})(fetch);`

// holdToasts keeps a toast until the test calls expireToast(), however slow this machine is.
const holdToasts = `window.setTimeout = ((real) => (run, ms, ...rest) => {
	if (run.name != "hideToast") return real(run, ms, ...rest);
	window.expireToast = run;
	return 0;
})(setTimeout);`

// page is a tab of a real Chromium.
type page struct {
	t     *testing.T
	tab   context.Context
	width int
}

// atBothWidths runs a test in a browser at a desk, and in one on a phone. It skips the test without Chromium.
func atBothWidths(t *testing.T, test func(t *testing.T, p *page)) {
	t.Run("desk", func(t *testing.T) { test(t, newPage(t, desk, 800)) })
	t.Run("phone", func(t *testing.T) { test(t, newPage(t, phone, 740)) })
}

// sharedChromium is started by the first test that needs it. Each test gets a browser context of its own in it,
// which shares no cookie or storage with another.
var sharedChromium = sync.OnceValues(func() (context.Context, error) {
	var path string
	// The shell is the same engine without a window's own pages, which cost as much as the tests do.
	for _, name := range []string{"chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"} {
		if path, _ = exec.LookPath(name); path != "" {
			break
		}
	}
	if path == "" {
		return nil, errors.New("it is not on the PATH")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU,
		chromedp.WSURLReadTimeout(time.Minute),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	process, stop := chromedp.NewExecAllocator(context.Background(), options...)
	browser, closeBrowser := chromedp.NewContext(process)
	stopChromium = func() {
		closeBrowser()
		stop()
	}
	return browser, chromedp.Do(browser) // It fails in a container that denies it the namespaces for its sandbox.
})

// stopChromium is called when all tests have run.
var stopChromium = func() {}

func newPage(t *testing.T, width, height int64) *page {
	browser, err := sharedChromium()
	if err != nil {
		t.Skipf("the page is not tested, because Chromium does not start here: %v", err)
	}
	tab, closeTab := chromedp.NewContext(browser, chromedp.WithNewBrowserContext())
	t.Cleanup(closeTab)
	p := &page{t: t, tab: tab}
	p.prepare(width, height)
	t.Cleanup(func() {
		if faults := p.text(`(window.faults ?? []).join("\n")`); faults != "" {
			t.Errorf("the page's console:\n%s", faults)
		}
	})
	return p
}

func (p *page) prepare(width, height int64) {
	p.resize(width, height)
	const source = recordFaults + recordRawMarks + countLoading + holdToasts
	_, err := chromedp.Call(p.tab, cdppage.AddScriptToEvaluateOnNewDocument,
		cdppage.AddScriptToEvaluateOnNewDocumentParams{Source: source})
	must(p.t, err)
}

func (p *page) resize(width, height int64, options ...chromedp.EmulateViewportOption) {
	p.width = int(width)
	must(p.t, chromedp.Do(p.tab, chromedp.EmulateViewport(width, height, options...)))
}

// inAnotherTab does something in a second tab of the same browser, and then closes that tab.
func (p *page) inAnotherTab(do func(other *page)) {
	tab, closeTab := chromedp.NewContext(p.tab)
	defer closeTab()
	other := &page{t: p.t, tab: tab}
	other.prepare(int64(p.width), 800)
	do(other)
}

// dashboard runs `vigil dashboard` until the test ends, and returns the address that it prints.
func (v *vigil) dashboard() string {
	if v.process == nil { // A running daemon would reload it in the middle of the test.
		v.saveConfig()
	}
	return v.serveDashboard()
}

// openPage opens a view, such as "#chat", in a new tab.
func (v *vigil) openPage(width, height int64, view string) *page {
	p := newPage(v.t, width, height)
	p.open(v.dashboard() + view)
	return p
}

func (v *vigil) startAndOpen(p *page, view string) {
	v.t.Helper()
	v.start()
	p.open(v.dashboard() + view)
}

// serveDashboard is dashboard for a home as it is.
func (v *vigil) serveDashboard() string {
	cmd := v.command("dashboard")
	var complaint strings.Builder
	cmd.Stderr = &complaint
	out, err := cmd.StdoutPipe()
	must(v.t, err)
	must(v.t, cmd.Start())
	v.t.Cleanup(func() {
		_ = cmd.Process.Signal(syscall.SIGINT)
		_ = cmd.Wait()
	})
	address, err := bufio.NewReader(out).ReadString('\n')
	if err != nil {
		ended := cmd.Wait()
		v.t.Fatalf("the dashboard gave no address (%v): %s", ended, &complaint)
	}
	return strings.TrimSpace(address)
}

func (p *page) open(address string) {
	p.t.Helper()
	must(p.t, chromedp.Do(p.tab, chromedp.Navigate(address)))
}

// text evaluates JavaScript.
func (p *page) text(expression string) string {
	p.t.Helper()
	text, err := chromedp.Run(p.tab, chromedp.Evaluate[string]("String("+expression+")"))
	must(p.t, err)
	return text
}

// holds evaluates a condition. None holds in a tab that navigates meanwhile.
func (p *page) holds(expression string) bool {
	p.t.Helper()
	holds, err := chromedp.Run(p.tab, chromedp.Evaluate[bool]("Boolean("+expression+")"))
	if err != nil && strings.Contains(err.Error(), "Inspected target navigated") {
		return false
	}
	must(p.t, err)
	return holds
}

// until waits for a JavaScript expression to be true.
func (p *page) until(expression string) {
	p.t.Helper()
	for deadline := time.Now().Add(pagePatience); !p.holds(expression); time.Sleep(25 * time.Millisecond) {
		if time.Now().After(deadline) || p.holds("window.faults?.length > 0") {
			p.shoot("failure")
			p.t.Fatalf("never true: %s\nThe page says:\n%.4000s", expression, p.text("document.body.innerText"))
		}
	}
}

// element is JavaScript for the first visible element that matches the selector and holds the text.
func element(selector, text string) string {
	return fmt.Sprintf("[...document.querySelectorAll(%q)].find((e) => e.checkVisibility() && "+
		"e.textContent.includes(%q))", selector, text)
}

func (p *page) sees(selector, text string) {
	p.t.Helper()
	p.until(element(selector, text))
}

func (p *page) seesNo(selector, text string) {
	p.t.Helper()
	p.until("!" + element(selector, text))
}

// aimAt is true once an element is ready for a click, and has been in sight in one place over some frames in which
// the page has waited for no answer. A person, too, lets a view finish loading. The page notes in a frame that a
// button has come, so before one has passed nothing tells that the button is still settling.
const aimAt = `((e) => {
	if (!e || e.ariaBusy == "true") return false;
	e.scrollIntoView({block: "nearest"});
	const box = e.getClientRects()[0];
	const point = [box.x + box.width / 2, box.y + box.height / 2];
	const inSight = e.contains(document.elementFromPoint(...point));
	if (window.wanted != e || String(window.aimed) != String(point) || window.loading > 0) {
		const frames = window.framesStill = {count: 0};
		const count = () => ++frames.count < 3 && requestAnimationFrame(count);
		requestAnimationFrame(count);
	}
	window.wanted = inSight ? e : null;
	window.aimed = point;
	return inSight && framesStill.count >= 3 && !e.closest("[data-settling]");
})`

// aim scrolls to an element, waits until it can be clicked, and returns its middle.
func (p *page) aim(selector, text string) (x, y float64) {
	p.t.Helper()
	p.sees(selector, text) // Until then the tab may be changing its document, which ends any script sent to it.
	p.text("window.wanted = null")
	p.until(aimAt + "(" + element(selector, text) + ")")
	_, err := fmt.Sscanf(p.text("aimed"), "%g,%g", &x, &y)
	must(p.t, err)
	return x, y
}

// watchClick notes what the next click lands on, if that is not the element that was aimed at.
const watchClick = `addEventListener("mouseup", (e) => {
	window.missed = wanted.contains(e.target) ? "" : e.target.outerHTML.slice(0, 200);
}, {capture: true, once: true})`

// watchAddress defines hasArrived, which is false between a change of the address and the page's drawing of it.
// The page's own listener is older than this one, so it has drawn by the time this one is called.
const watchAddress = `(() => {
	let drawn = location.hash;
	addEventListener("hashchange", () => { drawn = location.hash; });
	window.hasArrived = () => drawn == location.hash;
})()`

// click uses the mouse, as a person does. It aims once, and fails if the page has put something else there.
//
// After a click on a link it waits until the page has followed it. Chromium handles input before a pending
// hashchange, so a second click could otherwise lead back before the first view had been left.
func (p *page) click(selector, text string) {
	p.t.Helper()
	x, y := p.aim(selector, text)
	p.text("(" + watchClick + ", " + watchAddress + ")")
	must(p.t, chromedp.Do(p.tab, chromedp.MouseClickXY(x, y)))
	if p.holds("window.missed") {
		p.shoot("failure")
		p.t.Fatalf("a click on %s %q landed on %s", selector, text, p.text("missed"))
	}
	p.until("window.hasArrived?.() ?? true") // A link to another document leaves no such function.
}

// press types on the keyboard. "\r" is Enter, and "\t" is Tab.
func (p *page) press(keys string) {
	p.t.Helper()
	must(p.t, chromedp.Do(p.tab, chromedp.KeyEvent(keys)))
}

// fill types over what a field holds.
func (p *page) fill(selector, keys string) {
	p.t.Helper()
	p.click(selector, "")
	p.text("document.activeElement.select()")
	p.press(keys)
}

// looksRight checks that nothing is wider than the window and that no hostile text has become markup.
// With -screenshots it also saves the page under the name.
func (p *page) looksRight(name string) {
	p.t.Helper()
	p.shoot(name)
	p.until(`[document.documentElement, document.querySelector("main")].every((e) => e.scrollWidth <= e.clientWidth)`)
	p.until(`!document.querySelector('img[src="x"]') && !` + element("main i", "hi"))
}

var colorSchemes = []string{"dark", "light"}

func (p *page) prefer(colorScheme string) {
	_, err := chromedp.Call(p.tab, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: colorScheme}},
	})
	must(p.t, err)
}

func (p *page) shoot(name string) {
	if *screenshots == "" {
		return
	}
	must(p.t, os.MkdirAll(*screenshots, 0o700))
	for _, scheme := range colorSchemes {
		p.prefer(scheme)
		picture, err := chromedp.Run(p.tab, chromedp.CaptureScreenshot())
		must(p.t, err)
		must(p.t, os.WriteFile(filepath.Join(*screenshots, fmt.Sprintf("%s-%d-%s.png",
			name, p.width, scheme)), picture, 0o600))
	}
}

// Other tests leave a view and come straight back, and rely on its having been drawn anew.
func TestPageHasFollowedALinkWhenTheClickReturns(t *testing.T) {
	t.Parallel()
	p := newPage(t, desk, 800)
	// Hold each hashchange back, as Chromium does while it has input to handle.
	_, err := chromedp.Call(p.tab, cdppage.AddScriptToEvaluateOnNewDocument,
		cdppage.AddScriptToEvaluateOnNewDocumentParams{
			Source: `addEventListener("hashchange", (e) => {
			if (!e.isTrusted) return;
			e.stopImmediatePropagation();
			setTimeout(() => dispatchEvent(new HashChangeEvent("hashchange")), 300);
		})`,
		})
	must(t, err)
	p.open(install(t, echo).dashboard() + "#chat")
	for _, view := range []string{"Traces", "Needs you"} {
		p.click("nav a", view)
		if shown := p.text(`document.querySelector("main").ariaLabel`); shown != view {
			t.Errorf("after a click on %q the page shows %q", view, shown)
		}
	}
}

// The root of the daemon's page sends a signed-in browser on by a script, after it has loaded.
func TestPageIsClickedAfterTheTabHasChangedItsDocument(t *testing.T) {
	t.Parallel()
	p := newPage(t, desk, 800)
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `<html><body><script>
			const hops = Number(location.search.slice(1));
			if (hops == 0) document.body.innerHTML = "<button onclick='window.pressed = true'>Here</button>";
			else onload = () => setTimeout(() => {
				location.replace("?" + (hops - 1));
				for (const end = Date.now() + 20; Date.now() < end;); // What the test sends meanwhile is left waiting.
			});
		</script>`)
	}))
	t.Cleanup(site.Close)
	for range 10 {
		p.open(site.URL + "?3")
		p.click("button", "Here")
		p.until("window.pressed")
	}
}

// The page is loaded once, and outlives the daemon.
func TestPageFollowsTheDaemon(t *testing.T) {
	t.Parallel()
	atBothWidths(t, func(t *testing.T, p *page) {
		v := install(t, echo)
		p.open(v.dashboard())
		p.sees("#banner", "Vigil is not running")
		v.start()
		p.sees("#health.done", "Running")
		p.click("nav a", "Traces")
		v.tell(hostile)
		p.sees("#traces", hostile)

		v.kill()
		p.sees("#banner", "Vigil is not running")
		v.start()
		p.seesNo("#banner", "")
		v.tell("second life")
		p.sees("#traces", "second life")

		p.click("nav a", "Usage")
		p.sees("#tasks .meter", "(chat)")
		p.until(`((m) => m.querySelector("small").textContent == m.children[1].textContent + " ` +
			`today")(document.querySelector("#tasks .meter"))`)
		p.sees("#days", "of 2M")
		p.looksRight("usage")
	})
}

// tell says something in the terminal's chat, and returns the id of the turn.
func (v *vigil) tell(text string) string {
	v.t.Helper()
	run, err := control.Client{Home: v.home}.Say(v.t.Context(), text)
	must(v.t, err)
	return run
}
