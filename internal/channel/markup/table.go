package markup

import (
	"strings"
	"unicode"

	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"
	"golang.org/x/text/width"
)

const (
	// maxGridWidth is about what a phone shows of a code block before it wraps.
	maxGridWidth = 44
	// maxLabelBytes is the longest column heading that is repeated for every row.
	maxLabelBytes = 100
	gutter        = "  "
)

// tableHead is what the rows of one table share.
type tableHead struct {
	cells      []*document
	alignments []gfm.Alignment
}

// tableRow is a row of a table's body, and the byte offsets of the text that stands for it.
// The first row's includes the head.
type tableRow struct {
	head     *tableHead
	cells    []*document
	from, to int
}

// table lays out a narrow table as a grid in a code block. One that is wide or has links becomes a record per row.
func (l *layout) table(table *gfm.Table, s style, indent string) {
	var rows [][]*document
	widths, linked := make([]int, len(table.Alignments)), false
	for row := table.FirstChild(); row != nil; row = row.NextSibling() {
		var cells []*document
		for n := row.FirstChild(); n != nil && len(cells) < len(widths); n = n.NextSibling() {
			cell := &layout{source: l.source, inCell: true}
			cell.inlines(n, s, indent)
			widths[len(cells)] = max(widths[len(cells)], columnsOf(cell.text.String()))
			for _, r := range cell.runs {
				linked = linked || r.link != ""
			}
			cells = append(cells, &cell.document)
		}
		rows = append(rows, cells)
	}
	total := len(gutter) * (len(widths) - 1)
	for _, w := range widths {
		total += w
	}
	start := l.text.Len()
	var ends []int
	if total > maxGridWidth || linked {
		ends = l.records(rows, s, indent)
	} else {
		ends = l.grid(rows, widths, table.Alignments)
	}
	if table.Parent().Kind() != ast.KindDocument {
		return
	}
	head := &tableHead{rows[0], table.Alignments}
	for i, cells := range rows[1:] {
		text := strings.TrimRightFunc(l.text.String()[start:ends[i]], unicode.IsSpace)
		if shown := strings.TrimLeftFunc(text, unicode.IsSpace); shown != "" {
			l.rows = append(l.rows, tableRow{head, cells, start + len(text) - len(shown), start + len(text)})
		}
		start = ends[i]
	}
}

// grid lines up the cells in a code block, and returns where each row of the body ends.
func (l *layout) grid(rows [][]*document, widths []int, alignments []gfm.Alignment) (ends []int) {
	block := style{block: true}
	for r, row := range rows {
		var cells, rules []string
		for i, cell := range row {
			text := cell.text.String()
			padding := strings.Repeat(" ", widths[i]-columnsOf(text))
			if alignments[i] == gfm.AlignRight {
				cells = append(cells, padding+text)
			} else {
				cells = append(cells, text+padding)
			}
			rules = append(rules, strings.Repeat("-", widths[i]))
		}
		line := strings.TrimRight(strings.Join(cells, gutter), " ")
		if r == 0 {
			l.add(line+"\n"+strings.Join(rules, gutter), block)
			continue
		}
		l.add("\n"+line, block)
		ends = append(ends, l.text.Len())
	}
	return ends
}

// records writes each cell on a line of its own, after its column's heading, and returns where each row ends.
func (l *layout) records(rows [][]*document, s style, indent string) (ends []int) {
	headings, body := rows[0], rows[1:]
	if len(body) == 0 {
		body = [][]*document{nil}
	}
	for r, row := range body {
		gap := ""
		if r > 0 {
			gap = "\n\n" + indent
		}
		for i, heading := range headings {
			l.add(gap, s)
			gap = "\n" + indent
			if size := heading.text.Len(); size > 0 && (r == 0 || size <= maxLabelBytes) {
				l.cell(heading, true)
				l.add(": ", s)
			}
			if i < len(row) {
				l.cell(row[i], false)
			}
		}
		ends = append(ends, l.text.Len())
	}
	return ends
}

func (l *layout) cell(cell *document, bold bool) {
	for _, span := range cell.spans(0, cell.text.Len()) {
		span.bold = span.bold || bold && !span.code
		l.add(span.text, span.style)
	}
}

// columnsOf is the width of text in a monospaced font.
func columnsOf(text string) (columns int) {
	for _, r := range text {
		switch kind := width.LookupRune(r).Kind(); {
		case unicode.In(r, unicode.Mn, unicode.Cf):
		case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
			columns += 2
		default:
			columns++
		}
	}
	return columns
}
