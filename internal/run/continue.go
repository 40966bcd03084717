package run

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/vigil/vigil/internal/channel/attachments"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/agent"
	"github.com/vigil/vigil/pkg/llm"
)

// reopen queues a spawned run that has ended, for a follow-up.
func (c controller) reopen(run store.Run) error {
	steps, err := c.tx.Steps(run.ID)
	switch {
	case err != nil:
		return err
	case !PropsOf(run.Kind).Continuable || len(steps) == 0:
		return fmt.Errorf("run %s has ended already (%s), and only a spawned run that had begun can be continued",
			run.ID, run.Status)
	case c.background: // Runs could otherwise keep each other going, past every limit on their tree.
		return fmt.Errorf("run %s has ended already (%s), and only its chat can continue it", run.ID, run.Status)
	case run.Status == store.Stopped && c.executes(run.ID):
		return fmt.Errorf("run %s is still stopping; try again in a moment", run.ID)
	}
	if err := checkQueue(c.tx); err != nil {
		return err
	}
	c.tx.After(func() { c.requeue(run) })
	return c.tx.Reopen(run, steps[len(steps)-1].ID)
}

// load puts the run's steps into its loop. Those from before it was continued become its history:
// they use up none of its steps, and a call that they left open is not made now.
func (a *active) load() error {
	steps, err := a.DB.Steps(a.ID)
	a.restoreExposure(steps)
	attachments.LoadPhotos(a.Files, steps)
	earlier := len(steps)
	if i := slices.IndexFunc(steps, func(s store.Step) bool { return s.ID > a.ContinuedAfter }); i >= 0 {
		earlier = i
	}
	for _, step := range steps[:earlier] {
		if step.Message.Role == llm.Assistant {
			a.earlierSteps++
		}
	}
	a.loop.History = agent.Mend(store.Messages(steps[:earlier]))
	a.loop.Transcript = store.Messages(steps[earlier:])
	if err != nil || !a.Props.Attended || len(steps) == 0 {
		return err
	}
	state, err := a.DB.Chat(a.Address)
	if state.StaleTurn >= a.Turn {
		// The history before this turn has changed, so the provider's signatures on its reasoning no longer hold.
		for i := range a.loop.Transcript {
			a.loop.Transcript[i].Opaque = nil
		}
	}
	return err
}

// childKey numbers a call's step over the run's whole life, so that a continued run does not find the
// children of its earlier calls.
func (a *active) childKey(key string) string {
	step, rest, _ := strings.Cut(key, ".")
	n, _ := strconv.Atoi(step)
	return fmt.Sprintf("%d.%s", a.earlierSteps+n, rest)
}
