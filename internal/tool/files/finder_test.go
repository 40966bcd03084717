package files

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"testing"
)

func TestTheFinderAgreesWithRegexp(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	join := func(most int, pieces []string) (text string) {
		for range 1 + random.IntN(most) {
			text += pieces[random.IntN(len(pieces))]
		}
		return text
	}
	letters := []string{"a", "A", "k", "K", "\u212a", "s", "\u017f", "σ", "ς", "Σ", "\ufffd", "\xff", "\xce", " "}
	signs := []string{"(?i)", "|", "*", "+", "?", "{0,2}", "{2}", ".", "^", "$", `\b`, "[ak]", "(a|ks)", "(k|)", "(σs)"}
	for range 5000 {
		pattern, err := regexp.Compile(join(6, slices.Concat(letters, signs)))
		if err != nil {
			continue
		}
		find := finder(pattern)
		for range 20 {
			line := []byte(join(8, letters))
			if got, want := find(line), pattern.FindIndex(line); !slices.Equal(got, want) {
				t.Fatalf("%q in %q is at %v, want %v", pattern, line, got, want)
			}
		}
	}
}

func TestFoldingAWholeTextIsFoldingEachLetter(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for range 2000 {
		var text, want []byte
		for range random.IntN(40) {
			letter := []byte{byte(random.IntN(128))}
			if random.IntN(20) == 0 {
				letter = []byte("ς")
			}
			text, want = append(text, letter...), appendFolded(want, letter)
		}
		if got := appendFolded(nil, text); !slices.Equal(got, want) {
			t.Fatalf("%q folds to %q, want %q", text, got, want)
		}
	}
}
