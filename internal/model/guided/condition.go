package guided

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/vigil/vigil/pkg/llm"
)

// findingLength bounds what a model writes on its way to a yes or no.
const findingLength = 160

// conditionExamples teach the one thing that a small model misses: which side of a condition asks for something.
const conditionExamples = `Examples:
"Tell me what is in a.txt" {"if":"none"}
"Warn me if the tank is low" {"if":"the tank is low","then":"do it"}
"Say nothing if the door is shut" {"if":"the door is shut","then":"do not"}
"Keep quiet unless it rains" {"if":"it rains","then":"do it"}
"Call me unless the shop is open" {"if":"the shop is open","then":"do not"}
"Sum up a.txt and save it" {"if":"none"}
`

// quiet reports whether a run that nobody waits for has nothing to tell: nothing failed, and each task
// was handed on or has a condition that calls for silence. In doubt the user is told.
func (s *step) quiet(ctx context.Context) (bool, error) {
	if s.Silence == "" || len(s.failures())+len(s.Undone)+len(s.unfinished()) > 0 {
		return false, nil
	}
	for _, task := range s.openTasks() {
		firstLine, _, _ := strings.Cut(task, "\n")
		if tell, err := s.called(ctx, firstLine, "telling the user"); err != nil || tell {
			return false, err
		}
	}
	return true, nil
}

// wanted reports whether the step under way is to be taken. One that acts on what was read may have a condition.
func (s *step) wanted(ctx context.Context, a action) (bool, error) {
	if s.Doing.Doubtful {
		question := "Does the request ask for that in " + s.Doing.File + ` too? Give {"answer": "yes" or "no"}`
		answer, err := s.askOneOf(ctx, question, "yes", "no")
		s.Doing.Doubtful = false
		if answer != "yes" {
			s.Skipped = append(s.Skipped, s.Doing)
		}
		return answer == "yes", err
	}
	onlyRead := !slices.ContainsFunc(s.done, func(r record) bool { return r.effect() != llm.Reads })
	onlyPrepared := len(s.done) == 1 && len(a.forms) > 0 && a.forms[0].Needs == s.done[0].name && !a.onFiles()
	acts := a.effect() != llm.Reads && a.effect() != llm.Delegates
	if !acts || len(s.done) == 0 || !onlyRead || onlyPrepared || s.Doing.Retry {
		return true, nil
	}
	wanted, err := s.called(ctx, s.request, a.name)
	if !wanted {
		s.Skipped = append(s.Skipped, s.Doing)
	}
	return wanted, err
}

// called reports whether a task calls for a deed. The model names the deed's condition and says whether it holds,
// in two questions, and the two answers are put together here.
func (s *step) called(ctx context.Context, task, deed string) (bool, error) {
	question := "Does " + deed + " depend on a condition? " + conditionExamples + "Now: " + string(encode(task))
	schema := anyOf([]json.RawMessage{
		object(property{"if", oneOf([]string{"none"})}),
		object(property{"if", shortText(findingLength)}, property{"then", oneOf([]string{"do it", "do not"})}),
	})
	written, err := s.ask(ctx, question, schema, nil)
	s.thoughts = append(s.thoughts, written)
	var rule struct{ If, Then string }
	if err != nil || json.Unmarshal([]byte(written), &rule) != nil || rule.If == "none" || rule.Then == "" {
		return true, err
	}
	question = "Check this condition: " + rule.If + "\n" +
		`Give {"condition": it as a question, "facts": what the result shows, "answer": "yes" or "no"}`
	if len(s.done) == 0 {
		question = s.clock() + question
	}
	schema = object(
		property{"condition", shortText(findingLength)},
		property{"facts", shortText(findingLength)},
		property{"answer", yesOrNo},
	)
	written, err = s.ask(ctx, question, schema, nil)
	s.thoughts = append(s.thoughts, written)
	var finding struct{ Answer string }
	if err != nil || json.Unmarshal([]byte(written), &finding) != nil {
		return true, err
	}
	return (finding.Answer == "yes") == (rule.Then == "do it"), nil
}
