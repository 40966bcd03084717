package run

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/vigil/vigil/internal/api/command"
	"github.com/vigil/vigil/internal/channel/markup"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/pkg/chat"
)

const requestsListed = 40

var errNotOpen = errors.New("that request is no longer open; /approvals lists those that are")

// decision is what a command says to a request.
type decision struct {
	verdict store.Verdict
	always  bool
}

// decisions holds the commands that decide a request. Those that say the same can stand for each other.
var decisions = map[string]decision{
	"allow": {store.Allowed, false}, "accept": {store.Allowed, false},
	"always": {store.Allowed, true}, "allowwatch": {store.Allowed, true},
	"deny": {store.Denied, false}, "reject": {store.Denied, false},
}

// RequestCommands list and answer requests of every kind.
func (e *Engine) RequestCommands() command.Table {
	table := command.Table{
		command.New("approvals", "[forget ID]", "List what waits for you, and what is always allowed", e.listRequests).ReadOnlyAlone().ForOwners(),
		command.New("answer", "ID text", "Answer a question", func(c command.Call) (command.Answer, error) {
			return answer(e.controllerFor(c).answer(command.Cut(c.Args)))
		}).Hidden(),
		command.New("choose", "ID NUMBER", "Answer a question with one of its choices", func(c command.Call) (command.Answer, error) {
			return answer(e.controllerFor(c).choose(command.Cut(c.Args)))
		}).Hidden(),
	}
	for _, name := range slices.Sorted(maps.Keys(decisions)) {
		table = append(table, command.New(name, "ID", "Answer a request", func(c command.Call) (command.Answer, error) {
			return answer(e.decide(c, decisions[name]))
		}).Hidden())
	}
	return table
}

// findRequest returns the request with an id, or the one that the run with that id waits for, if it still takes an answer.
func findRequest(db *store.Reader, id string) (store.Request, error) {
	id = strings.ToLower(id)
	q, err := db.Request(id)
	if errors.Is(err, store.ErrNotFound) {
		q, err = db.OpenRequestOf(id)
	}
	open := q.Verdict == store.Pending || q.Verdict == store.Denied && q.Run == ""
	if errors.Is(err, store.ErrNotFound) || err == nil && (!open || !q.Expires.IsZero() && time.Now().After(q.Expires)) {
		return store.Request{}, errNotOpen
	}
	return q, err
}

// decide gives a request a person's verdict. No tool leads here.
func (e *Engine) decide(c command.Call, d decision) (string, error) {
	q, err := findRequest(c.Tx.Reader, c.Args)
	if err == nil && q.ID != strings.ToLower(c.Args) { // A run's id would stand for whatever it has asked by now, unseen.
		q, err = store.Request{}, errNotOpen
	}
	kind := e.kinds[q.Kind]
	switch {
	case kind.Question:
		_, err = e.controllerFor(c).find(q.Run)
	case !c.Caller.Owner:
		err = errors.New("only an owner can do that")
	}
	switch {
	case errors.Is(err, errNotOpen): // Not an error, so that its buttons are taken away.
		return "That request is no longer open.", nil
	case err != nil:
		return "", err
	case !slices.ContainsFunc(kind.Buttons, func(b Button) bool { return decisions[b.Command] == d }):
		return "", fmt.Errorf("answer that request with %s", e.answerCommands(q))
	}
	q.Verdict = d.verdict
	reply, err := e.settle(c.Tx, q)
	switch {
	case err != nil:
		return "", err
	case d.always:
		if q.Always.ID = q.ID; q.Always.Subject != "" {
			err = c.Tx.AllowAlways(q.Always)
		}
		return cmp.Or(reply, "Allowed, and from now on without asking. /approvals takes that back."), err
	case d.verdict == store.Allowed:
		return cmp.Or(reply, "Allowed."), nil
	case q.Run == "":
		return cmp.Or(reply, "Denied.") + " If you change your mind: " + e.buttons(q)[0].Data, nil
	}
	return cmp.Or(reply, "Denied."), nil
}

// Requests is the data of the approvals command.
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
		list.Open = append(list.Open, OpenRequest{q, e.buttons(q), question})
	}
	always, err := db.AlwaysAllowed()
	for _, p := range always {
		p.Subject = markup.VisibleLines(e.Secrets.Mask(p.Subject))
		list.AlwaysAllowed = append(list.AlwaysAllowed, p)
	}
	return list, errors.Join(openErr, err)
}

func (e *Engine) listRequests(c command.Call) (command.Answer, error) {
	if c.Caller.Group {
		return command.Answer{}, errors.New("ask me that in a private chat")
	}
	if word, id := command.Cut(c.Args); word != "" {
		if word == "forget" {
			if found, err := c.Tx.ForgetPermission(id); err != nil || found {
				return command.Answer{Text: "Forgotten. I will ask again next time."}, err
			}
		}
		return command.Answer{}, errors.New("use /approvals forget ID, with an id from /approvals")
	}
	list, err := e.Requests(c.Tx.Reader)
	var lines []string
	for _, q := range list.Open[:min(len(list.Open), requestsListed)] {
		shown := strings.Join(slices.DeleteFunc([]string{q.Title, q.Subject, q.Reason}, func(s string) bool { return s == "" }), "\n")
		lines = append(lines, "Waiting for "+e.answerCommands(q.Request)+":\n  "+strings.ReplaceAll(shown, "\n", "\n  "))
	}
	if more := len(list.Open) - requestsListed; more > 0 {
		lines = append(lines, fmt.Sprintf("%d more are open.", more))
	}
	for _, p := range list.AlwaysAllowed {
		lines = append(lines, fmt.Sprintf("Always allowed, id %s (%s):\n  %s", p.ID, p.Scope, clip.Line(p.Subject, 200)))
	}
	if len(lines) == 0 {
		return command.Answer{Text: "No request is open, and no command is always allowed.", Data: list}, err
	}
	return command.Answer{Text: strings.Join(lines, "\n"), Columns: true, Data: list}, err
}

// findQuestion is findRequest for a question whose run the controller may steer.
func (c controller) findQuestion(id string) (store.Request, error) {
	q, err := findRequest(c.tx.Reader, id)
	if err == nil {
		_, err = c.find(q.Run)
	}
	if q.ID != "" && !c.kinds[q.Kind].Question {
		err = errors.New("that is no question: only an owner can answer it, in person, with its buttons or the commands in /approvals")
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
	q.Verdict, q.Answer = store.Answered, text
	reply, err := c.settle(c.tx, q)
	return cmp.Or(reply, "Passed on: "+clip.Line(text, 100)), err
}

// choose is a choice's button. Its number is apart from /answer, where "2" may well be the answer itself.
func (c controller) choose(id, number string) (string, error) {
	q, err := c.findQuestion(id)
	if errors.Is(err, errNotOpen) {
		return "That question is no longer open.", nil
	}
	if err != nil {
		return "", err
	}
	n, _ := strconv.Atoi(number)
	if n < 1 || n > len(q.Choices) {
		return "", fmt.Errorf("there is no such choice; use %s", c.answerCommands(q))
	}
	return c.answer(id, q.Choices[n-1])
}
