// Package words splits text of any script into the terms by which it is searched.
//
// Case, accents, width and a plural's s make no difference. Scripts that do not
// set words apart are searched by their characters, singly and in pairs.
// The store's index holds the stems of these terms, so a change here needs a migration that rebuilds it.
package words

import (
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// maxTerm is where a word is cut, in bytes.
const maxTerm = 64

// Terms yields all that a text can be found by, each with its offset.
// No term holds ASCII other than letters and digits.
func Terms(text string) iter.Seq2[int, string] { return split(text, true) }

// Query returns the distinct terms to look for. A character counts by itself only if it stands alone.
func Query(text string) (terms []string) {
	for _, term := range split(text, false) {
		if !slices.Contains(terms, term) {
			terms = append(terms, term)
		}
	}
	return terms
}

func split(text string, singles bool) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		var word []byte
		var start int
		var joined bool
		flush := func() bool {
			whole := string(word)
			word = word[:0]
			switch {
			case whole == "":
				return true
			case joined:
				return characters(start, whole, singles, yield)
			case len(whole) > 3 && !strings.HasSuffix(whole, "ss"):
				whole = strings.TrimSuffix(whole, "s")
			}
			return yield(start, whole)
		}
		for at, r := range folded(text) {
			unspaced := isUnspaced(r)
			inWord := unspaced || unicode.IsLetter(r) || unicode.IsNumber(r) || unicode.IsMark(r)
			if (!inWord || unspaced != joined) && !flush() {
				return
			}
			if len(word) == 0 {
				start, joined = at, unspaced
			}
			if inWord && (joined || len(word) < maxTerm) {
				word = utf8.AppendRune(word, r)
			}
		}
		flush()
	}
}

// characters yields the pairs in a stretch of unspaced text.
func characters(start int, text string, singles bool, yield func(int, string) bool) bool {
	singles = singles || utf8.RuneCountInString(text) == 1
	previous := -1
	for i, r := range text {
		end := i + utf8.RuneLen(r)
		if previous >= 0 && !yield(start+previous, text[previous:end]) || singles && !yield(start+i, text[i:end]) {
			return false
		}
		previous = i
	}
	return true
}

// isUnspaced includes Korean, whose particles join their word, and emoji.
func isUnspaced(r rune) bool {
	return r >= 0xe00 && (r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul,
		unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar, unicode.So))
}

// folded yields a text's characters in their plainest form.
func folded(text string) iter.Seq2[int, rune] {
	return func(yield func(int, rune) bool) {
		// Normalising is the slow part, and ASCII needs none.
		if !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) {
			for at, r := range text {
				if !yield(at, unicode.ToLower(r)) {
					break
				}
			}
			return
		}
		var segments norm.Iter
		for segments.InitString(norm.NFKC, text); !segments.Done(); {
			at := segments.Pos()
			for segment := segments.Next(); len(segment) > 0; {
				r, size := utf8.DecodeRune(segment)
				segment = segment[size:]
				r = plain(r)
				if r == 'ß' { // It counts as "ss".
					r = 's'
					if !yield(at, r) {
						return
					}
				}
				if r >= 0 && !yield(at, r) {
					return
				}
			}
		}
	}
}

// plain returns a letter in lower case without its accents, and -1 for a mark that writers may leave out.
func plain(r rune) rune {
	if r < utf8.RuneSelf {
		return unicode.ToLower(r)
	}
	if unicode.Is(unicode.Mn, r) && unicode.In(r, unicode.Inherited, unicode.Hebrew, unicode.Arabic) {
		return -1
	}
	if unicode.In(r, unicode.Latin, unicode.Greek, unicode.Cyrillic, unicode.Arabic) {
		r, _ = utf8.DecodeRuneInString(norm.NFD.String(string(r)))
	}
	r = unicode.ToLower(unicode.ToUpper(r))
	switch r { // Unicode does not count a stroke as an accent.
	case 'ø':
		return 'o'
	case 'ł':
		return 'l'
	case 'đ':
		return 'd'
	}
	return r
}
