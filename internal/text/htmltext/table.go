package htmltext

import (
	"bytes"
	"slices"
	"strings"

	"github.com/JohannesKaufmann/dom"
	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"golang.org/x/net/html"

	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/internal/text/lazy"
)

// maxRepeated is how much of a cell is repeated in each further row that it spans.
const maxRepeated = 80

var lineBreaks = lazy.Regexp(`\s*\n\s*`)

// renderTable keeps rows and empty cells. The library's plugin gives up on a table that holds a list, a heading or
// another table, and mail is laid out in such tables.
func renderTable(ctx converter.Context, w converter.Writer, table *html.Node) converter.RenderStatus {
	_, _ = w.WriteString("\n\n")
	for child := range table.ChildNodes() {
		if dom.NodeName(child) == "caption" {
			ctx.RenderNodes(ctx, w, child)
		}
	}
	rows := grid(ctx, table)
	tabular := slices.ContainsFunc(rows, func(row []string) bool { return len(filled(row)) > 1 })
	ruled := false
	for _, row := range rows {
		switch cells := filled(row); {
		case len(cells) == 0:
		case !tabular || slices.ContainsFunc(cells, holdsTable): // The row only places things on the page.
			_, _ = w.WriteString("\n" + strings.Join(cells, "\n\n") + "\n\n")
		default:
			for _, cell := range row {
				cell = lineBreaks().ReplaceAllString(strings.ReplaceAll(cell, "|", `\|`), "<br>")
				_, _ = w.WriteString("| " + cell + " ")
			}
			_, _ = w.WriteString("|\n")
			if !ruled {
				_, _ = w.WriteString(strings.Repeat("|---", len(row)) + "|\n")
				ruled = true
			}
		}
	}
	_, _ = w.WriteString("\n\n")
	return converter.RenderSuccess
}

func filled(row []string) []string {
	return slices.DeleteFunc(slices.Clone(row), func(cell string) bool { return cell == "" })
}

func holdsTable(cell string) bool { return strings.Contains(cell, "|\n|---") }

// grid returns the text of each cell in its row and column.
func grid(ctx converter.Context, table *html.Node) (rows [][]string) {
	type spanning struct {
		text     string
		untilRow int
	}
	above := map[int]spanning{} // By column.
	var row []string
	fillSpanned := func() {
		for above[len(row)].untilRow > len(rows) {
			row = append(row, above[len(row)].text)
		}
	}
	for _, n := range rowsAndCells(table, nil) {
		switch name := dom.NodeName(n); {
		case name == "tr" && row == nil:
			row = []string{}
		case name == "tr":
			fillSpanned()
			rows, row = append(rows, row), []string{}
		case name == "td" || name == "th":
			fillSpanned()
			var content bytes.Buffer
			ctx.RenderChildNodes(ctx, &content, n)
			text := strings.TrimSpace(content.String())
			for range span(n, "colspan") {
				above[len(row)] = spanning{clip.Line(text, maxRepeated), len(rows) + span(n, "rowspan")}
				row, text = append(row, text), ""
			}
		}
	}
	fillSpanned()
	return append(rows, row)
}
