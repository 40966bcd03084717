package browser

import (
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

	"github.com/vigil/vigil/internal/sleep"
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
	target  *chromedp.Target
	close   context.CancelFunc
	// next is the number for the next new element. Numbers are not used again, so one from an earlier page hits nothing.
	next int

	mu       sync.Mutex
	frame    cdp.FrameID
	loading  bool
	crashed  bool
	requests map[network.RequestID]time.Time
	// stirred is when the page last did something.
	stirred   time.Time
	status    int64
	popup     string
	notes     []string
	downloads []*download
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
	t.close()
	for _, d := range t.takeDownloads() {
		b.discard(d)
	}
}

func (t *tab) attach(ctx context.Context) error {
	life, end := context.WithCancel(t.process.ctx)
	defer context.AfterFunc(ctx, end)()
	own, closeTab := chromedp.NewContext(life, chromedp.WithListener(t.hear))
	t.close = func() { closeTab(); end() }
	if err := chromedp.Do(own); err != nil {
		t.close()
		return err
	}
	t.target = chromedp.FromContext(own).Target
	t.mu.Lock()
	t.frame = cdp.FrameID(t.target.TargetID)
	t.mu.Unlock()
	dialogs := cdp.Events(own, t.target, page.JavascriptDialogOpening)
	t.process.watching.Go(func() { // A dialog stops the page until it is answered.
		for e, err := range dialogs {
			if err == nil {
				t.note("The page said “" + clip.Line(e.Message, 300) + "”, and was answered with OK.")
				_, _ = cdp.Call(own, t.target, page.HandleJavaScriptDialog, page.HandleJavaScriptDialogParams{Accept: true}) // It may be gone.
			}
		}
	})
	_, err := cdp.Call(ctx, t.target, page.SetInterceptFileChooserDialog, page.SetInterceptFileChooserDialogParams{Enabled: true})
	if err != nil {
		t.close()
	}
	return err
}

// hear is called by the library's reader, so it must not wait.
func (t *tab) hear(event any) {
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
		if e.UserGesture {
			t.popup = e.URL
		}
	case *inspector.EventTargetCrashed:
		t.crashed = true
	default:
		return
	}
	t.stirred = time.Now()
}

// note keeps something for the next result.
func (t *tab) note(text string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.notes) < maxNotes && !slices.Contains(t.notes, text) {
		t.notes = append(t.notes, text)
	}
}

var errCrashed = errors.New("the page has crashed")

// settle waits until the page has done what the last action set off.
func (t *tab) settle(ctx context.Context) error {
	begun := time.Now()
	for loaded := begun; sleep.For(ctx, quietTime/10); {
		t.mu.Lock()
		for id, sent := range t.requests {
			if time.Since(sent) > requestTime {
				delete(t.requests, id)
			}
		}
		crashed, loading, quiet := t.crashed, t.loading, len(t.requests) == 0 && min(time.Since(t.stirred), time.Since(begun)) > quietTime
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
	all, err := cdp.Call(ctx, t.process.browser(), target.GetTargets, target.GetTargetsParams{})
	if err != nil {
		return err
	}
	opened := false
	for _, info := range all.TargetInfos {
		if info.Type == "page" && info.OpenerID == t.target.TargetID {
			opened = true
			_, _ = cdp.Call(ctx, t.process.browser(), target.CloseTarget, target.CloseTargetParams{TargetID: info.TargetID}) // It may have closed itself.
		}
	}
	if !opened { // It was a download.
		return nil
	}
	t.note("The page opened a new window, which is shown here in its place.")
	return t.open(ctx, address)
}

// webURL refuses all but the web, and so local files and the browser's own pages.
func webURL(address string) (*url.URL, error) {
	if address = strings.TrimSpace(address); !strings.Contains(address, "://") {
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
	if err := t.process.guard().CheckHost(ctx, u.Hostname()); err != nil { // The proxy would refuse too, but the browser hides why.
		return err
	}
	result, err := cdp.Call(ctx, t.target, page.Navigate, page.NavigateParams{URL: u.String()})
	if err != nil {
		return err
	}
	if result.ErrorText != "" && result.ErrorText != "net::ERR_ABORTED" { // That is a download, or a page that has moved on.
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
	world, err := cdp.Call(ctx, t.target, page.CreateIsolatedWorld, page.CreateIsolatedWorldParams{FrameID: t.frame, WorldName: "vigil"})
	if err != nil {
		return err
	}
	list, err := json.Marshal(append([]any{}, args...))
	if err != nil {
		return err
	}
	reply, err := cdp.Call(ctx, t.target, runtime.Evaluate, runtime.EvaluateParams{
		Expression: fmt.Sprintf("%s.%s(...%s)", strings.TrimSpace(script), function, list), ContextID: world.ExecutionContextID, ReturnByValue: new(true),
	})
	if err != nil {
		return err
	}
	if failure := reply.ExceptionDetails; failure != nil {
		var text string
		if json.Unmarshal(failure.Exception.Value, &text) != nil { // It is not one of the script's own messages.
			text = "the page could not be handled: " + clip.Line(failure.Exception.Description, 200)
		}
		return errors.New(text)
	}
	if result == nil {
		return nil
	}
	return json.Unmarshal(reply.Result.Value, result)
}
