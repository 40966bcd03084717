// Package standin tells the owner when a fallback hides a failure that only they can mend.
package standin

import (
	"context"
	"errors"
	"fmt"

	"go.uber.org/zap"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/runs"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/markup"
	"github.com/vigil/vigil/pkg/agent"
	"github.com/vigil/vigil/pkg/llm"
)

// Feature gives one notice for each cause, across restarts, and one when the model is back.
func Feature(_ context.Context, run *runs.Active) error {
	run.Use(agent.Middleware{Model: func(next llm.Model) llm.Model {
		return llm.ModelFunc(func(ctx context.Context, req llm.Request) (llm.Reply, error) {
			reply, err := next.Generate(ctx, req)
			if err != nil {
				return reply, err
			}
			if err := tell(run, reply.Model); err != nil { // The next reply tries again.
				run.Engine.Log.Error("a notice about a model could not be stored", zap.Error(err))
			}
			return reply, nil
		})
	}})
	return nil
}

func tell(run *runs.Active, answerer string) error {
	fault, notice := run.Model.Fault(), fmt.Sprintf("✅ Model %q works again.", run.Model.Name)
	if (answerer == run.Model.Name) != (fault == nil) { // An outage, or another run knows better by now.
		return nil
	}
	if fault != nil {
		notice = fmt.Sprintf("⚠️ Model %q is standing in, because %v", answerer, fault)
	}
	key, cause := "standin:"+run.Model.Name, string(llm.CauseOf(fault))
	if told, err := run.Engine.Store.Note(key); err != nil || told == cause {
		return err
	}
	return run.Engine.Store.Write(func(tx *store.Tx) error {
		if told, err := tx.Note(key); err != nil || told == cause {
			return err
		}
		owner, err := access.OwnerChat(run.Setup.Config, tx.Reader)
		if err != nil {
			return err
		}
		return errors.Join(tx.SetNote(key, cause), run.Engine.Outbox.SendAndRecord(tx, store.Outgoing{To: owner, Text: markup.Escape(notice)}))
	})
}
