package run

import (
	"errors"
	"math"
	"slices"

	"go.uber.org/zap"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/pkg/agent"
)

// conclude stores an answer, applies the rules of delivery to it and ends the run, in one write.
// A background run that was steered during its last step goes on instead.
func (a *active) conclude(out agent.Outcome) (ended bool, err error) {
	answer := a.answer
	a.answer = nil
	err = a.Write(func(tx *store.Tx) error {
		if answer != nil {
			if err := a.addReply(tx, *answer); err != nil {
				return err
			}
		}
		if !a.Props.Attended {
			if waiting, err := tx.Inputs(a.ID); err != nil || len(waiting) > 0 {
				return err
			}
		}
		ended = true
		if !a.Props.Attended {
			out.Text = a.wholeAnswer(out.Text)
		}
		var err error
		switch failure := a.unanswered(out); {
		case a.Props.Answer == ToChat:
			err = a.answerChat(tx, out)
		case a.Props.Answer == ToParent:
			out.Text = a.withNotes(out.Text, out)
		case failure != nil:
			return a.engine.fail(tx, a.ID, failure)
		default:
			err = a.report(tx, out)
		}
		return errors.Join(err, a.engine.end(tx, a.Run, store.Done, out.Text))
	})
	return ended, err
}

// Stop ends a run, and the children that it waits for, as part of a write. Spawned children go on.
func (e *Engine) Stop(tx *store.Tx, run store.Run) error { return e.end(tx, run, store.Stopped, "") }

// end is the one way in which a run ends, with run.Cause if it has failed. It does nothing to a run that has
// ended already.
func (e *Engine) end(tx *store.Tx, run store.Run, status store.Status, result string) error {
	children, err := tx.AwaitedChildren(run)
	if err != nil {
		return err
	}
	for _, child := range children {
		if err := e.Stop(tx, child); err != nil {
			return err
		}
	}
	result = e.Secrets.Mask(result)
	if wasOpen, err := tx.EndRun(run.ID, status, run.Cause, result); err != nil || !wasOpen {
		return err
	}
	tx.After(func() {
		e.cancel(run.ID, errEnded)
		e.wake()
		e.logEnd(run, status, result)
	})
	// Later turns saw its call as waiting, and their reasoning was signed for that.
	if run.Status == store.Waiting && PropsOf(run.Kind).Attended {
		state, err := tx.Chat(run.Address)
		if err = errors.Join(err, tx.MarkStale(run.Address, state.Turn)); err != nil {
			return err
		}
	}
	if err := e.passOnInputs(tx, run, status); err != nil {
		return err
	}
	if IsSpeech(run) {
		tx.After(func() { e.speechEnded(run.ID) })
		return nil
	}
	census, err := tx.Census(run.Root)
	if err != nil || census.Open > 0 {
		return err
	}
	return e.endTree(tx, run.Root)
}

func (e *Engine) logEnd(run store.Run, status store.Status, result string) {
	fields := []zap.Field{
		zap.String("run", run.ID),
		zap.String("kind", string(run.Kind)),
		zap.String("agent", run.Agent),
		zap.Stringer("chat", run.Address),
	}
	if status == store.Failed {
		e.Log.Warn("run failed", append(fields, zap.String("why", clip.Line(result, 500)))...)
		return
	}
	e.Log.Info("run "+string(status), fields...)
}

// passOnInputs gives the sender's next turn the messages that came too late for this one.
// A stop drops them, and so does a turn that failed before it took any, for a new one would fail alike.
func (e *Engine) passOnInputs(tx *store.Tx, run store.Run, status store.Status) error {
	inputs, err := tx.Inputs(run.ID)
	if err != nil || len(inputs) == 0 {
		return err
	}
	passes := PropsOf(run.Kind).Attended && status != store.Stopped
	turns, err := tx.OpenTurns(run.Address)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(turns, func(next store.Run) bool { return isTurnOf(next, run.Rights.User) })
	if passes && i >= 0 {
		return tx.MoveInputs(run.ID, turns[i].ID)
	}
	if err := tx.RemoveInputs(run.ID, math.MaxInt64); err != nil || !passes {
		return err
	}
	if steps, err := tx.Steps(run.ID); err != nil || len(steps) == 0 && status == store.Failed {
		return err
	}
	sender, err := access.Of(e.Setup().Config, tx.Reader, run.Rights.User, run.Address, run.Rights.Group)
	if errors.Is(err, access.ErrStranger) {
		return nil
	}
	for _, input := range inputs {
		if err == nil {
			err = e.passOn(tx, run, sender, input)
		}
	}
	return err
}

// passOn gives a late message a turn. Only a person's begins a new tree, and so fresh limits: what a run has sent
// stays in the tree of the turn that it was meant for.
func (e *Engine) passOn(tx *store.Tx, late store.Run, sender access.Identity, input store.Input) error {
	if input.Message.From.ID != "" {
		late = store.Run{}
	}
	late.Depth-- // It takes that turn's place.
	turn := Spec{Kind: store.Turn, As: sender, Input: input.Message, Exposure: input.Exposure, parent: late}
	_, err := e.hear(tx, turn)
	return err
}

func (e *Engine) endTree(tx *store.Tx, root string) error {
	if err := store.TurnExtensions.Delete(tx, root); err != nil {
		return err
	}
	tree, err := tx.Tree(root)
	if err != nil || tree[0].Reopened { // A tree is summed up once, and a follow-up is no new round of its task.
		return err
	}
	tree = slices.DeleteFunc(tree, IsSpeech)
	if err := e.sumUp(tx, tree); err != nil {
		return err
	}
	for _, hook := range e.treeHooks {
		if err := hook(tx, tree); err != nil {
			return err
		}
	}
	return nil
}
