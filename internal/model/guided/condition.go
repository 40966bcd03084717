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

// decision is a question about a task's condition. Its examples teach what a small model misses: which side of
// the condition asks for something.
type decision struct {
	question, act, refrain string
	// grounded reports whether a condition comes from its task, since a small model also makes some up.
	grounded func(condition, task string) bool
}

var (
	toTell = decision{act: "tell", refrain: "quiet", grounded: quotes, question: `Copy the task's condition, ` +
		`if it has one, and say what is wanted when it is true. Examples:
"Tell me what is in a.txt" {"if":"none"}
"Warn me if the tank is low" {"if":"the tank is low","then":"tell","else":"quiet"}
"Say nothing if the door is shut" {"if":"the door is shut","then":"quiet","else":"tell"}
"Say nothing unless it rains" {"if":"it rains","then":"tell","else":"quiet"}
"No need to write when all is well" {"if":"all is well","then":"quiet","else":"tell"}
"Warn me unless the shop is open" {"if":"the shop is open","then":"quiet","else":"tell"}
"Send the news, and tell me if Jo wrote" {"if":"Jo wrote","then":"tell","else":"tell"}
Now: `}
	toAct = decision{act: "do it", refrain: "skip", grounded: drawsOn, question: `Copy the step's condition, ` +
		`if it has one. Examples:
"Sum up a.txt in b.txt" create_file b.txt {"if":"none"}
"If it rains, put boots on a.txt" add_to_file a.txt {"if":"it rains","then":"do it","else":"skip"}
"Log the level in a.txt, and warn me if it is low" add_to_file a.txt {"if":"none"}
"Move Jo from a.txt to b.txt" change_file a.txt {"if":"none"}
"Nudge me at 5 unless Jo is away" remind {"if":"Jo is away","then":"skip","else":"do it"}
Now: `}
)

// quiet reports whether a run that nobody waits for has nothing to tell: nothing failed, and each task
// was handed on or has a condition that calls for silence. In doubt the user is told.
func (s *step) quiet(ctx context.Context) (bool, error) {
	if s.Silence == "" || len(s.failures())+len(s.Undone)+len(s.unfinished()) > 0 {
		return false, nil
	}
	for _, task := range s.openTasks() {
		firstLine, _, _ := strings.Cut(task, "\n")
		if tell, err := s.decide(ctx, toTell, firstLine, ""); err != nil || tell {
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
	// Asked about a folder, a small model takes "every file" for a condition.
	onFolder := a.onFiles() && s.Doing.File == "" && len(s.folders) > 0
	if !acts || onFolder || len(s.done) == 0 || !onlyRead || onlyPrepared || s.Doing.Retry {
		return true, nil
	}
	wanted, err := s.decide(ctx, toAct, s.request, s.Doing.String())
	if !wanted {
		s.Doing.Finding = s.finding
		s.Skipped = append(s.Skipped, s.Doing)
	}
	return wanted, err
}

// decide reports whether a task calls for a message or a step. The model names the condition and says whether it
// holds, in two questions, and the two answers are put together here. In doubt the task does call for it.
func (s *step) decide(ctx context.Context, d decision, task, deed string) (bool, error) {
	question := strings.TrimSpace(d.question + string(encode(task)) + " " + deed)
	sides := oneOf([]string{d.act, d.refrain})
	schema := anyOf([]json.RawMessage{
		object(property{"if", oneOf([]string{"none"})}),
		object(property{"if", shortText(findingLength)}, property{"then", sides}, property{"else", sides}),
	})
	written, err := s.ask(ctx, question, schema, nil)
	s.thoughts = append(s.thoughts, written)
	var rule struct{ If, Then, Else string }
	if err != nil || json.Unmarshal([]byte(written), &rule) != nil {
		return true, err
	}
	if rule.If == "none" || rule.Then == rule.Else || !d.grounded(rule.If, task) {
		return true, nil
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
	var finding struct{ Facts, Answer string }
	if err != nil || json.Unmarshal([]byte(written), &finding) != nil {
		return true, err
	}
	s.finding = finding.Facts
	return (finding.Answer == "yes") == (rule.Then == d.act), nil
}

// quotes reports whether most words of a condition are its task's, not counting the names of files.
// Silence takes that much, because nobody would learn that it was wrong.
func quotes(condition, task string) bool {
	condition, task = strings.ToLower(condition), strings.ToLower(task)
	own, balance := pathWords(task), 0
	for _, word := range pathWords(condition) {
		switch {
		case !slices.Contains(own, word):
			balance--
		case !strings.Contains(word, "."):
			balance++
		}
	}
	return balance > 0 || strings.Contains(task, condition)
}

// drawsOn reports whether a condition has any word of its task. That is enough to skip a step, which is told.
func drawsOn(condition, task string) bool {
	task = strings.ToLower(task)
	for word := range keywords(condition) {
		if strings.Contains(task, word) {
			return true
		}
	}
	return strings.Contains(task, strings.ToLower(condition))
}
