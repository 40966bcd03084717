package run

import (
	"errors"
	"slices"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/store"
)

// Control lists, stops and steers runs for a person, within one write. Runs that they may not control do not exist
// for it. Its answers are the sentences that a model gets from the runs tool.
type Control struct {
	runs   controller
	caller access.Identity
}

// ControlFor returns a person's Control.
func (e *Engine) ControlFor(tx *store.Tx, caller access.Identity) Control {
	return Control{controller{Engine: e, tx: tx, may: caller.UserControls, in: caller.Chat}, caller}
}

// Find returns the run with that id, if the person may see it.
func Find(tx *store.Tx, caller access.Identity, id string) (store.Run, error) {
	return controller{tx: tx, may: caller.UserControls}.find(id)
}

// List describes the open runs, and the chat's latest that have ended.
func (c Control) List() (string, error) { return c.runs.list() }

// Status says what a run is doing, or how it ended.
func (c Control) Status(id string) (string, error) { return c.runs.status(id) }

// Stop ends one run, "all", or with no id the chat's own turns. It withdraws what they have queued.
func (c Control) Stop(id string) (string, error) { return c.runs.stopForPerson(id) }

// StopTree ends the open runs of the tree that a run belongs to.
func (c Control) StopTree(id string) (string, error) { return c.runs.stopTree(id) }

// Steer tells a run something.
func (c Control) Steer(id, text string) (string, error) { return c.runs.steer(id, text) }

// Answer gives a question its answer.
func (c Control) Answer(id, text string) (string, error) { return c.runs.answer(id, text) }

// Choose answers a question with one of its choices, which count from 1.
func (c Control) Choose(id string, number int) (string, error) { return c.runs.choose(id, number) }

// RestartChat stops the chat's turns and begins a fresh conversation. It reports whether one waited for a person.
func (c Control) RestartChat() (wasWaiting bool, err error) {
	turns, listErr := c.runs.tx.OpenTurns(c.caller.Chat)
	wasWaiting = slices.ContainsFunc(turns, func(turn store.Run) bool { return turn.Status == store.Waiting })
	_, err = c.runs.stopAll(slices.DeleteFunc(turns, c.runs.hides))
	return wasWaiting, errors.Join(listErr, err, c.runs.tx.RestartChat(c.caller.Chat))
}
