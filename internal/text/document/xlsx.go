package document

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/xuri/excelize/v2"

	"github.com/vigil/vigil/internal/text/lazy"
)

const (
	maxColumns = excelize.MaxColumns
	// maxLoaded is how much of a workbook's XML excelize is to load whole, which takes about 25 times its size.
	// It gives more than values only for a sheet that it has loaded.
	maxLoaded = 32 << 20
)

type workbookReader struct {
	*archive
	book    *excelize.File
	text    *strings.Builder
	people  map[string]*node
	formats numberFormats
	styles  map[int]cellStyle
	// stale is true if the workbook asks to be calculated anew. A script then saves 0 as each formula's value.
	stale bool
	// uncalculated is true once a formula has been shown in place of its value.
	uncalculated bool
}

type cellStyle struct {
	format, font string
	struck       bool
}

// sheetReader ignores the errors of excelize's getters: once a sheet has loaded, they fail only on a bad address.
type sheetReader struct {
	*workbookReader
	// name is the one by which excelize knows the sheet.
	name, part string
	related    relations
	details    func() sheetDetails
}

// readWorkbook writes each sheet as a table of its values, each row after its number.
func readWorkbook(a *archive, data []byte, name string, root *node, text *strings.Builder) {
	// With these limits, excelize unpacks nothing into temporary files.
	book, err := excelize.OpenReader(bytes.NewReader(data),
		excelize.Options{UnzipSizeLimit: maxUnpacked, UnzipXMLSizeLimit: maxUnpacked, ShortDatePattern: isoDate})
	if err != nil {
		a.fail(err)
		return
	}
	related := a.relations(name)
	mendParts(book, related)
	w := &workbookReader{archive: a, book: book, text: text, stale: root.child("calcPr").is("fullCalcOnLoad"),
		people:  a.read(related.ofKind("person")).index("person", "id"),
		formats: newNumberFormats(root.child("workbookPr").is("date1904")), styles: clearStyles(book)}
	parts := related.targets()
	var loaded uint64
	for sheet := range root.child("sheets").all("sheet") {
		part := parts[sheet.relationID()]
		s := sheetReader{w, usableName(book, sheet), part, a.relations(part),
			sync.OnceValue(func() sheetDetails { return readDetails(a, part) })}
		text.WriteString("\n" + sheetHeading(sheet.attr("name"), cmp.Or(sheet.attr("state"), "visible") != "visible"))
		if !strings.Contains(part, "chartsheets/") && text.Len() <= maxText {
			fits := loaded+a.size(part) <= maxLoaded
			if fits {
				loaded += a.size(part)
			}
			if err := s.read(fits); err != nil {
				fmt.Fprintf(text, damagedSheet, err)
			}
		}
		s.writeAttached()
		book.Sheet.Clear() // One sheet at a time is in memory.
	}
	if w.uncalculated {
		text.WriteString("\n[Formulas that were saved without their values are shown as formulas.]")
	}
}

// usableName renames a sheet whose name excelize refuses, such as one of over 31 letters, which scripts do write.
func usableName(book *excelize.File, sheet *node) string {
	name, other := sheet.attr("name"), "\x00"+sheet.relationID() // No name in XML has a NUL.
	if _, err := book.GetSheetIndex(name); err != nil && book.SetSheetName(name, other) == nil {
		return other
	}
	return name
}

var emptyStyle = lazy.Regexp(`(<(?:\w+:)?c\b[^>]*)\ss=""`)

// mendParts keeps excelize from losing things in silence: it drops a cell whose style is empty,
// and looks for styles and strings only under their usual names.
func mendParts(book *excelize.File, related relations) {
	for name, content := range book.Pkg.Range {
		if xml, _ := content.([]byte); bytes.Contains(xml, []byte(` s=""`)) {
			book.Pkg.Store(name, emptyStyle().ReplaceAll(xml, []byte("$1")))
		}
	}
	for _, kind := range []string{"styles", "sharedStrings"} {
		if content, found := book.Pkg.Load(strings.TrimPrefix(related.ofKind(kind), "/")); found {
			book.Pkg.Store("xl/"+kind+".xml", content)
		}
	}
	book.Styles = nil // The next call reads them again. It also fails if there are none, which is no damage.
	_, _ = book.GetStyle(0)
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

const valuesOnly = "[With this sheet the workbook passes %d MiB of XML, so only its values and notes are read. " +
	"Left out: formulas without values, links, margins, some words of number formats, " +
	"and what is merged, struck, raised or hidden by its column or format. Damage would end it unnoticed.]\n"

// read writes the sheet's rows. If it is not to be loaded, or fails to, they hold only what excelize streams.
func (s sheetReader) read(load bool) error {
	rows, err := s.book.Rows(s.name) // Asked after loading, excelize would first write the sheet out again.
	if err != nil {
		return err
	}
	defer rows.Close()
	var merged []excelize.MergeCell
	var damage error
	if load {
		merged, damage = s.book.GetMergeCells(s.name, true)
	} else {
		fmt.Fprintf(s.text, valuesOnly, maxLoaded>>20)
	}
	loaded := load && damage == nil
	if len(merged) > 0 { // Or else each lookup searches them all, and answers for the first cell of its range.
		damage = s.book.UnmergeCell(s.name, "A1", "XFD1048576")
	}
	for number := 1; rows.Next() && s.text.Len() <= maxText; number++ {
		cells, err := rows.Columns(excelize.Options{RawCellValue: loaded})
		if err != nil {
			return err
		}
		row := rows.GetRowOpts()
		if loaded && len(cells) > 0 {
			visible, _ := s.book.GetRowVisible(s.name, number)
			row.Hidden = row.Hidden || !visible
			for i, stored := range cells {
				cells[i] = s.cell(i+1, number, row.StyleID, stored)
			}
		}
		s.text.WriteString(sheetRow(strconv.Itoa(number), row.Hidden, cells))
	}
	if loaded {
		s.writeLayout(merged)
	}
	return cmp.Or(damage, rows.Error())
}

func (s sheetReader) cell(column, row, rowStyle int, stored string) string {
	cell, _ := excelize.CoordinatesToCellName(column, row)
	id, _ := s.book.GetCellStyle(s.name, cell)
	style := s.styles[id]
	if style.format != "" && s.formats.isClear(style.format) {
		// excelize names the style of its row or column for a cell that has none, but rightly does not apply it.
		letters, _ := excelize.ColumnNumberToName(column)
		if columnStyle, _ := s.book.GetColStyle(s.name, letters); id == columnStyle || id == rowStyle {
			if shown, _ := s.book.GetCellValue(s.name, cell); shown == stored {
				style.format = ""
			}
		}
	}
	value := s.value(cell, stored, style)
	return marks{struck: style.struck && !strings.Contains(value, "~~")}.show(value)
}

var linkFormula = lazy.Regexp(`^HYPERLINK\("([^"]*)"[,)]`)

func (s sheetReader) value(cell, stored string, style cellStyle) string {
	kind, _ := s.book.GetCellType(s.name, cell)
	if kind == excelize.CellTypeSharedString || kind == excelize.CellTypeInlineString {
		if _, err := s.book.GetCellValue(s.name, cell, excelize.Options{RawCellValue: true}); err != nil {
			return "[missing text]"
		}
		if runs, _ := s.book.GetCellRichText(s.name, cell); len(runs) > 0 {
			return s.formats.showText(richText(runs, style.font), style.format)
		}
	}
	unsaved, isText := stored == "" || s.stale && stored == "0", kind == excelize.CellTypeFormula
	if unsaved || isText {
		formula, _ := s.book.GetCellFormula(s.name, cell)
		formula = strings.TrimPrefix(formula, "=")
		if formula != "" && unsaved && (s.stale || !isText || !s.details().emptyText[cell]) {
			s.uncalculated = true
			return "=" + cmp.Or(s.details().filled[cell], formula)
		}
		if link := linkFormula().FindStringSubmatch(formula); link != nil {
			return marks{link: link[1]}.show(stored)
		}
	}
	switch {
	case stored == "":
		return ""
	case kind == excelize.CellTypeBool:
		return strings.ToUpper(strconv.FormatBool(stored != "0" && stored != "false"))
	case kind == excelize.CellTypeUnset || kind == excelize.CellTypeNumber:
		return s.formats.show(strings.TrimSpace(stored), style.format)
	}
	return s.formats.showText(inFont(style.font, unescape(stored)), style.format)
}

// richText returns a string with the marks of its runs. Those that name no font are in that of their cell.
func richText(runs []excelize.RichTextRun, cellFont string) string {
	var out markedText
	for _, run := range runs {
		font := cmp.Or(run.Font, &excelize.Font{})
		m := marks{struck: font.Strike, raised: font.VertAlign == "superscript", lowered: font.VertAlign == "subscript"}
		out.add(m, inFont(cmp.Or(font.Family, cellFont), run.Text))
	}
	return unescape(out.String())
}

var escapedLetter = lazy.Regexp(`_x[0-9A-Fa-f]{4}_`)

// unescape restores the letters that a workbook cannot hold as XML.
func unescape(text string) string {
	if !strings.Contains(text, "_x") {
		return text
	}
	return escapedLetter().ReplaceAllStringFunc(text, func(escape string) string {
		code, _ := strconv.ParseUint(escape[2:6], 16, 16)
		return string(rune(code))
	})
}
