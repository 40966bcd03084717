package subagent

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/vigil/vigil/pkg/agent"
	"github.com/vigil/vigil/pkg/llm"
)

// ParentOnlyTools names the tools that an awaited child never has: it cannot message, schedule, delegate or steer.
func ParentOnlyTools() []string {
	return []string{"message", "cron", "spawn", "subagent", "task", "runs"}
}

// Spec defines a type of child.
type Spec struct {
	Name        string
	Description string
	System      string
	// Model defaults to the Team's.
	Model llm.Model
	// Tools are for this type alone. One of the same name replaces a shared tool.
	Tools []agent.Tool
	// Middleware runs inside the Team's.
	Middleware []agent.Middleware
	MaxSteps   int
}

// Tracer is told when a child starts, and returns the child's context and a function to call at its end.
// The shape fits OpenTelemetry's spans.
type Tracer func(ctx context.Context, run *agent.Run) (context.Context, func(agent.Outcome, error))

// Team executes children in memory, for a Go program that has no daemon.
type Team struct {
	// Specs always includes GeneralPurpose: unless defined here, it has the shared tools and no more.
	Specs []Spec
	Model llm.Model
	// ExplorerModel defaults to Model.
	ExplorerModel llm.Model
	// SharedTools go to every child, and ExcludedTools to none.
	SharedTools   []agent.Tool
	ExcludedTools []string
	// Middleware is inherited by every child.
	Middleware []agent.Middleware
	Events     Events
	// Tracer may be nil.
	Tracer Tracer
}

// Tool returns the subagent tool for a parent.
func (t Team) Tool() agent.Tool {
	specs := map[string]Spec{GeneralPurpose: {
		Name: GeneralPurpose, Description: "Any task.",
		System: "You do one task for another agent, which sees only your final answer. Make it complete and brief.",
	}}
	for _, spec := range t.Specs {
		specs[spec.Name] = spec
	}
	var types []Type
	for _, spec := range specs {
		types = append(types, Type{spec.Name, spec.Description})
	}
	return Tool(types, func(ctx context.Context, child Child) (agent.Outcome, error) {
		spec, known := specs[child.Type]
		if !known {
			spec = specs[GeneralPurpose]
		}
		return t.run(ctx, child, agent.Agent{Name: spec.Name, Model: spec.Model, System: spec.System,
			Tools: t.toolsWith(spec.Tools), Middleware: spec.Middleware, MaxSteps: spec.MaxSteps})
	}, t.Events)
}

// TaskTool returns the task tool for a parent. Its explorers use the shared read_file and grep.
func (t Team) TaskTool() agent.Tool {
	return TaskTool(func(ctx context.Context, child Child) (agent.Outcome, error) {
		child.OnEvent = (&eventLog{Events: t.Events}).add
		return t.run(ctx, child, Explorer(t.ExplorerModel, t.toolsWith(nil)))
	})
}

func (t Team) toolsWith(own []agent.Tool) []agent.Tool {
	taken := slices.Concat(t.ExcludedTools, ParentOnlyTools())
	var tools []agent.Tool
	for _, tool := range slices.Concat(own, t.SharedTools) {
		if !slices.Contains(taken, tool.Name) {
			tools = append(tools, tool)
			taken = append(taken, tool.Name)
		}
	}
	return tools
}

func (t Team) run(ctx context.Context, child Child, as agent.Agent) (out agent.Outcome, err error) {
	as.Model = cmp.Or(as.Model, t.Model)
	if as.Model == nil {
		return out, errors.New("neither the Spec nor the Team has a Model")
	}
	as.Middleware = slices.Concat(t.Middleware, as.Middleware)
	run := &agent.Run{ID: agent.NewID(), ParentID: agent.InvocationFrom(ctx).RunID, Agent: as,
		Transcript: []llm.Message{{Role: llm.User, Text: child.Prompt}}, OnEvent: child.OnEvent}
	if t.Tracer != nil {
		var end func(agent.Outcome, error)
		ctx, end = t.Tracer(ctx, run)
		defer func() { end(out, err) }()
	}
	return run.Execute(ctx)
}
