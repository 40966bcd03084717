package guided

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"slices"

	"github.com/vigil/vigil/internal/models/wire"
	"github.com/vigil/vigil/pkg/llm"
)

// source tags the opaque data of a guided reply: the name of the action that its call prepares.
const source = "guided"

// take returns the step's call or answer. An answer that claims what no call did gets one chance to be made true.
func (s *step) take(ctx context.Context) (llm.Message, error) {
	if !s.req.NoToolUse {
		next, err := s.first(ctx)
		if m, err := s.act(ctx, next, err); err != nil || m.Calls != nil {
			return m, err
		}
	}
	if quiet, err := s.quiet(ctx); err != nil || quiet {
		return llm.Message{Text: s.Silence}, err
	}
	text, next, err := s.answer(ctx, len(s.done) > 0 && !s.req.NoToolUse)
	if m, err := s.act(ctx, next, err); err != nil || m.Calls != nil {
		return m, err
	}
	if text == "" { // It chose an action that led nowhere.
		if text, _, err = s.answer(ctx, false); err != nil {
			return llm.Message{}, err
		}
	}
	claimed := s.unfounded(text)
	if claimed == "" {
		return llm.Message{Text: text}, nil
	}
	s.withdraw()
	if !s.req.NoToolUse {
		next, err := s.choose(ctx, "Nothing has been "+string(claimed)+" yet. ")
		if m, err := s.act(ctx, next, err); err != nil || m.Calls != nil {
			return m, err
		}
	}
	text = s.corrected(text, claimed)
	s.show(text)
	return llm.Message{Text: text}, nil
}

// first returns the action that comes before any thought of an answer, if there is one.
func (s *step) first(ctx context.Context) (*action, error) {
	if len(s.done) > 0 && !s.steered {
		if s.done[len(s.done)-1].result.IsError {
			return nil, nil
		}
		if s.prepared == "" && s.Silence != "" && s.unchecked() {
			return s.reader(), nil
		}
		return find(s.actions, s.prepared), nil
	}
	next, err := s.choose(ctx, "")
	if len(s.done) == 0 && len(s.named) > 0 && (next == nil || next.effect() == llm.Reads) { // It would make up what the file holds.
		return s.reader(), err
	}
	return next, err
}

// act returns the call for an action, or for the one that has to come before it. There is none if it would only repeat one.
// It passes on the error of the choice.
func (s *step) act(ctx context.Context, a *action, err error) (m llm.Message, _ error) {
	if err != nil || a == nil || s.spent(*a) {
		return m, err
	}
	if len(a.forms) > 0 {
		if needed := find(s.actions, a.forms[0].Needs); needed != nil && !slices.ContainsFunc(s.done, func(r record) bool { return r.name == needed.name }) {
			a, m.Opaque = needed, wire.Pack(source, a.name)
		}
	}
	call, err := s.fill(ctx, *a)
	if err != nil || s.repeats(call) {
		return llm.Message{}, err
	}
	if traits := a.tool.TraitsOf(call.Args); traits.Replaces && s.unread(traits.Path) {
		call.Args, call.Invalid = json.RawMessage("{}"), traits.Path+" exists, and this would erase what it holds; add to it, or read it first"
	}
	m.Calls = []llm.Call{call}
	return m, nil
}

func (s *step) callOnlyTool(ctx context.Context) (llm.Message, error) {
	s.system = s.req.System
	call, err := s.fill(ctx, whole(s.Tools[0]))
	return llm.Message{Calls: []llm.Call{call}}, err
}

// fill asks for an action's arguments, and returns the call of the real tool.
func (s *step) fill(ctx context.Context, a action) (llm.Call, error) {
	call := llm.Call{ID: rand.Text()[:9], Name: a.tool.Name, Args: json.RawMessage("{}")}
	written := "{}"
	if only, ok := s.onlyArguments(a); ok {
		written = only
	} else if question, schema := s.questionFor(a); schema != nil {
		var err error
		written, err = s.ask(ctx, question, schema, nil)
		if llm.CauseOf(err) == llm.Rejected { // No server can compile every schema, and the tool checks its arguments anyway.
			written, err = s.ask(ctx, question, json.RawMessage(`{"type":"object"}`), nil)
		}
		if err != nil {
			return call, err
		}
	}
	args, ok := a.arguments(written)
	switch {
	case ok:
		call.Args = args
	case s.reply.Truncated:
		call.Invalid = "the reply was cut off at the output limit; do it in smaller pieces"
	default:
		call.Invalid = "the arguments are not a JSON object"
	}
	return call, nil
}
