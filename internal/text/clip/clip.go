// Package clip shortens text without breaking a character.
package clip

import (
	"strings"
	"unicode/utf8"
)

// Head returns at most the first n bytes of text.
func Head(text string, n int) string {
	if len(text) <= n {
		return text
	}
	for n > 0 && !utf8.RuneStart(text[n]) {
		n--
	}
	return text[:n]
}

// Tail returns at most the last n bytes of text.
func Tail(text string, n int) string {
	start := max(0, len(text)-n)
	for start < len(text) && !utf8.RuneStart(text[start]) {
		start++
	}
	return text[start:]
}

// Short is Head with an ellipsis where something was cut.
func Short(text string, n int) string {
	if len(text) <= n {
		return text
	}
	return Head(text, n) + "…"
}

// Line is Short on one line.
func Line(text string, n int) string {
	return Short(strings.Join(strings.Fields(Head(text, 8*n)), " "), n)
}
