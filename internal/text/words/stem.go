package words

import (
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
	"github.com/blevesearch/snowballstem/russian"
)

const (
	// fillers are English words that say nothing about a query's subject.
	fillers = `a about after all also am an and any are as at be because been before being but by can could did do
		does doing for from had has have having he her hers him his how i if in into is it its just me might my no not
		of on or our s she should so some t than that the their them then there these they this those to us was we were
		what when where which while who whom whose why with would you your`
	// irregular pairs the common English forms that no rule reaches with their plain ones.
	irregular = `ate:eat began:begin begun:begin bought:buy broke:break broken:break brought:bring built:build
		came:come children:child chose:choose chosen:choose drew:draw driven:drive drove:drive eaten:eat felt:feel
		flew:fly flown:fly forgot:forget forgotten:forget found:find gave:give given:give gone:go got:get heard:hear
		kept:keep knew:know known:know lent:lend lost:lose made:make met:meet paid:pay ran:run said:say sang:sing
		saw:see seen:see sent:send slept:sleep sold:sell spent:spend spoke:speak spoken:speak taken:take
		taught:teach thought:think told:tell took:take went:go won:win written:write wrote:write`
)

var plainForms = sync.OnceValue(func() map[string]string {
	forms := map[string]string{}
	for pair := range strings.FieldsSeq(irregular) {
		form, plain, _ := strings.Cut(pair, ":")
		forms[form] = plain
	}
	return forms
})

// Stem returns what the forms of a term have in common, which need not be a word.
// The script picks the rules: Russian for Cyrillic, and English for Latin,
// with the German and Dutch ending -en besides.
func Stem(term string) string {
	switch first, _ := utf8.DecodeRuneInString(term); {
	case first >= 'a' && first <= 'z':
		if plain, ok := plainForms()[term]; ok {
			term = plain
		}
		env := snowballstem.NewEnv(term)
		english.Stem(env)
		if rest, ok := strings.CutSuffix(env.Current(), "en"); ok && len(rest) > 3 {
			return rest
		}
		return env.Current()
	case unicode.Is(unicode.Cyrillic, first):
		env := snowballstem.NewEnv(withShortI(term))
		russian.Stem(env)
		return env.Current()
	}
	return term
}

// withShortI puts back the й of Russian endings, which has lost its mark like any accented letter.
func withShortI(term string) string {
	letters := []rune(term)
	for i := 1; i < len(letters); i++ {
		if letters[i] == 'и' && strings.ContainsRune("аеиоуыэюя", letters[i-1]) {
			letters[i] = 'й'
		}
	}
	return string(letters)
}

// Keywords returns the distinct stems of a query's terms. Words such as "the" count only if it has no others.
func Keywords(query string) (stems []string) {
	terms, common := Query(query), Query(fillers)
	telling := slices.DeleteFunc(slices.Clone(terms), func(term string) bool { return slices.Contains(common, term) })
	if len(telling) > 0 {
		terms = telling
	}
	for _, term := range terms {
		if stem := Stem(term); !slices.Contains(stems, stem) {
			stems = append(stems, stem)
		}
	}
	return stems
}
