package runstest

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/internal/model/meter"
	"github.com/vigil/vigil/pkg/llm"
)

// Script answers a model request. It is called concurrently.
type Script func(Request) Reply

// Request is what a model was sent.
type Request struct {
	llm.Request
	Model string
}

// latest returns the latest user message and what follows it.
func (r Request) latest() []llm.Message {
	for i, m := range slices.Backward(r.Messages) {
		if m.Role == llm.User {
			return r.Messages[i:]
		}
	}
	return []llm.Message{{}}
}

// Prompt is the text of the latest user message.
func (r Request) Prompt() string { return r.latest()[0].Text }

// Asks reports whether the latest user message contains s.
func (r Request) Asks(s string) bool { return strings.Contains(r.Prompt(), s) }

// Results lists the tool results that follow the latest user message.
func (r Request) Results() (results []string) {
	for _, m := range r.latest() {
		if m.Role == llm.ToolResult {
			results = append(results, m.Text)
		}
	}
	return results
}

// ToolNames lists the tools that are offered.
func (r Request) ToolNames() (names []string) {
	for _, tool := range r.Tools {
		names = append(names, tool.Name)
	}
	return names
}

// Holds reports whether s is anywhere in the system prompt or the messages.
func (r Request) Holds(s string) bool {
	return strings.Contains(r.System, s) || slices.ContainsFunc(r.Messages, func(m llm.Message) bool {
		return strings.Contains(m.Text, s) ||
			slices.ContainsFunc(m.Calls, func(c llm.Call) bool { return strings.Contains(string(c.Args), s) })
	})
}

// Step makes the calls, and once they have results gives the answer.
func (r Request) Step(answer string, calls ...llm.Call) Reply {
	if len(r.Results()) == 0 {
		return Reply{Calls: calls}
	}
	return Reply{Text: answer}
}

// Reply is what the model does. Its text is streamed first, then it takes Delay, then it ends.
type Reply struct {
	Text  string
	Calls []llm.Call
	Delay time.Duration
	Err   error
	// These are as in llm.Reply and its message.
	Reasoning          string
	Truncated, Refused bool
	// Usage defaults to the request's estimate.
	Usage llm.Usage
}

// After returns the reply with a delay.
func (r Reply) After(delay time.Duration) Reply {
	r.Delay = delay
	return r
}

// Call is a tool call with its arguments as pairs of name and value.
func Call(tool string, pairs ...any) llm.Call {
	args := map[string]any{}
	for pair := range slices.Chunk(pairs, 2) {
		args[pair[0].(string)] = pair[1]
	}
	data, _ := json.Marshal(args)
	return llm.Call{Name: tool, Args: data}
}

// play is metered as a real model is. It calls sent once the request has been let through.
func (script Script) play(ctx context.Context, req Request, sent func()) (llm.Reply, error) {
	attempt, err := meter.Begin(ctx, meter.Call{Model: req.Model, Input: req.EstimateTokens()})
	if err != nil {
		return llm.Reply{}, err
	}
	defer attempt.Broke(llm.Usage{})
	sent()
	r := script(req)
	if req.OnDelta != nil {
		req.OnDelta(llm.Delta{Text: r.Text})
	}
	select {
	case <-ctx.Done():
		return llm.Reply{}, ctx.Err()
	case <-time.After(r.Delay):
	}
	if r.Err != nil {
		attempt.Refused()
		return llm.Reply{}, r.Err
	}
	calls := slices.Clone(r.Calls)
	for i := range calls {
		calls[i].ID = fmt.Sprint("call_", i) // The same in every step, as with some providers.
	}
	message := llm.Message{Role: llm.Assistant, Text: r.Text, Reasoning: r.Reasoning, Calls: calls}
	return llm.Reply{Message: message, Model: req.Model, Truncated: r.Truncated, Refused: r.Refused,
		Usage: attempt.Done(cmp.Or(r.Usage, llm.Usage{Input: req.EstimateTokens(), Output: 10}))}, nil
}
