package prompt

import (
	"context"

	"github.com/vigil/vigil/internal/model/guided"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/pkg/llm"
)

// SpawnAdvice ends the request of a heartbeat, where models heed it more than in the system prompt.
// It is no part of the brief, since a guided model would spawn every task.
const SpawnAdvice = "For each long task, call the spawn tool, with the task and all that it needs to know as its " +
	"prompt. Then answer the quick ones."

// guide tells a guided model about its run. Every run has it, since a fallback may be guided.
func guide(run *run.Builder) {
	run.BeforeRequest(func(ctx context.Context, req llm.Request) context.Context {
		whole := req.Messages
		return guided.With(ctx, func() guided.Setting {
			return guided.Setting{
				Tools: run.Tools(), Files: run.Files, Silence: run.Props.Silence, Role: Role(run.Props),
				Whole: whole, Window: int(run.Model.Window),
			}
		})
	})
}
