package guided

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/vigil/vigil/pkg/llm"
)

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
