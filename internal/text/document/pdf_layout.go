package document

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/bidi"
	"golang.org/x/text/unicode/norm"

	"github.com/vigil/vigil/internal/text/lazy"
)

// Gaps, in units of the font's size, that part two words and two cells.
const (
	wordGap = 0.15
	cellGap = 1.0
)

// glyph is a piece of text and where it stands, on the page as turned by so many quarters. y is its baseline.
type glyph struct {
	text                 string
	turn                 int
	left, right, y, size float64
	struck               bool
	// index is its place among PDFium's letters.
	index int
}

func (g glyph) isIn(area box) bool {
	area = area.turned(g.turn)
	x, y := (g.left+g.right)/2, g.y+g.size/3
	return area.left <= x && x <= area.right && area.bottom <= y && y <= area.top
}

// line is the text at one height, in cells that wide gaps or rules part.
type line struct {
	y, size float64
	cells   []cell
}

type cell struct {
	text        string
	left, right float64
}

// ruling holds a page's rules, as turned for the text that is being laid out.
type ruling struct{ level, upright []box }

// layOut writes a page's text from the top down, with its tables as tables. PDFium gives only letters and places.
func layOut(glyphs []glyph, rules []box) string {
	var text strings.Builder
	for turn := range 4 {
		if !slices.ContainsFunc(glyphs, func(g glyph) bool { return g.turn == turn }) {
			continue
		}
		var r ruling
		for _, rule := range rules {
			if rule = rule.turned(turn); rule.top-rule.bottom < 1 {
				r.level = append(r.level, rule)
			} else if rule.right-rule.left < 1 {
				r.upright = append(r.upright, rule)
			}
		}
		turned := slices.DeleteFunc(slices.Clone(glyphs), func(g glyph) bool { return g.turn != turn })
		r.strike(turned)
		text.WriteString(r.columns(r.lines(joinRuns(turned))))
	}
	return text.String()
}

// strike marks the glyphs that a rule runs through. A rule that goes on far beyond them belongs to a drawing.
func (r ruling) strike(glyphs []glyph) {
	for _, rule := range r.level {
		var crossed []int
		var covered float64
		for i, g := range glyphs {
			rise, middle := (rule.top-g.y)/g.size, (g.left+g.right)/2
			if 0.18 < rise && rise < 0.5 && rule.left < middle && middle < rule.right {
				crossed = append(crossed, i)
				covered += g.right - g.left
			}
		}
		for _, i := range crossed {
			glyphs[i].struck = glyphs[i].struck || covered > 0.7*(rule.right-rule.left)
		}
	}
}

// joinRuns joins glyphs that follow each other closely, so that text which overlaps other text is not shuffled into it.
// It overwrites glyphs.
func joinRuns(glyphs []glyph) (pieces []glyph) {
	pieces = glyphs[:0]
	for _, g := range glyphs {
		if len(pieces) > 0 {
			last := &pieces[len(pieces)-1]
			gap := (g.left - last.right) / g.size
			alike := g.y == last.y && g.size == last.size && g.struck == last.struck
			if alike && g.left >= last.left && gap > -1.5 && gap < wordGap && g.text != " " && last.text != " " &&
				!strings.ContainsFunc(g.text, isRightToLeft) && !strings.ContainsFunc(last.text, isRightToLeft) {
				last.text += g.text
				last.right = max(last.right, g.right)
				continue
			}
		}
		pieces = append(pieces, g)
	}
	return pieces
}

func (r ruling) lines(pieces []glyph) (lines []line) {
	slices.SortStableFunc(pieces, func(a, b glyph) int { return cmp.Compare(b.y, a.y) })
	for len(pieces) > 0 {
		// The largest piece so far gives the baseline, since raised text comes first.
		main, end := pieces[0], 1
		for ; end < len(pieces); end++ {
			next := pieces[end]
			reach := min(main.size/2, 0.8*next.size)
			if main.size < 0.85*next.size {
				reach = min(0.7*next.size, 1.1*main.size)
			}
			if main.y-next.y >= reach {
				break
			}
			if next.size > main.size {
				main = next
			}
		}
		if cells := r.cells(pieces[:end]); cells != nil {
			lines = append(lines, line{main.y, main.size, cells})
		}
		pieces = pieces[end:]
	}
	return lines
}

// listMark matches what begins an item of a list, and is no cell of a table.
var listMark = lazy.Regexp(`^([^\pL\pN]|\(?\w{1,2}[.)])$`)

func (r ruling) cells(pieces []glyph) (cells []cell) {
	slices.SortStableFunc(pieces, func(a, b glyph) int { return cmp.Compare(a.left, b.left) })
	var words []markedWord
	var before glyph
	var open cell
	finish := func() {
		if open.text = inReadingOrder(words); open.text != "" {
			cells = append(cells, open)
		}
		words = nil
	}
	spaced := false
	for _, piece := range pieces {
		if piece.text == " " {
			spaced = true
			continue
		}
		m := marks{struck: piece.struck}
		gap := (piece.left - open.right) / max(piece.size, before.size)
		switch {
		case words == nil:
		case piece.text == before.text && piece.left-before.left < (before.right-before.left)/4:
			continue // It is drawn twice, to look bold.
		case gap > -0.1 && r.parts(open.right, piece),
			gap > cellGap && (cells != nil || len(words) > 1 || gap > 3 || !listMark().MatchString(before.text)):
			finish()
		default:
			m.raised, m.lowered = shift(piece, before, gap, words[len(words)-1].marks)
			if spaced || gap > wordGap || gap < -0.5 && !strings.ContainsFunc(piece.text+before.text, isRightToLeft) {
				words = append(words, markedWord{" ", marks{struck: piece.struck && before.struck}})
			}
		}
		if words == nil {
			open = cell{left: piece.left, right: piece.right}
		}
		words = append(words, markedWord{piece.text, m})
		open.right = max(open.right, piece.right)
		before, spaced = piece, false
	}
	finish()
	return cells
}

// shift reports whether a piece is raised or lowered, given the one before it, the gap and that one's marks.
func shift(piece, before glyph, gap float64, m marks) (raised, lowered bool) {
	rise := (piece.y - before.y) / before.size
	if piece.size < 0.9*before.size && gap < wordGap {
		return rise > 0.15, rise < -0.1 && !m.raised
	}
	same := math.Abs(rise) < 0.05 && piece.size < 1.1*before.size
	return same && m.raised, same && m.lowered
}

// parts reports whether an upright rule stands in the gap from x to a piece.
func (r ruling) parts(x float64, piece glyph) bool {
	return slices.ContainsFunc(r.upright, func(rule box) bool {
		beside := rule.bottom <= piece.y && piece.y+piece.size/2 < rule.top
		return beside && x-0.5 < rule.left && rule.left < piece.left+0.5
	})
}

type markedWord struct {
	text  string
	marks marks
}

func bidiClass(r rune) bidi.Class {
	properties, _ := bidi.LookupRune(r)
	return properties.Class()
}

func isRightToLeft(r rune) bool {
	return r > 0x58f && (bidiClass(r) == bidi.R || bidiClass(r) == bidi.AL)
}

// leftToRightRun matches what keeps its direction among Hebrew or Arabic: Latin phrases, and numbers with their signs.
var leftToRightRun = lazy.Regexp(`[\p{Latin}\p{Cyrillic}\p{Greek}]([^\p{Hebrew}\p{Arabic}]*` +
	`[\p{Latin}\p{Cyrillic}\p{Greek}\pN])?|\p{Sc}?\pN+([.,:/+\-٫٬]\pN+)*[%\p{Sc}]?`)

// rightToLeftRun matches a Hebrew or Arabic phrase in a line of another script.
var rightToLeftRun = lazy.Regexp(`[\p{Hebrew}\p{Arabic}]([^\p{Latin}]*[\p{Hebrew}\p{Arabic}])?`)

// inReadingOrder joins words that stand from left to right, and turns round what is read from the right.
func inReadingOrder(words []markedWord) string {
	var marked markedText
	var plain strings.Builder
	for _, word := range words {
		marked.add(word.marks, word.text)
		plain.WriteString(word.text)
	}
	text := marked.String()
	if strings.ContainsFunc(text, isRightToLeft) {
		balance := 0
		for _, r := range plain.String() {
			if isRightToLeft(r) {
				balance++
			} else if bidiClass(r) == bidi.L {
				balance--
			}
		}
		// Tags would not survive being turned round.
		text = strings.NewReplacer("<sup>", "^", "</sup>", "^", "<sub>", "_", "</sub>", "_").Replace(text)
		if balance >= 0 {
			text = turnRound(text)
		} else {
			text = rightToLeftRun().ReplaceAllStringFunc(text, turnRound)
		}
	}
	return strings.Join(strings.Fields(plainLetters(text)), " ")
}

func turnRound(text string) string {
	reverse := func(text string) string {
		letters := []rune(text)
		slices.Reverse(letters)
		return string(letters)
	}
	text = reverse(leftToRightRun().ReplaceAllStringFunc(text, reverse))
	// Some files name a bracket by its shape, and some by its meaning.
	if strings.IndexAny(text, ")]") < strings.IndexAny(text, "([") && strings.ContainsAny(text, ")]") {
		return strings.NewReplacer("(", ")", ")", "(", "[", "]", "]", "[").Replace(text)
	}
	return text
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
