package files

import (
	"bytes"
	"encoding/binary"
	"regexp"
	"regexp/syntax"
	"slices"
	"unicode"
	"unicode/utf8"
)

// maxClues bounds the searches that a line gets before the pattern's own.
const maxClues = 16

// finder returns the pattern's FindIndex, made quicker. Unless a pattern begins with plain text, regexp steps through
// each letter of a line. So a line first has to pass the sieve.
func finder(pattern *regexp.Regexp) func(line []byte) []int {
	if prefix, _ := pattern.LiteralPrefix(); len(prefix) > 2 {
		return pattern.FindIndex
	}
	sift := sieve(pattern)
	return func(line []byte) []int {
		if !sift(line) {
			return nil
		}
		return pattern.FindIndex(line)
	}
}

// sieve returns a quick test that a text fails only if none of its lines matches the pattern.
// It searches for text that any match must hold, in any letter case.
func sieve(pattern *regexp.Regexp) func(text []byte) bool {
	tree, err := syntax.Parse(pattern.String(), syntax.Perl)
	if err != nil {
		return passAll
	}
	clues := cluesOf(tree)
	if clues == nil {
		return passAll
	}
	var folded []byte
	return func(text []byte) bool {
		folded = appendFolded(folded[:0], text)
		return slices.ContainsFunc(clues, func(clue []byte) bool { return bytes.Contains(folded, clue) })
	}
}

func passAll([]byte) bool { return true }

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
	const ones, highBits = 0x0101010101010101, 0x8080808080808080
	for i := 0; i < len(text); {
		// ASCII goes eight bytes at a time. The sums set the high bit of each byte from 'a' on, and of each past 'z'.
		for ; i+8 <= len(text); i += 8 {
			word := binary.LittleEndian.Uint64(text[i:])
			if word&highBits != 0 {
				break
			}
			lower := (word + (0x80-'a')*ones) &^ (word + (0x7f-'z')*ones) & highBits
			out = binary.LittleEndian.AppendUint64(out, word-lower>>2)
		}
		if i == len(text) {
			break
		}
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
