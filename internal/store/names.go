package store

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"unicode"
)

// maxPlainName is the most bytes that a name of one word may have, and still count as saying nothing.
const maxPlainName = 16

func wordsIn(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// MarkName records that a stranger may have chosen a file's name. A date, or one short word with an ending, is left
// out: it gives no order, and "src" or "README.md" stands in all sorts of texts. So is a name whose words were
// typed, in that order, to one of the runs that may have given it.
func (tx *Tx) MarkName(name, source string, roots []string) error {
	stem := name
	if ending := path.Ext(name); len(ending) <= len(".html") {
		stem = strings.TrimSuffix(name, ending)
	}
	if !strings.ContainsFunc(stem, unicode.IsLetter) || len(wordsIn(stem)) == 1 && len(stem) <= maxPlainName {
		return nil
	}
	phrase := func(text string) string { return " " + strings.ToLower(strings.Join(wordsIn(text), " ")) + " " }
	for _, root := range roots {
		typed, err := tx.TypedIn(root)
		if err != nil || strings.Contains(phrase(strings.Join(typed, " ")), phrase(stem)) {
			return err
		}
	}
	longest := slices.MaxFunc(wordsIn(name), func(a, b string) int { return cmp.Compare(len(a), len(b)) })
	return tx.exec(`INSERT OR IGNORE INTO name_marks VALUES (?, ?, ?)`, longest, name, source)
}

// NameExposure returns the exposure of a marked name that stands in a text, but not in what is known already.
func (r *Reader) NameExposure(text, known string) (string, error) {
	words := slices.Compact(slices.Sorted(slices.Values(wordsIn(text))))
	return oneOrZero[string](r, `SELECT exposure FROM name_marks WHERE word IN (SELECT value FROM json_each(?))
		AND instr(?, name) AND NOT instr(?, name) LIMIT 1`, asJSON{words}, text, known)
}
