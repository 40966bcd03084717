package document

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"
)

const maxColumns = excelize.MaxColumns

// workbookReader goes once through each sheet's rows, and keeps none. excelize gives formulas, links and damage only
// for a sheet that it has loaded whole, which takes about 25 times the sheet's size in memory.
type workbookReader struct {
	*archive
	text          *strings.Builder
	shared        []string
	styles, fonts []*node
	people        map[string]*node
	formats       numberFormats
	// stale is true if the workbook asks to be calculated anew. A script then saves 0 as each formula's value.
	stale bool
	// uncalculated is true once a formula has been shown in place of its value.
	uncalculated bool
	// formulas holds the sheet's shared formulas by their ids.
	formulas map[string]string
}

// readWorkbook writes each sheet as a table of its values, each row after its number.
func readWorkbook(a *archive, name string, root *node, text *strings.Builder) {
	related := a.relations(name)
	partOf := func(kind string) string { return a.firstOf(related.ofKind(kind), path.Dir(name)+"/"+kind+".xml") }
	styles := a.read(partOf("styles"))
	w := &workbookReader{archive: a, text: text, stale: root.child("calcPr").is("fullCalcOnLoad"),
		styles:  slices.Collect(styles.child("cellXfs").all("xf")),
		fonts:   slices.Collect(styles.child("fonts").all("font")),
		people:  a.read(related.ofKind("person")).index("person", "id"),
		formats: newNumberFormats(styles, root.child("workbookPr").is("date1904"))}
	if part := partOf("sharedStrings"); part != "" {
		_, err := a.stream(part, func(n *node) bool {
			if n.name == "si" {
				w.shared = append(w.shared, richText(n))
			}
			return n.name == "si"
		})
		a.fail(err)
	}
	parts := related.targets()
	for sheet := range root.child("sheets").all("sheet") {
		text.WriteString("\n" + sheetHeading(sheet.attr("name"), cmp.Or(sheet.attr("state"), "visible") != "visible"))
		if err := w.sheet(parts[sheet.relationID()]); err != nil {
			fmt.Fprintf(text, "[The rest of this sheet cannot be read: %v]\n", err)
		}
	}
	if w.uncalculated {
		text.WriteString("\n[Formulas that were saved without their values are shown as formulas.]")
	}
}

func sheetHeading(name string, hidden bool) string {
	if hidden {
		return fmt.Sprintf("[Sheet %q, hidden]\n", name)
	}
	return fmt.Sprintf("[Sheet %q]\n", name)
}

// sheetRow returns "" for an empty row.
func sheetRow(number string, hidden bool, cells []string) string {
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	if len(cells) == 0 {
		return ""
	}
	if hidden {
		number += ", hidden"
	}
	return tableRow(slices.Insert(cells, 0, number))
}

func (w *workbookReader) sheet(part string) error {
	w.formulas = map[string]string{}
	number := 0
	root, err := w.stream(part, func(n *node) bool {
		if n.name == "row" && n.child("c") != nil && w.text.Len() <= maxText {
			w.text.WriteString(sheetRow(strconv.Itoa(n.number("r", number+1)), n.is("hidden"), w.cells(n)))
		}
		if n.name == "row" {
			number = n.number("r", number+1)
		}
		return n.name == "row"
	})
	w.besideCells(root, w.relations(part))
	return err
}

func (w *workbookReader) cells(row *node) (cells []string) {
	column := 0
	for c := range row.all("c") {
		column++
		if named, _, err := excelize.CellNameToCoordinates(c.attr("r")); err == nil {
			column = named
		}
		style := at(w.styles, c.number("s", 0))
		if value := w.value(c, style); value != "" {
			cells = append(cells, make([]string, max(column-len(cells), 0))...)
			struck := at(w.fonts, style.number("fontId", 0)).child("strike").on() && !strings.Contains(value, "~~")
			cells[column-1] = marks{struck: struck}.show(value)
		}
	}
	return cells
}

// at returns an item of a list, or nil if there is none at that place.
func at(list []*node, i int) *node {
	if i < 0 || i >= len(list) {
		return nil
	}
	return list[i]
}

var linkFormula = regexp.MustCompile(`^HYPERLINK\("([^"]*)"[,)]`)

func (w *workbookReader) value(c, style *node) string {
	stored := c.child("v").text()
	if f := c.child("f"); f != nil {
		formula := strings.TrimPrefix(f.text(), "=")
		if formula != "" && f.attr("t") == "shared" {
			w.formulas[f.attr("si")] = formula + " (filled over " + f.attr("ref") + ")"
		}
		emptyText := c.attr("t") == "str" && c.child("v") != nil && !w.stale
		if stored == "" && !emptyText && c.child("is") == nil || w.stale && stored == "0" && c.attr("t") != "s" {
			w.uncalculated = true
			return "=" + cmp.Or(formula, w.formulas[f.attr("si")], "?")
		}
		if link := linkFormula.FindStringSubmatch(formula); link != nil && c.attr("t") == "str" {
			return marks{link: link[1]}.show(stored)
		}
	}
	switch kind := c.attr("t"); {
	case c.child("is") != nil:
		return richText(c.child("is"))
	case stored == "":
		return ""
	case kind == "s":
		if i, err := strconv.Atoi(strings.TrimSpace(stored)); err == nil && i >= 0 && i < len(w.shared) {
			return w.shared[i]
		}
		return "[missing text]"
	case kind == "b":
		return strings.ToUpper(strconv.FormatBool(stored != "0" && stored != "false"))
	case kind == "" || kind == "n":
		return w.formats.show(strings.TrimSpace(stored), w.formats.codes[style.number("numFmtId", 0)])
	}
	return unescape(stored)
}

// richText returns a string with the marks of its runs, and without the reading aids of Japanese.
func richText(n *node) string {
	var out markedText
	for _, piece := range n.nodes() {
		switch looks := piece.child("rPr"); piece.name {
		case "t":
			out.add(marks{}, piece.text())
		case "r":
			align := looks.child("vertAlign").val()
			m := marks{raised: align == "superscript", lowered: align == "subscript"}
			m.struck = looks.child("strike").on()
			out.add(m, inFont(looks.child("rFont").val(), piece.child("t").text()))
		}
	}
	return unescape(out.String())
}

var escapedLetter = regexp.MustCompile(`_x[0-9A-Fa-f]{4}_`)

// unescape restores the letters that a workbook cannot hold as XML.
func unescape(text string) string {
	if !strings.Contains(text, "_x") {
		return text
	}
	return escapedLetter.ReplaceAllStringFunc(text, func(escape string) string {
		code, _ := strconv.ParseUint(escape[2:6], 16, 16)
		return string(rune(code))
	})
}

// marginCode matches what sets a font, or stands for a page number or the like, in a header or footer.
var marginCode = regexp.MustCompile(`&("[^"]*"|K\w\w[\w+-]\w{3}|\d+|.)`)

func marginText(code string) string {
	if code == "&&" {
		return "&"
	}
	return " "
}

// besideCells writes what a sheet holds apart from its values.
func (w *workbookReader) besideCells(sheet *node, related relations) {
	line := func(text string) {
		if text != "" {
			w.text.WriteString(text + "\n")
		}
	}
	var hidden, merged []string
	for columns := range sheet.child("cols").all("col") {
		if columns.is("hidden") {
			first, _ := excelize.ColumnNumberToName(columns.number("min", 1))
			last, _ := excelize.ColumnNumberToName(columns.number("max", 1))
			hidden = append(hidden, strings.TrimSuffix(first+":"+last, ":"+first))
		}
	}
	line(aside("hidden columns", strings.Join(hidden, ", ")))
	for cells := range sheet.child("mergeCells").all("mergeCell") {
		merged = append(merged, cells.attr("ref"))
	}
	line(aside("merged cells", strings.Join(merged, ", ")))
	for _, margin := range sheet.child("headerFooter").nodes() {
		line(aside("printed in the margin", marginCode.ReplaceAllStringFunc(margin.text(), marginText)))
	}
	targets := related.targets()
	for link := range sheet.child("hyperlinks").all("hyperlink") {
		address := strings.TrimSuffix(targets[link.relationID()]+"#"+link.attr("location"), "#")
		line(aside("link in "+link.attr("ref"), address))
	}
	threaded := map[string]bool{} // Each thread is repeated as a note, for older programs.
	for c := range w.read(related.ofKind("threadedComment")).all("threadedComment") {
		threaded[c.attr("ref")] = true
		author := cmp.Or(w.people[c.attr("personId")].attr("displayName"), "somebody")
		line(aside("comment on "+c.attr("ref")+" by "+author, c.child("text").text()))
	}
	for note := range w.read(related.ofKind("comments")).all("comment") {
		if !threaded[note.attr("ref")] {
			line(aside("note on "+note.attr("ref"), richText(note.child("text"))))
		}
	}
	if sheet.find("control") != nil {
		line("[This sheet has tick boxes or other controls, which are not read.]")
	}
	drawing := related.ofKind("drawing")
	line(strings.TrimSpace(slideReader{w.archive, w.relations(drawing).targets()}.shapes(w.read(drawing))))
}
