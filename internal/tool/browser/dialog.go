package browser

import (
	"context"
	"encoding/json"
	"errors"
	"html"

	"github.com/chromedp/cdproto/page"

	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/pkg/agent"
)

// A dialog stops its page, and so cannot wait for an owner. A question is therefore answered with Cancel at first.
// The model may then make its call again with confirm, which passes the gate, and answers that one question with OK.

// maxQuestion is how much of a question an owner is shown.
const maxQuestion = 2000

// maxLabel is how much of an element's label an owner is shown.
const maxLabel = 60

// preview shows the question that a call would confirm, or else names the element that it would click or fill.
func (v visitor) preview(_ context.Context, raw json.RawMessage) (none agent.Preview, _ error) {
	args, err := agent.DecodeArgs[arguments](raw)
	shown := v.shown()
	switch {
	case err != nil:
		return none, err
	case !args.Confirm:
		return agent.Preview{Note: v.describe(args, shown)}, nil
	case !args.clicks() && args.Action != "press": // The owner would not see a URL or a text that went with it.
		return none, errors.New("confirm goes only with click or press")
	case shown.question == "":
		return none, errors.New("the page has asked nothing; call without confirm first")
	}
	text := clip.Short(v.mask.Mask(shown.question), maxQuestion)
	return agent.Preview{Act: agent.Confirms, Text: text, Note: shown.Origin}, nil
}

// describe names a click or a typed text by its element's label, which is the page's own claim.
func (v visitor) describe(args arguments, shown view) string {
	label := clip.Line(v.mask.Mask(html.UnescapeString(shown.Labels[args.Element])), maxLabel)
	switch {
	case label != "" && args.clicks():
		return "a click on “" + label + "”"
	case label != "" && args.Action == "type":
		return "the text below, in “" + label + "”"
	}
	return ""
}

// answer reports whether a dialog gets OK, and tells the model of it.
func (t *tab) answer(dialog *page.EventJavascriptDialogOpening) (ok bool) {
	said := "“" + clip.Line(dialog.Message, 300) + "”"
	switch dialog.Type {
	case page.DialogTypeAlert:
		t.note("The page said " + said + ".")
		return true
	case page.DialogTypeBeforeunload: // The model has chosen to leave.
		return true
	}
	question := "“" + dialog.Message + "”"
	t.mu.Lock()
	ok = t.allowed == question
	t.allowed, t.question = "", ""
	if !ok {
		t.question = question
	}
	t.mu.Unlock()
	if ok {
		t.note("The page asked " + said + ", and was answered with OK.")
	} else {
		t.note("The page asked " + said + ", and was answered with Cancel. " +
			"If the user wants OK, click or press again with confirm set, and they are asked.")
	}
	return ok
}

// allow has one question answered with OK, once.
func (t *tab) allow(question string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.allowed = question
}

func (t *tab) lastQuestion() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.question
}
