// Package agent is the one loop behind every chat turn, heartbeat and subagent:
// ask the model, run its calls, pick up new input, repeat.
//
// It knows nothing of chat, SQL or config. Features attach as tools and
// middleware, and durability through a Journal.
package agent

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"

	"github.com/vigil/vigil/pkg/llm"
)

// DefaultMaxSteps applies to an Agent that sets no limit.
const DefaultMaxSteps = 25

// Agent is a model with its instructions and tools.
type Agent struct {
	Name   string
	Model  llm.Model
	System string
	Tools  []Tool
	// MaxSteps limits the model calls of a run. The last one is asked for with tool use off.
	MaxSteps int
	// Middleware is listed from the outside in.
	Middleware []Middleware
}

// Ask runs the agent on one prompt, in memory.
func (a Agent) Ask(ctx context.Context, prompt string) (Outcome, error) {
	run := Run{ID: NewID(), Agent: a, Transcript: []llm.Message{{Role: llm.User, Text: prompt}}}
	return run.Execute(ctx)
}

// TraitsOf returns what a call would do, which is nothing if the agent has no such tool.
func (a Agent) TraitsOf(call llm.Call) Traits {
	tool, _ := a.tool(call.Name)
	return tool.TraitsOf(call.Args)
}

// NewID returns a run id that is short enough to type.
func NewID() string { return strings.ToLower(rand.Text()[:10]) }

// Middleware wraps model calls, tool calls or both.
type Middleware struct {
	Model func(next llm.Model) llm.Model
	Tool  func(next ToolFunc) ToolFunc
}

// ToolFunc carries out a call. An error becomes a result that the model can act on.
type ToolFunc func(ctx context.Context, call Invocation) (Result, error)

// Invocation is a call together with its place in a run.
type Invocation struct {
	llm.Call
	RunID string
	// Step counts from 1. Index is the call's position in that step, from 0.
	Step, Index int
	// Traits are what its tool declares of it.
	Traits Traits
}

// Key names the call within its run, across restarts too. Providers' own ids may repeat.
func (i Invocation) Key() string { return fmt.Sprintf("%d.%d", i.Step, i.Index) }

type invocationKey struct{}

// InvocationFrom returns the call that a tool's context belongs to.
func InvocationFrom(ctx context.Context) Invocation {
	call, _ := ctx.Value(invocationKey{}).(Invocation)
	return call
}

// Journal makes a run durable. Each method returns once its record is safe,
// and an error ends the run. Begun, Begin and Result are called concurrently.
type Journal interface {
	// Input records and returns the messages that have arrived for the run since it was last asked.
	Input(ctx context.Context) ([]llm.Message, error)
	// Reply records a model's reply before any of its calls begins.
	Reply(ctx context.Context, reply llm.Reply) error
	// Begun reports whether Begin has recorded a call. It is asked before anything else is done with that call.
	Begun(ctx context.Context, call Invocation) (bool, error)
	// Begin records that a call has passed its gate, and is about to have outside effects.
	Begin(ctx context.Context, call Invocation) error
	// Result records a result together with its Effect, and returns the result as the model is to see it.
	Result(ctx context.Context, call Invocation, result Result) (Result, error)
}

// noJournal is the Journal of a run that lives in memory.
type noJournal struct{}

func (noJournal) Input(context.Context) ([]llm.Message, error)    { return nil, nil }
func (noJournal) Reply(context.Context, llm.Reply) error          { return nil }
func (noJournal) Begun(context.Context, Invocation) (bool, error) { return false, nil }
func (noJournal) Begin(context.Context, Invocation) error         { return nil }
func (noJournal) Result(ctx context.Context, _ Invocation, r Result) (Result, error) {
	if r.Effect == nil {
		return r, nil
	}
	if err := r.Effect.Apply(ctx, &r); err != nil {
		r = Failure(err)
	}
	return r, nil
}
