package matrix

import (
	"context"
	"html"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"

	"github.com/vigil/vigil/internal/channel/platform"
	"github.com/vigil/vigil/pkg/chat"
)

// keycaps stand for a message's buttons, which Matrix lacks.
var keycaps = []string{"1️⃣", "2️⃣", "3️⃣", "4️⃣", "5️⃣", "6️⃣", "7️⃣", "8️⃣", "9️⃣", "🔟"}

// choicesLine ends a message that has buttons, and says how to answer it.
func choicesLine(buttons []chat.Button) string {
	if len(buttons) == 0 {
		return ""
	}
	var choices []string
	for i, button := range buttons {
		choice := html.EscapeString(button.Label)
		if i < len(keycaps) {
			choice = keycaps[i] + " " + choice
		}
		choices = append(choices, choice)
	}
	return "<p>React or reply with: " + strings.Join(choices, " · ") + "</p>"
}

// withoutChoices is a message of the bot's without the line that offers its buttons.
func (m *message) withoutChoices() *message {
	return newMessage(m.MsgType, strings.TrimSuffix(m.FormattedBody, choicesLine(m.Buttons)), nil)
}

// chosen returns the button that a text names by its label, keycap or number, or by a thumb.
func chosen(buttons []chat.Button, text string) (chat.Button, bool) {
	// Apps differ in whether they send an emoji's variation selector.
	bare := func(text string) string { return strings.TrimSpace(strings.ReplaceAll(text, "\ufe0f", "")) }
	said, thumb := bare(text), platform.ThumbAsWord(text)
	// "1" is an answer of its own to "How many?", whose only choice is Skip, or whose choices are numbers.
	byNumber := len(buttons) > 1 && !slices.ContainsFunc(buttons, func(b chat.Button) bool {
		return strings.IndexFunc(b.Label, unicode.IsDigit) == 0
	})
	for i, button := range buttons {
		if strings.EqualFold(said, bare(button.Label)) || strings.EqualFold(thumb, button.Label) ||
			i < len(keycaps) && said == bare(keycaps[i]) ||
			byNumber && strings.TrimSuffix(said, ".") == strconv.Itoa(i+1) {
			return button, true
		}
	}
	if thumb == text || len(buttons) < 2 || !refuses(buttons[len(buttons)-1]) {
		return chat.Button{}, false
	}
	if thumb == "yes" {
		return buttons[0], true
	}
	return buttons[len(buttons)-1], true
}

// refuses reports whether a button is the no of a request for a yes, whose first button is that yes.
func refuses(button chat.Button) bool {
	return strings.HasPrefix(button.Data, "/deny ") || strings.HasPrefix(button.Data, "/reject ")
}

// offerReactions puts the keycaps under a message, so that one tap chooses. The message works without them.
func (d *device) offerReactions(ctx context.Context, in *room, under id.EventID, buttons []chat.Button) {
	for _, key := range keycaps[:min(len(buttons), len(keycaps))] {
		reaction := &event.ReactionEventContent{}
		reaction.RelatesTo.SetAnnotation(under, key)
		err := patiently(ctx, func() error {
			_, err := d.putEvent(ctx, in, key+string(under), event.EventReaction, reaction)
			return err
		})
		if err != nil {
			d.warn("could not offer a reaction", err)
			return
		}
	}
}

// press passes a reaction or a reply on as a press, if its text chooses a button of the message target.
// It reports whether it did.
func (l *listener) press(ctx context.Context, in *room, e *event.Event, target id.EventID, text string) (bool, error) {
	if target == "" {
		return false, nil
	}
	if l.pressed[e.ID] {
		return true, nil
	}
	if admission, err := l.admission(ctx, e.Sender); err != nil || admission != platform.Admitted {
		return false, err
	}
	asked, question, err := l.fetchMessage(ctx, in.id, target)
	if err != nil || question == nil {
		return false, err
	}
	button, ok := chosen(question.Buttons, text)
	if !ok {
		return false, nil
	}
	thread := question.RelatesTo.GetThreadParent()
	answer, settled, err := l.host.Press(ctx, chat.Press{
		Address: in.address(thread), From: in.user(e.Sender), Data: button.Data, Written: time.UnixMilli(e.Timestamp),
	})
	if ctx.Err() != nil {
		return false, ctx.Err()
	}
	l.pressed[e.ID] = true
	if err != nil {
		l.warn("a choice failed", err)
		answer = "That did not work. Please try again."
	}
	if answer != "" {
		l.tell(ctx, in, "answer "+string(e.ID), newNotice(answer, thread, ""))
	}
	if settled && question.MsgType != event.MsgNotice { // A preview is about to be removed.
		l.takeChoicesAway(ctx, in, asked.ID, question)
	}
	return true, nil
}

func (d *device) takeChoicesAway(ctx context.Context, in *room, asked id.EventID, question *message) {
	err := patiently(ctx, func() error {
		return d.edit(ctx, in, "settle "+string(asked), asked, question.withoutChoices())
	})
	if err != nil {
		d.warn("could not take the choices away", err)
	}
}

// tell posts a notice of the channel's own, once for its key.
func (d *device) tell(ctx context.Context, in *room, key string, notice *message) {
	err := patiently(ctx, func() error {
		_, err := d.post(ctx, in, key, notice)
		return err
	})
	if err != nil {
		d.warn("could not post a notice", err)
	}
}
