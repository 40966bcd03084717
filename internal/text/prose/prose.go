// Package prose judges a model's words by their sentences: whether they say anything, and whether it was said before.
package prose

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

const (
	// maxPreamble is the longest sentence, in bytes, that can be a mere announcement.
	maxPreamble = 160
	// maxNarration is the longest text that only thinks aloud between two calls.
	maxNarration = 300
)

// The kinds of preamble, as regular expressions.
const (
	assent    = `ok|okay|sure|alright|right|great|good|perfect|got it|of course|certainly`
	intention = `(?:let me|let's|i'll|i will|i'm going to|i am going to|i need to|i should|we need to)` +
		`(?: just| now| first| also| quickly| go| go ahead and)* ` +
		`(?:check|look|read|search|fetch|run|work|set|save|write|get|open|add|start|create|update|send|list|call|` +
		`schedule|find|see|take|have|do|make|put|note|remember|remind|try|use|spawn|help|edit|count|verify|review|` +
		`pull|grab|handle|keep|record|remove|delete|query|examine|inspect|begin)|` +
		`i can help|i'd be happy|happy to|the user|thought`
	onlyAssent = `(?:` + assent + `|understood|hmm+|gerne?|klar|alles klar|vale|claro|d'accord|bien sûr|certo|` +
		`хорошо|конечно|好的?|はい)$`
	underWay = `(?:i'm |i am )?` +
		`(?:check|look|read|search|fetch|runn|work|sett|sav|writ|gett|open|add|start|creat|updat|send|list|call|` +
		`schedul)ing|` +
		`(?:one|just a|give me a) (?:moment|second|sec|minute)|hold on|hang on|on it|will do|no problem|sure thing`
	finished = `i(?:'ve| have) (?:set|saved|added|scheduled|noted|created|updated|started)|` +
		`reminder set|done|saved|noted`
	otherLanguages = `ich (?:schaue|sehe|prüfe|werde|suche|lese)|lass mich|(?:einen )?moment|` +
		`je vais|je (?:vérifie|regarde|cherche)|laisse[z ]|un instant|` +
		`voy a|déjame|permíteme|un momento|vou|deixa|um momento|` + //nolint:misspell // Spanish.
		`controllo|fammi|un attimo|ik ga|even kijken|сейчас|давай(?:те)?|проверю|посмотрю`
	chineseOpening = `(?:好的 ?)?(?:让我|我来|我先|我去|我将|我会|稍等|请稍|正在)`
	// verbLast is for Japanese and Korean, where the announcement ends the sentence.
	verbLast = `(?:確認|調べ|見てみ|検索)(?:し|いたし)?ます[ねよ]?$|お待ちください$|보겠습니다$`
)

var (
	sentenceEnd = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[.!?…]+[*_"')]*\s+|[。！？]|\n`) })
	clockTime   = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\d{4}-\d\d-\d\d|\b\d?\d:\d\d(?::\d\d)?(?: ?[ap]m)?`)
	})
	// preamble matches a sentence that announces a call, or claims its success ahead of the result.
	// The sentence must have been through words.
	preamble = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:(?:` + assent + `|now|first|next|then|so|and) )*` +
			`(?:(?:` + intention + `|` + onlyAssent + `|` + underWay + `|` + finished + `|` + otherLanguages +
			`)(?: |$)|` +
			chineseOpening + `)|` + verbLast)
	})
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

// Informs reports whether text that stands beside a call is more than a preamble, such as "Let me look."
// After an earlier result, a short remark that leads up to the next call does not count either.
func Informs(text string, afterResult bool) bool {
	all := sentences(text)
	announces := func(s sentence) bool { return len(s.words) <= maxPreamble && preamble().MatchString(s.words) }
	if len(all) == 0 {
		return false
	}
	trailsOff := strings.HasSuffix(text, ":") || strings.HasSuffix(text, "…") || strings.HasSuffix(text, "...")
	if afterResult && len(text) <= maxNarration && (trailsOff || announces(all[len(all)-1])) {
		return false
	}
	if trailsOff {
		all = all[:len(all)-1]
	}
	var rest strings.Builder
	for _, s := range slices.DeleteFunc(all, announces) {
		rest.WriteString(s.words)
	}
	return strings.ContainsFunc(rest.String(), func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
}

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
