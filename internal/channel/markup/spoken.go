package markup

import (
	"regexp"
	"strings"
	"sync"
	"unicode"
)

// Spoken renders Markdown as the words that a voice reads out, in pieces of at most limit characters.
// It leaves out markup, blocks of code and emoji, and gives a web address as its host. It adds no words of
// its own, which could be in the wrong language. A text with nothing to say has no pieces.
func Spoken(markdown string, limit int) (pieces []string) {
	var lines []string
	for line := range strings.Lines(spokenText(Tree(markdown))) {
		line = spokenAddress().ReplaceAllString(line, "$1")
		line = strings.Join(strings.Fields(strings.Map(audible, line)), " ")
		if !strings.ContainsFunc(line, isAlphanumeric) {
			continue
		}
		line = strings.Trim(line, ", ")
		if strings.TrimRightFunc(line, isAlphanumeric) != line { // A voice pauses at a full stop, not at a line's end.
			line += "."
		}
		lines = append(lines, line)
	}
	for rest := []rune(strings.Join(lines, "\n")); len(rest) > 0; {
		cut := spokenCut(rest, limit)
		if piece := strings.TrimSpace(string(rest[:cut])); piece != "" {
			pieces = append(pieces, piece)
		}
		rest = rest[cut:]
	}
	return pieces
}

// spokenAddress matches a URL without the punctuation that follows it. Its group is the host.
var spokenAddress = sync.OnceValue(func() *regexp.Regexp {
	const host = `([\pL\pN-]+(?:\.[\pL\pN-]+)*)?`
	const path = `(?:[!-~]*[\w/=#-])?`
	return regexp.MustCompile(`\b(?:[A-Za-z]+://(?:[^\s/@]*@)?(?:www\.)?|www\.)` + host + path)
})

func spokenText(nodes []Node) string {
	var out strings.Builder
	for _, n := range nodes {
		if n.Tag == "pre" {
			continue
		}
		out.WriteString(n.Text + spokenText(n.Children))
		switch n.Tag {
		case "td", "th":
			out.WriteString(", ")
		case "p", "h3", "h4", "h5", "tr":
			out.WriteString("\n")
		}
	}
	return out.String()
}

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// audible drops pictures, which a voice would describe. Signs such as ° and ℃ lie below them in Unicode.
func audible(r rune) rune {
	if r >= '←' && unicode.Is(unicode.So, r) || unicode.Is(unicode.Variation_Selector, r) {
		return ' '
	}
	return r
}

// spokenCut returns the length of the first piece, which ends with a sentence or else with a word if it can.
func spokenCut(text []rune, limit int) int {
	if len(text) <= limit {
		return len(text)
	}
	afterWord := 0
	for i := limit; i > limit/2; i-- {
		blank := unicode.IsSpace(text[i])
		if unicode.Is(unicode.Sentence_Terminal, text[i-1]) && (blank || text[i-1] > unicode.MaxASCII) {
			return i
		}
		if blank {
			afterWord = max(afterWord, i)
		}
	}
	if afterWord > 0 {
		return afterWord
	}
	return limit
}
