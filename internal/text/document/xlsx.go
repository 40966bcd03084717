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

// readWorkbook writes each sheet as a table of the values as Excel shows them, each row after its number.
func readWorkbook(data []byte, text *strings.Builder) error {
	book, err := excelize.OpenReader(bytes.NewReader(data), excelize.Options{
		UnzipSizeLimit: maxUnpacked, UnzipXMLSizeLimit: maxUnpacked, // So that no part goes to a temporary file.
		ShortDatePattern: "yyyy-mm-dd", // Where the file leaves the form to the reader's country.
	})
	if err != nil {
		return damaged(err)
	}
	defer book.Close()
	if len(book.GetSheetList()) == 0 {
		return damaged("it has no sheets")
	}
	for _, sheet := range book.GetSheetList() {
		note := ""
		if visible, _ := book.GetSheetVisible(sheet); !visible {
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
	for number := 1; text.Len() <= maxText && rows.Next(); number++ {
		cells, err := rows.Columns()
		if err != nil {
			return err
		}
		for i, cell := range cells {
			if cell != "" {
				continue
			}
			// A file that a script wrote has formulas without their values.
			name, _ := excelize.CoordinatesToCellName(i+1, number)
			if formula, _ := book.GetCellFormula(sheet, name); formula != "" {
				cells[i] = "=" + strings.TrimPrefix(formula, "=")
			}
		}
		if cmp.Or(cells...) != "" {
			text.WriteString(tableRow(slices.Insert(cells, 0, strconv.Itoa(number))))
		}
	}
	return rows.Error()
}
