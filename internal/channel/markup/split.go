package markup

import (
	"sort"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/vigil/vigil/internal/text/clip"
)

// dialect marks up spans for a platform, and reports whether the result fits one message.
// Any single character fits, whatever its style.
type dialect func(spans []span) (piece string, fits bool)

// window is more bytes of text than a message holds on any platform.
const window = 16 << 10

// part is the text between two byte offsets of a document, marked up as one message.
type part struct {
	from, to int
	piece    string
}

func split(d *document, render dialect) (pieces []string) {
	for _, p := range cut(d, render) {
		pieces = append(pieces, p.piece)
	}
	return pieces
}

// cut divides d into parts. Only white space at the cuts is lost.
func cut(d *document, render dialect) (parts []part) {
	text := strings.TrimRightFunc(d.text.String(), unicode.IsSpace)
	for from := skipBlank(text, 0); from < len(text); {
		rest := text[from:]
		try := func(head string) (string, bool) {
			return render(d.spans(from, from+len(strings.TrimRightFunc(head, unicode.IsSpace))))
		}
		head := clip.Head(rest, window)
		piece, fits := try(head)
		// Markup does not always grow with its text, so even a shorter head has to be tried.
		for !fits {
			longest := sort.Search(len(head), func(n int) bool {
				_, fits := try(clip.Head(head, n+1))
				return !fits
			})
			head = rest[:bestCut(rest, len(clip.Head(head, longest)))]
			piece, fits = try(head)
		}
		if strings.TrimSpace(head) != "" {
			parts = append(parts, part{from, from + len(strings.TrimRightFunc(head, unicode.IsSpace)), piece})
		}
		from = skipBlank(text, from+len(head))
	}
	return parts
}

// skipBlank skips the white space at from, but for the indentation of the line that follows.
func skipBlank(text string, from int) int {
	const maxIndent = 200
	end := len(text) - len(strings.TrimLeftFunc(text[from:], unicode.IsSpace))
	line := from + strings.LastIndexByte(text[from:end], '\n') + 1
	if (line > from || from == 0) && end-line <= maxIndent {
		return line
	}
	return end
}

// bestCut finds the best end for a piece of at most limit bytes: that of a paragraph, a line, a word or a character.
// It gives up no more than half of the piece for it.
func bestCut(text string, limit int) int {
	half := limit / 2
	for _, gap := range []string{"\n\n", "\n", " "} {
		if i := strings.LastIndex(text[half:min(len(text), limit+len(gap))], gap); i > 0 {
			return half + i
		}
	}
	for cut := limit; cut > half; cut-- {
		if utf8.RuneStart(text[cut]) && !joined(text[:cut], text[cut:]) {
			return cut
		}
	}
	return limit
}

// joined reports whether the last rune of before and the first of after are drawn as one character.
func joined(before, after string) bool {
	const joiner = '\u200d'
	last, _ := utf8.DecodeLastRuneInString(before)
	next, _ := utf8.DecodeRuneInString(after)
	if isFlagHalf(next) {
		halves := utf8.RuneCountInString(before[len(strings.TrimRightFunc(before, isFlagHalf)):])
		return halves%2 == 1
	}
	skinTone := next >= 0x1F3FB && next <= 0x1F3FF
	return last == joiner || skinTone || unicode.In(next, unicode.M, unicode.Cf)
}

func isFlagHalf(r rune) bool { return r >= '🇦' && r <= '🇿' }

// units is the length of text in UTF-16, which is never less than what a platform counts.
func units(text string) (n int) {
	for _, r := range text {
		n += utf16.RuneLen(r)
	}
	return n
}
