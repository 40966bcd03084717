package trace

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/pkg/agent"
	"github.com/vigil/vigil/pkg/llm"
)

// Operation says what a span stands for, in the words of OpenTelemetry's GenAI conventions.
type Operation string

// The operations.
const (
	InvokeAgent Operation = "invoke_agent"
	Chat        Operation = "chat"
	ExecuteTool Operation = "execute_tool"
)

// Span is a run, a model call or a tool call. A run holds its calls, and a call the runs that it started.
type Span struct {
	// ID is a run's id. A model call adds its step, as in "ID/2", and a tool call its place in that, as in "ID/2.0".
	ID        string    `json:"id"`
	Operation Operation `json:"operation"`
	// Name is the agent's, the model's or the tool's.
	Name   string       `json:"name"`
	Label  string       `json:"label,omitempty"`
	Status store.Status `json:"status"`
	// End is zero while the span is open.
	Start time.Time `json:"start"`
	End   time.Time `json:"end,omitzero"`
	Usage llm.Usage `json:"usage,omitzero"`
	// Kind, Steps and Cost belong to a run, CallID and RefusedBy to a tool call.
	Kind      store.Kind `json:"kind,omitempty"`
	Steps     int        `json:"steps,omitempty"`
	Cost      float64    `json:"cost,omitempty"`
	CallID    string     `json:"call_id,omitempty"`
	RefusedBy string     `json:"refused_by,omitempty"`
	// ExposedBy is the first source of outside content in a run, and Reached lists where a tool call went.
	ExposedBy string `json:"exposed_by,omitempty"`
	Reached   string `json:"reached,omitempty"`
	// Held is set for a call whose change went to an owner for approval.
	Held bool `json:"held,omitempty"`
	// Error is the start of what a failed span gave as its reason.
	Error string `json:"error,omitempty"`
	// Input and Output are filled in only on request.
	Input  string  `json:"input,omitempty"`
	Output string  `json:"output,omitempty"`
	Spans  []*Span `json:"spans,omitempty"`
	// Branch is set on a run that was asked for by itself, if it has started others.
	Branch *Branch `json:"branch,omitempty"`
}

// Branch adds up a run and all below it.
type Branch struct {
	Runs  int       `json:"runs"`
	Usage llm.Usage `json:"usage"`
	Cost  float64   `json:"cost,omitempty"`
}

// reason is the part of a failure's text that says why: the start, but of a command's output the last lines.
func reason(text string, isCommand bool) string {
	if isCommand {
		lines := strings.Split(strings.TrimSpace(clip.Tail(text, errorLength)), "\n")
		text = strings.Join(lines[max(0, len(lines)-reasonLines):], " ")
	}
	return clip.Line(text, errorLength)
}

func (s *Span) duration() time.Duration { return cmp.Or(s.End, time.Now()).Sub(s.Start) }

// spanOf lays out a run's steps, with up to textLength bytes of each input and output.
// Each step is stored when it ends. So a model call is taken to begin at the step before it, and a tool call at the
// reply that asked for it.
func spanOf(run store.Run, steps []store.Outline, textLength int) *Span {
	text := func(s string) string {
		if textLength == 0 {
			return ""
		}
		return clip.Short(s, textLength)
	}
	span := &Span{
		ID:        run.ID,
		Operation: InvokeAgent,
		Name:      run.Agent,
		Label:     run.Label,
		Status:    run.Status,
		Start:     run.Created,
		End:       run.Ended,
		Usage:     run.Usage,
		Kind:      run.Kind,
		Steps:     run.Steps,
		Cost:      run.Cost,
		ExposedBy: run.Exposure,
		Output:    text(run.Result),
	}
	if isCommand := run.Cause == store.CommandFailed; isCommand || run.Status == store.Failed {
		span.Status = store.Failed
		span.Error = reason(run.Result, isCommand)
	}
	var inputs []string
	replies, previous := 0, run.Created
	unanswered := map[string]*Span{}
	for _, step := range steps {
		switch m := step.Message; m.Role {
		case llm.User:
			inputs = append(inputs, m.Text)
		case llm.Assistant:
			replies++
			span.Spans = append(span.Spans, &Span{
				ID:        fmt.Sprintf("%s/%d", run.ID, replies),
				Operation: Chat,
				Name:      step.Details.Model,
				Status:    store.Done,
				Start:     previous,
				End:       step.At,
				Usage:     step.Details.Usage,
				Output:    text(m.Text),
			})
			for i, call := range m.Calls {
				// Until it has a result, a call has the status of its run.
				unanswered[call.ID] = &Span{
					ID:        run.ID + "/" + agent.Invocation{Step: replies, Index: i}.Key(),
					Operation: ExecuteTool,
					Name:      clip.Line(call.Name, labelLength),
					Label:     firstText(call.Args),
					Status:    run.Status,
					Start:     step.At,
					End:       run.Ended,
					CallID:    call.ID,
					Input:     text(string(call.Args)),
				}
				span.Spans = append(span.Spans, unanswered[call.ID])
			}
		case llm.ToolResult:
			if call := unanswered[m.CallID]; call != nil {
				call.answer(step)
				call.Output = text(m.Text)
			}
		}
		previous = step.At
	}
	span.Input = text(strings.Join(inputs, "\n\n"))
	return span
}

func (s *Span) answer(result store.Outline) {
	s.Status, s.End = store.Done, result.At
	s.Held, _ = result.Details.Tool[store.HeldCall].(bool)
	if s.Held {
		s.Status = store.Stopped
	} else if result.Message.IsError {
		s.Status = store.Failed
		s.Error = reason(cmp.Or(result.CommandEnd, result.Message.Text), result.CommandEnd != "")
	}
	s.RefusedBy, _ = result.Details.Tool[access.RefusedBy].(string)
	s.Reached, _ = result.Details.Tool[run.Reached].(string)
}

// adopt files a child under the call that started it, or directly under the run if that call is not shown.
func (s *Span) adopt(child *Span, callKey string) {
	// Each explorer of a call adds its own number to the key.
	if i := slices.IndexFunc(s.Spans, func(call *Span) bool {
		return call.Operation == ExecuteTool && strings.HasPrefix(s.ID+"/"+callKey+".", call.ID+".")
	}); i >= 0 {
		s = s.Spans[i]
	}
	s.Spans = append(s.Spans, child)
}

// firstText returns the first argument if it is text, which tells most calls apart: a path, a query, a command.
func firstText(args json.RawMessage) string {
	decoder := json.NewDecoder(bytes.NewReader(args))
	var token json.Token
	for range 3 { // The brace, the name, the value.
		token, _ = decoder.Token()
	}
	text, _ := token.(string)
	return clip.Line(text, labelLength)
}
