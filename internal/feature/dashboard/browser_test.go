package dashboard_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/vigil/vigil/internal/control"
	"github.com/vigil/vigil/internal/testkit/fakellm"
	"github.com/vigil/vigil/pkg/config"
	"github.com/vigil/vigil/pkg/daemon"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type browser struct {
	t   *testing.T
	tab context.Context
}

func openBrowser(t *testing.T) browser {
	var path string
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path, _ = exec.LookPath(name); path != "" {
			break
		}
	}
	if path == "" {
		t.Skip("the page is not tested, because Chromium is not on the PATH")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.WSURLReadTimeout(time.Minute),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	process, stop := chromedp.NewExecAllocator(context.Background(), options...)
	tab, closeTab := chromedp.NewContext(process)
	t.Cleanup(func() {
		closeTab()
		stop()
	})
	if err := chromedp.Do(tab); err != nil { // As in a container that denies it the namespaces for its sandbox.
		t.Skipf("the page is not tested, because Chromium does not start here: %v", err)
	}
	return browser{t, tab}
}

// until waits for a JavaScript expression to be true.
func (b browser) until(expression string) {
	b.t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
		holds, err := chromedp.Run(b.tab, chromedp.Evaluate[bool]("Boolean("+expression+")"))
		if must(b.t, err); holds {
			return
		}
		if time.Now().After(deadline) {
			text, _ := chromedp.Run(b.tab, chromedp.Evaluate[string]("document.body.innerText"))
			b.t.Fatalf("never true: %s\nThe page says:\n%s", expression, text)
		}
	}
}

func withText(selector, text string) string {
	return fmt.Sprintf("[...document.querySelectorAll(%q)].find((e) => e.textContent.includes(%q))", selector, text)
}

func (b browser) sees(selector, text string) {
	b.t.Helper()
	b.until(withText(selector, text))
}

func (b browser) click(selector, text string) {
	b.t.Helper()
	b.until(withText(selector, text) + "?.click() ?? " + withText(selector, text))
}

// newHome keeps the path short enough for the daemon's socket.
func newHome(t *testing.T, model *fakellm.Server, tasks string) config.Home {
	dir, err := os.MkdirTemp("", "vigil") //nolint:usetesting // See above.
	must(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	home := config.Home(dir)
	must(t, os.MkdirAll(home.Workspace(), 0o700))
	must(t, os.WriteFile(filepath.Join(home.Workspace(), "HEARTBEAT.md"), []byte(tasks), 0o600))
	must(t, os.WriteFile(home.ConfigFile(), fmt.Appendf(nil,
		`{"models": [{"name": "main", "provider": "openai", "model": "main", "base_url": %q}]}`, model.URL), 0o600))
	return home
}

func TestPage(t *testing.T) {
	const markup = `<img src=x onerror="alert(1)"><i>hi</i>`
	b := openBrowser(t)
	proceed, never := make(chan struct{}), make(chan struct{})
	model := fakellm.Start(t, func(r fakellm.Request) fakellm.Reply {
		switch {
		case r.Asks("Slow job"):
			return fakellm.Reply{Hold: never}
		case len(r.Results()) > 0:
			return fakellm.Reply{Text: "Answer " + markup}
		}
		return fakellm.Reply{Hold: proceed, Calls: []fakellm.Call{
			{Tool: "spawn", Args: map[string]string{"prompt": "Slow job " + markup}},
			{Tool: "spawn", Args: map[string]string{"prompt": "Refused", "target_agent_id": "nobody"}},
		}}
	})
	home := newHome(t, model, "- Water the <i>ferns</i> (cron: 0 9 29 2 *, remind)\n")
	page := serve(t, func(ctx context.Context, name, args string) (control.Response, error) {
		answer, err := daemon.Command(ctx, home, name, args)
		return control.Response{Text: answer.Text, Data: answer.Data}, err
	})

	must(t, chromedp.Do(b.tab, chromedp.EmulateViewport(360, 740), chromedp.Navigate(page.String())))
	b.sees("#health", "Vigil is not running")
	b.sees("#traces", "None yet")
	b.sees("#heartbeat", "Water the <i>ferns</i>")
	b.sees("#heartbeat time", "next")

	// From here on the page is never loaded again.
	d, err := daemon.Start(t.Context(), daemon.Options{Home: home})
	must(t, err)
	t.Cleanup(func() { must(t, d.Wait()) })
	_, err = control.Client{Home: home}.Say(t.Context(), markup)
	must(t, err)
	b.sees("#health .done", "config")
	b.sees("#traces .running", markup)
	close(proceed)
	b.sees(".row.running", "Slow job "+markup)
	b.sees(".row.failed", "refused by agents.entries")

	b.click(".row.invoke_agent.done", markup)
	b.sees("#span pre", "Answer "+markup)
	b.sees("#tasks", "(chat)")
	b.sees("#days", "of 2M")
	b.until(`!document.querySelector("main img, main i")`)
	b.until(`document.documentElement.scrollWidth <= 360`)

	must(t, chromedp.Do(b.tab, chromedp.Click(chromedp.CSS("#stop-trace"))))
	b.sees(".row.stopped", "Slow job")
	b.sees("#health", "0 open runs")
	b.until(`!document.querySelector("button") && document.getElementById("problem").hidden`)
}
