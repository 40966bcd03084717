package run

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/internal/channel/markup"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/pkg/chat"
)

var errNotOpen = errors.New("that request is no longer open; /approvals lists those that are")

// Decision is what a person says to a request.
type Decision string

// The decisions.
const (
	Allow  Decision = "allow"
	Always Decision = "always"
	Deny   Decision = "deny"
)

// Decisions gives the meaning of each word that a Button may have as its Command.
var Decisions = map[string]Decision{
	"allow": Allow, "accept": Allow,
	"always": Always, "allowwatch": Always,
	"deny": Deny, "reject": Deny,
}

// findRequest returns the request with an id, or the one that the run with that id waits for, if it still
// takes an answer.
func findRequest(db *store.Reader, id string) (store.Request, error) {
	id = strings.ToLower(id)
	q, err := db.Request(id)
	if errors.Is(err, store.ErrNotFound) {
		q, err = db.OpenRequestOf(id)
	}
	open := q.Verdict == store.Pending || q.Verdict == store.Denied && q.Run == ""
	expired := !q.Expires.IsZero() && time.Now().After(q.Expires)
	if errors.Is(err, store.ErrNotFound) || err == nil && (!open || expired) {
		return store.Request{}, errNotOpen
	}
	return q, err
}

// Decide gives a request a person's verdict. No tool leads here.
func (c Control) Decide(id string, d Decision) (string, error) {
	e, tx := c.runs.Engine, c.runs.tx
	q, err := findRequest(tx.Reader, id)
	if err == nil && q.ID != strings.ToLower(id) {
		// A run's id is refused, because the run may by now be asking something that the person has not seen.
		q, err = store.Request{}, errNotOpen
	}
	kind := e.kinds[q.Kind]
	switch {
	case kind.Question:
		_, err = c.runs.find(q.Run)
	case !c.caller.Owner:
		err = errors.New("only an owner can do that")
	}
	switch {
	case errors.Is(err, errNotOpen): // Not an error, so that its buttons are taken away.
		return "That request is no longer open.", nil
	case err != nil:
		return "", err
	case !slices.ContainsFunc(kind.Buttons, func(b Button) bool { return Decisions[b.Command] == d }):
		return "", fmt.Errorf("answer that request with %s", e.answerCommands(q))
	}
	q.Verdict = store.Allowed
	if d == Deny {
		q.Verdict = store.Denied
	}
	reply, err := e.settle(tx, q)
	switch {
	case err != nil:
		return "", err
	case d == Always:
		q.Always.ID = q.ID
		if q.Always.Subject != "" {
			err = tx.AllowAlways(q.Always)
		}
		const allowed = "Allowed, and from now on without asking."
		err = errors.Join(err, tx.RecordOutcome(q, cmp.Or(reply, allowed)))
		return cmp.Or(reply, allowed+" /approvals takes that back."), err
	case d == Allow:
		return cmp.Or(reply, "Allowed."), nil
	case q.Run == "":
		return cmp.Or(reply, "Denied.") + " If you change your mind: " + e.buttons(q)[0].Data, nil
	}
	return cmp.Or(reply, "Denied."), nil
}

// Requests is all that waits for a person, and all that is allowed for good.
type Requests struct {
	Open          []OpenRequest      `json:"open"`
	AlwaysAllowed []store.Permission `json:"always_allowed"`
}

// OpenRequest is a request as it is shown, with what cannot be seen in its subject spelled out.
type OpenRequest struct {
	store.Request
	// Buttons hold the commands that answer it. A question also takes "/answer ID text".
	Buttons  []chat.Button `json:"buttons"`
	Question bool          `json:"question,omitempty"`
	// Offers are the decisions that it takes, and Commands says what to type in place of a button.
	Offers   []Button `json:"-"`
	Commands string   `json:"-"`
}

// Requests returns all that waits for a person, and all that is allowed for good. It is for an owner's eyes.
func (e *Engine) Requests(db *store.Reader) (Requests, error) {
	list := Requests{Open: []OpenRequest{}, AlwaysAllowed: []store.Permission{}}
	open, openErr := db.OpenRequests()
	for _, q := range open {
		question := e.kinds[q.Kind].Question
		if !question {
			q.Subject = markup.VisibleLines(q.Subject)
		}
		list.Open = append(list.Open, OpenRequest{
			Request: q, Buttons: e.buttons(q), Question: question,
			Offers: e.kinds[q.Kind].Buttons, Commands: e.answerCommands(q),
		})
	}
	always, err := db.AlwaysAllowed()
	for _, p := range always {
		p.Subject = markup.VisibleLines(e.Secrets.Mask(p.Subject))
		list.AlwaysAllowed = append(list.AlwaysAllowed, p)
	}
	return list, errors.Join(openErr, err)
}

// findQuestion is findRequest for a question whose run the controller may steer.
func (c controller) findQuestion(id string) (store.Request, error) {
	q, err := findRequest(c.tx.Reader, id)
	if err == nil {
		_, err = c.find(q.Run)
	}
	if q.ID != "" && !c.kinds[q.Kind].Question {
		err = errors.New("that is no question: only an owner can answer it, in person, with its buttons or the " +
			"commands in /approvals")
	}
	return q, err
}

// answer gives a question its answer.
func (c controller) answer(id, text string) (string, error) {
	if c.background {
		return "", errors.New("only the user can answer a question, in person or through their chat")
	}
	if strings.TrimSpace(text) == "" {
		return "", errors.New("give the question's id, and then the answer")
	}
	q, err := c.findQuestion(id)
	if err != nil {
		return "", err
	}
	if err := c.tx.ExposeRun(q.Run, c.exposure); err != nil { // A chat's model can pass on an answer.
		return "", err
	}
	q.Verdict, q.Answer = store.Answered, text
	reply, err := c.settle(c.tx, q)
	return cmp.Or(reply, "Passed on: "+clip.Line(text, 100)), err
}

// choose answers with the nth choice. It is separate from answer, where "2" may be the answer itself.
func (c controller) choose(id string, n int) (string, error) {
	q, err := c.findQuestion(id)
	if errors.Is(err, errNotOpen) {
		return "That question is no longer open.", nil
	}
	if err != nil {
		return "", err
	}
	if n < 1 || n > len(q.Choices) {
		return "", fmt.Errorf("there is no such choice; use %s", c.answerCommands(q))
	}
	return c.answer(id, q.Choices[n-1])
}
