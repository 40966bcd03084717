package prompt

import (
	"context"

	"github.com/vigil/vigil/internal/model/guided"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/pkg/agent"
	"github.com/vigil/vigil/pkg/llm"
)

// SpawnAdvice ends the request of a heartbeat, where models heed it more than in the system prompt.
// It is no part of the brief, since a guided model would spawn every task.
const SpawnAdvice = "For each long task, call the spawn tool, with the task and all that it needs to know as its " +
	"prompt. Then answer the quick ones."

// guide tells a guided model about its run. Every run has it, since a fallback may be guided.
func guide(run *run.Builder) agent.Middleware {
	return agent.Middleware{Model: func(next llm.Model) llm.Model {
		return llm.ModelFunc(func(ctx context.Context, req llm.Request) (llm.Reply, error) {
			setting := func() guided.Setting {
				return guided.Setting{
					Tools: run.Tools(), Files: run.Files, Silence: run.Props.Silence, Role: Role(run.Props),
					Whole: req.Messages, Window: int(run.Model.Window),
				}
			}
			return next.Generate(guided.With(ctx, setting), req)
		})
	}}
}
