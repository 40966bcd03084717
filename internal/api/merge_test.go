package api

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestMerge(t *testing.T) {
	lines := strings.NewReplacer("< ", theirsMark, "= ", betweenMark, "> ", mineMark, " ", "\n", "_", " ").Replace
	for _, c := range []struct{ base, theirs, mine, want string }{
		{"a b c", "a b c log", "A b c", "A b c log"},
		{"a b c", "b c", "a b C", "b C"},
		{"a b c", "a B c", "a B c d", "a B c d"},
		{"a b c", "a x c", "a y c", "a < x = y > c"},
		{"a b c", "a c", "a y c", "a < = y > c"},
		{"a b c d", "a B C d", "a x d", "a < B C = x > d"},
		{"a", "a x", "a y", "a < x = y > "},
		{"#_A -_a #_B -_b", "#_A -_a -_x #_B -_b", "#_A -_a #_B -_y", "#_A -_a -_x #_B -_y"},
		{"Keep_it_under_five_lines. -_a", "Keep_it_under_two_lines. -_a", "Keep_it_under_five_lines. -_a -_y",
			"Keep_it_under_two_lines. -_a -_y"},
		// A new section follows the line that I have changed.
		{"#_A -_a", "#_A -_a #_B -_b", "#_A -_y", "#_A < -_a #_B -_b = -_y > "},
		// A new heading, label or parent comes somewhere above my new line.
		{"-_a -_b", "-_a #_B -_b", "-_a -_b -_y", "-_a < #_B -_b = -_b -_y > "},
		{"-_a -_b", "-_a Bo: -_b", "-_a -_b -_y", "-_a < Bo: -_b = -_b -_y > "},
		{"-_Al __-_a", "-_Bo __-_a", "-_Al __-_a __-_y", "< -_Bo __-_a = -_Al __-_a __-_y > "},
	} {
		got := merge(lines(c.base), lines(c.theirs), lines(c.mine))
		if got.Merged != terminated(lines(c.want)) || got.Overlap != strings.Contains(c.want, "<") {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}

// outlineMarks are ordered from the outside in.
var outlineMarks = []string{"# ", "## ", "Label ", "- ", "  - "}

// ancestors lists the lines that one stands under.
func ancestors(lines []string, line string) (above []string) {
	level := func(line string) int {
		return slices.IndexFunc(outlineMarks, func(mark string) bool { return strings.HasPrefix(line, mark) })
	}
	for _, other := range slices.Backward(lines[:slices.Index(lines, line)]) {
		if level(other) >= 0 && level(other) < level(line) {
			above = append(above, other)
			line = other
		}
	}
	return above
}

// choose resolves every conflict for one side.
func choose(lines []string, mine bool) (chosen []string) {
	skipping := false
	for _, line := range lines {
		switch {
		case line == theirsMark:
			skipping = mine
		case line == betweenMark:
			skipping = !mine
		case line == mineMark:
			skipping = false
		case !skipping:
			chosen = append(chosen, line)
		}
	}
	return chosen
}

func TestAMergeLosesNoLineAndMovesNoneUnderAnother(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	newLine := func(name string, n int) string {
		return fmt.Sprint(outlineMarks[[]int{0, 1, 1, 2, 3, 3, 3, 3, 4, 4}[random.IntN(10)]], name, n, "\n")
	}
	edit := func(base []string, name string) []string {
		lines := slices.Clone(base)
		for i := range random.IntN(4) {
			at := random.IntN(len(lines) + 1)
			typed := []string{newLine(name, i), "\n"}[:random.IntN(3)]
			lines = slices.Replace(lines, at, min(at+random.IntN(3), len(lines)), typed...)
		}
		return lines
	}
	const rounds = 5000
	clean := 0
	for range rounds {
		var base []string
		for i := range random.IntN(30) {
			base = append(base, []string{newLine("base", i), "\n", "- same\n"}[max(0, random.IntN(6)-3)])
		}
		sides := map[string][]string{"theirs": edit(base, "theirs"), "mine": edit(base, "mine")}
		text, theirs, mine := strings.Join(base, ""), strings.Join(sides["theirs"], ""), strings.Join(sides["mine"], "")
		got := merge(text, theirs, mine)
		fail := func(what string) { t.Fatalf("%s: %q, %q and %q make %q", what, text, theirs, mine, got.Merged) }
		if merge(text, text, mine).Merged != mine || merge(text, mine, mine).Merged != mine {
			fail("one edit alone is changed")
		}
		if !got.Overlap {
			clean++
		}
		for name, own := range sides {
			chosen := choose(wholeLines(got.Merged), name == "mine")
			for _, line := range own {
				switch {
				case !strings.Contains(line, name):
				case strings.Count(got.Merged, line) != 1:
					fail(line + " is lost or doubled")
				case !slices.Equal(ancestors(chosen, line), ancestors(own, line)):
					fail(line + " has moved")
				}
			}
			for _, line := range chosen {
				if strings.Contains(line, "base") && !slices.Contains(own, line) {
					fail(line + " is back")
				}
			}
		}
	}
	if clean < rounds/2 {
		t.Errorf("only %d of %d merges needed no choice", clean, rounds)
	}
}
