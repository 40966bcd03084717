package markup

import "strings"

// Phrase is Plain for a few words, such as a label. What they begin with, as in "1. May" or "> 5 kg", stays as it is.
func Phrase(markdown string) string {
	const inMidLine = "x "
	return strings.TrimPrefix(Plain(inMidLine+markdown), inMidLine)
}

// Plain renders Markdown as text with no markup, for a terminal. A link's target follows its text.
func Plain(markdown string) string {
	d := layOut(markdown)
	spans := d.spans(0, d.text.Len())
	var out strings.Builder
	for i, s := range spans {
		if s.host { // The whole target has been written.
			continue
		}
		out.WriteString(s.text)
		lastOfLink := i == len(spans)-1 || spans[i+1].link != s.link
		if lastOfLink && s.link != "" && !isItsOwnLabel(s) {
			out.WriteString(" (" + s.link + ")")
		}
	}
	return strings.TrimRight(out.String(), " \t\n")
}

// isItsOwnLabel reports whether a link's text is its target, with or without the scheme.
func isItsOwnLabel(s span) bool {
	_, withoutScheme, _ := strings.Cut(s.link, "://")
	return s.text == s.link || s.text == withoutScheme
}
