package agent

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/routine"
	"github.com/vigil/vigil/internal/text/literal"
	"github.com/vigil/vigil/pkg/llm"
)

const lastStepNote = "[This is your last step, and you can call no more tools. " +
	"Give your final answer now: what you found, and what is left undone.]"

// Run is one execution of an agent.
type Run struct {
	ID, ParentID string
	Agent        Agent
	// History is the conversation before this run.
	History []llm.Message
	// Transcript is this run so far, and grows as it goes on. To resume a run, set it to what the Journal holds.
	Transcript []llm.Message
	// Journal may be nil.
	Journal Journal
	// OnEvent may be nil. It is called concurrently and must not block.
	OnEvent func(Event)
}

// Outcome is how a run ended.
type Outcome struct {
	// Text is empty if the model had nothing to say, even when asked twice.
	Text  string
	Steps int
	// OutOfSteps is set when Text was written in the last permitted step.
	OutOfSteps bool
	// Repeating is set when the model was made to answer because it kept repeating its calls.
	Repeating bool
	// Truncated is set when Text stopped at the model's output limit.
	Truncated bool
}

// Execute continues from the end of the transcript until the model answers without a call.
// A panic in a model or middleware is returned as an error.
func (r *Run) Execute(ctx context.Context) (out Outcome, err error) {
	if r.Journal == nil {
		r.Journal = noJournal{}
	}
	r.emit(Event{Type: Created})
	err = routine.Catch(func() error { return r.loop(ctx, &out) })
	if err != nil {
		r.emit(Event{Type: Done, Text: err.Error(), IsError: true})
		return out, err
	}
	r.emit(Event{Type: Done, Text: out.Text})
	return out, nil
}

func (r *Run) loop(ctx context.Context, out *Outcome) error {
	model := r.model()
	limit := cmp.Or(r.Agent.MaxSteps, DefaultMaxSteps)
	out.Steps = countSteps(r.Transcript)
	for {
		if err := r.answerCalls(ctx, out.Steps); err != nil {
			return err
		}
		input, err := r.Journal.Input(ctx)
		if err != nil {
			return err
		}
		r.Transcript = append(r.Transcript, input...)
		out.Repeating = noteRepeats(Mend(r.Transcript))
		if n := len(r.Transcript); n > 0 && r.Transcript[n-1].Role == llm.Assistant { // Resumed after its answer.
			out.Text, out.OutOfSteps = r.Transcript[n-1].Text, out.Steps >= limit
			return nil
		}

		last := out.Steps+1 >= limit
		var reply llm.Reply
		if err := r.ask(ctx, model, last || out.Repeating, &reply); err != nil {
			return cmp.Or(context.Cause(ctx), err)
		}
		if err := r.Journal.Reply(context.WithoutCancel(ctx), reply); err != nil {
			return err
		}
		r.Transcript = append(r.Transcript, reply.Message)
		out.Steps++
		if len(reply.Message.Calls) == 0 {
			out.Text, out.OutOfSteps, out.Truncated = reply.Message.Text, last, reply.Truncated
			return nil
		}
	}
}

// ask makes one step's model call, and repeats it once if the reply is empty.
// The reply is not returned, because each copy of it stays on the stack of every run that waits.
func (r *Run) ask(ctx context.Context, model llm.Model, last bool, reply *llm.Reply) (err error) {
	var spent llm.Usage
	for retried := false; ; retried = true {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if *reply, err = model.Generate(ctx, r.request(last)); err != nil {
			return err
		}
		r.tidy(&reply.Message, last)
		spent = spent.Plus(reply.Usage)
		if retried || !isEmpty(reply.Message) {
			reply.Usage = spent
			return nil
		}
	}
}

// tidy gives a model's message the form in which it is kept.
func (r *Run) tidy(m *llm.Message, last bool) {
	m.Role = llm.Assistant
	m.Text = strings.TrimSpace(m.Text)
	m.Calls = slices.Clone(m.Calls)
	if last && len(m.Calls) > 0 { // Some servers ignore the ban.
		m.Calls, m.Opaque = nil, nil
	}
	for i, call := range m.Calls {
		if tool, err := r.Agent.tool(call.Name); err == nil {
			m.Calls[i].Args = literal.CoerceArgs(call.Args, tool.Schema)
		}
	}
}

// request is built anew for each call to the model, because middleware may have replaced the history.
func (r *Run) request(last bool) llm.Request {
	own := Mend(r.Transcript)
	noteRepeats(own)
	if last && len(own) > 0 && len(r.Agent.Tools) > 0 {
		own[len(own)-1].AddRemark(lastStepNote)
	}
	req := llm.Request{System: r.Agent.System, Messages: slices.Concat(Mend(r.History), own), NoToolUse: last}
	req.Tools = slices.Grow(req.Tools, len(r.Agent.Tools))
	for _, tool := range r.Agent.Tools {
		req.Tools = append(req.Tools, tool.Tool)
	}
	req.OnDelta = func(d llm.Delta) {
		if d.Reset {
			r.emit(Event{Type: TextReset})
		}
		if d.Text != "" {
			r.emit(Event{Type: TextDelta, Text: d.Text})
		}
	}
	return req
}

func (r *Run) model() llm.Model {
	model := r.Agent.Model
	for _, m := range slices.Backward(r.Agent.Middleware) {
		if m.Model != nil {
			model = m.Model(model)
		}
	}
	return model
}
