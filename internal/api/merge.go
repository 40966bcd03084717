package api

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"

	"github.com/vigil/vigil/internal/text/diff"
)

// Conflict is a newer edit that a save has met.
type Conflict struct {
	// Diff is the newer edit, in the unified format.
	Diff string `json:"diff"`
	// Merged has both edits. Overlap is set if they met in some place. Merged then has both versions of that place,
	// between marks.
	Merged  string `json:"merged"`
	Overlap bool   `json:"overlap,omitempty"`
}

// These lines stand around the two versions of a place. A text that holds one is not saved.
const theirsMark, betweenMark, mineMark = "<<<<<<< the newer edit\n", "=======\n", ">>>>>>> yours\n"

// change replaces the base's lines from start up to end.
type change struct {
	start, end int
	lines      []string
	// reach is where the base's lines end that stand under a line which this change adds or removes.
	reach int
	mine  bool
}

// merge combines two edits of a text. It loses no line that either has typed, and never guesses at their order:
// where one edit touches the other, or changes a heading under which the other has written, both versions are marked.
func merge(base, theirs, mine string) *Conflict {
	conflict := &Conflict{Diff: diff.Hunks([]byte(terminated(base)), []byte(terminated(theirs)))}

	lines := wholeLines(base)
	changes := slices.Concat(changesTo(lines, theirs, false), changesTo(lines, mine, true))
	slices.SortStableFunc(changes, func(a, b change) int { return cmp.Compare(a.start, b.start) })
	var merged []string
	done := 0
	for len(changes) > 0 {
		var place []change
		place, changes = cutPlace(changes)
		start := place[0].start
		end := slices.MaxFunc(place, func(a, b change) int { return cmp.Compare(a.end, b.end) }).end
		a, b := version(lines[:end], place, false), version(lines[:end], place, true)
		merged = append(merged, lines[done:start]...)
		switch unchanged := lines[start:end]; {
		case slices.Equal(b, unchanged), slices.Equal(a, b):
			merged = append(merged, a...)
		case slices.Equal(a, unchanged):
			merged = append(merged, b...)
		default:
			conflict.Overlap = true
			merged = append(merged, slices.Concat([]string{theirsMark}, a, []string{betweenMark}, b)...)
			merged = append(merged, mineMark)
		}
		done = end
	}
	conflict.Merged = strings.Join(append(merged, lines[done:]...), "")
	return conflict
}

func changesTo(base []string, text string, mine bool) (changes []change) {
	lines := wholeLines(text)
	depths := make([]int, len(base))
	for i, line := range base {
		depths[i] = depth(line)
	}
	for _, d := range lcs.DiffLines(base, lines) {
		c := change{start: d.Start, end: d.End, lines: lines[d.ReplStart:d.ReplEnd], reach: d.End, mine: mine}
		top := math.MaxInt
		for _, line := range slices.Concat(base[c.start:c.end], c.lines) {
			top = min(top, depth(line))
		}
		for c.reach < len(base) && depths[c.reach] > top {
			c.reach++
		}
		changes = append(changes, c)
	}
	return changes
}

// cutPlace takes the first change, and all that touch it or each other.
func cutPlace(changes []change) (place, rest []change) {
	n := 1
	for reach := changes[0].reach; n < len(changes) && changes[n].start <= reach; n++ {
		reach = max(reach, changes[n].reach)
	}
	return changes[:n], changes[n:]
}

// version is what one side has made of a place, which reaches to the end of base.
func version(base []string, place []change, mine bool) (lines []string) {
	at := place[0].start
	for _, c := range place {
		if c.mine == mine {
			lines = append(append(lines, base[at:c.start]...), c.lines...)
			at = c.end
		}
	}
	return append(lines, base[at:]...)
}

var (
	headingStart = regexp.MustCompile(`^#{1,6}\s`)
	itemStart    = regexp.MustCompile(`^([-*+]|\d+[.)])\s`)
	// sentence is five words or more with a full stop, and no colon to announce what follows.
	sentence = regexp.MustCompile(`^([^\s:]+ +){4,}[^\s:]+[.!?]\s[^:]*$`)
)

// depth orders the lines of an outline: headings by their level, then labels such as "Monthly:", then sentences
// and list items by their indent. A line stands under the nearest one above it that is less deep.
func depth(line string) int {
	const label = 10
	text := strings.TrimLeft(line, " \t")
	indent := len(line) - len(text)
	switch {
	case strings.TrimSpace(line) == "":
		return math.MaxInt
	case headingStart.MatchString(line):
		return strings.IndexFunc(line, func(r rune) bool { return r != '#' })
	case indent > 0 || itemStart.MatchString(text) || sentence.MatchString(text):
		return label + 1 + indent
	}
	return label
}

// unresolved names the first mark of an overlap that is still in a text.
func unresolved(text string) error {
	for i, line := range wholeLines(text) {
		if line == theirsMark || line == mineMark {
			return fmt.Errorf("line %d marks two versions; keep the lines that you want, "+
				"and delete the others and the three marks", i+1)
		}
	}
	return nil
}

func wholeLines(text string) []string { return slices.Collect(strings.Lines(terminated(text))) }

// terminated keeps a line that is added at the end from counting as a change to the line before.
func terminated(text string) string {
	if text == "" || strings.HasSuffix(text, "\n") {
		return text
	}
	return text + "\n"
}
