package subagent_test

import (
	"context"
	"strings"
	"testing"

	"github.com/vigil/vigil/pkg/agent"
	"github.com/vigil/vigil/pkg/subagent"
)

func TestSpawnOffersItsTargetsAndLeavesRefusingToTheHost(t *testing.T) {
	tool := subagent.SpawnTool([]subagent.Type{{Name: "default"}, {Name: "helper"}},
		func(_ context.Context, child subagent.Child) (agent.Result, error) {
			return agent.Text("asked for " + child.Type), nil
		})
	want := `"target_agent_id":{"type":"string","enum":["default","helper"]}`
	if !strings.Contains(string(tool.Schema), want) {
		t.Errorf("schema is %s", tool.Schema)
	}
	parent := agent.Agent{
		Model: calling("spawn", `{"prompt": "go", "target_agent_id": "agent1"}`),
		Tools: []agent.Tool{tool},
	}
	if out, err := parent.Ask(t.Context(), "go"); err != nil || out.Text != "asked for agent1" {
		t.Errorf("got %q, %v", out.Text, err)
	}
}
