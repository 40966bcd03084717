package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/chromedp"

	"github.com/vigil/vigil/internal/text/clip"
)

const (
	maxDownload = 100 << 20
	// maxWaiting downloads of a tab wait to be saved. Further ones are refused.
	maxWaiting = 5
)

// download is a file that a page has sent. It waits in the profile, and reaches the workspace only if the model asks.
type download struct {
	id, name string
	// told is set once the model has heard of it. The tab's mutex guards it.
	told bool
	// done is closed once the file is whole or err is set.
	done chan struct{}
	err  error
}

func (b *process) watchDownloads(ctx context.Context) error {
	known := map[string]*download{}
	err := chromedp.ListenBrowser(b.browser.life, func(event any) {
		switch e := event.(type) {
		case *browser.EventDownloadWillBegin:
			if known[e.GUID] != nil {
				return
			}
			d := &download{id: e.GUID, name: fileName(e.SuggestedFilename), done: make(chan struct{})}
			known[d.id] = d
			if !b.assign(d, e.FrameID) {
				b.discard(d)
			}
		case *browser.EventDownloadProgress:
			if d := known[e.GUID]; d != nil {
				b.advance(d, e.State, max(e.ReceivedBytes, e.TotalBytes))
			}
		}
	})
	if err != nil {
		return err
	}
	return do(ctx, b.browser, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{
		Behavior: browser.SetDownloadBehaviorBehaviorAllowAndName, DownloadPath: b.incoming, EventsEnabled: new(true),
	})
}

func (b *process) advance(d *download, state browser.DownloadProgressState, size float64) {
	select {
	case <-d.done:
		return
	default:
	}
	switch {
	case size > maxDownload:
		d.err = fmt.Errorf("the file is larger than the limit of %d MiB", maxDownload>>20)
		b.discard(d)
	case state == browser.DownloadProgressStateCanceled:
		d.err = errors.New("the download broke off")
	case state != browser.DownloadProgressStateCompleted:
		return
	}
	close(d.done)
}

// assign gives a download to the tab that began it. One from a frame or a popup goes to the tab that was used last.
func (b *process) assign(d *download, frame cdp.FrameID) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.tabs) == 0 {
		return false
	}
	t := b.tabs[len(b.tabs)-1]
	if i := slices.IndexFunc(b.tabs, func(t *tab) bool { return t.frame == frame }); i >= 0 {
		t = b.tabs[i]
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.downloads) >= maxWaiting {
		return false
	}
	t.downloads = append(t.downloads, d)
	return true
}

// discard may find the download finished or its file gone. What it leaves is removed when the browser ends.
func (b *process) discard(d *download) {
	doLater(b.browser, browser.CancelDownload, browser.CancelDownloadParams{GUID: d.id})
	_ = os.Remove(filepath.Join(b.incoming, d.id))
}

// content waits for all of a download.
func (b *process) content(ctx context.Context, d *download) ([]byte, error) {
	select {
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case <-d.done:
	}
	if d.err != nil {
		return nil, d.err
	}
	return os.ReadFile(filepath.Join(b.incoming, d.id))
}

func (t *tab) takeDownloads() []*download {
	t.mu.Lock()
	defer t.mu.Unlock()
	taken := t.downloads
	t.downloads = nil
	return taken
}

// saveBlob turns into a download what a page has made itself and opened in a window, where no other tab can reach it.
func (t *tab) saveBlob(ctx context.Context, address string) error {
	come := func() bool {
		t.mu.Lock()
		defer t.mu.Unlock()
		return slices.ContainsFunc(t.downloads, func(d *download) bool { return !d.told })
	}
	if come() { // The browser could not show it, and has downloaded it.
		return nil
	}
	if err := t.call(ctx, nil, "save", address); err != nil {
		return err
	}
	err := t.settle(ctx)
	if !come() {
		t.note("The page opened a file in a new window, and it could not be fetched. Look for a download button.")
	}
	return err
}

// fileName makes a site's name for a file harmless in a path and a shell.
func fileName(suggested string) string {
	name := strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '.' || r == '-' {
			return r
		}
		return '_'
	}, suggested)
	return cmp.Or(strings.TrimLeft(clip.Tail(name, 100), ".-"), "file")
}
