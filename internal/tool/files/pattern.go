package files

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"

	"github.com/vigil/vigil/internal/text/lazy"
)

// wordClass is what words are made of, in any script.
const wordClass = `\pL\pM\pN_`

var (
	// patternPart finds a quoted text, a class in brackets, or an escape.
	patternPart = lazy.Regexp(`(?s)\\Q.*?(?:\\E|$)|\[\^?\]?(?:\\.|\[:\^?\w+:\]|[^\]])*\]|\\.`)

	errInnerBoundary = errors.New(`inside a pattern, \b knows only ASCII letters; write \W there`)
)

// compilePattern reads \w, \W and \b as grep does: for the letters of all scripts, where regexp takes only ASCII.
func compilePattern(source string) (*regexp.Regexp, error) {
	if _, err := syntax.Parse(source, syntax.Perl); err != nil {
		return nil, fmt.Errorf(`%w; put \ before a sign to search for the sign itself`, err)
	}
	source = patternPart().ReplaceAllStringFunc(source, widenWords)
	tree, err := syntax.Parse(source, syntax.Perl)
	if err != nil || !strings.Contains(source, `\b`) {
		return regexp.Compile(source)
	}
	widenBoundary(tree, side{index: func(int) int { return 0 }, boundary: `^|[^` + wordClass + `]`})
	widenBoundary(tree, side{index: func(n int) int { return n - 1 }, boundary: `$|[^` + wordClass + `]`})
	if hasBoundary(tree) && strings.ContainsFunc(source, func(r rune) bool { return r > unicode.MaxASCII }) {
		return nil, errInnerBoundary
	}
	return regexp.Compile(tree.String())
}

func widenWords(part string) string {
	switch {
	case part == `\w`:
		return "[" + wordClass + "]"
	case part == `\W`:
		return "[^" + wordClass + "]"
	case part[0] == '[':
		return strings.NewReplacer(`\\`, `\\`, `\w`, wordClass).Replace(part)
	}
	return part
}

// side is the start or the end of a pattern.
type side struct {
	// index picks the outermost of n parts.
	index func(n int) int
	// boundary matches what may stand beside a word there.
	boundary string
}

// widenBoundary replaces a \b that stands between a word and one side of the pattern. Only there can the sign beside
// the word be taken into the match, as regexp cannot look around.
func widenBoundary(re *syntax.Regexp, s side) {
	switch re.Op {
	case syntax.OpCapture, syntax.OpAlternate:
		for _, sub := range re.Sub {
			widenBoundary(sub, s)
		}
	case syntax.OpConcat:
		at := s.index(len(re.Sub))
		if re.Sub[at].Op == syntax.OpWordBoundary && hasWordAt(without(re, at), s) {
			re.Sub[at], _ = syntax.Parse(s.boundary, syntax.Perl) // It is one of ours.
		} else {
			widenBoundary(re.Sub[at], s)
		}
	default:
	}
}

// hasWordAt reports whether each match has a word's letter at that side.
func hasWordAt(re *syntax.Regexp, s side) bool {
	isOther := func(r rune) bool { return r != '_' && !unicode.In(r, unicode.L, unicode.M, unicode.N) }
	switch re.Op {
	case syntax.OpLiteral:
		return !isOther(re.Rune[s.index(len(re.Rune))])
	case syntax.OpCharClass:
		return !slices.ContainsFunc(re.Rune, isOther) // The ends of its ranges.
	case syntax.OpCapture, syntax.OpPlus, syntax.OpAlternate:
		return !slices.ContainsFunc(re.Sub, func(sub *syntax.Regexp) bool { return !hasWordAt(sub, s) })
	case syntax.OpStar, syntax.OpQuest, syntax.OpRepeat:
		return re.Min > 0 && hasWordAt(re.Sub[0], s)
	case syntax.OpConcat:
		at := s.index(len(re.Sub))
		outer := re.Sub[at]
		if outer.Op != syntax.OpStar && outer.Op != syntax.OpQuest || len(re.Sub) == 1 {
			return hasWordAt(outer, s)
		}
		return hasWordAt(outer.Sub[0], s) && hasWordAt(without(re, at), s)
	default:
		return false
	}
}

func hasBoundary(re *syntax.Regexp) bool {
	return re.Op == syntax.OpWordBoundary || slices.ContainsFunc(re.Sub, hasBoundary)
}

// without returns a concatenation with one of its parts left out.
func without(re *syntax.Regexp, at int) *syntax.Regexp {
	return &syntax.Regexp{Op: syntax.OpConcat, Sub: slices.Delete(slices.Clone(re.Sub), at, at+1)}
}
