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

// readWorkbook writes each sheet as a table of its values, each row after its number.
func readWorkbook(data []byte, text *strings.Builder) error {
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
	for _, sheet := range sheets {
		if text.Len() > maxText {
			break
		}
		note := ""
		if visible, err := book.GetSheetVisible(sheet); err == nil && !visible {
			note = ", hidden"
		}
		fmt.Fprintf(text, "\n[Sheet %q%s]\n", sheet, note)
		if err := readSheet(book, sheet, text); err != nil {
			fmt.Fprintf(text, "[The rest of this sheet cannot be read: %v]\n", err)
		}
	}
	return nil
}

func readSheet(book *excelize.File, sheet string, text *strings.Builder) error {
	rows, err := book.Rows(sheet)
	if err != nil {
		return err
	}
	defer rows.Close()
	// Merged cells would each repeat the first one's formula. Unmerging also parses the whole sheet,
	// and so finds broken XML, at which rows stops without an error.
	broken := book.UnmergeCell(sheet, "A1", "XFD1048576")
	for number := 1; text.Len() <= maxText && rows.Next(); number++ {
		cells, err := rows.Columns()
		if err != nil {
			return err
		}
		for i := 0; i < len(cells) && broken == nil; i++ {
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
