package policy

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/address"
)

const (
	// maxAdded is how many letters a model may add to the owner's words, as when "I am" becomes "The user is".
	maxAdded = 16
	// stem is how many first letters make two words the same but for their endings.
	stem = 4
	// maxEnding is how many letters such an ending may have.
	maxEnding = 3
	// ownersName is what the prompt calls the owner, and so is no stranger's choice.
	ownersName = "user"
)

// unspaced are the scripts that do not mark where a word ends. Each of their signs counts as a word.
const unspaced = `\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}`

var (
	word         = regexp.MustCompile(`[` + unspaced + `]|[^\s\p{P}\p{Z}` + unspaced + `]+`)
	unspacedSign = regexp.MustCompile(`^[` + unspaced + `]$`)
)

func wordsOf(text string) []string { return word.FindAllString(strings.ToLower(text), -1) }

// lettersIn is a word's length, with a sign that stands for a syllable or more counted as two letters.
func lettersIn(word string) int {
	if unspacedSign.MatchString(word) {
		return 2
	}
	return utf8.RuneCountInString(word)
}

func sameWord(a, b string) bool {
	x, y := []rune(a), []rune(b)
	same := 0
	for same < min(len(x), len(y)) && x[same] == y[same] {
		same++
	}
	return a == b || same >= stem && max(len(x), len(y))-same <= maxEnding
}

// paraphrases reports whether a text is in the words of a message, and returns the few that it adds.
// It knows no language: it only compares words.
func paraphrases(text, message string) (added []string, ok bool) {
	said := wordsOf(message)
	var ownLetters, addedLetters int
	for _, w := range wordsOf(text) {
		if slices.ContainsFunc(said, func(s string) bool { return sameWord(s, w) }) {
			ownLetters += lettersIn(w)
			continue
		}
		added = append(added, w)
		addedLetters += lettersIn(w)
		if addedLetters > maxAdded {
			return nil, false
		}
	}
	return added, ownLetters > 0 && addedLetters <= 2*ownLetters
}

// areOwnWords reports whether a text is what the owner has just said: in the message that began the run's tree, or
// one that they have sent to it since. An address in it has to be theirs too, and not that of something which was
// read. None of the longer words that it adds may come from a stranger's text.
func (c checkpoint) areOwnWords(text string) (bool, error) {
	if text == "" {
		return false, nil
	}
	typed, err := c.run.DB.TypedIn(c.run.Root)
	message := strings.Join(typed, "\n")
	added, ok := paraphrases(text, message)
	if err != nil || !ok {
		return false, err
	}
	for _, target := range address.Find(text) {
		if read, err := c.wasRead(target); err != nil || read || !slices.Contains(address.Named(message), target) {
			return false, err
		}
	}
	for _, w := range added {
		if lettersIn(w) < stem || w == ownersName {
			continue
		}
		steps, err := c.run.DB.StepsMentioning(c.run.Run, w)
		isStrangers := func(s store.Step) bool {
			return s.Details.Verbatim && s.Details.Exposure != "" && slices.Contains(wordsOf(s.Message.Text), w)
		}
		if err != nil || slices.ContainsFunc(steps, isStrangers) {
			return false, err
		}
	}
	return true, nil
}
