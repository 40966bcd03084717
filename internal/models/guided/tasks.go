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

// task is a part of a request that can be handed on as it is.
type task struct{ heading, text string }

// tasks returns the request. In a run that nobody waits for, it returns the items of a list, each with the text around the list.
func (s *step) tasks() (tasks []task) {
	var heading, notes string
	inItem := false
	for line := range strings.Lines(s.request) {
		line = strings.TrimRight(line, " \r\n")
		switch marker := listMarker().FindString(line); {
		case line == "":
		case marker != "":
			tasks, inItem = append(tasks, task{heading, line[len(marker):]}), true
		case inItem && strings.TrimLeft(line, " \t") != line:
			tasks[len(tasks)-1].text += "\n" + line
		case line[0] == '#':
			heading, inItem = line, false
		default:
			notes, inItem = notes+"\n"+line, false
		}
	}
	if len(tasks) == 0 || s.Silence == "" {
		return []task{{text: s.request}}
	}
	for i := range tasks {
		tasks[i].text += notes
	}
	return tasks
}

// openTasks returns the tasks that have not been handed on.
func (s *step) openTasks() (texts []string) {
	for _, t := range s.tasks() {
		if !slices.ContainsFunc(s.succeeded(), func(r record) bool {
			return r.effect() == llm.Delegates && strings.Contains(r.args, string(encode(t.text)))
		}) {
			texts = append(texts, t.text)
		}
	}
	return texts
}

// cuedTask returns the first open task that has one of an action's cues in its heading or its first line, or "".
func (s *step) cuedTask(a action) string {
	if len(a.forms) == 0 || len(a.forms[0].Cues) == 0 {
		return ""
	}
	open := s.openTasks()
	for _, t := range s.tasks() {
		firstLine, _, _ := strings.Cut(t.text, "\n")
		words := keywords(t.heading + " " + firstLine)
		if slices.Contains(open, t.text) && slices.ContainsFunc(a.forms[0].Cues, func(cue string) bool { return words[cue] }) {
			return t.text
		}
	}
	return ""
}

// cued returns the action that an open task asks for by one of its cues, or nil.
func (s *step) cued() *action {
	if i := slices.IndexFunc(s.actions, func(a action) bool { return s.cuedTask(a) != "" }); i >= 0 {
		return &s.actions[i]
	}
	return nil
}

// tasksFor returns the tasks that an action may be given.
func (s *step) tasksFor(a action) []string {
	if text := s.cuedTask(a); text != "" {
		return []string{text}
	}
	return s.openTasks()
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
