package browser

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/inspector"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"
	"github.com/chromedp/chromedp"

	"github.com/vigil/vigil/internal/routine"
	"github.com/vigil/vigil/internal/text/clip"
)

const (
	maxTabs = 8
	// A page has settled when it has loaded and made no request for quietTime.
	// Some never do: loadTime bounds the wait for the page, and requestTime that for any other request.
	quietTime   = 500 * time.Millisecond
	loadTime    = 30 * time.Second
	requestTime = 5 * time.Second
)

//go:embed page.js
var script string

// tab is one page, which one chat or one background run uses.
type tab struct {
	name    string
	process *process
	page    session
	// frame is the id of the page, and of its main frame.
	frame cdp.FrameID
	// next is the number for the next new element. Numbers are not used again,
	// so a number from an earlier page matches no element.
	next int

	mu       sync.Mutex
	loading  bool
	crashed  bool
	requests map[network.RequestID]time.Time
	// lastEvent is when the page last did something.
	lastEvent time.Time
	status    int64
	popup     string
	notes     []string
	// question is the latest that was answered with Cancel, and allowed is one that the current call may confirm.
	question, allowed string
	downloads         []*download
}

// tab returns the tab of that name, and opens it if need be. The one that was used longest ago makes room.
func (b *process) tab(ctx context.Context, name string) (*tab, error) {
	b.mu.Lock()
	tabs := slices.Clone(b.tabs)
	b.mu.Unlock()
	var t *tab
	if i := slices.IndexFunc(tabs, func(t *tab) bool { return t.name == name }); i >= 0 {
		t = tabs[i]
	} else {
		if len(tabs) >= maxTabs {
			b.closeTab(tabs[0])
		}
		t = &tab{name: name, process: b, next: 1, requests: map[network.RequestID]time.Time{}}
		if err := t.attach(ctx); err != nil {
			return nil, fmt.Errorf("open a tab: %w", err)
		}
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.tabs = append(slices.DeleteFunc(b.tabs, func(other *tab) bool { return other == t }), t)
	return t, nil
}

func (b *process) closeTab(t *tab) {
	b.mu.Lock()
	b.tabs = slices.DeleteFunc(b.tabs, func(other *tab) bool { return other == t })
	b.mu.Unlock()
	b.onClose(t.name)
	t.page.close()
	for _, d := range t.takeDownloads() {
		b.discard(d)
	}
}

func (t *tab) attach(ctx context.Context) (err error) {
	if t.page, t.frame, err = t.process.browser.openPage(ctx); err != nil {
		return err
	}
	err = cmp.Or(chromedp.Listen(t.page.life, t.onEvent),
		do(ctx, t.page, page.SetInterceptFileChooserDialog, page.SetInterceptFileChooserDialogParams{Enabled: true}))
	if err != nil {
		t.page.close()
	}
	return err
}

// onEvent gets the page's events in their order, and must not wait.
func (t *tab) onEvent(event any) {
	if dialog, ok := event.(*page.EventJavascriptDialogOpening); ok { // A dialog stops the page until it is answered.
		doLater(t.page, page.HandleJavaScriptDialog, page.HandleJavaScriptDialogParams{Accept: t.answer(dialog)})
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	switch e := event.(type) {
	case *page.EventFrameStartedLoading:
		t.loading = t.loading || e.FrameID == t.frame
	case *page.EventFrameStoppedLoading:
		t.loading = t.loading && e.FrameID != t.frame
	case *network.EventRequestWillBeSent:
		t.requests[e.RequestID] = time.Now()
	case *network.EventLoadingFinished:
		delete(t.requests, e.RequestID)
	case *network.EventLoadingFailed:
		delete(t.requests, e.RequestID)
	case *network.EventResponseReceived:
		if e.FrameID == t.frame && e.Type == network.ResourceTypeDocument {
			t.status = e.Response.Status
		}
	case *page.EventWindowOpen:
		if e.UserGesture || strings.HasPrefix(e.URL, "blob:") { // A file is often made long after the click.
			t.popup = e.URL
		}
	case *inspector.EventTargetCrashed, *inspector.EventDetached:
		t.crashed = true
	default:
		return
	}
	t.lastEvent = time.Now()
}

// note keeps something for the next result.
func (t *tab) note(text string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.notes) < maxNotes && !slices.Contains(t.notes, text) {
		t.notes = append(t.notes, text)
	}
}

// settle waits until the page has done what the last action set off.
func (t *tab) settle(ctx context.Context) error {
	begun := time.Now()
	for loaded := begun; routine.Sleep(ctx, quietTime/10); {
		t.mu.Lock()
		for id, sent := range t.requests {
			if time.Since(sent) > requestTime {
				delete(t.requests, id)
			}
		}
		crashed, loading := t.crashed, t.loading
		quiet := len(t.requests) == 0 && min(time.Since(t.lastEvent), time.Since(begun)) > quietTime
		t.mu.Unlock()
		switch {
		case crashed:
			return errCrashed
		case loading && time.Since(begun) > loadTime:
			t.note("The page is still loading.")
			return nil
		case loading:
			loaded = time.Now()
		case quiet || time.Since(loaded) > requestTime:
			return t.followPopup(ctx)
		}
	}
	return context.Cause(ctx)
}

// followPopup shows in this tab what the page wanted to show in a new one.
func (t *tab) followPopup(ctx context.Context) error {
	t.mu.Lock()
	address := t.popup
	t.popup = ""
	t.mu.Unlock()
	if address == "" {
		return nil
	}
	browser := t.process.browser
	all, err := query(ctx, browser, target.GetTargets, target.GetTargetsParams{})
	if err != nil {
		return err
	}
	opened := false
	for _, info := range all.TargetInfos {
		if info.Type == "page" && info.OpenerID == target.ID(t.frame) {
			opened = true
			// The window may have closed itself meanwhile.
			_ = do(ctx, browser, target.CloseTarget, target.CloseTargetParams{TargetID: info.TargetID})
		}
	}
	switch {
	case strings.HasPrefix(address, "blob:"):
		return t.saveBlob(ctx, address)
	case !opened: // It was a download.
		return nil
	case !strings.HasPrefix(address, "http"):
		t.note("The page opened a new window that has no address, and so cannot be shown.")
		return nil
	}
	t.note("The page opened a new window, which is shown here in its place.")
	return t.open(ctx, address)
}

// webURL refuses all but the web, and so local files and the browser's own pages.
func webURL(address string) (*url.URL, error) {
	address = strings.TrimSpace(address)
	if !strings.Contains(address, "://") {
		address = "https://" + address
	}
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("the browser opens only http and https URLs")
	}
	return u, nil
}

func (t *tab) open(ctx context.Context, address string) error {
	u, err := webURL(address)
	if err != nil {
		return err
	}
	// The proxy would refuse the host too, but the browser would hide the reason.
	if err := t.process.guard().CheckHost(ctx, u.Hostname()); err != nil {
		return err
	}
	result, err := query(ctx, t.page, page.Navigate, page.NavigateParams{URL: u.String()})
	if err != nil {
		return err
	}
	// A navigation is aborted when it turns into a download, or when the page sends the browser elsewhere.
	if result.ErrorText != "" && result.ErrorText != "net::ERR_ABORTED" {
		return fmt.Errorf("%s did not load: %s", clip.Short(u.Host, 256), explain(result.ErrorText))
	}
	return t.settle(ctx)
}

func explain(code string) string {
	if code == "net::ERR_TUNNEL_CONNECTION_FAILED" {
		return "it is not reachable, or leads to a private address that is not in tools.web.allow_private"
	}
	return code
}

// call runs a function of page.js, and decodes what it returns into result, unless that is nil.
func (t *tab) call(ctx context.Context, result any, function string, args ...any) error {
	world, err := query(ctx, t.page, page.CreateIsolatedWorld,
		page.CreateIsolatedWorldParams{FrameID: t.frame, WorldName: "vigil"})
	if err != nil {
		return err
	}
	list, err := json.Marshal(append([]any{}, args...))
	if err != nil {
		return err
	}
	reply, err := query(ctx, t.page, runtime.Evaluate, runtime.EvaluateParams{
		Expression:    fmt.Sprintf("%s.%s(...%s)", strings.TrimSpace(script), function, list),
		ContextID:     world.ExecutionContextID,
		ReturnByValue: new(true),
	})
	if err != nil {
		return err
	}
	if failure := reply.ExceptionDetails; failure != nil {
		thrown := cmp.Or(failure.Exception, &runtime.RemoteObject{Description: failure.Text})
		var text string
		if json.Unmarshal(thrown.Value, &text) != nil { // It is not one of the script's own messages.
			text = "the page could not be handled: " + clip.Line(thrown.Description, 200)
		}
		return errors.New(text)
	}
	if result == nil {
		return nil
	}
	return json.Unmarshal(reply.Result.Value, result)
}
