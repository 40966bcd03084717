package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"mime"
	"path"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/chromedp/cdproto/input"
)

const (
	// maxKeystrokes is the longest text that is typed key by key. A longer one is put in at once, as if pasted.
	maxKeystrokes = 200
	maxUpload     = 25 << 20
)

type point struct{ X, Y float64 }

func (t *tab) moveMouse(ctx context.Context, to point) error {
	return do(ctx, t.page, input.DispatchMouseEvent, input.DispatchMouseEventParams{
		Type: input.DispatchMouseEventTypeMouseMoved, X: to.X, Y: to.Y,
	})
}

// hover takes a text as well as a number, since nothing shows which elements a script watches for the mouse.
func hover(ctx context.Context, _ visitor, t *tab, args arguments) error {
	var at point
	if err := t.call(ctx, &at, "locate", args.Element, args.Text); err != nil {
		return err
	}
	if err := t.moveMouse(ctx, at); err != nil {
		return err
	}
	return t.settle(ctx)
}

func fitsKeystrokes(text string) bool {
	return text != "" && utf8.RuneCountInString(text) <= maxKeystrokes && !strings.ContainsFunc(text, unicode.IsControl)
}

// keystroke presses a key, which types text if there is any, and lets it go.
func (t *tab) keystroke(ctx context.Context, key input.DispatchKeyEventParams, text string) error {
	down, up := key, key
	down.Type, down.Text, up.Type = input.DispatchKeyEventTypeKeyDown, text, input.DispatchKeyEventTypeKeyUp
	return cmp.Or(do(ctx, t.page, input.DispatchKeyEvent, down), do(ctx, t.page, input.DispatchKeyEvent, up))
}

// strike types text into what has the focus, with the events that a keyboard would cause.
func (t *tab) strike(ctx context.Context, text string) error {
	for _, r := range text {
		key := input.DispatchKeyEventParams{Key: string(r)}
		if r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r) || r == ' ') {
			key.WindowsVirtualKeyCode = int64(unicode.ToUpper(r))
		}
		if err := t.keystroke(ctx, key, string(r)); err != nil {
			return err
		}
	}
	return nil
}

// upload hands the page a file's content. The browser is never given a path, so it opens nothing past the sandbox.
func upload(ctx context.Context, v visitor, t *tab, args arguments) error {
	switch {
	case v.Uploads == nil:
		return errors.New("you may not upload files, as you do not have read_file")
	case args.Element == 0 || args.Path == "":
		return errors.New("give the number of a file element, and the file's path")
	}
	data, err := v.Uploads.ReadFile(args.Path, maxUpload)
	if err != nil {
		return err
	}
	if text := string(data); v.mask.Mask(text) != text || v.Secrets != nil && v.Secrets.Mask(text) != text {
		return fmt.Errorf("%s holds one of Vigil's keys or passwords, so it cannot be uploaded", args.Path)
	}
	kind, _, _ := strings.Cut(mime.TypeByExtension(path.Ext(args.Path)), ";")
	if err := t.call(ctx, nil, "upload", args.Element, path.Base(args.Path), kind, data, v.shown().Origin); err != nil {
		return err
	}
	return t.settle(ctx)
}
