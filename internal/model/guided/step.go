package guided

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/model/wire"
	"github.com/vigil/vigil/pkg/llm"
)

// source tags the opaque data of a guided reply, which is its turn's progress.
const source = "guided"

// take returns the step's calls or answer.
func (s *step) take(ctx context.Context) (llm.Message, error) {
	if err := s.takeNotes(ctx); err != nil {
		return llm.Message{}, err
	}
	if !s.req.NoToolUse {
		if err := s.review(ctx); err != nil {
			return llm.Message{}, err
		}
		if m, err := s.work(ctx); err != nil || m.Calls != nil {
			return m, err
		}
	}
	s.giveUp()
	if quiet, err := s.quiet(ctx); err != nil || quiet {
		return llm.Message{Text: s.Silence}, err
	}
	return s.conclude(ctx)
}

// review brings the plan up to date with the latest request or results.
func (s *step) review(ctx context.Context) error {
	if cued := s.cued(); cued != nil && s.Silence != "" && len(s.failures()) == 0 {
		s.Todo = []job{{Action: cued.name}}
		return nil
	}
	latest := s.latest()
	switch {
	case s.steered || len(latest) == 0:
		return s.plan(ctx)
	case !slices.ContainsFunc(latest, func(r record) bool { return !r.result.IsError }):
		return s.afterFailure(ctx, latest[0])
	case s.Silence != "" && latest[0].effect() == llm.Delegates && len(s.Todo) == 0 && len(s.openTasks()) > 0:
		if len(s.tasks()) > 1 {
			return s.plan(ctx)
		}
	case s.lacksInput():
		s.giveUp()
	default:
		s.Todo = append(s.spread(latest[0]), s.Todo...)
	}
	return nil
}

// afterFailure allows a step a second attempt. A failed read ends the plan, as later steps would build on nothing.
func (s *step) afterFailure(ctx context.Context, failed record) error {
	hopeless := s.Doing.Retry || failed.path() != "" && failed.effect() == llm.Reads && s.mentions(failed.path())
	switch {
	case hopeless && failed.effect() != llm.Saves && failed.effect() != llm.Schedules:
		s.giveUp()
	case hopeless:
	case failed.call.Invalid != "": // It may have been the wrong action.
		jobs, err := s.choose(ctx, "That failed. ")
		for _, j := range slices.Backward(jobs) {
			j.Retry = true
			s.Todo = slices.Insert(s.Todo, 0, j)
		}
		return err
	default:
		s.Todo = slices.Insert(s.Todo, 0, job{Action: failed.name, File: s.Doing.File, Retry: true})
	}
	return nil
}

// giveUp leaves the rest of the plan undone.
func (s *step) giveUp() {
	s.Undone = append(s.Undone, s.Todo...)
	s.Todo = nil
}

// work returns the calls of the next step that has any to make.
func (s *step) work(ctx context.Context) (llm.Message, error) {
	calls, err := s.readOn(ctx)
	for err == nil && len(calls) == 0 && len(s.Todo) > 0 {
		s.Doing, s.Todo = s.Todo[0], s.Todo[1:]
		calls, err = s.act(ctx)
	}
	if err != nil || len(calls) == 0 {
		return llm.Message{}, err
	}
	return llm.Message{Calls: calls, Opaque: wire.Pack(source, s.progress)}, nil
}

// act returns the calls of the step under way. There are none if it has nothing new to do.
func (s *step) act(ctx context.Context) ([]llm.Call, error) {
	a := s.actionOf(s.Doing)
	if a.tool.Name == "" {
		s.Undone = append(s.Undone, s.Doing)
		return nil, nil
	}
	if s.spent(a) {
		return nil, nil
	}
	if len(a.forms) > 0 {
		needed := find(s.actions, a.forms[0].Needs)
		if needed != nil && !slices.ContainsFunc(s.done, func(r record) bool { return r.name == needed.name }) {
			s.Todo = slices.Insert(s.Todo, 0, s.Doing)
			s.Doing, a = job{Action: needed.name}, *needed
		}
	}
	if calls, known, err := s.readAll(ctx, a); err != nil || known {
		return calls, err
	}
	if wanted, err := s.wanted(ctx, a); err != nil || !wanted {
		return nil, err
	}
	call, err := s.fill(ctx, a)
	if err != nil {
		return nil, err
	}
	if s.repeats(call) {
		return nil, nil
	}
	if traits := a.tool.TraitsOf(call.Args); traits.Replaces && s.unread(traits.Path) {
		call.Args = json.RawMessage("{}")
		call.Invalid = traits.Path + " exists, and this would erase what it holds; add to it, or read it first"
	}
	return []llm.Call{call}, nil
}

// conclude returns the answer with its receipt, or the calls of further steps if the model sees more to do.
//
// After a result the model is asked for the answer, not for the next action: offered one, a small model never stops.
// It is not asked at all about work that failed or was handed on, since it would make up the outcome.
func (s *step) conclude(ctx context.Context) (llm.Message, error) {
	var said verdict
	changes, err := changesIn(ctx)
	switch latest := s.latest(); {
	case err != nil:
		return llm.Message{}, err
	case s.fellShort(changes):
	case s.Silence == "" && !s.steered && len(latest) > 0 && latest[0].delegated():
		said.text = "I am working on that in the background."
	default:
		if said, err = s.answer(ctx); err != nil {
			return llm.Message{}, err
		}
	}
	if (said.more || said.claims) && !s.req.NoToolUse {
		s.withdraw()
		advice := "Something is left to do. "
		if said.claims {
			advice = "Nothing has been saved or scheduled yet. "
		}
		if s.Todo, err = s.choose(ctx, advice); err != nil {
			return llm.Message{}, err
		}
		s.Todo = slices.DeleteFunc(s.Todo, s.hasSaved)
		if m, err := s.work(ctx); err != nil || m.Calls != nil {
			return m, err
		}
	}
	text := strings.TrimSpace(said.text + "\n\n" + s.receipt(changes, said.claims))
	if !strings.HasPrefix(text, s.shown) {
		s.withdraw()
	}
	s.show(text[len(s.shown):])
	return llm.Message{Text: text}, nil
}

// hasSaved reports whether an afterthought would write again what the plan has written. Only a further edit may.
func (s *step) hasSaved(j job) bool {
	a := s.actionOf(j)
	wrote := slices.ContainsFunc(s.succeeded(), func(r record) bool { return r.onFiles() && r.effect() == llm.Saves })
	return wrote && (a.appends() || a.makesFile())
}

func (s *step) callOnlyTool(ctx context.Context) (llm.Message, error) {
	s.system = s.req.System
	call, err := s.fill(ctx, whole(s.Tools[0]))
	return llm.Message{Calls: []llm.Call{call}}, err
}
