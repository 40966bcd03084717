package guard

import (
	"path"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/schedule/file"
	"github.com/vigil/vigil/internal/store"
)

// A task in HEARTBEAT.md runs by itself, perhaps before its receipt is read.
// So if an exposed run wrote the task, the task's own runs are exposed too, as a job's are.

// taskFiles yields each change to a HEARTBEAT.md, as its text before and after.
func taskFiles(changes []store.FileChange, contents map[string][]byte) func(yield func(before, after []byte) bool) {
	return func(yield func(before, after []byte) bool) {
		for _, c := range changes {
			isTaskFile := strings.EqualFold(path.Base(c.Path), "HEARTBEAT.md")
			if isTaskFile && !yield(contents[c.From.Hash], contents[c.To.Hash]) {
				return
			}
		}
	}
}

// wordsOf returns the lines of a text that say anything, without their bullets.
func wordsOf(data []byte) (lines []string) {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	for line := range strings.FieldsFuncSeq(string(text), func(r rune) bool { return r == '\n' || r == '\r' }) {
		if line = strings.Trim(line, " \t-*+#>[]"); line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

func addedTaskLines(changes []store.FileChange, contents map[string][]byte) (added []string) {
	for before, after := range taskFiles(changes, contents) {
		old := slices.Sorted(slices.Values(wordsOf(before)))
		added = append(added, slices.DeleteFunc(wordsOf(after), func(line string) bool {
			_, known := slices.BinarySearch(old, line)
			return known
		})...)
	}
	return added
}

// addsWatch reports whether some changes start the watch of a new URL or command.
func addsWatch(changes []store.FileChange, contents map[string][]byte) bool {
	for before, after := range taskFiles(changes, contents) {
		old := file.Parse(before).Batches
		for _, b := range file.Parse(after).Batches {
			existed := slices.ContainsFunc(old, func(o file.Batch) bool { return o.Watch == b.Watch })
			if b.Watch.URL+b.Watch.Command != "" && !existed {
				return true
			}
		}
	}
	return false
}

// exposeByTask marks a run from HEARTBEAT.md whose request holds a line that an exposed run wrote, with or
// without its options.
func exposeByTask(run *run.Handle) error {
	if run.Parent != "" || !run.Props.FromTaskFile {
		return nil
	}
	tainted, err := run.DB.TaintedLines()
	if err != nil || len(tainted) == 0 {
		return err
	}
	steps, err := run.DB.Steps(run.ID)
	if err != nil || len(steps) == 0 {
		return err
	}
	for _, asked := range wordsOf([]byte(steps[0].Message.Text)) {
		overlaps := func(line string) bool { return strings.Contains(line, asked) || strings.Contains(asked, line) }
		if slices.ContainsFunc(tainted, overlaps) {
			run.Expose("a task that was written after outside content")
		}
	}
	return nil
}
