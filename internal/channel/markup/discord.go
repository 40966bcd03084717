package markup

import (
	"strings"
	"unicode"
)

const (
	discordUnits = 2000 // markup included
	// zeroWidth keeps two marks from being read as one.
	zeroWidth = "\u200b"
)

var escapeParentheses = strings.NewReplacer("(", "%28", ")", "%29").Replace

func discordMarkdown(spans []span) (string, bool) {
	var out discordWriter
	for i, s := range spans {
		if s.block {
			out.codeBlock(s)
		} else {
			if i > 0 && spans[i-1].block && !strings.HasPrefix(s.text, "\n") {
				out.WriteByte('\n')
			}
			for line := range strings.Lines(s.text) {
				out.line(line, s.style)
			}
		}
		if out.Len() > 3*discordUnits {
			return "", false
		}
	}
	return out.String(), units(out.String()) <= discordUnits
}

type discordWriter struct {
	strings.Builder
	// indent is held back until it is known whether its line is a quote or a fence, which cannot be indented.
	indent string
}

func (w *discordWriter) atLineStart() bool {
	return w.Len() == 0 || strings.HasSuffix(w.String(), "\n")
}

func (w *discordWriter) codeBlock(s span) {
	if !w.atLineStart() {
		w.WriteByte('\n')
	}
	w.indent = ""
	// Discord has no longer fences, and no escapes within one.
	code := s.text
	if strings.Contains(code, "```") {
		code = partBackticks(code)
	}
	w.WriteString("```" + s.language + "\n" + code + "\n```")
}

// line writes text that ends with its line or before. Marks go inside its white space, or Discord would show them.
func (w *discordWriter) line(text string, s style) {
	core, start := strings.TrimSpace(text), w.atLineStart()
	if start && core == "" && !strings.HasSuffix(text, "\n") {
		w.indent += text
		return
	}
	if start && s.quote {
		w.WriteString("> ")
	}
	lead := len(text) - len(strings.TrimLeftFunc(text, unicode.IsSpace))
	w.WriteString(w.indent + text[:lead])
	w.indent = ""
	if core == "" {
		return
	}
	marked := markDiscord(core, s, start)
	if strings.IndexByte("*~`", marked[0]) >= 0 && strings.HasSuffix(w.String(), marked[:1]) {
		w.WriteString(zeroWidth)
	}
	w.WriteString(marked + text[lead+len(core):])
}

func markDiscord(text string, s style, startsLine bool) string {
	switch {
	case s.code && strings.Contains(text, "`"):
		return "`` " + partBackticks(text) + " ``"
	case s.code:
		return "`" + text + "`"
	}
	marked := escapeDiscord(text, startsLine)
	// Discord does not hide an address behind a label that looks like one.
	switch {
	case s.link == "" || s.link == text:
	case strings.Contains(text, "://") || strings.ContainsAny(text, "[]"):
		marked += " (<" + s.link + ">)"
	default:
		marked = "[" + marked + "](" + escapeParentheses(s.link) + ")"
	}
	if s.italic {
		marked = "*" + marked + "*"
	}
	if s.bold {
		marked = "**" + marked + "**"
	}
	if s.strike {
		marked = "~~" + marked + "~~"
	}
	return marked
}

func partBackticks(code string) string {
	for range 2 { // once misses every other pair
		code = strings.ReplaceAll(code, "``", "`"+zeroWidth+"`")
	}
	return code
}

// escapeDiscord escapes one line. Web addresses are left alone, as a backslash would become part of them.
func escapeDiscord(text string, startsLine bool) string {
	var out strings.Builder
	inURL := false
	for i, r := range text {
		rest := text[i:]
		inURL = !endsURL(r) && (inURL || strings.HasPrefix(rest, "https://") || strings.HasPrefix(rest, "http://"))
		switch {
		case inURL:
		case strings.ContainsRune("\\*`~|", r),
			r == '_' && !withinWord(text, i),
			r == '(' && i > 0 && text[i-1] == ']',
			strings.HasPrefix(rest, "<@"), strings.HasPrefix(rest, "<#"),
			i == 0 && startsLine && (r == '#' || r == '>' || r == '-'):
			out.WriteByte('\\')
		}
		out.WriteRune(r)
	}
	return out.String()
}
