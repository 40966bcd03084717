package subagent

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/vigil/vigil/internal/routine"
	"github.com/vigil/vigil/pkg/agent"
	"github.com/vigil/vigil/pkg/llm"
)

// maxExplorers is how many descriptions one call may hold.
const maxExplorers = 20

// Explorer returns the agent behind the task tool: five steps, and of the given tools only read_file and grep.
func Explorer(model llm.Model, tools []agent.Tool) agent.Agent {
	return agent.Agent{
		Name:  "explorer",
		Model: model,
		System: "You explore files for another agent. Search with grep, read with read_file, " +
			"several calls at a time, for you have only a few steps. " +
			"Then answer briefly with what you found and where (path and line).",
		Tools: slices.DeleteFunc(slices.Clone(tools), func(t agent.Tool) bool {
			return t.Name != "read_file" && t.Name != "grep"
		}),
		MaxSteps: 5,
	}
}

type taskArgs struct {
	Description  string   `json:"description,omitempty"`
	Descriptions []string `json:"descriptions,omitempty" jsonschema:"several, run in parallel"`
}

// TaskTool returns the task tool. Its Runner is to execute each child as an Explorer.
func TaskTool(run Runner) agent.Tool {
	const description = "Have a quick read-only explorer search the files and report what it finds."
	tool := agent.NewTool("task", description, func(ctx context.Context, args taskArgs) (agent.Result, error) {
		prompts := slices.DeleteFunc(append([]string{args.Description}, args.Descriptions...),
			func(prompt string) bool { return strings.TrimSpace(prompt) == "" })
		if len(prompts) == 0 || len(prompts) > maxExplorers {
			return agent.Result{}, fmt.Errorf("give a description, or 1 to %d descriptions", maxExplorers)
		}
		results := make([]agent.Result, len(prompts))
		var exploring sync.WaitGroup
		for i, prompt := range prompts {
			key := fmt.Sprintf("%s.%d", agent.InvocationFrom(ctx).Key(), i)
			exploring.Go(func() { results[i] = explore(ctx, run, Child{Key: key, Prompt: prompt}) })
		}
		exploring.Wait()
		return joined(results), context.Cause(ctx)
	})
	tool.Repeatable = true
	return tool
}

func explore(ctx context.Context, run Runner, child Child) agent.Result {
	var out agent.Outcome
	err := routine.Catch(func() (err error) { // On a goroutine of its own, a panic would pass the loop by.
		out, err = run(ctx, child)
		return err
	})
	if out.Text != "" {
		out.Text = fmt.Sprintf("[Explorer: %d steps]\n%s", out.Steps, out.Text)
	}
	return resultOf(out, err)
}

// joined numbers several results, and is an error only if all of them are.
func joined(results []agent.Result) agent.Result {
	if len(results) == 1 {
		return results[0]
	}
	all := agent.Result{IsError: true}
	var texts []string
	for i, result := range results {
		texts = append(texts, fmt.Sprintf("## Task %d\n%s", i+1, result.Text))
		if result.Details != nil {
			all.Details = result.Details
		}
		all.IsError = all.IsError && result.IsError
	}
	all.Text = strings.Join(texts, "\n\n")
	return all
}
