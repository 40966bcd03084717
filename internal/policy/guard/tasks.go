package guard

import (
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/vigil/vigil/internal/run"
)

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

// exposeByTask marks a run from HEARTBEAT.md whose request holds a line that an exposed run wrote, with or
// without its options. Only a store from a release that did not hold such changes lists any.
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
