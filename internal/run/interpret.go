package run

import (
	"context"

	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/llm"
)

// interpret makes the one request of a run of kind Interpret. No call is run: whoever started it reads the stored reply.
func (a *Active) interpret(ctx context.Context) error {
	if transcript := a.loop.Transcript; len(transcript) == 1 { // Otherwise it was resumed with its reply stored.
		reply, err := a.Model.Generate(ctx, a.Setup.Interpret(a.Model, transcript[0].Text))
		if err != nil {
			return err
		}
		reply.Message.Role = llm.Assistant
		if err := a.loop.Journal.Reply(ctx, reply); err != nil {
			return err
		}
	}
	return a.Write(func(tx *store.Tx) error { return a.engine.end(tx, a.Run, store.Done, "") })
}
