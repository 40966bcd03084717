package markup

import (
	"slices"
	"sort"
	"strings"

	gfm "github.com/yuin/goldmark/extension/ast"
)

// Telegram's limits for a rich message. Its text may be far longer than that of an ordinary one.
const (
	richColumns = 20
	richBlocks  = 500 // paragraphs, tables and rows
)

// RichPiece is one message for Telegram in two forms.
type RichPiece struct {
	// HTML is the piece that Telegram gives.
	HTML string
	// Rich is the same in the HTML of rich messages, with real tables. It is empty if the piece has none.
	Rich string
}

// TelegramRich is Telegram for a bot that sends rich messages too. A table that spans pieces has its head in each.
func TelegramRich(markdown string) (pieces []RichPiece) {
	d := layOut(markdown)
	for _, p := range cut(d, telegramHTML) {
		pieces = append(pieces, RichPiece{p.piece, richHTML(d, p.from, p.to)})
	}
	return pieces
}

// richWriter writes Telegram's "Rich HTML style".
type richWriter struct {
	strings.Builder
	blocks int
	// table is the one that is open, if any.
	table *tableHead
}

func richHTML(d *document, from, to int) string {
	var w richWriter
	first := sort.Search(len(d.rows), func(i int) bool { return d.rows[i].from >= from })
	for _, row := range d.rows[first:] {
		if row.to > to {
			break
		}
		if len(row.head.cells) > richColumns {
			continue
		}
		if w.table != row.head {
			w.text(d.spans(from, row.from))
			w.WriteString("<table bordered>")
			w.table, w.blocks = row.head, w.blocks+1
			w.row("th", row.head.cells)
		}
		w.row("td", row.cells)
		from = row.to
	}
	if w.table == nil {
		return ""
	}
	w.text(d.spans(from, to))
	if w.blocks > richBlocks || w.Len() > telegramBytes {
		return ""
	}
	return w.String()
}

func (w *richWriter) row(tag string, cells []*document) {
	w.blocks++
	w.WriteString("<tr>")
	for i, cell := range cells {
		w.WriteString("<" + tag)
		if alignment := w.table.alignments[i]; alignment != gfm.AlignNone {
			w.WriteString(` align="` + alignment.String() + `"`)
		}
		w.WriteString(">" + richInline(cell.spans(0, cell.text.Len())) + "</" + tag + ">")
	}
	w.WriteString("</tr>")
}

// text ends the open table, and writes what stands outside tables as paragraphs, quotations and blocks of code.
func (w *richWriter) text(spans []span) {
	if w.table != nil {
		w.WriteString("</table>")
	}
	for len(spans) > 0 {
		first := spans[0]
		n := slices.IndexFunc(spans, func(s span) bool { return s.block != first.block || s.quote != first.quote })
		if n < 0 {
			n = len(spans)
		}
		block := spans[:n]
		spans = spans[n:]
		if !slices.ContainsFunc(block, func(s span) bool { return strings.TrimSpace(s.text) != "" }) {
			continue
		}
		block[0].text = strings.TrimLeft(block[0].text, "\n")
		block[n-1].text = strings.TrimRight(block[n-1].text, "\n")
		switch w.blocks++; {
		case first.block:
			for _, s := range block {
				html, _ := s.html()
				w.WriteString(html)
			}
		case first.quote:
			w.WriteString("<blockquote>" + richInline(block) + "</blockquote>")
		default:
			w.WriteString("<p>" + richInline(block) + "</p>")
		}
	}
}

// keepLayout protects line breaks and the indentation of lists, which rich HTML would fold into a space.
var keepLayout = strings.NewReplacer("\n", "<br>", "  ", "&#160;&#160;").Replace

func richInline(spans []span) string {
	var out strings.Builder
	for _, s := range spans {
		html, _ := s.html()
		out.WriteString(keepLayout(html))
	}
	return out.String()
}
