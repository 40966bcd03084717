package subagent

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"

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
	description := "Start a background subagent for slow work, and go on at once. " +
		"It reports to the user, not to you. " +
		"It cannot see this chat: give all context." + listing("Targets", targets)
	tool := agent.NewTool("spawn", description, func(ctx context.Context, args spawnArgs) (agent.Result, error) {
		if strings.TrimSpace(args.Prompt) == "" {
			return agent.Result{}, errNoPrompt
		}
		return start(ctx, Child{
			Key:    agent.InvocationFrom(ctx).Key(),
			Type:   args.Target,
			Prompt: args.Prompt,
			Label:  args.Label,
		})
	})
	tool.Schema = schemaWith(targets)
	tool.Repeatable = true
	tool.Traits = agent.Always(agent.Traits{Spawns: true})
	return tool
}

// spawnSchema is the schema of spawnArgs, as agent.NewTool derives it.
var spawnSchema = sync.OnceValue(func() *jsonschema.Schema {
	schema, _ := jsonschema.For[spawnArgs](nil) // agent.NewTool has checked the type.
	schema.AdditionalProperties = nil
	return schema
})

// schemasByTargets saves building a schema for each run. Its keys are the lists of ids, quoted.
var schemasByTargets sync.Map

// schemaWith lists the targets' ids in the schema, since a small model makes one up unless its server holds it to them.
// The list only advises: any other id still reaches start, whose refusal can say why.
func schemaWith(targets []Type) json.RawMessage {
	var ids []any
	for _, target := range targets {
		ids = append(ids, target.Name)
	}
	key := fmt.Sprintf("%q", ids)
	if known, ok := schemasByTargets.Load(key); ok {
		return known.([]byte)
	}
	schema := spawnSchema().CloneSchemas()
	schema.Properties["target_agent_id"].Enum = ids
	data, _ := json.Marshal(schema) // It holds only strings.
	schemasByTargets.Store(key, data)
	return data
}
