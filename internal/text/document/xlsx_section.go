package document

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/xuri/nfp"

	"github.com/vigil/vigil/internal/text/lazy"
)

// formatSection is one of a format's parts between semicolons. excelize chooses among them by the sign alone,
// and so misses those for zero and those with a condition.
type formatSection struct {
	// clear is what clearFormat makes of it.
	clear string
	// operator and bound are its condition, such as >= 1000, if it has one.
	operator string
	bound    float64
	// before and after are the words around the value, or all of them if it shows none.
	before, after string
	showsValue    bool
	// tellsSign is true if it marks a number as negative, by a minus, parentheses or words such as "Dr".
	tellsSign bool
}

var (
	formatPiece = lazy.Regexp(`(?s)"[^"]*"|\[[^\]]*\]|[\\_*].|.`)
	blankFormat = lazy.Regexp(`^(""|\[\w+\])*$`)
	condition   = lazy.Regexp(`\[([<>=]{1,2})\s*(-?[\d.]+)\]`)
)

func sectionCodes(code string) []string {
	codes := []string{""}
	for _, piece := range formatPiece().FindAllString(code, -1) {
		if piece == ";" {
			codes = append(codes, "")
		} else {
			codes[len(codes)-1] += piece
		}
	}
	return codes
}

func sectionsOf(code string) (sections []formatSection) {
	for i, part := range sectionCodes(code) {
		s := parseSection(part)
		words := strings.TrimSpace(s.before + s.after)
		s.tellsSign = strings.ContainsAny(words, "-−(")
		if i == 1 {
			first := sections[0].before + sections[0].after
			isNew := func(r rune) bool { return !unicode.IsSpace(r) && !strings.ContainsRune(first, r) }
			s.tellsSign = s.tellsSign || s.operator+sections[0].operator == "" && strings.ContainsFunc(words, isNew)
		}
		sections = append(sections, s)
	}
	return sections
}

func parseSection(code string) (s formatSection) {
	if match := condition().FindStringSubmatch(code); match != nil {
		s.operator, code = match[1], strings.Replace(code, match[0], "", 1)
		s.bound, _ = strconv.ParseFloat(match[2], 64) // Excel saves no format in which this fails.
	}
	s.clear = clearFormat(code)
	parser := nfp.NumberFormatParser()
	for _, section := range parser.Parse(code) {
		for _, token := range section.Items {
			switch token.TType {
			case nfp.TokenTypeColor, nfp.TokenTypeAlignment, nfp.TokenTypeRepeatsChar, nfp.TokenTypeCurrencyLanguage:
			case nfp.TokenTypeLiteral:
				s.after += token.TValue
			default:
				if !s.showsValue {
					s.before = s.after
				}
				s.showsValue, s.after = true, ""
			}
		}
	}
	if s.after == "" && !blankFormat().MatchString(code) { // A malformed format hides nothing.
		s.showsValue = true
	}
	return s
}

func (s formatSection) holdsFor(n float64) bool {
	return n < s.bound && strings.Contains(s.operator, "<") || n > s.bound && strings.Contains(s.operator, ">") ||
		n == s.bound && strings.Contains(s.operator, "=")
}

// sectionFor follows ECMA-376, part 1, section 18.8.31. A fourth section is for text.
func sectionFor(sections []formatSection, n float64) formatSection {
	sections = sections[:min(len(sections), 3)]
	if i := slices.IndexFunc(sections, func(s formatSection) bool { return s.holdsFor(n) }); i >= 0 {
		return sections[i]
	}
	last := sections[len(sections)-1]
	switch {
	case len(sections) > 1 && n < 0 && sections[1].operator == "":
		return sections[1]
	case last.operator != "":
		return formatSection{showsValue: true}
	case sections[0].operator != "":
		return last
	case len(sections) == 3 && n == 0 && strings.ContainsFunc(last.before+last.after, unicode.IsLetter):
		return last // A dash or a blank says no more than the zero itself.
	}
	first := sections[0]
	first.tellsSign = false
	return first
}

func (f numberFormats) sections(code string) []formatSection {
	if f.parsed[code] == nil {
		f.parsed[code] = sectionsOf(code)
	}
	return f.parsed[code]
}

// show returns a stored number in a workbook's format. Where that shows no value, the value is added.
func (f numberFormats) show(stored, code string) string {
	n, err := strconv.ParseFloat(stored, 64)
	if err != nil || code == "" {
		return f.apply(stored, "")
	}
	s := sectionFor(f.sections(code), n)
	switch words := strings.TrimSpace(s.after); {
	case !s.showsValue && words == "":
		return aside("hidden", f.apply(stored, ""))
	case !s.showsValue:
		return words + " " + aside("value", f.apply(stored, ""))
	case s.tellsSign && !strings.HasPrefix(s.clear, isoDate):
		stored = strings.TrimPrefix(stored, "-")
	}
	if s.clear == "" {
		return s.before + f.apply(stored, "") + s.after
	}
	return f.apply(stored, s.clear)
}

// showText returns a string in a workbook's format, whose fourth section may hide it.
func (f numberFormats) showText(text, code string) string {
	if sections := f.sections(code); len(sections) == 4 && sections[3] == (formatSection{}) {
		return aside("hidden", text)
	}
	return text
}

// isClear reports whether excelize changes the look of numbers in a format, once clearStyles has run.
func (f numberFormats) isClear(code string) bool {
	first := f.sections(code)[0]
	return first.clear != "" && first.operator == ""
}
