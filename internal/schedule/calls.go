// This file reads back the calls that a run has made.

package schedule

import (
	"time"

	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/llm"
)

// madeCall is a call of a run, with its result.
type madeCall struct {
	llm.Call
	result string
	failed bool
	at     time.Time
	// exposure is the run's when its model wrote the call, and step counts the model's replies up to it.
	exposure string
	step     int
}

func callsOf(steps []store.Step) (calls []madeCall) {
	open, replies := map[string]int{}, 0
	for _, step := range steps {
		m := step.Message
		if len(m.Calls) > 0 {
			replies++
		}
		for _, call := range m.Calls {
			open[call.ID] = len(calls)
			calls = append(calls, madeCall{Call: call, exposure: step.Details.Exposure, step: replies})
		}
		if i, ok := open[m.CallID]; ok && m.Role == llm.ToolResult {
			calls[i].result, calls[i].failed, calls[i].at = m.Text, m.IsError, step.At
		}
	}
	return calls
}
