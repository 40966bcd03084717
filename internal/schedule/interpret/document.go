// Package interpret reads HEARTBEAT.md as its author meant it.
//
// A Document is the literal reading, line by line. Where that is not enough, a model is shown the
// numbered lines and answers with ranges, which Document.Accept validates into a Plan. The model
// writes nothing that reaches a run. A Plan names lines by their content, so it outlasts edits
// elsewhere in the file, and Document.Read lays it over whichever version is current.
//
// The package is pure: the caller makes the request and keeps the Plan.
package interpret

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/vigil/vigil/internal/schedule/file"
	"github.com/vigil/vigil/internal/schedule/when"
	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/internal/text/timewords"
)

// maxLine is how much of a line is searched for a time, and shown to the model.
const maxLine = 1000

// Document is one version of the file.
type Document struct {
	file  file.File
	lines []line
	// byKey is each line's index.
	byKey map[string]int
}

// line is a line of the file that is not blank.
type line struct {
	number int
	text   string
	block  *file.Block
	// key names the line by its text and its heading.
	key string
	// parent is the index of the heading that it stands under, or -1. end is the index after a heading's section.
	parent, end int
}

func (l line) isHeading() bool { return l.block.Kind == file.HeadingBlock }

func (l line) isFirst() bool { return l.number == l.block.Line }

func (l line) short() string { return clip.Head(l.text, maxLine) }

// bare is the line without its Markdown marker.
func (l line) bare() string { return strings.TrimLeft(l.text, "#-*> \t") }

// isLast reports whether the line ends its block's text. Options that were cut off may have had further lines.
func (l line) isLast() bool { return l.number == l.block.Line+strings.Count(l.block.Text, "\n") }

// isWritten reports whether the line's order has options in parentheses.
func (l line) isWritten() bool { return *l.block.Written != when.Options{} }

// New numbers the lines of a file.
func New(f file.File) *Document {
	d := &Document{file: f, byKey: map[string]int{}}
	parent, seen := -1, map[string]int{}
	leave := func(level int) {
		for ; parent >= 0 && d.lines[parent].block.Level >= level; parent = d.lines[parent].parent {
			d.lines[parent].end = len(d.lines)
		}
	}
	for i := range f.Blocks {
		block := &f.Blocks[i]
		if block.Kind == file.HeadingBlock {
			leave(block.Level)
		}
		for n, text := range strings.Split(block.Text, "\n") {
			if strings.TrimSpace(text) == "" {
				continue
			}
			name := strings.TrimSpace(text)
			if timewords.Date(name) { // "Last checked on 2027-01-05" is the same line tomorrow.
				name = shape(name)
			}
			if parent >= 0 && d.lines[parent].block.Level > 1 { // Renaming the whole file changes no line.
				name = d.lines[parent].key + name
			}
			seen[name]++
			key := keyOf(fmt.Sprint(seen[name], ":", name))
			d.byKey[key] = len(d.lines)
			d.lines = append(d.lines, line{number: block.Line + n, text: text, block: block, key: key, parent: parent})
		}
		if block.Kind == file.HeadingBlock {
			parent = len(d.lines) - 1
		}
	}
	leave(1)
	return d
}

// Version changes whenever a line does, but for the dates in it.
func (d *Document) Version() string {
	var keys strings.Builder
	for _, l := range d.lines {
		keys.WriteString(l.key)
	}
	return keyOf(keys.String())
}

// NeedsModel reports whether the literal reading leaves anything open.
func (d *Document) NeedsModel() bool {
	allWritten := true
	for _, l := range d.lines {
		switch kind := l.block.Kind; {
		case !l.isFirst():
		case kind == file.UnclearBlock && !d.hasProblem(l.block): // Under a heading such as "Mail (every 2-4 hours)".
			return true
		case kind != file.OrderBlock || l.isWritten():
		case l.block.Options.Schedule.IsZero():
			return true
		default:
			allWritten = false
		}
	}
	return !allWritten && len(d.Read(Plan{}).Warnings) > 0
}

func (d *Document) has(key string) bool {
	_, found := d.byKey[key]
	return found
}

func (d *Document) indexOf(number int) (i int, found bool) {
	return slices.BinarySearchFunc(d.lines, number, func(l line, number int) int { return l.number - number })
}

func (d *Document) hasProblem(b *file.Block) bool {
	last := b.Line + strings.Count(b.Text, "\n")
	return slices.ContainsFunc(d.file.Problems, func(p file.Problem) bool { return b.Line <= p.Line && p.Line <= last })
}

// timedBy is the index of the line that gives line i its literal schedule, or -1.
func (d *Document) timedBy(i int) int {
	if d.lines[i].block.Timed {
		for !d.lines[i].isFirst() {
			i--
		}
		return i
	}
	for i >= 0 && !d.lines[i].block.Timed {
		i = d.lines[i].parent
	}
	return i
}

// shape is a text without its digits.
func shape(text string) string {
	return strings.Join(strings.FieldsFunc(strings.TrimSpace(text), unicode.IsDigit), "0")
}

// keyOf names a text in a Plan, which is stored.
func keyOf(text string) string { return file.Digest(text)[:12] }
