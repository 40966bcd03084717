package interpret

// LastLine is where the order that starts on a line ends. isWhole is false if other lines stand among its own.
func (r *Reading) LastLine(order int) (last int, isWhole bool) {
	previous := -1
	for i, l := range r.doc.lines {
		if r.roles[i].order != order {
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

// The kinds of line. An unused one belongs to an order that has a problem.
const (
	HeadingLine LineKind = "heading"
	OrderLine   LineKind = "task"
	NoteLine    LineKind = "note"
	UnusedLine  LineKind = "unused"
)

// Line is how one line was read.
type Line struct {
	Kind LineKind
	// Order is the line on which its order starts, or 0.
	Order int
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
		case r.roles[i].order > 0:
			read = Line{OrderLine, r.roles[i].order}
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
