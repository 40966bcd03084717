// Package subagent lets one agent hand work to another, in three ways:
//
//   - Tool ("subagent") waits for a child and returns its final text.
//   - TaskTool ("task") waits for explorers, which can only read and search files.
//   - SpawnTool ("spawn") starts a child in the background and goes on.
//
// A child starts with a fresh context, and its parent sees none of its tool output.
// The tools leave the executing of children to a Runner: Team has one that
// works in memory, and the daemon has one that survives a restart.
package subagent

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/vigil/vigil/pkg/agent"
)

const (
	// GeneralPurpose is the type of a child whose call names no known type.
	GeneralPurpose = "general-purpose"
	// EventsKey is where a result's Details hold the child's mapped events, as a []any.
	EventsKey = "subagent_events"

	noResponse = "(no response from subagent)"
)

var errNoPrompt = errors.New("the prompt is empty; say what the child is to do")

// Type is a kind of child that a model may choose.
type Type struct {
	Name        string
	Description string
}

// Child is a request for one child.
type Child struct {
	// Key names the child within its parent's run, and is the same when the call is repeated after a crash.
	Key string
	// Type is as the model wrote it, so it may be empty or unknown.
	Type   string
	Prompt string
	Label  string
	// OnEvent, if set, is to be given the child's events.
	OnEvent func(agent.Event)
}

// Runner executes a child to its end. agent.InvocationFrom(ctx) is the parent's call.
type Runner func(ctx context.Context, child Child) (agent.Outcome, error)

// Events says what becomes of a child's events.
type Events struct {
	// Map turns an event into what is kept in the parent's result, or drops it. By default all but text
	// deltas are kept.
	Map func(agent.Event) (mapped any, keep bool)
	// Handle, if set, is given each kept event as it happens, by several children at once.
	Handle func(mapped any)
}

type subagentArgs struct {
	Prompt string `json:"prompt"`
	Type   string `json:"subagent_type,omitempty"`
}

// Tool returns the subagent tool, whose description lists the types.
func Tool(types []Type, run Runner, events Events) agent.Tool {
	description := "Give a subagent a task and await its answer. " +
		"For multi-step work whose details you do not need, not for one call; several run in parallel. " +
		"It cannot see this chat: give the goal, context and what to return." + listing("Types", types)
	tool := agent.NewTool("subagent", description, func(ctx context.Context, args subagentArgs) (agent.Result, error) {
		if strings.TrimSpace(args.Prompt) == "" {
			return agent.Result{}, errNoPrompt
		}
		log := eventLog{Events: events}
		key := agent.InvocationFrom(ctx).Key()
		out, err := run(ctx, Child{Key: key, Type: args.Type, Prompt: args.Prompt, OnEvent: log.add})
		if ctx.Err() != nil && err != nil {
			return agent.Result{}, err
		}
		result := resultOf(out, err)
		if out.OutOfSteps {
			result.Text += "\n\n(The subagent ran out of steps, so this may be incomplete.)"
		}
		details := map[string]any{EventsKey: log.kept}
		maps.Copy(details, result.Details)
		result.Details = details
		return result, nil
	})
	tool.Repeatable = true
	return tool
}

func resultOf(out agent.Outcome, err error) agent.Result {
	switch {
	case err != nil:
		return agent.Result{Text: "Subagent error: " + err.Error(), IsError: true, Details: agent.Failure(err).Details}
	case out.Text == "":
		return agent.Text(noResponse)
	}
	return agent.Text(out.Text)
}

func listing(title string, types []Type) string {
	if len(types) == 0 {
		return ""
	}
	var text strings.Builder
	fmt.Fprintf(&text, "\n%s:", title)
	byName := func(a, b Type) int { return strings.Compare(a.Name, b.Name) }
	for _, t := range slices.SortedFunc(slices.Values(types), byName) {
		text.WriteString("\n- " + t.Name)
		if t.Description != "" {
			text.WriteString(": " + t.Description)
		}
	}
	return text.String()
}

// eventLog collects one child's mapped events.
type eventLog struct {
	Events
	mu   sync.Mutex
	kept []any
}

func (l *eventLog) add(e agent.Event) {
	mapped := any(e)
	keep := e.Type != agent.TextDelta && e.Type != agent.TextReset
	if l.Map != nil {
		mapped, keep = l.Map(e)
	}
	if !keep {
		return
	}
	l.mu.Lock()
	l.kept = append(l.kept, mapped)
	l.mu.Unlock()
	if l.Handle != nil {
		l.Handle(mapped)
	}
}
