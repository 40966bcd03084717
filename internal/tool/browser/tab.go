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
	frame string
	// next is the number for the next new element. Numbers are not used again, so one from an earlier page hits nothing.
	next int

	mu       sync.Mutex
	loading  bool
	crashed  bool
	requests map[string]time.Time
	// stirred is when the page last did something.
	stirred   time.Time
	status    int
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
		t = &tab{name: name, process: b, next: 1, requests: map[string]time.Time{}}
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

func (t *tab) attach(ctx context.Context) (err error) {
	if t.frame, t.page, err = t.process.browser.openPage(ctx); err != nil {
		return err
	}
	t.page.listen(t.hear)
	err = cmp.Or(t.page.do(ctx, "Page.enable", nil, nil), t.page.do(ctx, "Network.enable", nil, nil), t.page.do(ctx, "Inspector.enable", nil, nil),
		t.page.do(ctx, "Page.setInterceptFileChooserDialog", params{"enabled": true}, nil))
	if err != nil {
		t.close()
	}
	return err
}

func (t *tab) close() {
	t.page.closePage(t.frame)
	t.page.listen(nil)
}

func (t *tab) hear(method string, e event) {
	if method == "Page.javascriptDialogOpening" { // A dialog stops the page until it is answered.
		t.note("The page said “" + clip.Line(e.Message, 300) + "”, and was answered with OK.")
		t.page.later("Page.handleJavaScriptDialog", params{"accept": true})
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	switch method {
	case "Page.frameStartedLoading":
		t.loading = t.loading || e.FrameID == t.frame
	case "Page.frameStoppedLoading":
		t.loading = t.loading && e.FrameID != t.frame
	case "Network.requestWillBeSent":
		t.requests[e.RequestID] = time.Now()
	case "Network.loadingFinished", "Network.loadingFailed":
		delete(t.requests, e.RequestID)
	case "Network.responseReceived":
		if e.FrameID == t.frame && e.Type == "Document" {
			t.status = e.Response.Status
		}
	case "Page.windowOpen":
		if e.UserGesture {
			t.popup = e.URL
		}
	case "Inspector.targetCrashed", "Inspector.detached":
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
	for loaded := begun; routine.Sleep(ctx, quietTime/10); {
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
	var all struct {
		TargetInfos []struct{ TargetID, Type, OpenerID string }
	}
	if err := t.process.browser.do(ctx, "Target.getTargets", nil, &all); err != nil {
		return err
	}
	opened := false
	for _, info := range all.TargetInfos {
		if info.Type == "page" && info.OpenerID == t.frame {
			opened = true
			t.page.closePage(info.TargetID)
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
	var result struct{ ErrorText string }
	if err := t.page.do(ctx, "Page.navigate", params{"url": u.String()}, &result); err != nil {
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
	var world struct{ ExecutionContextID int }
	if err := t.page.do(ctx, "Page.createIsolatedWorld", params{"frameId": t.frame, "worldName": "vigil"}, &world); err != nil {
		return err
	}
	list, err := json.Marshal(append([]any{}, args...))
	if err != nil {
		return err
	}
	type value struct {
		Value       json.RawMessage
		Description string
	}
	var reply struct {
		Result           value
		ExceptionDetails *struct{ Exception value }
	}
	expression := fmt.Sprintf("%s.%s(...%s)", strings.TrimSpace(script), function, list)
	if err := t.page.do(ctx, "Runtime.evaluate", params{"expression": expression, "contextId": world.ExecutionContextID, "returnByValue": true}, &reply); err != nil {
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
