package run

import (
	"context"
	"encoding/json"

	"github.com/vigil/vigil/internal/routine"
	"github.com/vigil/vigil/internal/text/secret"
	"github.com/vigil/vigil/pkg/agent"
	"github.com/vigil/vigil/pkg/llm"
)

// maskMessage and maskResults keep secrets out of a run's steps, and so out of its trace and its model's requests.
func maskMessage(secrets *secret.Masker, m *llm.Message) {
	m.Text, m.Reasoning = secrets.Mask(m.Text), secrets.Mask(m.Reasoning)
	for i, call := range m.Calls {
		m.Calls[i].Args = json.RawMessage(secrets.Mask(string(call.Args)))
		if !json.Valid(m.Calls[i].Args) {
			m.Calls[i].Args, m.Calls[i].Invalid = json.RawMessage("{}"), "the arguments hold a secret"
		}
	}
}

func (a *active) maskResults(next agent.ToolFunc) agent.ToolFunc {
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
		result.Text = a.engine.Secrets.Mask(result.Text)
		return result, nil
	}
}
