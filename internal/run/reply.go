package run

import (
	"errors"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/channel/platform"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/chat"
)

// ReplyCommand returns the slash command that a reply to an open request stands for, or "" for an ordinary message.
// A question takes any text. Another request takes only the label of one of its buttons, yes or no, or a thumb.
// What is left, such as a voice note, goes to the chat's model, which can pass on an answer but decides nothing.
func (e *Engine) ReplyCommand(tx *store.Tx, from access.Identity, m chat.Incoming) (string, error) {
	if len(m.Offered) == 0 || m.Forwarded || len(m.Attachments) > 0 || strings.TrimSpace(m.Text) == "" {
		return "", nil
	}
	q, err := e.requestBehind(tx.Reader, m.Offered[0])
	if errors.Is(err, errNotOpen) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	if !e.kinds[q.Kind].Question {
		return e.chosenButton(q, m.Text), nil
	}
	c := controller{Engine: e, tx: tx, may: from.UserControls, in: from.Chat}
	if _, err := c.findQuestion(q.ID); err != nil {
		return "", nil //nolint:nilerr // The question is somebody else's, so the message is an ordinary one.
	}
	return "/answer " + q.ID + " " + m.Text, nil
}

// IsSettled reports whether a button answers a request that waits no longer.
func (e *Engine) IsSettled(db *store.Reader, button chat.Button) bool {
	words := strings.Fields(strings.TrimPrefix(button.Data, "/"))
	if len(words) < 2 || words[0] != "choose" && Decisions[words[0]] == "" {
		return false
	}
	q, err := db.Request(words[1])
	return errors.Is(err, store.ErrNotFound) || err == nil && q.Verdict != store.Pending
}

// requestBehind returns the open request that has a button, or errNotOpen.
// A button such as Stop or Undo names a run, and does not lead to what that run is asking.
func (e *Engine) requestBehind(db *store.Reader, button chat.Button) (store.Request, error) {
	words := strings.Fields(button.Data)
	if len(words) < 2 {
		return store.Request{}, errNotOpen
	}
	q, err := findRequest(db, words[1])
	if err == nil && !slices.ContainsFunc(e.buttons(q), func(b chat.Button) bool { return b.Data == button.Data }) {
		return store.Request{}, errNotOpen
	}
	return q, err
}

// chosenButton returns the command of the button that text plainly names, or "".
// Yes is the first button, as the request's message says.
func (e *Engine) chosenButton(q store.Request, text string) string {
	said := strings.ToLower(strings.TrimRight(strings.TrimSpace(platform.ThumbAsWord(text)), ".!"))
	said = strings.ReplaceAll(said, "’", "'") // Phones curl the one in "Don't send".
	for i, button := range e.kinds[q.Kind].Buttons {
		denies := Decisions[button.Command] == Deny
		if said == strings.ToLower(button.Label) || said == "yes" && i == 0 && !denies || said == "no" && denies {
			return button.data(q)
		}
	}
	return ""
}
