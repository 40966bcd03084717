// Package numeral writes the numbers of a list's items.
package numeral

import (
	"strconv"
	"strings"
)

// Format writes n in the style whose first numeral is given: "a", "A", "i", "I", "01", or else in digits.
func Format(n int, style string) string {
	switch {
	case n < 1 || n > 3999:
	case style == "A" || style == "I":
		return strings.ToUpper(Format(n, strings.ToLower(style)))
	case style == "a":
		return strings.Repeat(string(rune('a'+(n-1)%26)), (n-1)/26+1)
	case style == "i":
		var roman strings.Builder
		letters := strings.Fields("m cm d cd c xc l xl x ix v iv i")
		for i, value := range []int{1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1} {
			roman.WriteString(strings.Repeat(letters[i], n/value))
			n %= value
		}
		return roman.String()
	case style == "01" && n < 10:
		return "0" + strconv.Itoa(n)
	}
	return strconv.Itoa(n)
}
