package run

import (
	"bytes"
	"context"
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"github.com/vigil/vigil/pkg/agent"
	"github.com/vigil/vigil/pkg/llm"
)

const doneBefore = "Not done again, as you have made this very call already. "

// doneCall is a call that has succeeded.
type doneCall struct {
	llm.Call
	traits agent.Traits
	result string
}

// succeeded lists the calls in some steps that have a result other than an error.
func (a *active) succeeded(steps []llm.Message) (done []doneCall) {
	open := map[string]llm.Call{}
	for _, m := range steps {
		for _, call := range m.Calls {
			open[call.ID] = call
		}
		if call, ok := open[m.CallID]; ok && m.Role == llm.ToolResult && !m.IsError {
			done = append(done, doneCall{call, a.loop.Agent.TraitsOf(call), m.Text})
		}
	}
	return done
}

// once keeps a model that repeats itself from starting the same child, making the same job or edit, or
// sending the same message twice.
func (a *active) once(next agent.ToolFunc) agent.ToolFunc {
	return func(ctx context.Context, call agent.Invocation) (agent.Result, error) {
		if result, ok := a.earlierResult(call); ok {
			return agent.Text(doneBefore + strings.TrimPrefix(result, doneBefore)), nil
		}
		return next(ctx, call)
	}
}

func (a *active) earlierResult(call agent.Invocation) (result string, ok bool) {
	lasts := call.Traits.Lasting || call.Traits.Writes && call.Traits.Path != "" && !call.Traits.Replaces
	if !call.Traits.Delivers && !call.Traits.Spawns && !lasts {
		return "", false
	}
	steps := a.sinceInput()
	step := len(steps) - 1
	for len(steps[step].Calls) == 0 {
		step--
	}
	if call.Traits.Delivers { // In a later step its files may have changed, so the tool decides.
		return "", slices.ContainsFunc(steps[step].Calls[:call.Index], func(earlier llm.Call) bool {
			return earlier.Name == call.Name && bytes.Equal(earlier.Args, call.Args)
		})
	}
	acts := func(c llm.Call) bool { return a.loop.Agent.TraitsOf(c).Acts() }
	if lasts && slices.ContainsFunc(steps[step].Calls[:call.Index], acts) {
		return "", false
	}
	// Identical calls within one step are deliberate, so this step's results do not count as earlier ones.
	for _, done := range slices.Backward(a.succeeded(steps[:step])) {
		if sameCall(done.Call, call.Call) {
			return done.result, true
		}
		if lasts && done.traits.Acts() && !done.traits.Delivers { // That may have undone it.
			break
		}
	}
	return "", false
}

func sameCall(a, b llm.Call) bool {
	var x, y any
	return a.Name == b.Name && json.Unmarshal(a.Args, &x) == nil && json.Unmarshal(b.Args, &y) == nil &&
		reflect.DeepEqual(x, y)
}
