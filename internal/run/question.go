package run

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/vigil/vigil/internal/channel/markup"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/agent"
)

// These keep a question to one message with its buttons, on every platform. Lengths are in characters.
const (
	maxQuestion     = 1500
	maxChoices      = 10
	maxChoiceLength = 80
)

// QuestionKind names the kind of request that ask_user makes.
const QuestionKind = "question"

var questionKind = RequestKind{Name: QuestionKind, Question: true, Buttons: []Button{{"Skip", "deny"}},
	OnAnswer: func(_ *store.Tx, q store.Request) (string, error) {
		if q.Verdict == store.Denied {
			return "Skipped.", nil
		}
		return "", nil
	}}

type askArgs struct {
	Question string   `json:"question"`
	Choices  []string `json:"choices,omitempty" jsonschema:"short answers to offer as buttons"`
}

func (a *active) askTool() agent.Tool {
	const description = "Ask the user, and wait for the answer. Only for what you cannot find out or decide yourself."
	tool := agent.NewTool("ask_user", description, func(ctx context.Context, args askArgs) (agent.Result, error) {
		question := strings.TrimSpace(args.Question)
		choices := slices.DeleteFunc(args.Choices, func(choice string) bool { return strings.TrimSpace(choice) == "" })
		tooLong := func(choice string) bool { return utf8.RuneCountInString(choice) > maxChoiceLength }
		switch {
		case question == "" || utf8.RuneCountInString(question) > maxQuestion:
			return agent.Result{}, fmt.Errorf("give a question of at most %d characters; send any background "+
				"with message first", maxQuestion)
		case len(choices) > maxChoices || slices.ContainsFunc(choices, tooLong):
			return agent.Result{}, fmt.Errorf("give at most %d choices, of at most %d characters each",
				maxChoices, maxChoiceLength)
		}
		request, err := a.Ask(store.Request{Kind: questionKind.Name, Key: agent.InvocationFrom(ctx).Key(),
			Title: fmt.Sprintf("“%s” asks:", markup.Phrase(a.Label)), Subject: question, Choices: choices})
		if request.Verdict == store.Answered {
			return agent.Text("The user answered: " + request.Answer), err
		}
		return agent.Text("There was no answer. " +
			"Do not ask again: do what you can without it, and say what is left open."), err
	})
	tool.Repeatable = true
	tool.Traits = agent.Always(agent.Traits{Blocks: true})
	return tool
}
