package document

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"

	"github.com/xuri/excelize/v2"

	"github.com/vigil/vigil/internal/text/lazy"
)

// NewWorkbook makes an XLSX file of a table that is written with commas, tabs or semicolons, or in Markdown.
// Plain numbers and ISO dates become numbers and dates. All else stays text, and nothing becomes a formula.
func NewWorkbook(table string) ([]byte, error) {
	rows, err := parseTable(strings.Trim(table, "\ufeff\r\n"))
	if err != nil {
		return nil, fmt.Errorf("%w; write rows of CSV, with quotes around a cell that has a comma", err)
	}
	book := excelize.NewFile()
	defer book.Close()
	styles, widths := map[string]int{}, map[int]int{}
	for y, row := range rows {
		for x, text := range row {
			if text == "" {
				continue
			}
			name, err := excelize.CoordinatesToCellName(x+1, y+1)
			if len(utf16.Encode([]rune(text))) > excelize.TotalCellChars {
				return nil, fmt.Errorf("cell %s has more than %d letters; split it", name, excelize.TotalCellChars)
			}
			value, format := typed(text)
			if err == nil && styles[format] == 0 {
				styles[format], err = book.NewStyle(&excelize.Style{CustomNumFmt: &format})
			}
			err = cmp.Or(err, book.SetCellValue(firstSheet, name, value),
				book.SetCellStyle(firstSheet, name, name, styles[format]))
			if err != nil {
				return nil, err
			}
			widths[x] = max(widths[x], len(text))
		}
	}
	for x, width := range widths { // Excel shows a number that does not fit as ###.
		column, _ := excelize.ColumnNumberToName(x + 1) // The cell's name was made of it.
		if err := book.SetColWidth(firstSheet, column, column, float64(min(max(width+2, 9), 60))); err != nil {
			return nil, err
		}
	}
	data, err := book.WriteToBuffer()
	if err != nil {
		return nil, err
	}
	return data.Bytes(), nil
}

// plainNumber leaves out what only looks like a number: a leading zero or plus, or the many digits of an account.
var plainNumber = lazy.Regexp(`^-?(?:0|[1-9]\d{0,10})(?:\.(\d+))?$`)

// typed returns a cell's value, and the format that shows it as it was written.
func typed(text string) (value any, format string) {
	trimmed := strings.TrimSpace(text)
	if match := plainNumber().FindStringSubmatch(trimmed); match != nil && len(trimmed) <= 16 {
		n, _ := strconv.ParseFloat(trimmed, 64) // The pattern has checked it.
		return n, strings.TrimSuffix("0."+strings.Repeat("0", len(match[1])), ".")
	}
	if date, err := time.Parse(time.DateOnly, trimmed); err == nil && date.Year() > 1900 {
		return date, isoDate
	}
	return escapedLetter().ReplaceAllString(text, "_x005F$0"), "@"
}

func parseTable(table string) (rows [][]string, err error) {
	if lines := strings.Split(table, "\n"); strings.HasPrefix(table, "|") || slices.ContainsFunc(lines, isRule) {
		return markdownRows(lines)
	}
	reader := csv.NewReader(strings.NewReader(table))
	reader.Comma = separator(table)
	reader.FieldsPerRecord, reader.TrimLeadingSpace = -1, reader.Comma != '\t'
	if rows, err = reader.ReadAll(); err != nil {
		return nil, err
	}
	if len(rows) == 0 {
		return nil, errors.New("there are no rows")
	}
	// A stray separator would move the rest of its row under the wrong headings. A title may stand above those.
	if head := slices.IndexFunc(rows, func(row []string) bool { return len(row) > 1 }); head >= 0 {
		for i, row := range rows {
			if len(row) > len(rows[head]) {
				return nil, fmt.Errorf("row %d has %d cells, but row %d has %d", i+1, len(row), head+1, len(rows[head]))
			}
		}
	}
	return rows, nil
}

var quoted = lazy.Regexp(`"[^"]*"`)

// separator returns the one in the first line that has any.
func separator(table string) rune {
	for line := range strings.Lines(quoted().ReplaceAllString(table, "")) {
		switch {
		case strings.Contains(line, "\t"):
			return '\t'
		case strings.Count(line, ";") > strings.Count(line, ","):
			return ';'
		case strings.Contains(line, ","):
			return ','
		}
	}
	return ','
}

var (
	markdownRule = lazy.Regexp(`^\|?\s*:?-+:?\s*(\|\s*:?-+:?\s*)*\|?$`)
	// markdownMarks matches a heading or a text that is all bold.
	markdownMarks = lazy.Regexp(`^(?:#{1,6} +(.*)|\*\*([^*]+)\*\*)$`)
)

func isRule(line string) bool {
	return strings.Contains(line, "|") && markdownRule().MatchString(strings.TrimSpace(line))
}

// markdownRows returns the rows of all tables, one below the other. Any other line becomes a row of one cell.
func markdownRows(lines []string) (rows [][]string, err error) {
	restore := strings.NewReplacer("\x00", "|", "<br>", "\n")
	var head int // The index of the line at which this table begins.
	for i, line := range lines {
		line = strings.ReplaceAll(strings.TrimSpace(line), `\|`, "\x00")
		switch {
		case !strings.Contains(line, "|"):
			head = i + 1
			if !strings.HasPrefix(line, "```") {
				rows = append(rows, []string{restore.Replace(markdownMarks().ReplaceAllString(line, "$1$2"))})
			}
			continue
		case i == head+1 && isRule(line): // Further down, dashes are values.
			continue
		}
		cells := strings.Split(strings.TrimSuffix(strings.TrimPrefix(line, "|"), "|"), "|")
		for x, cell := range cells {
			if cell = strings.TrimSpace(cell); strings.HasPrefix(cell, "**") {
				cell = markdownMarks().ReplaceAllString(cell, "$2")
			}
			cells[x] = restore.Replace(cell)
		}
		if i > head && len(cells) > len(rows[len(rows)-1]) {
			return nil, fmt.Errorf("line %d has %d cells, which is more than its table's head", i+1, len(cells))
		}
		if i > head {
			cells = append(cells, make([]string, len(rows[len(rows)-1])-len(cells))...)
		}
		rows = append(rows, cells)
	}
	return rows, nil
}
