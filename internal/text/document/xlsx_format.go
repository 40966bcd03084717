package document

import (
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// builtInFormat returns the code of a format that files name only by its number, as far as show tells them apart.
func builtInFormat(id int) string {
	switch {
	case id == 22:
		return "ymd h"
	case id == 46:
		return "[h]"
	case id >= 18 && id <= 21, id >= 32 && id <= 35, id == 45, id == 47:
		return "h"
	case id >= 14 && id <= 17, id >= 27 && id <= 36, id >= 50 && id <= 58:
		return "ymd"
	}
	return map[int]string{1: "0", 2: "0.00", 3: "#,##0", 4: "#,##0.00", 9: "0%", 10: "0.00%",
		37: "#,##0;(#,##0)", 38: "#,##0;(#,##0)", 39: "#,##0.00;(#,##0.00)", 40: "#,##0.00;(#,##0.00)"}[id]
}

// numberFormat is a cell's format, with sections for positive numbers, negative ones and zero.
type numberFormat []formatSection

type formatSection struct {
	// symbols has a byte for each token that means something, in lower case, and textSymbol for each of texts.
	symbols string
	texts   []string
}

const (
	textSymbol      = '"'
	elapsedSymbol   = 't'
	conditionSymbol = '?'
)

var formatToken = regexp.MustCompile(`(?is)"[^"]*"|\[[^\]]*\]|[\\_*].|general|am/pm|a/p|e[+-]|.`)

func parseFormat(code string) numberFormat {
	format := numberFormat{{}}
	for _, token := range formatToken.FindAllString(code, -1) {
		section, lower := &format[len(format)-1], strings.ToLower(token)
		text := func(text string) {
			section.symbols, section.texts = section.symbols+string(textSymbol), append(section.texts, text)
		}
		switch first := lower[0]; {
		case token == ";":
			format = append(format, formatSection{})
		case first == '"':
			text(strings.Trim(token, `"`))
		case first == '\\':
			text(token[1:])
		case strings.HasPrefix(token, "[$"): // A currency, and then a locale.
			currency, _, _ := strings.Cut(token[2:len(token)-1], "-")
			text(currency)
		case first == '[' && len(token) > 2 && strings.Trim(lower, "[hms]") == "":
			section.symbols += string(elapsedSymbol)
		case first == '[' && strings.ContainsAny(token, "<=>"):
			section.symbols += string(conditionSymbol)
		case first == '[', first == '_', first == '*': // A colour, or padding.
		case first == 'a' && len(token) > 1:
			section.symbols += "h"
		case token == "?":
			section.symbols += "#"
		case lower == "general", lower == "e+", lower == "e-", strings.Contains("0#.,%/@ymdhs", lower):
			section.symbols += lower[:1]
		default:
			text(token)
		}
	}
	return format
}

// general writes a number to the 15 digits that a spreadsheet keeps.
func general(n float64) string { return strconv.FormatFloat(n, 'G', 15, 64) }

// show writes a number with its decimals, separators, sign and unit. A date is written year first, whatever the
// file's country. Where the format is a fraction, has an exponent or a condition, or hides the number, that is written plainly.
func (f numberFormat) show(n float64, from1904 bool) string {
	section, sign := f[0], ""
	switch {
	case math.IsNaN(n) || math.Abs(n) >= 1e15:
		return general(n)
	case strings.ContainsAny(section.symbols, "ymdhs"+string(elapsedSymbol)):
		return section.moment(n, from1904)
	case n < 0 && len(f) > 1 && strings.ContainsFunc(strings.Join(f[1].texts, ""), func(r rune) bool { return r == '-' || r == '(' }):
		section = f[1]
	case n < 0: // A colour alone would not show the sign.
		sign = "-"
	}
	if !strings.ContainsAny(section.symbols, "0#") || strings.ContainsAny(f[0].symbols+section.symbols, "/e"+string(conditionSymbol)) {
		return general(n)
	}
	return sign + section.number(math.Abs(n))
}

// moment takes a count of days.
func (s formatSection) moment(days float64, from1904 bool) string {
	const lastDay = 2958465 // The end of the year 9999.
	if days < 0 || days > lastDay {
		return general(days)
	}
	seconds, epoch := int64(math.Round(days*86400)), time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)
	if from1904 {
		epoch = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
	} else if days < 60 { // Excel counts a 29 February in 1900.
		epoch = epoch.AddDate(0, 0, 1)
	}
	at, minutes := time.Unix(epoch.Unix()+seconds, 0).UTC(), ":04"
	if at.Second() != 0 {
		minutes = ":04:05"
	}
	switch {
	case strings.ContainsRune(s.symbols, elapsedSymbol):
		return strconv.FormatInt(seconds/3600, 10) + at.Format(minutes)
	case !strings.ContainsAny(s.symbols, "hs"):
		return at.Format(time.DateOnly)
	case strings.ContainsAny(s.symbols, "yd"):
		return at.Format("2006-01-02 15" + minutes)
	}
	return at.Format("15" + minutes)
}

// number takes one that is not negative.
func (s formatSection) number(n float64) string {
	first, last := strings.IndexAny(s.symbols, "0#"), strings.LastIndexAny(s.symbols, "0#")
	thousands := len(s.symbols[last+1:]) - len(strings.TrimLeft(s.symbols[last+1:], ","))
	n *= math.Pow10(2*strings.Count(s.symbols, "%") - 3*thousands)
	wholePattern, fractionPattern, _ := strings.Cut(s.symbols, ".")
	exact, ok := new(big.Rat).SetString(general(n)) // As a decimal, 1.005 rounds up.
	if !ok {
		return general(n)
	}
	whole, fraction, _ := strings.Cut(exact.FloatString(places(fractionPattern)), ".")
	fraction = fraction[:max(len(strings.TrimRight(fraction, "0")), strings.Count(fractionPattern, "0"))]
	digits := strings.Split(strings.Repeat("0", max(strings.Count(wholePattern, "0")-len(whole), 0))+whole, "")
	if strings.Contains(s.symbols[first:last], ",") {
		for i := len(digits) - 4; i >= 0; i -= 3 {
			digits[i] += ","
		}
	}
	// The places before the point are filled from the right, as texts can stand between them, and the first takes what is over.
	var shown strings.Builder
	texts, left := s.texts, places(wholePattern)
	for _, symbol := range s.symbols {
		switch symbol {
		case textSymbol:
			shown.WriteString(texts[0])
			texts = texts[1:]
		case '%':
			shown.WriteByte('%')
		case '0', '#', '.':
			left = max(left-1, 0)
			taken := max(len(digits)-left, 0)
			shown.WriteString(strings.Join(digits[:taken], ""))
			if digits = digits[taken:]; symbol == '.' && fraction != "" {
				shown.WriteString("." + fraction)
				fraction = ""
			}
		}
	}
	return shown.String()
}

func places(pattern string) int { return strings.Count(pattern, "0") + strings.Count(pattern, "#") }
