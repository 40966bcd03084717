package browser

import (
	"context"
	"errors"
	"fmt"
	"os/exec"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/css"
	"github.com/chromedp/cdproto/dom"
	"github.com/chromedp/chromedp"
)

var (
	errGone    = errors.New("the browser has ended")
	errCrashed = errors.New("the page has crashed")
)

// session takes the DevTools commands for the browser itself, or for one of its pages.
type session struct {
	cdp.Session
	// life is chromedp's context. It ends when the browser has gone, or the page is closed.
	life context.Context
	// close kills the browser or closes the page, and waits for that.
	close context.CancelFunc
}

// launch starts a browser, which chromedp drives over a pipe. ctx bounds the start, and not the browser's life.
func launch(ctx context.Context, options ...chromedp.ExecAllocatorOption) (session, error) {
	// A browser ends by itself when its pipe closes, and saves its cookies first. So the command is left as it is:
	// by default, chromedp would have the kernel kill it with the daemon.
	options = append(options, chromedp.ModifyCmdFunc(func(*exec.Cmd) {}), chromedp.StartTimeout(startTime))
	root, abort := context.WithCancel(context.Background())
	allocator, waitForExit := chromedp.NewExecAllocator(root, options...)
	// chromedp's log quotes what pages send, which may hold keys.
	silent := chromedp.WithBrowserOption(chromedp.WithBrowserLogf(func(string, ...any) {}))
	life, _ := chromedp.NewContext(allocator, silent) // It ends with root.
	kill := func() {
		abort()
		waitForExit()
	}
	defer context.AfterFunc(ctx, abort)()
	if err := chromedp.Do(life); err != nil {
		kill()
		return session{}, err
	}
	return session{Session: chromedp.FromContext(life).Browser, life: life, close: kill}, nil
}

// openPage opens an empty page in the browser, and returns the id that the page shares with its main frame.
func (s session) openPage(ctx context.Context) (session, cdp.FrameID, error) {
	life, closePage := chromedp.NewContext(s.life, chromedp.WithRuntimeDisabled())
	defer context.AfterFunc(ctx, closePage)()
	if err := chromedp.Do(life); err != nil {
		closePage()
		return session{}, "", err
	}
	target := chromedp.FromContext(life).Target
	page := session{Session: target, life: life, close: closePage}
	// chromedp would keep a copy of each page's tree and styles in the daemon. page.js reads the page in place.
	err := errors.Join(do(ctx, page, css.Disable, cdp.Empty{}), do(ctx, page, dom.Disable, cdp.Empty{}))
	if err != nil {
		closePage()
		return session{}, "", err
	}
	return page, cdp.FrameID(target.TargetID), nil
}

// query runs a command, and returns its result.
func query[P, R any](ctx context.Context, s session, command cdp.Command[P, R], params P) (R, error) {
	result, err := cdp.Call(ctx, s, command, params)
	switch {
	case err == nil:
		return result, nil
	case ctx.Err() != nil:
		return result, context.Cause(ctx)
	case errors.Is(err, context.Canceled): // This is how chromedp reports a lost connection.
		return result, errGone
	case errors.Is(err, chromedp.ErrTargetDetached):
		return result, errCrashed
	}
	return result, fmt.Errorf("%s: %w", command.Method, err)
}

// do runs a command whose result is not needed.
func do[P, R any](ctx context.Context, s session, command cdp.Command[P, R], params P) error {
	_, err := query(ctx, s, command, params)
	return err
}

// doLater runs a command for an event listener, which must not wait. It gives up when the session ends.
// A failure is ignored, since the request, dialog or download in question may already be gone.
func doLater[P, R any](s session, command cdp.Command[P, R], params P) {
	go func() {
		ctx, cancel := context.WithTimeout(s.life, callTime)
		defer cancel()
		_ = do(ctx, s, command, params)
	}()
}
