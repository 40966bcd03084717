package api

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/diff"
)

// Conflict is a newer edit that a save has met.
type Conflict struct {
	// Diff is the newer edit, in the unified format.
	Diff string `json:"diff"`
	// Merged has both edits. Overlap is set if both changed the same line. Merged then has both versions of that
	// line, between marks.
	Merged  string `json:"merged"`
	Overlap bool   `json:"overlap,omitempty"`
}

// edit is how a text differs from its base, by the index of the base's lines.
type edit struct {
	diff    string
	dropped map[int]bool
	// added has the lines that stand before that line.
	added map[int][]string
}

// These lines stand around the two versions of what both edits have changed. A text that holds one is not saved.
const theirsMark, betweenMark, mineMark = "<<<<<<< the newer edit\n", "=======\n", ">>>>>>> yours\n"

// merge loses no line that either edit has typed.
func merge(base, theirs, mine string) *Conflict {
	a, b := editOf(base, theirs), editOf(base, mine)
	conflict, lines := &Conflict{Diff: a.diff}, slices.Collect(strings.Lines(terminated(base)))
	var merged []string
	// Each round takes the lines that either edit has dropped, up to the next that both have kept.
	for start, end := 0, 0; start <= len(lines); start = end + 1 {
		var both []string
		overlap := false
		for end = start; ; end++ {
			both = append(both, a.added[end]...)
			if !slices.Equal(a.added[end], b.added[end]) {
				both = append(both, b.added[end]...)
			}
			if !a.dropped[end] && !b.dropped[end] {
				break
			}
			overlap = overlap || a.dropped[end] && b.dropped[end]
		}
		if x, y := a.version(lines, start, end), b.version(lines, start, end); overlap && !slices.Equal(x, y) {
			conflict.Overlap = true
			both = slices.Concat([]string{theirsMark}, x, []string{betweenMark}, y, []string{mineMark})
		}
		merged = append(append(merged, both...), lines[end:min(end+1, len(lines))]...)
	}
	conflict.Merged = strings.Join(merged, "")
	return conflict
}

// version is what an edit has made of the base's lines from start up to end.
func (e edit) version(base []string, start, end int) (lines []string) {
	for i := start; i < end; i++ {
		lines = append(lines, e.added[i]...)
		if !e.dropped[i] {
			lines = append(lines, base[i])
		}
	}
	return append(lines, e.added[end]...)
}

// unresolved names the first mark of an overlap that is still in a text.
func unresolved(text string) error {
	for i, line := range slices.Collect(strings.Lines(terminated(text))) {
		if line == theirsMark || line == mineMark {
			return fmt.Errorf("line %d marks two versions; keep the lines that you want, "+
				"and delete the others and the three marks", i+1)
		}
	}
	return nil
}

func editOf(base, text string) edit {
	e := edit{dropped: map[int]bool{}, added: map[int][]string{}}
	_, e.diff, _ = strings.Cut(string(diff.Diff("", []byte(terminated(base)), "", []byte(terminated(text)))), "+++ \n")
	at := 0
	for line := range strings.Lines(e.diff) {
		switch line[0] {
		case '@':
			var count int
			_, _ = fmt.Sscanf(line, "@@ -%d,%d", &at, &count)
			if count > 0 { // Lines count from 1, but an empty base starts at 0.
				at--
			}
		case '+':
			e.added[at] = append(e.added[at], line[1:])
		default:
			e.dropped[at] = line[0] == '-'
			at++
		}
	}
	return e
}

// terminated keeps a line that is added at the end from counting as a change to the line before.
func terminated(text string) string {
	if text == "" || strings.HasSuffix(text, "\n") {
		return text
	}
	return text + "\n"
}
