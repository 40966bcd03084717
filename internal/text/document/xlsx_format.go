package document

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"
	"github.com/xuri/nfp"
)

const (
	isoDate = "yyyy-mm-dd"
	// shortDateID is the built-in format that excelize writes by its ShortDatePattern.
	shortDateID = 14
	// unformattedID names no format, so excelize gives the number with all its digits.
	unformattedID = -1
	// scratchSheet is added to the workbook in memory, to format values that no cell holds.
	scratchSheet = "vigil scratch 5f0c9e"
)

// roundHalfUp corrects how a number that ends in 5 is shown. excelize rounds in binary, where 1.005 is a little
// less, and shows 1.00 where Excel shows 1.01. So such a number is formatted again, larger in its 14th digit.
func roundHalfUp(book *excelize.File, sheet, cell, shown string) string {
	raw, _ := book.GetCellValue(sheet, cell, excelize.Options{RawCellValue: true})
	n, err := strconv.ParseFloat(raw, 64)
	if err != nil || raw == shown {
		return shown
	}
	digits := strconv.FormatFloat(n, 'g', 15, 64)
	if digits == shown || len(digits) > 13 || !strings.Contains(digits, ".") || !strings.HasSuffix(digits, "5") {
		return shown
	}
	style, styleErr := book.GetCellStyle(sheet, cell)
	setErr := cmp.Or(book.SetCellValue(scratchSheet, "A1", n*(1+1e-13)),
		book.SetCellStyle(scratchSheet, "A1", "A1", style))
	rounded, err := book.GetCellValue(scratchSheet, "A1")
	if cmp.Or(styleErr, setErr, err) != nil || style == 0 {
		return shown
	}
	return rounded
}

// clarifyFormats replaces the formats that would mislead a reader who cannot click on the cell:
// dates such as 03/04/27 become ISO dates, and numbers that would be cut short or hidden are shown whole.
func clarifyFormats(book *excelize.File) {
	if book.Styles.CellXfs == nil {
		return
	}
	replacements := map[int]int{
		0: unformattedID, 11: unformattedID, 12: unformattedID, 13: unformattedID, 48: unformattedID,
		15: shortDateID, 16: shortDateID, 17: shortDateID,
	}
	if book.Styles.NumFmts != nil {
		for _, custom := range book.Styles.NumFmts.NumFmt {
			custom.FormatCode = clearFormat(custom.FormatCode)
			delete(replacements, custom.NumFmtID)
			if custom.FormatCode == "" {
				replacements[custom.NumFmtID] = unformattedID
			}
		}
	}
	for _, style := range book.Styles.CellXfs.Xf {
		if style.NumFmtID == nil {
			continue
		}
		if id, found := replacements[*style.NumFmtID]; found {
			*style.NumFmtID = id
		}
	}
}

// clearFormat returns the format to use in place of a workbook's own, or "" for none.
func clearFormat(code string) string {
	parser := nfp.NumberFormatParser()
	var showsValue bool
	var letters strings.Builder
	for _, section := range parser.Parse(code) {
		if section.Type == nfp.TokenSectionNegative && !slices.ContainsFunc(section.Items, isMinus) {
			positive, _, _ := strings.Cut(code, ";") // Only a colour would tell a debt from a credit.
			return clearFormat(positive)
		}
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

// isMinus reports whether a token marks a number as negative, as accountants do with parentheses.
func isMinus(token nfp.Token) bool {
	return token.TType == nfp.TokenTypeLiteral && strings.ContainsAny(token.TValue, "-−(")
}
