package runs

import (
	"context"
	"slices"
)

// freeSlots gives slots back to the runs that had one before, and returns how many are left for the queue.
func (e *Engine) freeSlots() int {
	limit := e.Setup().Config.DefaultAgent().Subagents.MaxConcurrent
	e.mu.Lock()
	defer e.mu.Unlock()
	for len(e.returning) > 0 && e.slotsTaken < limit {
		close(e.returning[0])
		e.returning = e.returning[1:]
		e.slotsTaken++
	}
	return limit - e.slotsTaken
}

func (e *Engine) addSlots(n int) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.slotsTaken += n
}

// lendSlot frees a run's slot, and returns the function that waits to have one again.
// A cancelled run does not wait: it takes one, which it is about to give up for good.
func (e *Engine) lendSlot() (reclaim func(context.Context)) {
	e.addSlots(-1)
	e.wake()
	return func(ctx context.Context) {
		granted := make(chan struct{})
		e.mu.Lock()
		e.returning = append(e.returning, granted)
		e.mu.Unlock()
		e.wake()
		select {
		case <-granted:
		case <-ctx.Done():
			e.mu.Lock()
			defer e.mu.Unlock()
			if i := slices.Index(e.returning, granted); i >= 0 {
				e.returning = slices.Delete(e.returning, i, i+1)
				e.slotsTaken++
			}
		}
	}
}
