package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/page"

	"github.com/vigil/vigil/internal/proxy"
	"github.com/vigil/vigil/internal/text/secret"
	"github.com/vigil/vigil/internal/tool"
	"github.com/vigil/vigil/pkg/agent"
	"github.com/vigil/vigil/pkg/llm"
)

// action does what a call asks for. If its result has no text, the page is shown.
type action func(ctx context.Context, v visitor, t *tab, args arguments) (agent.Result, error)

var actions = map[string]action{
	"open": showing(func(ctx context.Context, _ visitor, t *tab, args arguments) error {
		return t.open(ctx, args.URL)
	}),
	"click": showing(func(ctx context.Context, _ visitor, t *tab, args arguments) error {
		return t.click(ctx, args.Element)
	}),
	"press": showing(func(ctx context.Context, _ visitor, t *tab, args arguments) error {
		return t.press(ctx, args.Text)
	}),
	"read":       showing(func(ctx context.Context, _ visitor, t *tab, _ arguments) error { return t.settle(ctx) }),
	"back":       showing(func(ctx context.Context, _ visitor, t *tab, _ arguments) error { return t.back(ctx) }),
	"type":       showing(fill),
	"hover":      showing(hover),
	"upload":     showing(upload),
	"screenshot": screenshot,
	"download":   saveDownloads,
}

// showing makes an action whose result is the page.
func showing(act func(context.Context, visitor, *tab, arguments) error) action {
	return func(ctx context.Context, v visitor, t *tab, args arguments) (agent.Result, error) {
		return agent.Result{}, act(ctx, v, t, args)
	}
}

// keys are the keyboard keys that the model may press. Backspace and the like are left out: with them it could
// shorten a filled-in secret, which would then no longer be masked.
var keys = map[string]struct {
	name string
	code int64
	// acts is set if it can submit or change something.
	acts bool
}{
	"enter": {"Enter", 13, true}, "arrowdown": {"ArrowDown", 40, true}, "arrowup": {"ArrowUp", 38, true},
	"escape": {"Escape", 27, false}, "tab": {"Tab", 9, false},
	"pagedown": {"PageDown", 34, false}, "pageup": {"PageUp", 33, false},
	"home": {"Home", 36, false}, "end": {"End", 35, false},
}

func (t *tab) press(ctx context.Context, name string) error {
	key, known := keys[strings.ToLower(name)]
	if !known {
		return errors.New("give as text one of Enter, Escape, Tab, ArrowDown, ArrowUp, PageDown, PageUp, Home and End")
	}
	var typed string
	if key.name == "Enter" { // It is the character that submits a form.
		typed = "\r"
	}
	pressed := input.DispatchKeyEventParams{Key: key.name, Code: key.name, WindowsVirtualKeyCode: key.code}
	if err := t.keystroke(ctx, pressed, typed); err != nil {
		return err
	}
	return t.settle(ctx)
}

func (t *tab) click(ctx context.Context, element int) error {
	var at *point
	err := t.call(ctx, &at, "aim", element)
	if err == nil && at != nil {
		send := func(kind input.DispatchMouseEventType) error {
			return do(ctx, t.page, input.DispatchMouseEvent, input.DispatchMouseEventParams{
				Type: kind, X: at.X, Y: at.Y, Button: input.MouseButtonLeft, ClickCount: 1,
			})
		}
		err = cmp.Or(t.moveMouse(ctx, *at),
			send(input.DispatchMouseEventTypeMousePressed), send(input.DispatchMouseEventTypeMouseReleased))
	}
	if err != nil {
		return err
	}
	return t.settle(ctx)
}

func (t *tab) back(ctx context.Context) error {
	history, err := query(ctx, t.page, page.GetNavigationHistory, cdp.Empty{})
	if err != nil {
		return err
	}
	if history.CurrentIndex < 1 || history.Entries[history.CurrentIndex-1].URL == "about:blank" {
		return errors.New("there is no earlier page")
	}
	earlier := page.NavigateToHistoryEntryParams{EntryID: history.Entries[history.CurrentIndex-1].ID}
	if err := do(ctx, t.page, page.NavigateToHistoryEntry, earlier); err != nil {
		return err
	}
	return t.settle(ctx)
}

func fill(ctx context.Context, v visitor, t *tab, args arguments) error {
	if err := secret.RefusePlaceholder(args.Text); err != nil {
		return err
	}
	origin := v.shown().Origin
	text, isKey, err := v.textFor(args.Text, origin)
	if err != nil {
		return err
	}
	// A key's value is never struck, since keystrokes go wherever the page has moved the focus.
	var byKeys bool
	err = t.call(ctx, &byKeys, "fill", args.Element, text, isKey, origin, !isKey && fitsKeystrokes(text))
	if err == nil && byKeys {
		err = t.strike(ctx, text)
	}
	if err != nil {
		return err
	}
	if args.Submit {
		return t.press(ctx, "enter")
	}
	return t.settle(ctx)
}

var keyName = regexp.MustCompile(`^\$\{?[A-Z]+_[A-Z0-9_]+\}?$`)

// textFor returns a key's value in place of its name, if the origin is among its hosts, and any other text as it is.
func (v visitor) textFor(text, origin string) (_ string, isKey bool, _ error) {
	i := slices.IndexFunc(v.Keys, func(k proxy.Key) bool {
		return slices.Contains([]string{"$" + k.Name, "${" + k.Name + "}", k.Placeholder}, strings.TrimSpace(text))
	})
	if i < 0 {
		if keyName.MatchString(text) { // Sent as a password, it would count as a failed login.
			return "", false, fmt.Errorf("you have no key %s; the owner can add it under credentials", text)
		}
		return text, false, nil
	}
	key := v.Keys[i]
	site, err := url.Parse(origin)
	if err != nil || len(proxy.Keys{key}.For(site)) == 0 {
		return "", false, fmt.Errorf("%s is not among the hosts of the key %s", origin, key.Name)
	}
	allowsHTTP := func(h proxy.Host) bool { return h.AllowHTTP && h.Name == site.Hostname() }
	if site.Scheme != "https" && !slices.ContainsFunc(key.Hosts, allowsHTTP) {
		return "", false, fmt.Errorf("%s is not typed into a page that came over plain HTTP; open it with https://",
			key.Name)
	}
	return key.Value, true, nil
}

func screenshot(ctx context.Context, v visitor, t *tab, args arguments) (agent.Result, error) {
	seen, err := v.look(ctx, t)
	if err != nil {
		return agent.Result{}, err
	}
	if v.mask.Mask(seen.HTML) != seen.HTML {
		return agent.Result{}, errors.New("the page shows a key, which a picture could not hide; read it as text")
	}
	asJPEG := page.CaptureScreenshotParams{Format: page.CaptureScreenshotFormatJpeg}
	shot, err := query(ctx, t.page, page.CaptureScreenshot, asJPEG)
	if err != nil {
		return agent.Result{}, err
	}
	image, err := tool.Image(ctx, shot.Data)
	result := agent.Result{Text: "A screenshot of what is in view.", Images: []llm.Image{image}}
	if err == nil && args.Path != "" {
		result.Text += " It is saved, as a JPEG, in " + args.Path + "."
		err = v.save(args.Path, shot.Data)
	}
	return result, err
}

var errNoFiles = errors.New("you may not save files, as you do not have write_file")

// mayCreate returns an error unless a new file may be saved under a name.
func (v visitor) mayCreate(name string) error {
	if v.Files == nil {
		return errNoFiles
	}
	if _, err := v.Files.Stat(name); err == nil || strings.HasSuffix(name, "/") {
		return fmt.Errorf("%s exists already or is a folder; give the path of a new file", name)
	}
	return nil
}

// save never replaces a file.
func (v visitor) save(name string, data []byte) error {
	if err := v.mayCreate(name); err != nil {
		return err
	}
	if v.BeforeSave != nil {
		if err := v.BeforeSave(name); err != nil {
			return err
		}
	}
	return v.Files.WriteFile(name, data)
}

func saveDownloads(ctx context.Context, v visitor, t *tab, args arguments) (result agent.Result, err error) {
	if v.Files == nil {
		return result, errNoFiles
	}
	if args.Path != "" { // Before the click, which a site may honour only once.
		if err := v.mayCreate(args.Path); err != nil {
			return result, err
		}
	}
	if args.opens() || args.clicks() {
		if err := v.beginDownload(ctx, t, args); err != nil {
			return result, err
		}
	}
	files := t.takeDownloads()
	if len(files) == 0 {
		return result, errors.New("no file has come; read the page, " +
			"and if one is still to come, use download again with no url or element")
	}
	for _, d := range files {
		defer t.process.discard(d)
	}
	for i, d := range files {
		name := args.Path
		if name == "" || i > 0 {
			name = v.freeName(d.name)
		}
		data, err := t.process.content(ctx, d)
		if err == nil {
			err = v.save(name, data)
		}
		if err != nil {
			return result, fmt.Errorf("%s%s: %w", result.Text, d.name, err)
		}
		result.Text += fmt.Sprintf("Saved %s (%d bytes).\n", name, len(data))
	}
	return result, nil
}

func (v visitor) beginDownload(ctx context.Context, t *tab, args arguments) (err error) {
	for _, unasked := range t.takeDownloads() {
		t.process.discard(unasked)
	}
	if args.clicks() {
		err = t.click(ctx, args.Element)
	} else {
		err = t.open(ctx, args.URL)
	}
	t.mu.Lock()
	begun, status := len(t.downloads) > 0, t.status
	t.mu.Unlock()
	switch {
	case err != nil || begun:
		return err
	case status >= 400:
		return fmt.Errorf("the site answered with HTTP %d", status)
	}
	if err := t.call(ctx, nil, "save"); err != nil {
		return err
	}
	return t.settle(ctx)
}

// freeName returns a path in downloads/ that no file has.
func (v visitor) freeName(name string) string {
	ext := path.Ext(name)
	for n, free := 2, "downloads/"+name; ; n++ {
		if _, err := v.Files.Stat(free); err != nil {
			return free
		}
		free = fmt.Sprintf("downloads/%s-%d%s", strings.TrimSuffix(name, ext), n, ext)
	}
}
