package schedule

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/agent"
)

const (
	maxJobsPerChat = 100
	maxJobText     = 16 << 10
)

// addJob returns the new job, or the same one if that is there already.
func (s *Scheduler) addJob(tx *store.Tx, spec store.OrderSpec, r Request) (_ *Order, added bool, err error) {
	spec.Rights.Grant = spec.Rights.Grant.Without("cron") // So that no job can schedule itself again.
	job := jobOf(store.Order{Origin: store.JobPrefix + agent.NewID(), Spec: spec}, s.zone())
	if err := s.reviseJob(tx.Reader, job, r); err != nil {
		return nil, false, err
	}
	rows, err := tx.Orders()
	if err != nil {
		return nil, false, err
	}
	rows = slices.DeleteFunc(rows, func(o store.Order) bool { return o.InFile() || o.Ended || o.Spec.To != job.To })
	for _, row := range rows {
		samePeople := row.Spec.For == spec.For && row.Spec.Rights.User == spec.Rights.User
		sameStart := r.At == "" && !job.oneOff() || row.Due.Equal(job.Due)
		if samePeople && sameStart && row.Spec.Text == job.Text && jobOf(row, s.zone()).Key() == job.Key() {
			return jobOf(row, s.zone()), false, nil
		}
	}
	if len(rows) >= maxJobsPerChat {
		return nil, false, fmt.Errorf("this chat has %d jobs, which is the limit; remove some first", len(rows))
	}
	return job, true, s.save(tx, job)
}

// saveJob stores a job that has been changed, or put back as it was.
func (s *Scheduler) saveJob(tx *store.Tx, job *Order) error {
	was, err := tx.Order(job.Origin)
	if err == nil && sourceOf(jobOf(was, s.zone()).Options) != sourceOf(job.Options) {
		err = forgetSource(tx, job.Origin)
	}
	return errors.Join(err, s.save(tx, job))
}

// anyJob is the test of control that every job passes.
func anyJob(access.Identity) bool { return true }

// jobsFor returns the jobs that pass a test of control, with their rights as today's config leaves them.
// Those that have lately ended are among them.
func (s *Scheduler) jobsFor(db *store.Reader, controls func(job access.Identity) bool) (jobs []*Order, _ error) {
	rows, err := db.Orders()
	for _, row := range slices.DeleteFunc(rows, store.Order.InFile) {
		job := jobOf(row, s.zone())
		as, refusal := job.identity(s.Setup().Config, db)
		if refusal != nil {
			as = access.Identity{Rights: job.Spec.Rights, Chat: job.To}
		}
		isShutOut := errors.Is(refusal, access.ErrStranger) && missingChannel(s.Setup().Config, job) == ""
		if !isShutOut && controls(as) {
			job.replan(s.now(), false)
			jobs = append(jobs, job)
		}
	}
	return jobs, err
}

// exposeByJobs gives a run the mark of the jobs that the answer to its request may quote.
func (s *Scheduler) exposeByJobs(db *store.Reader, run *run.Handle, r Request) error {
	if r.Action == "add" {
		return nil
	}
	jobs, err := s.jobsFor(db, func(job access.Identity) bool { return run.As.Controls(job.Chat, job.Grant) })
	named, _ := findOrder(jobs, actor{}, strings.TrimSpace(r.ID)) // A job that has ended is quoted only if it is named.
	for _, job := range jobs {
		if !job.Ended || job == named {
			run.Expose(job.Spec.Exposure)
		}
	}
	return err
}

// marking has an action give an exposure to each job whose text or watch it writes.
func marking(exposure string, act func(*store.Tx) (Answer, error)) func(*store.Tx) (Answer, error) {
	if exposure == "" {
		return act
	}
	return func(tx *store.Tx) (Answer, error) {
		before, err := tx.Orders()
		if err != nil {
			return Answer{}, err
		}
		specs := map[string]store.OrderSpec{}
		for _, o := range before {
			specs[o.Origin] = o.Spec
		}
		answer, err := act(tx)
		after, readErr := tx.Orders()
		err = errors.Join(err, readErr)
		for _, o := range after {
			was := specs[o.Origin]
			if !o.InFile() && (was.Text != o.Spec.Text || was.Watch != o.Spec.Watch || was.Select != o.Spec.Select) {
				o.Spec.Exposure = exposure
				err = errors.Join(err, tx.SaveOrder(o))
			}
		}
		return answer, err
	}
}
