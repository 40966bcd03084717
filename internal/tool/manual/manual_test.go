package manual

import (
	"strings"
	"testing"

	"github.com/vigil/vigil/internal/tool"
)

func TestQuestionsFindTheirAnswers(t *testing.T) {
	for query, want := range map[string]string{
		"watch a web page for changes":       "web_fetch",
		"how do I write a skill":             "SKILL.md",
		"let my wife use the bot, pairing":   "vigil pair",
		"voice notes":                        "transcription",
		"daily budget tokens":                "background_tokens_per_day",
		"use it from my phone's browser":     "vigil dashboard link",
		"backup":                             "vigil backup",
		"channels.md#who-is-let-in":          "A stranger costs no model call",
		"message another person by name":     "may_message",
		"":                                   "heartbeat.md: ",
		"zzyzx":                              "does not mention: zzyzx",
		"telegram zzyzx":                     "does not mention: zzyzx",
		strings.Repeat("calendar ", 100_000): "ICS",
	} {
		if got := search(load(), query); !strings.Contains(got, want) {
			t.Errorf("%.50q does not give %q, but:\n%.300s", query, want, got)
		}
	}
}

func TestEachSectionFitsAResultAndHasItsOwnName(t *testing.T) {
	names := map[string]bool{}
	for _, s := range load() {
		if len(s.text) > tool.MaxOutput/2 || names[s.name()] {
			t.Errorf("%s has %d bytes, or its heading is used twice", s.name(), len(s.text))
		}
		names[s.name()] = true
	}
}

func TestAnExampleIsNotCutAtItsHeadings(t *testing.T) {
	got := split("a.md", "# A\n```markdown\n## Morning\n```\n## B\ntext")
	if len(got) != 2 || !strings.Contains(got[0].text, "Morning") || got[1].name() != "a.md#B" {
		t.Errorf("got %+v", got)
	}
}
