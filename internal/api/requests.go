package api

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/clip"
)

const requestsListed = 40

// The operations on what waits for a person. Who may answer depends on the request, so the engine checks that.
var (
	ListRequests   = Declare[None]("requests", PrivateOwner, Reads, requestsInWords)
	Decide         = Declare[Verdict]("decide", Anyone, Writes, Said)
	AnswerQuestion = Declare[TextFor]("answer", Anyone, Writes, Said)
	Choose         = Declare[Choice]("choose", Anyone, Writes, Said)
	// Forget takes back an "always".
	Forget = Declare[ByID]("forget", PrivateOwner, Writes, Said)
)

// Verdict is a person's decision on a request.
type Verdict struct {
	ID       string       `json:"id"`
	Decision run.Decision `json:"decision"`
	// OnlyIfOpen makes it an error if the request has been closed. Without it the answer only says so, and a held
	// change that was rejected can still be accepted.
	OnlyIfOpen bool `json:"only_if_open,omitempty"`
}

// Choice is one of a question's choices, which count from 1.
type Choice struct {
	ID     string `json:"id"`
	Number int    `json:"number"`
	// OnlyIfOpen is as in a Verdict.
	OnlyIfOpen bool `json:"only_if_open,omitempty"`
}

var errForgetUsage = errors.New("use /approvals forget ID, with an id from /approvals")

// AddRequests adds the operations on what waits for a person.
func (s *Service) AddRequests() {
	Handle(s, ListRequests, func(c Call, _ None) (run.Requests, error) { return s.Engine.Requests(c.Tx.Reader) })
	Handle(s, Decide, s.decide)
	Handle(s, Choose, s.choose)
	Handle(s, AnswerQuestion, func(c Call, r TextFor) (Message, error) {
		return Say(s.control(c).Answer(r.ID, r.Text))
	})
	Handle(s, Forget, forget)
	const help = "List what waits for you, and what is always allowed"
	s.AddCommands(
		Command{"approvals [forget ID]", help, ListRequests.Info, parseApprovals},
		AnswerQuestion.Slash("answer ID text", "", idAndText),
		Choose.Slash("choose ID NUMBER", "", parseChoice),
	)
	for name, decision := range run.Decisions {
		parse := func(id string) Verdict { return Verdict{ID: id, Decision: decision} }
		s.AddCommands(Decide.Slash(name+" ID", "", parse))
	}
}

func (s *Service) decide(c Call, r Verdict) (Message, error) {
	if err := checkOpen(c, r.ID); r.OnlyIfOpen && err != nil {
		return Message{}, err
	}
	return Say(s.control(c).Decide(r.ID, r.Decision))
}

func (s *Service) choose(c Call, r Choice) (Message, error) {
	if err := checkOpen(c, r.ID); r.OnlyIfOpen && err != nil {
		return Message{}, err
	}
	return Say(s.control(c).Choose(r.ID, r.Number))
}

func checkOpen(c Call, id string) error {
	q, err := c.Tx.Request(id)
	if errors.Is(err, store.ErrNotFound) || err == nil && q.Verdict != store.Pending {
		return errors.New("that request is no longer open, so this answer changed nothing")
	}
	return err
}

func parseApprovals(args string) (Request, error) {
	switch word, id := Cut(args); word {
	case "":
		return ListRequests.With(None{}), nil
	case "forget":
		return Forget.With(ByID{id}), nil
	}
	return Request{}, errForgetUsage
}

func parseChoice(args string) Choice {
	id, word := Cut(args)
	number, _ := strconv.Atoi(word) // There is no choice 0, and the answer to that says what there is.
	return Choice{ID: id, Number: number}
}

func forget(c Call, r ByID) (Message, error) {
	found, err := c.Tx.ForgetPermission(r.ID)
	if err == nil && !found {
		err = errForgetUsage
	}
	return Say("Forgotten. I will ask again next time.", err)
}

func requestsInWords(_ Call, list run.Requests) Words {
	var lines []string
	for _, q := range list.Open[:min(len(list.Open), requestsListed)] {
		parts := slices.DeleteFunc([]string{q.Title, q.Subject, q.Reason}, func(s string) bool { return s == "" })
		shown := strings.Join(parts, "\n")
		lines = append(lines, "Waiting for "+q.Commands+":\n  "+strings.ReplaceAll(shown, "\n", "\n  "))
	}
	if more := len(list.Open) - requestsListed; more > 0 {
		lines = append(lines, fmt.Sprintf("%d more are open.", more))
	}
	for _, p := range list.AlwaysAllowed {
		subject := clip.Line(p.Subject, 200)
		lines = append(lines, fmt.Sprintf("Always allowed, id %s (%s):\n  %s", p.ID, p.Scope, subject))
	}
	if len(lines) == 0 {
		return Words{Text: "No request is open, and no command is always allowed."}
	}
	return Words{Text: strings.Join(lines, "\n"), Columns: true}
}
