package guided

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/channel/markup"
	"github.com/vigil/vigil/internal/model/wire"
	"github.com/vigil/vigil/pkg/llm"
)

// source tags the opaque data of a guided reply: the name of the action that its call prepares.
const source = "guided"

// take returns the step's call or answer.
//
// After a result the model is asked for the answer, not for the next action: offered one, a small model never stops.
// It goes on if it says that there is more to do, or if its answer claims what no call did.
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
	// The model is not asked about work that was just handed on, since it would make up the outcome.
	if n := len(s.done); n > 0 && s.Silence == "" && !s.steered && had(s.done[n-1:], llm.Delegates) {
		return llm.Message{Text: "I am working on that in the background."}, nil
	}
	text, more, err := s.answer(ctx)
	if err != nil {
		return llm.Message{}, err
	}
	advice, claimed := "Something is left to do. ", s.unfounded(text)
	if claimed != "" {
		advice, text = "Nothing has been "+string(claimed)+" yet. ", s.corrected(text, claimed)
	}
	if (more || claimed != "") && !s.req.NoToolUse {
		s.withdraw()
		next, err := s.choose(ctx, advice)
		if m, err := s.act(ctx, next, err); err != nil || m.Calls != nil {
			return m, err
		}
	}
	for _, r := range s.succeeded() {
		// The model names the time that was asked for even if it has set another, so the user gets the result too.
		if r.effect() == llm.Schedules && s.Silence == "" && !strings.Contains(text, r.result.Text) {
			text += "\n\n" + markup.Escape(r.result.Text)
		}
	}
	if !strings.HasPrefix(text, s.shown) {
		s.withdraw()
	}
	s.show(text[len(s.shown):])
	return llm.Message{Text: text}, nil
}

// first returns the action that comes before any thought of an answer, if there is one.
func (s *step) first(ctx context.Context) (*action, error) {
	if len(s.done) > 0 && !s.steered && s.done[len(s.done)-1].result.IsError {
		return nil, nil
	}
	cued := s.cued()
	switch {
	case s.prepared != "" && !s.steered:
		return find(s.actions, s.prepared), nil
	case cued != nil && s.Silence != "":
		return cued, nil
	case len(s.done) > 0 && !s.steered && s.unchecked():
		return s.reader(), nil
	case len(s.done) > 0 && !s.steered:
		return nil, nil
	}
	next, err := s.choose(ctx, "")
	reads := next != nil && next.effect() == llm.Reads
	putsOff := next != nil && next.effect() == llm.Schedules && s.Silence != "" // A task that is due is for now.
	switch {
	case cued != nil && (reads || len(s.named) > 0 && (next == nil || next.effect() != llm.Schedules)):
		return cued, err
	case (reads || putsOff || next == nil) && len(s.done) == 0 && len(s.named) > 0:
		// A file that the request names is read first, or the model would make up what it holds.
		return s.reader(), err
	}
	return next, err
}

// act returns the call for an action, or for the one that has to come before it.
// It returns no call if that would only repeat an earlier one. err is that of choosing the action, and is passed on.
func (s *step) act(ctx context.Context, a *action, err error) (m llm.Message, _ error) {
	if err != nil || a == nil || s.spent(*a) {
		return m, err
	}
	if len(a.forms) > 0 {
		needed := find(s.actions, a.forms[0].Needs)
		if needed != nil && !slices.ContainsFunc(s.done, func(r record) bool { return r.name == needed.name }) {
			a, m.Opaque = needed, wire.Pack(source, a.name)
		}
	}
	call, err := s.fill(ctx, *a)
	if err != nil || s.repeats(call) {
		return llm.Message{}, err
	}
	if traits := a.tool.TraitsOf(call.Args); traits.Replaces && s.unread(traits.Path) {
		call.Args = json.RawMessage("{}")
		call.Invalid = traits.Path + " exists, and this would erase what it holds; add to it, or read it first"
	}
	m.Calls = []llm.Call{call}
	return m, nil
}

func (s *step) callOnlyTool(ctx context.Context) (llm.Message, error) {
	s.system = s.req.System
	call, err := s.fill(ctx, whole(s.Tools[0]))
	return llm.Message{Calls: []llm.Call{call}}, err
}
