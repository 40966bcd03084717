package subagent

import (
	"context"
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
		"It sees nothing of this chat: write a self-contained prompt." + listing("Targets", targets)
	tool := agent.NewTool("spawn", description, func(ctx context.Context, args spawnArgs) (agent.Result, error) {
		if strings.TrimSpace(args.Prompt) == "" {
			return agent.Result{}, errNoPrompt
		}
		return start(ctx, Child{Key: agent.InvocationFrom(ctx).Key(), Type: args.Target, Prompt: args.Prompt, Label: args.Label})
	})
	tool.Repeatable = true
	return tool
}
