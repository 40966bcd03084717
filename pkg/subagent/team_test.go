package subagent_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/vigil/vigil/pkg/agent"
	"github.com/vigil/vigil/pkg/llm"
	"github.com/vigil/vigil/pkg/subagent"
)

// introspect answers with the names of its tools, or as its prompt tells it to.
var introspect = llm.ModelFunc(func(_ context.Context, req llm.Request) (llm.Reply, error) {
	var names []string
	for _, tool := range req.Tools {
		names = append(names, tool.Name)
	}
	switch req.Messages[0].Text {
	case "fail":
		return llm.Reply{}, errors.New("no such luck")
	case "hush":
		return llm.Reply{}, nil
	}
	return llm.Reply{Message: llm.Message{Text: strings.Join(names, " ")}}, nil
})

func TestTeam(t *testing.T) {
	team := subagent.Team{
		Model: introspect,
		SharedTools: []agent.Tool{
			fixed("read_file", ""), fixed("grep", ""), fixed("web", ""), fixed("exec", ""), fixed("message", ""),
		},
		ExcludedTools: []string{"exec"},
		Specs: []subagent.Spec{
			{Name: "coder", Description: "Writes code.", Tools: []agent.Tool{fixed("edit", ""), fixed("spawn", "")}},
		},
	}
	for _, c := range []struct{ tool, args, want string }{
		{"subagent", `{"prompt": "go", "subagent_type": "coder"}`, "edit read_file grep web"},
		{"subagent", `{"prompt": "go", "subagent_type": "nobody"}`, "read_file grep web"},
		{"subagent", `{"prompt": " "}`, "Error: the prompt is empty; say what the child is to do"},
		{"subagent", `{"prompt": "fail"}`, "Subagent error: no such luck"},
		{"task", `{"description": "go", "descriptions": []}`, "[Explorer: 1 steps]\nread_file grep"},
		{
			"task",
			`{"descriptions": ["hush", "fail"]}`,
			"## Task 1\n(no response from subagent)\n\n## Task 2\nSubagent error: no such luck",
		},
		{"task", `{}`, "Error: give a description, or 1 to 20 descriptions"},
	} {
		parent := agent.Agent{Model: calling(c.tool, c.args), Tools: []agent.Tool{team.Tool(), team.TaskTool()}}
		if out, err := parent.Ask(t.Context(), "go"); err != nil || out.Text != c.want {
			t.Errorf("%s %s gave %q, %v; want %q", c.tool, c.args, out.Text, err, c.want)
		}
	}
	description := team.Tool().Description
	if !strings.HasSuffix(description, "- coder: Writes code.\n- general-purpose: Any task.") {
		t.Errorf("description is %q", description)
	}
}
