package document

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"
	"github.com/xuri/nfp"
)

const (
	isoDate = "yyyy-mm-dd"
	// daysTo1904 turns a date that is counted from 1904, as on old Macs, into one that is counted from 1900.
	daysTo1904 = 1462
	// firstSheet is the one that a new workbook has.
	firstSheet = "Sheet1"
)

// builtInFormats are the formats that a workbook names only by number, where they show more than the plain value.
// Those from 27 on differ from country to country.
var builtInFormats = map[string][]int{
	"0": {1}, "0.00": {2}, "#,##0": {3, 5, 6, 37, 38, 41, 42}, "#,##0.00": {4, 7, 8, 39, 40, 43, 44},
	"0%": {9}, "0.00%": {10}, "hh:mm": {18, 20, 32}, "hh:mm:ss": {19, 21, 33, 45, 47}, "[h]:mm:ss": {46},
	isoDate:            {14, 15, 16, 17, 27, 28, 29, 30, 31, 34, 35, 36, 50, 51, 52, 53, 54, 55, 56, 57, 58},
	isoDate + " hh:mm": {22},
}

// numberFormats shows numbers by a workbook's formats. excelize does that only for a cell, so it is lent one.
type numberFormats struct {
	scratch  *excelize.File
	from1904 bool
	// styles holds the scratch style for each format.
	styles map[string]int
	// parsed holds the sections of each format.
	parsed map[string][]formatSection
}

func newNumberFormats(from1904 bool) numberFormats {
	return numberFormats{excelize.NewFile(), from1904, map[string]int{}, map[string][]formatSection{}}
}

// clearStyles returns a workbook's styles by their ids. For the sheets that excelize formats itself, it puts clear
// formats in place of the workbook's own.
func clearStyles(book *excelize.File) map[int]cellStyle {
	codes := map[int]string{}
	for code, ids := range builtInFormats {
		for _, id := range ids {
			codes[id] = code
		}
	}
	if book.Styles.NumFmts != nil {
		for _, custom := range book.Styles.NumFmts.NumFmt {
			codes[custom.NumFmtID] = custom.FormatCode
			custom.FormatCode = cmp.Or(clearFormat(custom.FormatCode), "General")
		}
	}
	fonts := map[int]cellStyle{}
	if book.Styles.Fonts != nil {
		for id, font := range book.Styles.Fonts.Font {
			fonts[id] = cellStyle{struck: font.Strike.Value(), font: font.Name.Value()}
		}
	}
	styles := map[int]cellStyle{}
	if book.Styles.CellXfs != nil {
		for id, style := range book.Styles.CellXfs.Xf {
			found := fonts[*cmp.Or(style.FontID, new(0))]
			found.format = codes[*cmp.Or(style.NumFmtID, new(0))]
			styles[id] = found
		}
	}
	return styles
}

// apply returns a stored number as a format from clearFormat shows it, or else with the 15 digits that Excel keeps.
func (f numberFormats) apply(stored, code string) string {
	n, err := strconv.ParseFloat(stored, 64)
	if err != nil {
		return stored
	}
	n, _ = strconv.ParseFloat(strconv.FormatFloat(n, 'g', 15, 64), 64)
	plain := strconv.FormatFloat(n, 'f', -1, 64)
	if len(plain) > 24 {
		return strconv.FormatFloat(n, 'g', -1, 64)
	}
	if code == "" {
		return plain
	}
	if f.from1904 && strings.HasPrefix(code, isoDate) {
		n += daysTo1904
	} else if len(plain) < 14 && strings.Contains(plain, ".") && strings.HasSuffix(plain, "5") {
		n *= 1 + 1e-13 // excelize rounds in binary, where 1.005 is a little less. Excel shows 1.01.
	}
	if f.styles[code] == 0 {
		f.styles[code], _ = f.scratch.NewStyle(&excelize.Style{CustomNumFmt: &code}) // 0 shows the plain value.
	}
	setErr := cmp.Or(f.scratch.SetCellValue(firstSheet, "A1", n),
		f.scratch.SetCellStyle(firstSheet, "A1", "A1", f.styles[code]))
	shown, err := f.scratch.GetCellValue(firstSheet, "A1")
	if cmp.Or(setErr, err) != nil || shown == "" {
		return plain
	}
	return shown
}

// clearFormat returns the format to use in place of a workbook's own, or "" for none. A reader cannot click on the
// cell, so dates such as 03/04/27 become ISO dates, and numbers that would be cut short or hidden are shown whole.
func clearFormat(code string) string {
	if parts := sectionCodes(code); len(parts) > 1 && !sectionsOf(code)[1].tellsSign {
		return clearFormat(parts[0]) // Only a colour would tell a debt from a credit.
	}
	parser := nfp.NumberFormatParser()
	var showsValue bool
	var letters strings.Builder
	for _, section := range parser.Parse(code) {
		for _, token := range section.Items {
			switch token.TType {
			case nfp.TokenTypeCondition, nfp.TokenTypeExponential, nfp.TokenTypeFraction, nfp.TokenTypeGeneral:
				return ""
			case nfp.TokenTypeElapsedDateTimes:
				return code
			case nfp.TokenTypeDateTimes:
				letters.WriteString(strings.ToLower(token.TValue))
			case nfp.TokenTypeZeroPlaceHolder, nfp.TokenTypeHashPlaceHolder, nfp.TokenTypeDigitalPlaceHolder:
				showsValue = true
			}
		}
	}
	dateLetters := letters.String()
	hasDate, hasTime := strings.ContainsAny(dateLetters, "yd"), strings.ContainsAny(dateLetters, "hs")
	clock := "hh:mm"
	if strings.Contains(dateLetters, "s") {
		clock += ":ss"
	}
	switch {
	case hasDate && hasTime:
		return isoDate + " " + clock
	case hasTime:
		return clock
	case dateLetters != "":
		return isoDate
	case showsValue:
		return code
	}
	return ""
}
