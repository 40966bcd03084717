package control

import (
	"context"
	"encoding/json"
	"time"

	"github.com/vigil/vigil/internal/routine"
)

// ProgressCommand is the command whose data is a Progress.
const ProgressCommand = "progress"

// AllTurns stands in for a turn's id, to wait for the turns that are open, and not for their subagents.
const AllTurns = "all"

const progressPoll = 50 * time.Millisecond

// Progress says whether the terminal has more to wait for, and whether its turn has failed.
type Progress struct {
	Busy   bool `json:"busy"`
	Failed bool `json:"failed"`
}

// Await waits until a turn and its subagents have ended and all messages have been shown. With no turn, it waits for the messages.
func (c Client) Await(ctx context.Context, turn string) (Progress, error) {
	for {
		var progress Progress
		response, err := c.Command(ctx, ProgressCommand, turn)
		if err == nil {
			err = json.Unmarshal(response.Data, &progress)
		}
		if err != nil || !progress.Busy {
			return progress, err
		}
		if !routine.Sleep(ctx, progressPoll) {
			return progress, context.Cause(ctx)
		}
	}
}
