package agent

import (
	"slices"

	"github.com/vigil/vigil/pkg/llm"
)

// Mend returns the conversation in the shape that providers accept, however it was cut short:
// each call is followed by one result, in the order of the calls, and no reply is empty.
func Mend(messages []llm.Message) []llm.Message {
	mended := make([]llm.Message, 0, len(messages))
	for i, m := range messages {
		if m.Role == llm.ToolResult || m.Role == llm.Assistant && isEmpty(m) {
			continue
		}
		mended = append(mended, m)
		if len(m.Calls) == 0 {
			continue
		}
		results := map[string]llm.Message{}
		for _, next := range messages[i+1:] {
			if next.Role != llm.ToolResult {
				break
			}
			results[next.CallID] = next
		}
		for _, call := range m.Calls {
			result, ok := results[call.ID]
			if !ok {
				result = llm.Message{
					Role:    llm.ToolResult,
					CallID:  call.ID,
					IsError: true,
					Text:    "Error: the run ended before this call did.",
				}
			}
			mended = append(mended, result)
		}
	}
	return mended
}

func isEmpty(m llm.Message) bool { return m.Text == "" && len(m.Calls) == 0 }

func countSteps(transcript []llm.Message) (steps int) {
	for _, m := range transcript {
		if m.Role == llm.Assistant {
			steps++
		}
	}
	return steps
}

// latestCalls returns the calls that the transcript ends on, and which of them have a result.
func latestCalls(transcript []llm.Message) (calls []llm.Call, answered map[string]bool) {
	answered = map[string]bool{}
	for _, m := range slices.Backward(transcript) {
		if m.Role != llm.ToolResult {
			return m.Calls, answered
		}
		answered[m.CallID] = true
	}
	return nil, answered
}
