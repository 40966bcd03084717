package manual

import (
	"strings"
	"testing"

	"github.com/vigil/vigil/docs"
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
		"channels.md#talk-to-the-bot":        "answers every private message",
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

func TestOrdinaryQuestionsGetTheAnswerWithinAResult(t *testing.T) {
	for question, want := range map[string]string{
		"How do I connect my Gmail?":                        "vigil connect ann@example.com",
		"How can I pause my tasks while I am on holiday?":   "/pause from the 20th",
		"How do I set up a Slack bot?":                      "connections:write",
		"Can Vigil read my Documents folder?":               "allow_read_paths",
		"How do I limit how much money it spends?":          "background_cost_per_day",
		"How do I undo a change to a file?":                 "/undo",
		"Can I run it with Ollama?":                         "Start Ollama",
		"How do I move Vigil to another machine?":           "--resume",
		"Why does it ask before it opens a host?":           "trusted_hosts",
		"Why does ssh not work?":                            "direct connections",
		"Make it forget something":                          "A forgotten fact",
		"How do I add an MCP server?":                       "mcp_servers",
		"Remind me on the last day of the month":            "last day of the month at 5pm",
		"How do I use Vigil from Open WebUI?":               "vigil init --endpoint",
		"How do I change the time zone?":                    "timezone",
		"What happens to my reminders if the machine dies?": "Runs go on from their last step",
	} {
		if got := search(load(), question); !strings.Contains(got, want) {
			t.Errorf("%q does not give %q, but:\n%.300s", question, want, got)
		}
	}
}

func TestFiguresAndTheGuideToTheCodeAreNotSearched(t *testing.T) {
	for page, word := range map[string]string{"figures.md": "AgentDojo", "architecture.md": "savepoint"} {
		if text, _ := docs.Pages.ReadFile(page); !strings.Contains(string(text), word) {
			t.Fatalf("%s no longer has the word %s; choose another", page, word)
		}
		got := search(load(), word)
		if !strings.Contains(got, "does not mention: "+word) || strings.Contains(got, page) {
			t.Errorf("%s is searched:\n%.300s", page, got)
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
