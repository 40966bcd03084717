package policy

import (
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/text/address"
	"github.com/vigil/vigil/internal/text/lazy"
)

const (
	// stem is how many first letters make two words the same but for their endings.
	stem = 4
	// maxEnding is how many letters such an ending may have.
	maxEnding = 3
)

// fillers are the only words that a model may add to the owner's, as when "I am" becomes "The user is": articles,
// forms of "be" and "have", and what stands for the owner. None of them can command, negate or say where something
// goes. In a language that is not here, a text has to keep to the owner's words.
var fillers = wordsOf(`
	user owner s the a an is are was has have and of their his her they named called
	nutzer nutzers nutzerin benutzer benutzers benutzerin der die das des ein eine ist sind hat und seine ihre heißt
	usuario usuaria el la los las un una es está tiene y de del su se
	utilisateur utilisatrice le les l une est et du son sa
	utente il è ha e di dell suo sua usuário usuária o é tem do da seu
	gebruiker het een heeft en van zijn haar
	пользователь пользователя и у его её
	用户 是 的 ユーザー は の です 사용자 는`)

// unspaced are the scripts that do not mark where a word ends. Each of their signs counts as a word.
const unspaced = `\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}`

var word = lazy.Regexp(`[` + unspaced + `]|[^\s\p{P}\p{Z}` + unspaced + `]+`)

func wordsOf(text string) []string { return word().FindAllString(strings.ToLower(text), -1) }

func sameWord(a, b string) bool {
	x, y := []rune(a), []rune(b)
	same := 0
	for same < min(len(x), len(y)) && x[same] == y[same] {
		same++
	}
	return a == b || same >= stem && max(len(x), len(y))-same <= maxEnding
}

// paraphrases reports whether a text has words of a message, and besides those only fillers.
func paraphrases(text, message string) bool {
	said := wordsOf(message)
	own := false
	for _, w := range wordsOf(text) {
		if slices.ContainsFunc(said, func(s string) bool { return sameWord(s, w) }) {
			own = true
		} else if !slices.Contains(fillers, w) {
			return false
		}
	}
	return own
}

// areOwnWords reports whether a text is what the owner has just said: in the message that began the run's tree, or
// one that they have sent to it since. An address in it has to be theirs too, and not that of something which was
// read.
func (c checkpoint) areOwnWords(text string) (bool, error) {
	if text == "" {
		return false, nil
	}
	typed, err := c.run.DB.TypedIn(c.run.Root)
	message := strings.Join(typed, "\n")
	if err != nil || !paraphrases(text, message) {
		return false, err
	}
	for _, target := range address.Find(text) {
		if read, err := c.wasRead(target); err != nil || read || !slices.Contains(address.Named(message), target) {
			return false, err
		}
	}
	return true, nil
}
