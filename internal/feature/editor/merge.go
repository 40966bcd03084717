package editor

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
	// Merged has both edits. Overlap is set if both changed the same line, which it then has in both versions.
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

// merge loses no line that either edit has typed.
func merge(base, theirs, mine string) *Conflict {
	a, b := editOf(base, theirs), editOf(base, mine)
	conflict, lines := &Conflict{Diff: a.diff}, slices.Collect(strings.Lines(terminated(base)))
	var merged []string
	for i := range len(lines) + 1 {
		if merged = append(merged, a.added[i]...); !slices.Equal(a.added[i], b.added[i]) {
			merged = append(merged, b.added[i]...)
		}
		if a.dropped[i] && b.dropped[i] && !slices.Equal(a.replacement(i), b.replacement(i)) {
			conflict.Overlap = true
		}
		if i < len(lines) && !a.dropped[i] && !b.dropped[i] {
			merged = append(merged, lines[i])
		}
	}
	conflict.Merged = strings.Join(merged, "")
	return conflict
}

// replacement is what stands in place of the dropped lines from an index on.
func (e edit) replacement(i int) []string {
	for e.dropped[i] {
		i++
	}
	return e.added[i]
}

func editOf(base, text string) edit {
	e := edit{dropped: map[int]bool{}, added: map[int][]string{}}
	_, e.diff, _ = strings.Cut(string(diff.Diff("", []byte(terminated(base)), "", []byte(terminated(text)))), "+++ \n")
	at := 0
	for line := range strings.Lines(e.diff) {
		switch line[0] {
		case '@':
			var count int
			if _, _ = fmt.Sscanf(line, "@@ -%d,%d", &at, &count); count > 0 { // Lines count from 1, but an empty base starts at 0.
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
