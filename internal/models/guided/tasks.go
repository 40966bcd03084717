package guided

import (
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/vigil/vigil/pkg/llm"
)

// findingLength bounds what a model writes on its way to a yes or no.
const findingLength = 160

var listMarker = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:[-*+]|\d+[.)])\s+`) })

// tasks returns the request. In a run that nobody waits for, it returns the items of a list, each with the text around the list.
func (s *step) tasks() (tasks []string) {
	var notes string
	inItem := false
	for line := range strings.Lines(s.request) {
		line = strings.TrimRight(line, " \r\n")
		switch marker := listMarker().FindString(line); {
		case marker != "":
			tasks, inItem = append(tasks, line[len(marker):]), true
		case inItem && strings.TrimLeft(line, " \t") != line:
			tasks[len(tasks)-1] += "\n" + line
		case line != "" && line[0] != '#':
			notes, inItem = notes+"\n"+line, false
		}
	}
	if len(tasks) == 0 || s.Silence == "" {
		return []string{s.request}
	}
	for i := range tasks {
		tasks[i] += notes
	}
	return tasks
}

// openTasks returns the tasks that have not been handed on.
func (s *step) openTasks() []string {
	return slices.DeleteFunc(s.tasks(), func(task string) bool {
		return slices.ContainsFunc(s.succeeded(), func(r record) bool {
			return r.effect() == llm.Delegates && strings.Contains(r.args, string(encode(task)))
		})
	})
}

// unchecked reports whether a list has an open task that names a file which no call has touched.
func (s *step) unchecked() bool {
	if len(s.tasks()) == 1 {
		return false
	}
	return slices.ContainsFunc(s.openTasks(), func(task string) bool {
		firstLine, _, _ := strings.Cut(task, "\n")
		return slices.ContainsFunc(s.filesIn(firstLine), func(file string) bool {
			return !slices.ContainsFunc(s.done, func(r record) bool { return strings.Contains(r.args, file) })
		})
	})
}

// quiet reports whether a run that nobody waits for has nothing to tell: no call failed, and each task
// was handed on or has a condition that is not met. Offered silence as an action, a small model uses it at random.
func (s *step) quiet(ctx context.Context) (bool, error) {
	if s.Silence == "" || len(s.succeeded()) < len(s.done) {
		return false, nil
	}
	schema := anyOf([]json.RawMessage{
		object(property{"condition", oneOf([]string{"none"})}),
		object(property{"condition", shortText(findingLength)}, property{"facts", shortText(findingLength)}, property{"answer", yesOrNo}),
	})
	several := len(s.tasks()) > 1
	for _, task := range s.openTasks() {
		question := "Does the request have"
		if several {
			firstLine, _, _ := strings.Cut(task, "\n")
			question = "Take only this task: " + firstLine + "\nDoes it have"
		}
		if len(s.done) == 0 {
			question = s.clock() + question
		}
		written, err := s.ask(ctx, question+` a condition, an "if"? Give {"condition": it as a question or "none", "facts": what the result shows, "answer": "yes" or "no"}`, schema, nil)
		var verdict struct{ Condition, Answer string }
		_ = json.Unmarshal([]byte(written), &verdict) // In doubt the user is told.
		if s.thoughts = append(s.thoughts, written); verdict.Answer != "no" || verdict.Condition == "none" {
			return false, err
		}
	}
	return true, nil
}
