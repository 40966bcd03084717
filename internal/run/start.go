package run

import (
	"cmp"
	"fmt"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/pkg/agent"
	"github.com/vigil/vigil/pkg/chat"
	"github.com/vigil/vigil/pkg/llm"
)

const (
	maxOpenRuns      = 10_000
	maxWaitingInputs = 200
	labelLength      = 60
)

// Spec asks for a run.
type Spec struct {
	Kind store.Kind
	As   access.Identity
	// Label defaults to the start of the input.
	Label string
	Input chat.Incoming
	// Brief has the parts of an Input that Vigil put together.
	Brief llm.Brief
	// Exposure is that of the Input.
	Exposure string
	// Origin is set for work that recurs. Its runs see what it last reported, and its failures are told once.
	Origin string
	// Model, if set, replaces the agent's, for the run and for its children that have the same agent.
	Model string

	parent store.Run
	call   string
}

// Start stores a run, which begins once the write is on disk. A full queue is an *access.RefusalError.
func (e *Engine) Start(tx *store.Tx, o Spec) (store.Run, error) {
	run := store.Run{
		ID: agent.NewID(), Parent: o.parent.ID, Call: o.call, Kind: o.Kind,
		Label: clip.Line(e.Secrets.Mask(cmp.Or(o.Label, o.Input.Text)), labelLength),
		Agent: o.As.Agent.ID, Rights: o.As.Rights, Address: o.As.Chat, Origin: cmp.Or(o.Origin, o.parent.Origin),
		Background: o.parent.Background || !PropsOf(o.Kind).InChat() && !PropsOf(o.Kind).Awaited(),
	}
	if PropsOf(o.Kind).Queue == SideQueue { // It is paid for as its parent is.
		run.Background = o.parent.Background
	}
	run.Root = cmp.Or(o.parent.Root, run.ID)
	run.Rights.Model, run.Exposure = o.Model, o.Exposure
	if run.Agent == o.parent.Agent {
		run.Rights.Model = o.parent.Rights.Model
	}
	if run.Parent != "" {
		run.Depth = o.parent.Depth + 1
	}
	var err error
	switch {
	case PropsOf(run.Kind).InChat():
		run.Turn, err = tx.NextTurn(run.Address)
	case !PropsOf(run.Kind).Awaited() && PropsOf(run.Kind).Queue != SideQueue:
		err = checkQueue(tx)
	}
	if err == nil {
		err = tx.AddRun(run)
	}
	if err != nil {
		return store.Run{}, err
	}
	tx.After(e.wake)
	return run, e.addInput(tx, run.ID, o)
}

func checkQueue(tx *store.Tx) error {
	open, err := tx.CountOpenRuns()
	if err == nil && open >= maxOpenRuns {
		return &access.RefusalError{
			Rule:   "the queue's limit",
			Reason: fmt.Sprintf("%d runs are waiting already; try later, or use /stop all", open),
		}
	}
	return err
}

// addInput queues the Input of a Spec for a run, with its Brief and Exposure.
func (e *Engine) addInput(tx *store.Tx, run string, o Spec) error {
	m := o.Input
	m.Text, m.Quote = e.Secrets.Mask(m.Text), e.Secrets.Mask(m.Quote)
	return tx.AddInput(run, m, o.Brief.Map(e.Secrets.Mask), o.Exposure)
}

// Hear gives a person's message to their chat's latest turn if that is theirs and still open, and else to a new one.
// It returns the turn's id. A full queue is an *access.RefusalError.
func (e *Engine) Hear(tx *store.Tx, from access.Identity, m chat.Incoming) (string, error) {
	if err := checkInputs(tx.CountInputs(from.Chat)); err != nil {
		return "", err
	}
	return e.hear(tx, Spec{Kind: store.Turn, As: from, Input: m})
}

func checkInputs(waiting int, err error) error {
	if err == nil && waiting >= maxWaitingInputs {
		return &access.RefusalError{
			Rule:   "the queue's limit",
			Reason: fmt.Sprintf("%d messages are waiting here already; send it again later", waiting),
		}
	}
	return err
}

// hear is Hear for a message that has been accepted, and so can no longer be refused.
func (e *Engine) hear(tx *store.Tx, turn Spec) (string, error) {
	turns, err := tx.OpenTurns(turn.As.Chat)
	if err != nil {
		return "", err
	}
	if n := len(turns); n > 0 && isTurnOf(turns[n-1], turn.As.User) {
		return turns[n-1].ID, e.addInput(tx, turns[n-1].ID, turn)
	}
	run, err := e.Start(tx, turn)
	return run.ID, err
}

// isTurnOf reports whether a run is a turn that takes the user's messages, which a parked one does not.
func isTurnOf(run store.Run, user chat.Address) bool {
	return PropsOf(run.Kind).Attended && run.Status != store.Waiting && run.Rights.User == user
}
