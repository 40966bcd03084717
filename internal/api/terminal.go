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

// progress reads in the order in which things happen, since a commit may fall between two reads. A run ends in the
// commit that queues its answer, so one that is seen to have ended has its answer counted, and its status known.
func progress(c Call, r Awaited) (p Progress, err error) {
	if r.AllTurns {
		var turns []store.Run
		turns, err = c.Tx.OpenTurns(c.Caller.Chat)
		p.Busy = slices.ContainsFunc(turns, func(turn store.Run) bool { return turn.Status != store.Waiting })
	} else if r.Turn != "" {
		p, err = progressOf(c.Tx.Reader, r.Turn)
	}
	waiting, countErr := c.Tx.CountOutgoing(c.Caller.Chat)
	p.Busy = p.Busy || waiting > 0
	return p, errors.Join(err, countErr)
}

func progressOf(db *store.Reader, id string) (p Progress, err error) {
	turn, err := db.Run(id)
	if err == nil {
		p.Busy, err = db.OpenSince(turn)
	}
	if err == nil {
		turn, err = db.Run(id)
	}
	if errors.Is(err, store.ErrNotFound) { // Ended and pruned.
		return Progress{}, nil
	}
	p.Failed = turn.Status == store.Failed
	return p, err
}
