// Package markup turns a model's Markdown into messages for a chat platform.
//
// The Markdown is parsed and laid out once, as plain text with styled spans. That text is split,
// and only then is each piece marked up, so no piece can hold half a tag or an open code fence.
package markup

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Telegram renders Markdown as pieces of Telegram's HTML, each of which fits one message.
func Telegram(markdown string) []string { return split(layOut(markdown), telegramHTML) }

// Discord renders Markdown as pieces of Discord's Markdown, each of which fits one message.
func Discord(markdown string) []string { return split(layOut(markdown), discordMarkdown) }

// Code wraps text as a Markdown code block that it cannot break out of.
func Code(text string) string {
	longest := 2
	for run := range strings.FieldsFuncSeq(text, func(r rune) bool { return r != '`' }) {
		longest = max(longest, len(run))
	}
	fence := strings.Repeat("`", longest+1)
	return fence + "\n" + strings.TrimSuffix(text, "\n") + "\n" + fence
}

// Escape returns Markdown that shows text as it is. It escapes sparingly, since models read it too.
func Escape(text string) string {
	var out strings.Builder
	for line := range strings.Lines(clean(text)) {
		digits := len(line) - len(strings.TrimLeft(line, "0123456789"))
		for i, r := range line {
			switch {
			case i == 0 && r == ' ':
				out.WriteString("&#32;")
				continue
			case i == 0 && r == '\t':
				out.WriteString("&#9;")
				continue
			case strings.ContainsRune("\\*`~[]|", r),
				r == '_' && !withinWord(line, i),
				r == '&' && !blankAt(line, i+1),
				i == 0 && strings.ContainsRune("#>-+=:", r),
				i > 0 && i == digits && (r == '.' || r == ')') && blankAt(line, i+1):
				out.WriteByte('\\')
			}
			out.WriteRune(r)
		}
	}
	return out.String()
}

func blankAt(text string, i int) bool {
	return i >= len(text) || strings.IndexByte(" \t\n", text[i]) >= 0
}

// withinWord reports whether the byte at i stands between letters or digits, as in snake_case.
func withinWord(text string, i int) bool {
	alphanumeric := func(b byte) bool {
		return b < utf8.RuneSelf && (unicode.IsLetter(rune(b)) || unicode.IsDigit(rune(b)))
	}
	return i > 0 && i+1 < len(text) && alphanumeric(text[i-1]) && alphanumeric(text[i+1])
}

// clean gives valid UTF-8 with Unix line ends. Control characters, which platforms drop or refuse, become visible.
func clean(text string) string {
	return strings.Map(func(r rune) rune {
		if r < ' ' && r != '\n' && r != '\t' {
			return '␀' + r
		}
		return r
	}, strings.ReplaceAll(text, "\r\n", "\n"))
}
