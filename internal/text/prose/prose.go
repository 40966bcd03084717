// Package prose compares a model's texts by their sentences, to find what was said before.
package prose

import (
	"slices"
	"strings"
	"unicode"

	"github.com/vigil/vigil/internal/text/lazy"
)

var (
	sentenceEnd = lazy.Regexp(`[.!?…]+[*_"')]*\s+|[。！？]|\n`)
	clockTime   = lazy.Regexp(`\d{4}-\d\d-\d\d|\b\d?\d:\d\d(?::\d\d)?(?: ?[ap]m)?`)
)

// sentence has the words of a sentence, as words evens them out, and the offset at which it ends in its text.
type sentence struct {
	words string
	end   int
}

func sentences(text string) (all []sentence) {
	start := 0
	for _, at := range append(sentenceEnd().FindAllStringIndex(text, -1), []int{0, len(text)}) {
		if plain := words(text[start:at[1]]); plain != "" {
			all = append(all, sentence{plain, at[1]})
		}
		start = at[1]
	}
	return all
}

// words evens out case, spacing, emphasis and punctuation. Signs and symbols stay, as they can be the whole news.
func words(text string) string {
	fields := strings.FieldsFunc(strings.ToLower(strings.ReplaceAll(text, "’", "'")), func(c rune) bool {
		return unicode.IsSpace(c) || strings.ContainsRune("*_`\"“”,;!?…。，！？¡¿—", c)
	})
	for i, field := range fields {
		fields[i] = strings.TrimRight(field, ".:")
	}
	return strings.Join(slices.DeleteFunc(fields, func(field string) bool { return field == "" }), " ")
}

func same(a, b sentence) bool { return a.words == b.words }

// Unsaid returns text without any earlier message that it begins or ends with.
// It returns "" if one earlier message has all its sentences.
func Unsaid(text string, earlier ...string) string {
	for _, message := range earlier {
		now, before := sentences(text), sentences(message)
		said := map[string]bool{}
		for _, s := range before {
			said[s.words] = true
		}
		switch rest := len(now) - len(before); {
		case len(now) == 0 || len(before) == 0:
		case !slices.ContainsFunc(now, func(s sentence) bool { return !said[s.words] }):
			return ""
		case rest > 0 && slices.EqualFunc(now[:len(before)], before, same):
			text = strings.TrimSpace(text[now[len(before)-1].end:])
		case rest > 0 && slices.EqualFunc(now[rest:], before, same):
			text = strings.TrimSpace(text[:now[rest-1].end])
		}
	}
	return text
}

// SameButForTime reports whether two texts differ at most in form, and in the times and dates that they name.
func SameButForTime(a, b string) bool {
	return clockTime().ReplaceAllString(words(a), "") == clockTime().ReplaceAllString(words(b), "")
}
