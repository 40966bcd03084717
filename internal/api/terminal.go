package api

import (
	"errors"
	"slices"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/store"
)

// The operations behind `vigil chat` and `vigil ask`.
var (
	// ReportHere makes the terminal the chat that gets the reports while no platform has an owner.
	ReportHere   = Declare[None, None]("report-here", PrivateOwner, Writes, nil)
	ShowProgress = Declare[Awaited, Progress]("progress", PrivateOwner, Reads, nil)
)

// Awaited is what a terminal waits for, besides the messages that are queued for it.
type Awaited struct {
	// Turn is the id of a turn, which counts with all that has followed from it.
	Turn string `json:"turn,omitempty"`
	// AllTurns waits for the turns that are open, and not for their subagents.
	AllTurns bool `json:"all_turns,omitempty"`
}

// Progress says whether the terminal has more to wait for, and whether its turn has failed.
type Progress struct {
	Busy   bool `json:"busy"`
	Failed bool `json:"failed"`
}

// AddTerminal adds the operations behind `vigil chat` and `vigil ask`.
func (s *Service) AddTerminal() {
	Handle(s, ReportHere, func(c Call, _ None) (None, error) {
		return None{}, access.SetLocalChat(c.Tx, c.Caller.Chat)
	})
	Handle(s, ShowProgress, progress)
}

func progress(c Call, r Awaited) (Progress, error) {
	waiting, err := c.Tx.CountOutgoing(c.Caller.Chat)
	if err != nil || r == (Awaited{}) {
		return Progress{Busy: waiting > 0}, err
	}
	if r.AllTurns {
		turns, err := c.Tx.OpenTurns(c.Caller.Chat)
		working := slices.ContainsFunc(turns, func(turn store.Run) bool { return turn.Status != store.Waiting })
		return Progress{Busy: waiting > 0 || working}, err
	}
	turn, err := c.Tx.Run(r.Turn)
	if errors.Is(err, store.ErrNotFound) { // Ended and pruned.
		return Progress{Busy: waiting > 0}, nil
	}
	if err != nil {
		return Progress{}, err
	}
	open, err := c.Tx.OpenSince(turn)
	return Progress{Busy: waiting > 0 || open, Failed: turn.Status == store.Failed}, err
}
