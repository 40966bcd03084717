package history_test

import (
	"strings"
	"testing"
)

func TestOnlyAWholeSummaryReplacesAHistory(t *testing.T) {
	for name, c := range map[string]struct {
		summary       reply
		verdict, says string
	}{
		"marked as refused": {reply{Text: "I cannot help with that.", Refused: true}, "", "declined"},
		"cut off":           {reply{Text: "<summary>The user said that", Truncated: true}, "", "short"},
		"refused in words":  {reply{Text: "Das kann ich nicht."}, "```json\n{\"is_summary\": false}\n```", "declined"},
		"unclear verdict":   {reply{Text: "I cannot help with that."}, "done", "declined"},
		"without tags":      {reply{Text: "The user flies."}, `{"is_summary": true}`, "summed up"},
		"about a refusal":   {reply{Text: "<summary>I cannot help.</summary>"}, `{"is_summary": false}`, "summed up"},
	} {
		bubble(t, name, func(t *testing.T) {
			h := server{
				configured: 128_000,
				summary:    func(request) reply { return c.summary },
				answer: func(r request) reply {
					if strings.Contains(r.System, "is_summary") {
						return reply{Text: c.verdict}
					}
					return reply{Text: "ok"}
				},
			}.start(t)
			h.turns(2, 1)
			h.chat("/compact keep the flight details", c.says)
			if system := h.Requests(summing)[0].System; !strings.Contains(system, "keep the flight details") {
				t.Errorf("the model was told %q", system)
			}
			h.chat("next", "ok")
			if r := h.last(); r.Holds("turn-0.") == (c.says == "summed up") || r.Holds("<summary>") {
				t.Errorf("the next turn has %+v", r.Messages)
			}
		})
	}
}

func TestAReplyOfNothingButReasoningIsExplained(t *testing.T) {
	bubble(t, "in a chat", func(t *testing.T) {
		onlyReasoning := func(request) reply { return reply{Reasoning: "The answer is 42"} }
		server{configured: 128_000, answer: onlyReasoning}.start(t).chat("hi", "only reasoning")
	})
}
