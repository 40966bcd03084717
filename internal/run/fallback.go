// This file tells the owner when a fallback hides a failure that only they can mend.

package run

import (
	"context"
	"fmt"
	"strings"

	"go.uber.org/zap"

	"github.com/vigil/vigil/internal/channel/outbox"
	"github.com/vigil/vigil/internal/routine"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/llm"
)

// FallbackNotices gives one notice for each cause, across restarts, and one when the model is back.
func FallbackNotices(out *outbox.Outbox) Feature {
	return func(_ context.Context, run *Builder) error {
		run.AfterReply(func(reply llm.Reply) {
			var err error
			routine.Aside(func() { err = tellOwner(out, run.Handle, reply.Model) })
			if err != nil { // The next reply tries again.
				run.Log.Error("a notice about a model could not be stored", zap.Error(err))
			}
		})
		return nil
	}
}

func tellOwner(out *outbox.Outbox, run *Handle, answerer string) error {
	fault := run.Model.Fault()
	origin := "standin:" + run.Model.Name // Stored faults have this key.
	// The answer and the fault disagree after a passing outage, or if another run has changed the fault since.
	if (answerer == run.Model.Name) != (fault == nil) {
		return nil
	}
	cause := string(llm.CauseOf(fault))
	told, err := run.DB.FaultCauses(origin)
	if err != nil || strings.Join(told, "") == cause { // Most replies need no write.
		return err
	}
	return run.Write(func(tx *store.Tx) error {
		if fault == nil {
			return out.Recovered(tx, outbox.ToOwner, origin, "Model "+run.Model.Name)
		}
		text := fmt.Sprintf("⚠️ Model %q is standing in, because %v", answerer, fault)
		return out.Problems(tx, origin, "", outbox.Problem{Cause: cause, Text: text})
	})
}
