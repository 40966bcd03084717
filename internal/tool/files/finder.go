package files

import (
	"bytes"
	"regexp"
	"regexp/syntax"
	"slices"
	"unicode"
	"unicode/utf8"
)

// maxClues bounds the searches that a line gets before the pattern's own.
const maxClues = 16

// finder returns the pattern's FindIndex, made quicker. Unless a pattern begins with plain text, regexp steps through
// each letter of a line. So a line is first searched for text that any match must hold, in any letter case.
func finder(pattern *regexp.Regexp) func(line []byte) []int {
	tree, err := syntax.Parse(pattern.String(), syntax.Perl)
	if prefix, _ := pattern.LiteralPrefix(); err != nil || len(prefix) > 2 {
		return pattern.FindIndex
	}
	clues := cluesOf(tree)
	if clues == nil {
		return pattern.FindIndex
	}
	var folded []byte
	return func(line []byte) []int {
		folded = appendFolded(folded[:0], line)
		for _, clue := range clues {
			if bytes.Contains(folded, clue) {
				return pattern.FindIndex(line)
			}
		}
		return nil
	}
}

// cluesOf returns folded texts of which each match holds one, or nil if it knows of none.
func cluesOf(re *syntax.Regexp) (clues [][]byte) {
	switch {
	case re.Op == syntax.OpLiteral:
		return [][]byte{appendFolded(nil, []byte(string(re.Rune)))}
	case re.Op == syntax.OpCapture || re.Op == syntax.OpPlus || re.Op == syntax.OpRepeat && re.Min > 0:
		return cluesOf(re.Sub[0])
	case re.Op == syntax.OpConcat:
		for _, part := range re.Sub {
			if others := cluesOf(part); shortest(others) > shortest(clues) {
				clues = others
			}
		}
	case re.Op == syntax.OpAlternate:
		for _, choice := range re.Sub {
			others := cluesOf(choice)
			clues = append(clues, others...)
			if others == nil || len(clues) > maxClues {
				return nil
			}
		}
	}
	return clues
}

func shortest(clues [][]byte) int {
	if len(clues) == 0 {
		return 0
	}
	return len(slices.MinFunc(clues, func(a, b []byte) int { return len(a) - len(b) }))
}

// appendFolded writes each letter as the lowest of those that (?i) takes for it. Like regexp, it reads a byte that is
// not UTF-8 as U+FFFD.
func appendFolded(out, text []byte) []byte {
	for i := 0; i < len(text); {
		if c := text[i]; c < utf8.RuneSelf {
			if c-'a' <= 'z'-'a' {
				c -= 'a' - 'A'
			}
			out = append(out, c)
			i++
			continue
		}
		letter, size := utf8.DecodeRune(text[i:])
		lowest := letter
		for other := unicode.SimpleFold(letter); other != letter; other = unicode.SimpleFold(other) {
			lowest = min(lowest, other)
		}
		out = utf8.AppendRune(out, lowest)
		i += size
	}
	return out
}
