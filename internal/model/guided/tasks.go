package guided

import (
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/text/lazy"
	"github.com/vigil/vigil/pkg/llm"
)

var listMarker = lazy.Regexp(`^(?:[-*+]|\d+[.)])\s+`)

// task is a part of a request that can be handed on as it is.
type task struct{ heading, text string }

// tasks returns the request as one task. If nobody waits for the run and its author wrote a list,
// each item is a task, followed by the notes that hold for all.
func (s *step) tasks() []task {
	var tasks []task
	var notes strings.Builder
	listed := false
	for _, part := range s.parts {
		items, around := listItems(part)
		if len(items) == 0 {
			tasks = append(tasks, task{part.Heading, part.Text})
			continue
		}
		listed = true
		tasks = append(tasks, items...)
		notes.WriteString(around)
	}
	if !listed || s.Silence == "" {
		return []task{{text: s.request}}
	}
	for line := range strings.Lines(s.notes) {
		line = strings.TrimRight(line, " \r\n")
		if line != "" {
			notes.WriteString("\n" + line)
		}
	}
	for i := range tasks {
		tasks[i].text += notes.String()
	}
	return tasks
}

// listItems reads the Markdown of a person or a model. It returns the items of its lists,
// and the lines around them, each after a newline.
func listItems(written llm.Task) (items []task, around string) {
	heading, inItem := written.Heading, false
	for line := range strings.Lines(written.Text) {
		line = strings.TrimRight(line, " \r\n")
		switch marker := listMarker().FindString(line); {
		case line == "":
		case marker != "":
			items = append(items, task{heading, line[len(marker):]})
			inItem = true
		case inItem && strings.TrimLeft(line, " \t") != line:
			items[len(items)-1].text += "\n" + line
		case line[0] == '#':
			heading, inItem = line, false
		default:
			around += "\n" + line
			inItem = false
		}
	}
	return items, around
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
		hasCue := slices.ContainsFunc(a.forms[0].Cues, func(cue string) bool { return words[cue] })
		if hasCue && slices.Contains(open, t.text) {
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
