package interpret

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
		previous, last = i, l.number
		if l.isLast() {
			last = l.block.Last // Its text has lost the options, which may have had lines of their own.
		}
	}
	return last, previous >= 0
}

// LineKind is what a line was taken for.
type LineKind string

// The kinds of line. An unused one belongs to a task that has a problem.
const (
	HeadingLine LineKind = "heading"
	TaskLine    LineKind = "task"
	NoteLine    LineKind = "note"
	UnusedLine  LineKind = "unused"
)

// Line is how one line was read.
type Line struct {
	Kind LineKind
	// Task is the line on which its task starts, or 0.
	Task int
}

// Lines says how each line was read, by its number.
// It lacks the lines that count for nothing, such as comments and ticked items.
func (r *Reading) Lines() map[int]Line {
	all := map[int]Line{}
	for i, l := range r.doc.lines {
		read := Line{Kind: UnusedLine}
		switch {
		case l.isHeading():
			read.Kind = HeadingLine
		case r.roles[i].task > 0:
			read = Line{TaskLine, r.roles[i].task}
		case r.isNote(i):
			read.Kind = NoteLine
		}
		all[l.number] = read
		if l.isLast() { // The options may have lines of their own.
			for number := l.number + 1; number <= l.block.Last; number++ {
				all[number] = read
			}
		}
	}
	return all
}
