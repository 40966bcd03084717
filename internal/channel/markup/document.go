package markup

import (
	"sort"
	"strings"
)

// style is how a span looks. Code is never bold, italic, struck or linked, and a block of it is never quoted.
type style struct {
	bold, italic, strike, quote bool
	code, block                 bool
	language, link              string
	// host marks the note that shows where a link leads.
	host bool
}

// span is text in one style.
type span struct {
	style
	text string
}

// document is the text that the reader sees, with its styles.
type document struct {
	text strings.Builder
	runs []run
	// rows lists, in order, the rows of the tables that stand in no list or quote.
	rows []tableRow
}

// run styles the text from the end of the run before it.
type run struct {
	style
	end int
}

func (d *document) add(text string, s style) {
	if text == "" {
		return
	}
	d.text.WriteString(text)
	if last := len(d.runs) - 1; last >= 0 && d.runs[last].style == s {
		d.runs[last].end = d.text.Len()
		return
	}
	d.runs = append(d.runs, run{s, d.text.Len()})
}

// spans returns the text between two byte offsets.
func (d *document) spans(from, to int) (spans []span) {
	for i := sort.Search(len(d.runs), func(i int) bool { return d.runs[i].end > from }); from < to; i++ {
		end := min(to, d.runs[i].end)
		spans = append(spans, span{d.runs[i].style, d.text.String()[from:end]})
		from = end
	}
	return spans
}
