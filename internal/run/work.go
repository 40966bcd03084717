package run

import (
	"context"
	"errors"
	"fmt"

	"github.com/vigil/vigil/internal/model"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/llm"
)

// Work is what a kind of run does instead of the loop. It returns the run's answer, and is called again after a crash.
type Work func(ctx context.Context, run *Conversation) (answer string, err error)

// SetWork registers the Work of a kind. It must be called before the Engine is used.
func (e *Engine) SetWork(kind store.Kind, work Work) { e.work[kind] = work }

// OneRequest is the Work of a run that makes one request from its input, and stores the reply.
// No call in the reply is made: whoever started the run reads it.
func OneRequest(request func(m model.Model, input string) llm.Request) Work {
	return func(ctx context.Context, run *Conversation) (string, error) {
		a := run.active
		transcript := a.loop.Transcript
		if len(transcript) > 1 { // It was resumed with its reply stored.
			return "", nil
		}
		reply, err := a.Model.Generate(ctx, request(a.Model, transcript[0].Text))
		if err != nil {
			return "", err
		}
		reply.Message.Role = llm.Assistant
		return "", a.loop.Journal.Reply(ctx, reply)
	}
}

// doWork does the run's Work, and ends it with the answer.
func (a *active) doWork(ctx context.Context) error {
	work := a.engine.work[a.Kind]
	if work == nil {
		return fmt.Errorf("internal error: nothing does the work of a run of kind %q", a.Kind)
	}
	answer, err := work(ctx, a.conversation())
	if err != nil {
		return err
	}
	return a.Write(func(tx *store.Tx) (err error) {
		if a.Props.Answer == ToChat {
			err = a.engine.Outbox.Send(tx, a.outgoing(answer))
		}
		return errors.Join(err, a.engine.end(tx, a.Run, store.Done, answer))
	})
}
