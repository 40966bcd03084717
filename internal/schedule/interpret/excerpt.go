package interpret

import (
	"strings"

	"github.com/vigil/vigil/internal/schedule/file"
	"github.com/vigil/vigil/pkg/llm"
)

// maxNotes is how many bytes of context a run gets.
const maxNotes = 16 << 10

const notesLeftOut = "(More notes were left out. They are in HEARTBEAT.md.)"

// Excerpt is the lines of some orders as they were written, from top to bottom, with their headings and notes.
// Only the labels and introductions of other orders are left out, since a rule for all may stand anywhere.
func (r *Reading) Excerpt(orders []file.Order) llm.Brief {
	lines, due := r.doc.lines, firstLines(orders)
	shown, dueParts := make([]bool, len(lines)), map[int]bool{}
	show := func(i int) {
		for ; i >= 0 && !shown[i]; i = lines[i].parent {
			shown[i] = true
		}
	}
	for i, role := range r.roles {
		if due[role.order] {
			show(i)
			dueParts[role.part] = role.part > 0
		}
	}
	var notes []string
	room, others := maxNotes, r.othersNotes(due)
	for i, role := range r.roles {
		switch {
		case lines[i].isHeading():
			if dueParts[role.part] {
				show(i)
			}
		case r.isNote(i) && !others[i]:
			if room -= len(lines[i].text); room >= 0 {
				show(i)
				notes = append(notes, lines[i].text)
			}
		}
	}
	var out strings.Builder
	for i, l := range lines {
		if !shown[i] {
			continue
		}
		if i > 0 && (l.isHeading() || l.number > lines[i-1].number+1) {
			out.WriteString("\n")
		}
		out.WriteString(l.text + "\n")
	}
	if room < 0 {
		out.WriteString("\n" + notesLeftOut)
	}
	if room < 0 && len(notes) > 0 {
		notes = append(notes, notesLeftOut)
	}
	request := strings.TrimSpace(out.String())
	return llm.Brief{Request: request, Tasks: r.asWritten(due), Notes: strings.Join(notes, "\n")}
}

// asWritten returns the orders that begin in some lines, each with its nearest heading.
func (r *Reading) asWritten(firstLines map[int]bool) (orders []llm.Task) {
	var previous int
	for i, role := range r.roles {
		l := r.doc.lines[i]
		switch {
		case !firstLines[role.order]:
			continue
		case role.order == previous:
			orders[len(orders)-1].Text += "\n" + l.text
		case l.parent >= 0:
			orders = append(orders, llm.Task{Heading: r.doc.lines[l.parent].text, Text: l.text})
		default:
			orders = append(orders, llm.Task{Text: l.text})
		}
		previous = role.order
	}
	return orders
}

func (r *Reading) isNote(i int) bool {
	kind := r.doc.lines[i].block.Kind
	return r.roles[i].order == 0 && (kind == file.NoteBlock || kind == file.OrderBlock)
}

// othersNotes finds the notes that lead up to orders of which none is due: a section's introduction, or a label.
func (r *Reading) othersNotes(due map[int]bool) []bool {
	lines := r.doc.lines
	others := make([]bool, len(lines))
	// Going backwards, section and list say whether the orders that follow are only others'.
	const none, onlyOthers, someDue = 0, 1, 2
	section, list := none, none
	before := make([]int, len(lines)) // An order above the line in its section, or 0.
	for i := 1; i < len(lines); i++ {
		if !lines[i].isHeading() {
			before[i] = max(before[i-1], r.roles[i-1].order)
		}
	}
	for i := len(lines) - 1; i >= 0; i-- {
		switch l := lines[i]; {
		case l.isHeading():
			section, list = none, none
		case due[r.roles[i].order]:
			section, list = someDue, someDue
		case !r.isNote(i):
			section, list = max(section, onlyOthers), max(list, onlyOthers)
		default:
			bare := strings.TrimRight(l.text, "*_ ")
			isLabel := strings.HasSuffix(bare, ":") || strings.HasSuffix(bare, "：")
			isIntroduction := before[i] == 0 && l.parent >= 0 && lines[l.parent].block.Timed
			others[i] = isLabel && list == onlyOthers || isIntroduction && section == onlyOthers
			list = none
		}
	}
	return others
}
