package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/vigil/vigil/internal/routine"
	"github.com/vigil/vigil/pkg/llm"
)

// OutcomeUnknown is the key in a Result's Details that marks a call which was cut off after it had begun.
const OutcomeUnknown = "outcome_unknown"

func interrupted() Result {
	result := Failure(errors.New("a restart or a change of settings interrupted this call, so its outcome is " +
		"unknown; check what happened before you repeat it"))
	result.Details = map[string]any{OutcomeUnknown: true}
	return result
}

// answerCalls runs the latest step's calls that have no result yet.
func (r *Run) answerCalls(ctx context.Context, step int) error {
	calls, answered := latestCalls(r.Transcript)
	results := make([]llm.Message, len(calls))
	errs := make([]error, len(calls))
	var running sync.WaitGroup
	for i, call := range calls {
		if answered[call.ID] {
			continue
		}
		tool, _ := r.Agent.tool(call.Name)
		invocation := Invocation{Call: call, RunID: r.ID, Step: step, Index: i, Traits: tool.TraitsOf(call.Args)}
		answer := func() { results[i], errs[i] = r.answer(ctx, invocation) }
		if !invocation.Traits.Blocks && !invocation.Traits.Acts() {
			running.Go(answer)
			continue
		}
		if invocation.Traits.Acts() {
			running.Wait()
			if cmp.Or(errs...) != nil { // A call was left open, and nothing that acts may overtake it.
				break
			}
		}
		routine.Aside(answer)
		if errs[i] != nil {
			break
		}
	}
	running.Wait()
	r.Transcript = append(r.Transcript, slices.DeleteFunc(results, func(m llm.Message) bool { return m.Role == "" })...)
	return cmp.Or(errs...)
}

// answer gives a call its result. Work that was done is recorded even if the run was cancelled meanwhile.
func (r *Run) answer(ctx context.Context, call Invocation) (llm.Message, error) {
	if ctx.Err() != nil {
		return llm.Message{}, context.Cause(ctx)
	}
	r.emit(Event{Type: ToolStart, Tool: call.Name, CallID: call.ID, Args: call.Args})
	result, err := r.resultOf(ctx, call)
	if err != nil {
		return llm.Message{}, err
	}
	if result, err = r.Journal.Result(context.WithoutCancel(ctx), call, result); err != nil {
		return llm.Message{}, err
	}
	r.emit(Event{
		Type:    ToolEnd,
		Tool:    call.Name,
		CallID:  call.ID,
		Text:    result.Text,
		IsError: result.IsError,
		Details: result.Details,
	})
	return llm.Message{
		Role:    llm.ToolResult,
		CallID:  call.ID,
		Text:    result.Text,
		Images:  result.Images,
		IsError: result.IsError,
	}, nil
}

// resultOf makes a call, unless it had begun before. Such a call reaches no middleware and no gate, since whatever
// they said of it could be untrue. An error leaves the call open, for whoever resumes the run.
func (r *Run) resultOf(ctx context.Context, call Invocation) (result Result, err error) {
	begun, err := r.Journal.Begun(ctx, call)
	if err != nil {
		return Result{}, err
	}
	if begun {
		return interrupted(), nil
	}
	err = routine.Catch(func() (err error) {
		run := r.runTool
		for _, m := range slices.Backward(r.Agent.Middleware) {
			if m.Tool != nil {
				run = m.Tool(run)
			}
		}
		result, err = run(context.WithValue(ctx, invocationKey{}, call), call)
		return err
	})
	switch {
	case err == nil:
		return result, nil
	case ctx.Err() != nil:
		return Result{}, context.Cause(ctx)
	}
	return Failure(err), nil
}

func (r *Run) runTool(ctx context.Context, call Invocation) (Result, error) {
	if call.Invalid != "" {
		return Result{}, errors.New(call.Invalid)
	}
	tool, err := r.Agent.tool(call.Name)
	if err != nil {
		return Result{}, err
	}
	if tool.Gate != nil {
		if err := tool.Gate(ctx, call.Args); err != nil {
			return Result{}, err
		}
	}
	if !tool.Repeatable {
		if err := r.Journal.Begin(ctx, call); err != nil {
			return Result{}, err
		}
	}
	return tool.Run(ctx, call.Args)
}

func (a Agent) tool(name string) (Tool, error) {
	if i := slices.IndexFunc(a.Tools, func(t Tool) bool { return t.Name == name }); i >= 0 {
		return a.Tools[i], nil
	}
	var names []string
	for _, tool := range a.Tools {
		names = append(names, tool.Name)
	}
	return Tool{}, fmt.Errorf("you have no tool %q; your tools are [%s]", name, strings.Join(names, ", "))
}
