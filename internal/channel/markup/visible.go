package markup

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

const blankBraille = '\u2800'

// Visible spells out the characters of a line that show nothing, for text that a person is asked to approve.
func Visible(line string) string {
	var out strings.Builder
	for line != "" {
		r, size := utf8.DecodeRuneInString(line)
		if r == '\t' || unicode.IsPrint(r) && r != utf8.RuneError && r != blankBraille &&
			!unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteToASCII(line[:size]), `"`))
		}
		line = line[size:]
	}
	return out.String()
}

// VisibleLines is Visible for text whose line breaks stay.
func VisibleLines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = Visible(line)
	}
	return strings.Join(lines, "\n")
}
