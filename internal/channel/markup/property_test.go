package markup

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/vigil/vigil/internal/testkit/fakeslack"
	"github.com/vigil/vigil/internal/testkit/faketelegram"
)

func TestMain(m *testing.M) {
	// These are defaults, which the command line overrides.
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

var syntax = []string{
	" ", "\n", "\n\n", "\r\n", "\t", "    ", "*", "**", "_", "__", "~~", "`", "``", "\n```\n", "\n```go\n", "\n~~~\n",
	"\n> ", "\n- ", "\n  - ",
	"\n1. ", "\n2) ", "\n- [x] ", "\n# ", "\n---\n", "\n===\n", "\n:-\n", "[", "![", "]", "](https://e.test/?a&b)",
	"](x:y)", "(", ")", "|", "\n|-|-|\n",
	"\n|a|b|\n|-|-|\n|", "<", ">", "</b>", "&", "&lt;", "\\", "\"", "https://e.test/_", "😀", "e\u0301", "\x00", "\xff",
}

// markdown draws syntax at random, around characters that no markup uses and that must therefore all be shown.
func markdown(t *rapid.T) string {
	var out strings.Builder
	next := '一'
	for range rapid.IntRange(1, 6).Draw(t, "stretches") {
		parts := rapid.SliceOfN(rapid.SampledFrom(append([]string{"", "", "", "", "", "", "", ""}, syntax...)), 1,
			30).Draw(t, "parts")
		for range rapid.SampledFrom([]int{1, 1, 5, 60, 200}).Draw(t, "repeats") {
			for _, part := range parts {
				out.WriteString(part)
				if part == "" {
					out.WriteRune(next)
					next = '一' + (next-'一'+1)%20000
				}
			}
		}
	}
	return out.String()
}

func han(text string) []rune {
	return slices.DeleteFunc([]rune(text), func(r rune) bool { return r < '一' || r >= '一'+20000 })
}

func squeeze(text string) string { return strings.Join(strings.Fields(text), "") }

var fence = regexp.MustCompile("(?m)^```")

// checkPieces holds the platforms' pieces against the text that the layout gave.
func checkPieces(t rapid.TB, source string) {
	want := layOut(source).text.String()
	var seen strings.Builder
	for _, piece := range TelegramRich(source) {
		text, err := faketelegram.Visible(piece.HTML, "HTML")
		if err != nil {
			t.Fatalf("%v in %q", err, piece.HTML)
		}
		seen.WriteString(text)
		if piece.Rich == "" {
			continue
		}
		rich, err := faketelegram.VisibleRich(piece.Rich)
		if err != nil || slices.ContainsFunc(han(text), func(r rune) bool { return !strings.ContainsRune(rich, r) }) {
			t.Fatalf("%q does not show all of %q: %v", piece.Rich, text, err)
		}
	}
	if squeeze(seen.String()) != squeeze(want) {
		t.Fatalf("Telegram shows %.300q, want %.300q", seen.String(), want)
	}
	seen.Reset()
	for _, piece := range Slack(source) {
		text, err := fakeslack.Visible(piece)
		if err != nil {
			t.Fatalf("%v in %q", err, piece)
		}
		seen.WriteString(text)
	}
	if squeeze(seen.String()) != squeeze(want) {
		t.Fatalf("Slack shows %.300q, want %.300q", seen.String(), want)
	}
	pieces := Discord(source)
	for _, piece := range pieces {
		fences := len(fence.FindAllString(piece, -1))
		if units(piece) > 2000 || strings.TrimSpace(piece) == "" || !utf8.ValidString(piece) || fences%2 != 0 ||
			fences != strings.Count(piece, "```") {
			t.Fatalf("bad piece for Discord: %q", piece)
		}
	}
	if !slices.Equal(han(strings.Join(pieces, "")), han(want)) {
		t.Fatalf("Discord shows %.300q, want %.300q", pieces, want)
	}
}

func TestAnyMarkdownIsSplitWithoutLoss(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		source := markdown(t)
		shown := map[rune]bool{}
		for _, r := range han(layOut(source).text.String()) {
			shown[r] = true
		}
		for _, r := range han(source) {
			if !shown[r] {
				t.Fatalf("%c is lost from %.300q", r, source)
			}
		}
		checkPieces(t, source)
	})
}

func TestCodeAndEscapeShowTextAsItIs(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := "a" + strings.Join(rapid.SliceOfN(rapid.SampledFrom(append([]string{"x"}, syntax...)), 0, 30).Draw(t,
			"parts"), "") + "z"
		code := layOut(Code(text))
		if got := code.text.String(); got != clean(text) || len(code.runs) != 1 || !code.runs[0].block {
			t.Fatalf("Code shows %q in %d styles", got, len(code.runs))
		}
		escaped := layOut(Escape(text))
		got := escaped.text.String()
		if squeeze(got) != squeeze(clean(text)) || !slices.Equal(escaped.runs, []run{{end: len(got)}}) {
			t.Fatalf("Escape(%q) shows %q in %v", text, got, escaped.runs)
		}
	})
}

// hard gives inputs of about n bytes that press on each limit, or that a parser is known to be slow on.
func hard(n int) map[string]string {
	fill := func(unit string) string { return strings.Repeat(unit, n/len(unit)) }
	return map[string]string{
		"prose":           fill("Some **bold** words, a [link](https://e.test) and `code`, then more of the same.\n\n"),
		"CJK":             "ab" + fill("界"),
		"ampersands":      fill(`"&`),
		"entities":        fill("**a** b\n\n"),
		"long links":      fill("[a](https://e.test/" + strings.Repeat("&", 900) + ") "),
		"parentheses":     fill("[a](<https://e.test/" + strings.Repeat("(", 900) + ">) "),
		"blank code":      "```\na" + fill(" \n") + "b\n```",
		"combining marks": "a" + fill("\u0301"),
		"flags":           fill("🇵🇹"),
		"deep quotes":     fill(">") + "a",
		"deep lists":      fill("- ") + "a",
		"deep emphasis":   strings.Repeat("*", n/2) + "a" + strings.Repeat("*", n/2),
		"open emphasis":   fill("*a_ "),
		"open links":      fill("[a]("),
		"open brackets":   fill("["),
		"open code":       fill("a`` ` "),
		"addresses":       fill("a://"),
		"wide table": strings.Repeat("|a", n/8) + "\n" + strings.Repeat("|-", n/8) + "\n" +
			strings.Repeat("b\n", n/4),
		"long table": "|a|b|\n|-|-|\n" + fill("|c|d|\n"),
	}
}

func TestHardInputs(t *testing.T) {
	for name, source := range hard(40 << 10) {
		t.Run(name, func(t *testing.T) { checkPieces(t, source) })
	}
}

func TestPastTheLimitsMarkdownIsShownAsWritten(t *testing.T) {
	for name, source := range map[string]string{
		"size":    strings.Repeat("word ", maxSourceBytes/5) + "**last**",
		"marks":   strings.Repeat("`a` ", maxMarksPerBlock) + "**last**",
		"depth":   strings.Repeat(">", maxDepth+1) + "last",
		"columns": strings.Repeat("|a", maxColumns+1) + "\n" + strings.Repeat("|-", maxColumns+1) + "\n|last",
	} {
		text := layOut(source).text.String()
		if want := source[strings.Index(source, "last")-1:]; !strings.HasSuffix(text, want) {
			t.Errorf("%s: the text does not end in %q", name, want)
		}
	}
}

func BenchmarkTelegram(b *testing.B) {
	for _, size := range []int{4 << 10, 60 << 10, 240 << 10} {
		for name, source := range hard(size) {
			b.Run(fmt.Sprintf("%s/%dKiB", name, size>>10), func(b *testing.B) {
				b.SetBytes(int64(len(source)))
				for b.Loop() {
					Telegram(source)
				}
			})
		}
	}
}
