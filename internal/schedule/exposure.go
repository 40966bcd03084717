package schedule

import (
	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/store"
)

// exposureOf returns the mark of the run that wrote a plan's job.
func exposureOf(p store.Plan) string {
	if p.Job == nil {
		return ""
	}
	return p.Job.Exposure
}

// exposeByJobs gives a run the mark of the jobs that the answer to its request may quote.
func (s *Scheduler) exposeByJobs(db *store.Reader, run *run.Handle, r Request) error {
	if r.Action == "add" {
		return nil
	}
	jobs, err := s.jobsFor(db, func(job access.Identity) bool { return run.As.Controls(job.Chat, job.Grant) })
	for _, p := range jobs {
		run.Expose(exposureOf(p))
	}
	return err
}

// startExposed is start for a job that an exposed run wrote, whose mark its run or reminder gets.
func (ps pass) startExposed(p *store.Plan, b batch, as access.Identity, on occasion) (outcome string, err error) {
	err = ps.tx.Exposed(b.job.Exposure, func() (err error) {
		outcome, err = ps.start(p, b, as, on)
		return err
	})
	return outcome, err
}
