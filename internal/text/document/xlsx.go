package document

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"
)

// maxLoaded is the most that a workbook may unpack to if its sheets are to be loaded whole,
// which takes about 25 times as much memory. A larger one is only read row by row.
const maxLoaded = 32 << 20

// readWorkbook writes each sheet as a table of its values, each row after its number.
// With load, it also looks up what the rows alone do not give: formulas, and the numbers behind what is shown.
func readWorkbook(data []byte, load bool, text *strings.Builder) error {
	book, err := excelize.OpenReader(bytes.NewReader(data), excelize.Options{
		// With both limits the same, nothing is unpacked to temporary files, which a killed reader would leave behind.
		UnzipSizeLimit: maxUnpacked, UnzipXMLSizeLimit: maxUnpacked,
		CultureInfo: excelize.CultureNameEnUS, ShortDatePattern: isoDate, LongDatePattern: isoDate,
	})
	if err != nil {
		return damaged(err)
	}
	defer book.Close()
	sheets := book.GetSheetList()
	if len(sheets) == 0 {
		return damaged("it has no sheets")
	}
	if _, err := book.NewSheet(scratchSheet); err != nil {
		return damaged(err)
	}
	clarifyFormats(book)
	if !load {
		text.WriteString("[In a workbook this large, a formula that was saved without its value is left blank, " +
			"and a half may be rounded down.]\n")
	}
	for _, sheet := range sheets {
		if text.Len() > maxText {
			break
		}
		note := ""
		if visible, err := book.GetSheetVisible(sheet); err == nil && !visible {
			note = ", hidden"
		}
		fmt.Fprintf(text, "\n[Sheet %q%s]\n", sheet, note)
		if err := readSheet(book, sheet, load, text); err != nil {
			fmt.Fprintf(text, "[The rest of this sheet cannot be read: %v]\n", err)
		}
	}
	return nil
}

func readSheet(book *excelize.File, sheet string, load bool, text *strings.Builder) error {
	rows, err := book.Rows(sheet)
	if err != nil {
		return err
	}
	defer rows.Close()
	var broken error
	if load {
		// Merged cells would each repeat the first one's formula. Unmerging also loads the sheet,
		// and so finds broken XML, at which rows stops without an error.
		broken = book.UnmergeCell(sheet, "A1", "XFD1048576")
	}
	for number := 1; text.Len() <= maxText && rows.Next(); number++ {
		cells, err := rows.Columns()
		if err != nil {
			return err
		}
		for i := 0; i < len(cells) && load && broken == nil; i++ {
			cell, _ := excelize.CoordinatesToCellName(i+1, number) // rows has checked both.
			if cells[i] == "" {
				cells[i] = withoutValue(book, sheet, cell)
			} else {
				cells[i] = roundHalfUp(book, sheet, cell, cells[i])
			}
		}
		if slices.ContainsFunc(cells, func(cell string) bool { return cell != "" }) {
			text.WriteString(tableRow(slices.Insert(cells, 0, strconv.Itoa(number))))
		}
	}
	return cmp.Or(rows.Error(), broken)
}

// withoutValue returns what to show for a cell that has no value. A file that a script wrote has only formulas.
func withoutValue(book *excelize.File, sheet, cell string) string {
	if formula, _ := book.GetCellFormula(sheet, cell); formula != "" {
		return "=" + strings.TrimPrefix(formula, "=")
	}
	if _, err := book.GetCellValue(sheet, cell); err != nil {
		return "[missing text]"
	}
	return ""
}
