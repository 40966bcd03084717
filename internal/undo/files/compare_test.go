package files

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestASharedEndNeverChangesWhetherATextCountsAsReplaced(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	text := func(most int, pieces ...string) (text string) {
		for range random.IntN(most) {
			text += pieces[random.IntN(len(pieces))]
		}
		return text
	}
	for range 5000 {
		// The last two begin with the same bytes, and only one of them is a space.
		head, tail := text(6, "a", " ", "\u2003", "\u2013"), text(6, "b", " ", "\u2003", "\u2013")
		before := head + text(80, "c", "d", " ", "\u2003") + tail
		after := head + text(20, "e", "\u2013", " ") + tail
		words, stay := strings.Fields(before), strings.Fields(after)
		all := len(words)
		kept := slices.DeleteFunc(words, func(word string) bool { return !slices.Contains(stay, word) })
		if got, want := keepsUnderATenth(before, after), 10*len(kept) < all; got != want {
			t.Fatalf("from %q to %q: replaced is %v, want %v", before, after, got, want)
		}
	}
}
