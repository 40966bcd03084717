package run

import (
	"context"
	"encoding/json"

	"github.com/vigil/vigil/internal/routine"
	"github.com/vigil/vigil/pkg/agent"
	"github.com/vigil/vigil/pkg/llm"
)

// masking keeps secrets out of a run's steps, and so out of its trace and its model's requests.
func (a *active) masking() agent.Middleware {
	secrets := a.engine.Secrets
	return agent.Middleware{
		Model: func(next llm.Model) llm.Model {
			return llm.ModelFunc(func(ctx context.Context, req llm.Request) (llm.Reply, error) {
				reply, err := next.Generate(ctx, req)
				m := &reply.Message
				m.Text, m.Reasoning = secrets.Mask(m.Text), secrets.Mask(m.Reasoning)
				for i, call := range m.Calls {
					m.Calls[i].Args = json.RawMessage(secrets.Mask(string(call.Args)))
					if !json.Valid(m.Calls[i].Args) {
						m.Calls[i].Args, m.Calls[i].Invalid = json.RawMessage("{}"), "the arguments hold a secret"
					}
				}
				return reply, err
			})
		},
		Tool: func(next agent.ToolFunc) agent.ToolFunc {
			return func(ctx context.Context, call agent.Invocation) (agent.Result, error) {
				var result agent.Result
				err := routine.Catch(func() (err error) { // A panic's words may hold a secret too.
					result, err = next(ctx, call)
					return err
				})
				a.logPanic(err)
				if err != nil && ctx.Err() != nil {
					return result, err
				}
				if err != nil {
					result = agent.Failure(err)
				}
				result.Text = secrets.Mask(result.Text)
				return result, nil
			}
		},
	}
}
