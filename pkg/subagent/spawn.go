package subagent

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/vigil/vigil/pkg/agent"
)

type spawnArgs struct {
	Prompt string `json:"prompt"`
	Target string `json:"target_agent_id,omitempty"`
	Label  string `json:"label,omitempty"`
}

// SpawnTool returns the spawn tool. start sets a child going and returns at once, with what the parent is told.
// After a crash it is called again with the same Child.Key, unless its result was recorded.
func SpawnTool(targets []Type, start func(context.Context, Child) (agent.Result, error)) agent.Tool {
	description := "Start a background subagent for slow work, and go on at once. It reports to the user, not to you. " +
		"It cannot see this chat: write a self-contained prompt." + listing("Targets", targets)
	tool := agent.NewTool("spawn", description, func(ctx context.Context, args spawnArgs) (agent.Result, error) {
		if strings.TrimSpace(args.Prompt) == "" {
			return agent.Result{}, errNoPrompt
		}
		return start(ctx, Child{Key: agent.InvocationFrom(ctx).Key(), Type: args.Target, Prompt: args.Prompt, Label: args.Label})
	})
	tool.Schema, tool.Repeatable = withTargets(tool.Schema, targets), true
	tool.Traits = agent.Always(agent.Traits{Spawns: true})
	return tool
}

// withTargets lists the ids in the schema, since a small model makes one up unless its server holds it to them.
// The list only advises: any other id still reaches start, whose refusal can say why.
func withTargets(schema json.RawMessage, targets []Type) json.RawMessage {
	if len(targets) == 0 {
		return schema
	}
	var ids []string
	for _, target := range targets {
		ids = append(ids, target.Name)
	}
	const property = `"target_agent_id":{`
	enum, _ := json.Marshal(ids)
	return bytes.Replace(schema, []byte(property), fmt.Appendf(nil, `%s"enum":%s,`, property, enum), 1)
}
