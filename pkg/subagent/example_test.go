package subagent_test

import (
	"context"
	"fmt"

	"github.com/vigil/vigil/pkg/agent"
	"github.com/vigil/vigil/pkg/llm"
	"github.com/vigil/vigil/pkg/subagent"
)

// calling is a fake model: it makes one call, and then repeats the result.
func calling(tool, args string) llm.Model {
	return llm.ModelFunc(func(_ context.Context, req llm.Request) (llm.Reply, error) {
		if last := req.Messages[len(req.Messages)-1]; last.Role == llm.ToolResult {
			return llm.Reply{Message: llm.Message{Text: last.Text}}, nil
		}
		return llm.Reply{Message: llm.Message{Calls: []llm.Call{{ID: "1", Name: tool, Args: []byte(args)}}}}, nil
	})
}

// fixed is a tool that always gives the same text.
func fixed(name, text string) agent.Tool {
	return agent.NewTool(name, "", func(context.Context, struct{}) (agent.Result, error) {
		return agent.Text(text), nil
	})
}

// announcing is middleware that prints each call.
func announcing(who string) agent.Middleware {
	return agent.Middleware{Tool: func(next agent.ToolFunc) agent.ToolFunc {
		return func(ctx context.Context, call agent.Invocation) (agent.Result, error) {
			fmt.Println(who, "middleware sees", call.Name)
			return next(ctx, call)
		}
	}}
}

// Each type of child has its own prompt, model, tools and middleware, on top of what the team shares.
func ExampleTeam() {
	team := subagent.Team{
		SharedTools: []agent.Tool{fixed("clock", "noon")},
		Middleware:  []agent.Middleware{announcing("inherited")},
		Specs: []subagent.Spec{{
			Name: "forecaster", Description: "Knows the weather.", System: "You forecast.",
			Model:      calling("weather", `{}`),
			Tools:      []agent.Tool{fixed("weather", "Rain in Lisbon.")},
			Middleware: []agent.Middleware{announcing("own")},
		}},
	}
	parent := agent.Agent{
		Model: calling("subagent", `{"subagent_type": "forecaster", "prompt": "What is the weather in Lisbon?"}`),
		Tools: []agent.Tool{team.Tool()},
	}
	out, _ := parent.Ask(context.Background(), "Do I need a coat?")
	fmt.Println(out.Text)
	// Output:
	// inherited middleware sees weather
	// own middleware sees weather
	// Rain in Lisbon.
}

// A child's events are mapped, handed over as they happen, and kept in the parent's result. A tracer brackets
// the child.
func ExampleEvents() {
	team := subagent.Team{
		Model:       calling("clock", `{}`),
		SharedTools: []agent.Tool{fixed("clock", "noon")},
		Events: subagent.Events{
			Map:    func(e agent.Event) (any, bool) { return e.Agent + " used " + e.Tool, e.Type == agent.ToolEnd },
			Handle: func(mapped any) { fmt.Println("live:", mapped) },
		},
		Tracer: func(ctx context.Context, run *agent.Run) (context.Context, func(agent.Outcome, error)) {
			fmt.Println("span opens under", run.ParentID)
			return ctx, func(out agent.Outcome, _ error) { fmt.Println("span closes after", out.Steps, "steps") }
		},
	}
	parent := agent.Run{
		ID: "parent",
		Agent: agent.Agent{
			Model: calling("subagent", `{"prompt": "What time is it?"}`),
			Tools: []agent.Tool{team.Tool()},
		},
		Transcript: []llm.Message{{Role: llm.User, Text: "Find out the time."}},
		OnEvent: func(e agent.Event) {
			if e.Type == agent.ToolEnd {
				fmt.Println("kept:", e.Details[subagent.EventsKey])
			}
		},
	}
	_, _ = parent.Execute(context.Background())
	// Output:
	// span opens under parent
	// live: general-purpose used clock
	// span closes after 2 steps
	// kept: [general-purpose used clock]
}

func ExampleTeam_TaskTool() {
	team := subagent.Team{
		ExplorerModel: calling("grep", `{}`),
		SharedTools:   []agent.Tool{fixed("grep", "notes.txt:3: tyres")},
	}
	parent := agent.Agent{
		Model: calling("task", `{"description": "Where are tyres mentioned?"}`),
		Tools: []agent.Tool{team.TaskTool()},
	}
	out, _ := parent.Ask(context.Background(), "Look it up.")
	fmt.Println(out.Text)
	// Output:
	// [Explorer: 2 steps]
	// notes.txt:3: tyres
}
