package scheduler

import (
	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/store"
)

// startExposed is start for a job that an exposed run wrote, whose mark its run or reminder gets.
func (ps pass) startExposed(p *store.Plan, w work, as access.Identity, on trigger) (outcome string, err error) {
	err = ps.tx.Exposed(w.job.Exposure, func() (err error) {
		outcome, err = ps.start(p, w, as, on)
		return err
	})
	return outcome, err
}

// Wake has the scheduler look at its plans again, after an Undo has changed one. It does not block.
func (s *Scheduler) Wake() { s.nudge() }
