package interpret

import "strings"

// LastLine is where the task that starts on a line ends. isWhole is false if other lines stand among its own.
func (r *Reading) LastLine(task int) (last int, isWhole bool) {
	previous := -1
	for i, l := range r.doc.lines {
		if r.roles[i].task != task {
			continue
		}
		if previous >= 0 && previous != i-1 {
			return 0, false
		}
		if previous, last = i, l.number; l.number == l.block.Line+strings.Count(l.block.Text, "\n") {
			last = l.block.Last // Its text has lost the options, which may have had lines of their own.
		}
	}
	return last, previous >= 0
}
