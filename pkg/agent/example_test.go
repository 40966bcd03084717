package agent_test

import (
	"context"
	"fmt"

	"github.com/vigil/vigil/pkg/agent"
	"github.com/vigil/vigil/pkg/llm"
)

func ExampleAgent_Ask() {
	type sumArgs struct {
		A int `json:"a"`
		B int `json:"b"`
	}
	add := agent.NewTool("add", "Add two numbers.", func(_ context.Context, args sumArgs) (agent.Result, error) {
		return agent.Text(fmt.Sprint(args.A + args.B)), nil
	})

	// A real program takes its model from pkg/llm/openai or pkg/llm/anthropic.
	model := llm.ModelFunc(func(_ context.Context, req llm.Request) (llm.Reply, error) {
		if last := req.Messages[len(req.Messages)-1]; last.Role == llm.ToolResult {
			return llm.Reply{Message: llm.Message{Text: "It is " + last.Text + "."}}, nil
		}
		return llm.Reply{
			Message: llm.Message{Calls: []llm.Call{{ID: "1", Name: "add", Args: []byte(`{"a": 40, "b": 2}`)}}},
		}, nil
	})

	out, err := agent.Agent{Model: model, Tools: []agent.Tool{add}}.Ask(context.Background(), "What is 40 + 2?")
	fmt.Println(out.Text, out.Steps, err)
	// Output: It is 42. 2 <nil>
}
