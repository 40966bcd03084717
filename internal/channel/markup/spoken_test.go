package markup_test

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/vigil/vigil/internal/channel/markup"
)

func TestSpokenLeavesOutWhatCannotBeSaid(t *testing.T) {
	for markdown, want := range map[string]string{
		"# Today\n- **Rain**, 12 °C ☔️\n- Run `make`":        "Today.\nRain, 12 °C.\nRun make.",
		"Try this:\n```sh\nrm -r *\n```\nDone!":              "Try this:\nDone!",
		"See [the forecast](https://example.com/a?b).":       "See the forecast (example.com).",
		"At https://www.example.com/a_b?c=1, or www.b.org/x": "At example.com, or b.org.",
		"Open `ftp://ann:pw@files.example/x`.":               "Open files.example.",
		"|Day|Sky|\n|-|-|\n|Monday|rain|":                    "Day, Sky.\nMonday, rain.",
		"3 < 4 &amp; 5 \\* 2 costs $10":                      "3 < 4 & 5 * 2 costs $10.",
		"见 https://example.com/a。好。":                         "见 example.com。好。",
		"```\nonly code\n```":                                "",
		"👍\n\n---":                                           "",
	} {
		if got := strings.Join(markup.Spoken(markdown, 100), "|"); got != want {
			t.Errorf("%q is spoken as %q, want %q", markdown, got, want)
		}
	}
}

func TestSpokenPiecesFitAndLoseNothing(t *testing.T) {
	want := []string{"It costs 3.50 now.", "And what comes after", "that is too long."}
	if got := markup.Spoken(strings.Join(want, " "), 22); !slices.Equal(got, want) {
		t.Errorf("the pieces are %q", got)
	}
	for _, text := range []string{strings.Repeat("界", 99) + "。", strings.Repeat("好的。", 40), "A b. C d e f g."} {
		for limit := 1; limit < 30; limit++ {
			pieces := markup.Spoken(text, limit)
			unfit := func(piece string) bool { return piece == "" || utf8.RuneCountInString(piece) > limit }
			whole := strings.ReplaceAll(strings.Join(pieces, ""), " ", "")
			if slices.ContainsFunc(pieces, unfit) || whole != strings.ReplaceAll(text, " ", "") {
				t.Errorf("within %d, the pieces are %q", limit, pieces)
			}
		}
	}
}
