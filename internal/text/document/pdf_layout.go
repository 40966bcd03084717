package document

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/bidi"
	"golang.org/x/text/unicode/norm"
)

// Gaps, in units of the font's size, that part two words and two cells.
const (
	wordGap = 0.15
	cellGap = 1.2
)

// glyph is a piece of text and where it stands, on the page as turned by so many quarters.
type glyph struct {
	text              string
	turn              int
	x, y, width, size float64
}

// layOut puts glyphs in lines from the top down. A wide gap becomes " | ", which keeps a table's row together.
func layOut(glyphs []glyph) string {
	pieces := joinRuns(glyphs)
	slices.SortStableFunc(pieces, func(a, b glyph) int {
		return cmp.Or(cmp.Compare(a.turn, b.turn), cmp.Compare(b.y, a.y))
	})
	var text strings.Builder
	for len(pieces) > 0 {
		top, end := pieces[0], 1
		for end < len(pieces) && pieces[end].turn == top.turn &&
			top.y-pieces[end].y < max(top.size, pieces[end].size)/2 {
			end++
		}
		if line := joinLine(pieces[:end]); line != "" {
			text.WriteString(line + "\n")
		}
		pieces = pieces[end:]
	}
	return text.String()
}

// joinRuns joins glyphs that follow each other closely, so that text which overlaps other text is not shuffled into it.
func joinRuns(glyphs []glyph) (pieces []glyph) {
	for len(glyphs) > 0 {
		piece := glyphs[0]
		var text strings.Builder
		for ; len(glyphs) > 0; glyphs = glyphs[1:] {
			g := glyphs[0]
			gap := g.x - piece.x - piece.width
			if strings.TrimSpace(g.text) == "" && text.Len() == 0 {
				glyphs = glyphs[1:]
				break
			}
			otherLine := g.turn != piece.turn || math.Abs(g.y-piece.y) > g.size/4
			otherWord := gap < -g.size/2 || gap > wordGap*g.size || strings.TrimSpace(g.text) == ""
			if text.Len() > 0 && (otherLine || otherWord) {
				break
			}
			text.WriteString(g.text)
			piece.width = g.x + g.width - piece.x
		}
		piece.text = text.String()
		if len(glyphs) > 0 && glyphs[0].text == " " {
			piece.text += " "
		}
		if text.Len() > 0 {
			pieces = append(pieces, piece)
		}
	}
	return pieces
}

func joinLine(pieces []glyph) string {
	slices.SortStableFunc(pieces, func(a, b glyph) int { return cmp.Compare(a.x, b.x) })
	var line strings.Builder
	for i, piece := range pieces {
		if i > 0 {
			before := pieces[i-1]
			switch gap := (piece.x - before.x - before.width) / max(piece.size, before.size); {
			case piece.text == before.text && piece.x-before.x < before.width/4: // Drawn twice, to look bold.
				continue
			case gap > cellGap:
				line.WriteString(" | ")
			case gap > wordGap || gap < -0.5:
				line.WriteString(" ")
			}
		}
		line.WriteString(piece.text)
	}
	return strings.Join(strings.Fields(plainLetters(inReadingOrder(line.String()))), " ")
}

// inReadingOrder turns round each stretch of Hebrew or Arabic, which a page holds from left to right.
func inReadingOrder(line string) string {
	letters := []rune(line)
	rightToLeft := func(r rune) bool {
		class, _ := bidi.LookupRune(r)
		return class.Class() == bidi.R || class.Class() == bidi.AL
	}
	for start := 0; start < len(letters); start++ {
		end := start
		for i := start; i < len(letters); i++ {
			continues := i > start && (letters[i] == ' ' || unicode.IsMark(letters[i]))
			if !rightToLeft(letters[i]) && !continues {
				break
			}
			if letters[i] != ' ' {
				end = i
			}
		}
		slices.Reverse(letters[start : end+1])
		start = end
	}
	return string(letters)
}

// plainLetters spells out ligatures and the shaped forms of Arabic letters, and marks codes that are no letter.
func plainLetters(line string) string {
	var plain strings.Builder
	for _, r := range line {
		switch {
		case 0xfb00 <= r && r < 0xff00:
			plain.WriteString(norm.NFKC.String(string(r)))
		case unicode.IsControl(r) && !unicode.IsSpace(r):
			plain.WriteRune(unicode.ReplacementChar)
		default:
			plain.WriteRune(r)
		}
	}
	return plain.String()
}
