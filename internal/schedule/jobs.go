package schedule

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/schedule/file"
	"github.com/vigil/vigil/internal/schedule/when"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/agent"
)

const (
	jobPrefix      = "job:"
	maxJobsPerChat = 100
	maxJobText     = 16 << 10
)

func jobID(p store.Plan) string { return strings.TrimPrefix(p.Origin, jobPrefix) }

func jobBatch(p store.Plan, zone *time.Location) batch {
	b := batch{origin: p.Origin, label: cmp.Or(p.Job.Name, p.Job.Text), job: p.Job, timing: when.Timing{Location: zone}}
	b.Orders = []file.Order{{Text: p.Job.Text}}
	b.Remind, b.To = p.Job.Remind, p.Job.To
	b.ids = map[int]string{0: jobID(p)}
	b.Select, b.On, b.Once = p.Job.Select, p.Job.On, p.Job.Once
	// These are stored in the spelling that parses, or empty for the zero value that comes with an error.
	b.Schedule, _ = when.ParseSchedule(p.Job.Repeat)
	b.Between, _ = when.ParseWindow(p.Job.Between)
	b.Watch, _ = when.ParseWatch(p.Job.Watch)
	b.Until, _ = when.ParseDate(p.Job.Until, time.Time{})
	b.timing.Schedule = b.Schedule
	if !b.Between.IsZero() {
		b.timing.Windows = []when.Window{b.Between}
	}
	return b
}

// addJob returns the plan of the new job, or of the same one if that is there already.
func (s *Scheduler) addJob(tx *store.Tx, job store.JobSpec, r Request) (_ store.Plan, added bool, err error) {
	job.Rights.Grant = job.Rights.Grant.Without("cron") // So that no job can schedule itself again.
	p := store.Plan{Origin: jobPrefix + agent.NewID(), Job: &job}
	if err := s.reviseJob(tx.Reader, &p, r); err != nil {
		return p, false, err
	}
	others, err := tx.Plans()
	if err != nil {
		return p, false, err
	}
	others = slices.DeleteFunc(others, func(o store.Plan) bool { return o.Job == nil || o.Job.To != job.To })
	for _, o := range others {
		sameTime := o.Job.Repeat == job.Repeat && (r.At == "" && job.Repeat+job.On != "" || o.Due.Equal(p.Due))
		samePeople := o.Job.For == job.For && o.Job.Rights.User == job.Rights.User
		sameOrder := sameTime && samePeople && o.Job.Text == job.Text && !o.Ended
		if sameOrder && jobBatch(o, s.zone()).Options.Key() == jobBatch(p, s.zone()).Options.Key() {
			return o, false, nil
		}
	}
	if len(others) >= maxJobsPerChat {
		return p, false, fmt.Errorf("this chat has %d jobs, which is the limit; remove some first", len(others))
	}
	return p, true, s.saveJob(tx, p)
}

func (s *Scheduler) saveJob(tx *store.Tx, p store.Plan) error {
	if strings.TrimSpace(p.Job.Text) == "" || len(p.Job.Text) > maxJobText {
		return fmt.Errorf("a job needs a text, of at most %d KiB", maxJobText>>10)
	}
	tx.After(s.nudge)
	return errors.Join(tx.SavePlan(p), tx.SetOriginLabel(p.Origin, s.label(jobBatch(p, s.zone()))))
}

// jobsFor returns the jobs that pass a test of control, with their rights as today's config leaves them.
func (s *Scheduler) jobsFor(db *store.Reader, controls func(job access.Identity) bool) ([]store.Plan, error) {
	plans, err := db.Plans()
	return slices.DeleteFunc(plans, func(p store.Plan) bool {
		if p.Job == nil || p.Ended {
			return true
		}
		as, err := access.Restore(s.Setup().Config, db, p.Job.Rights, p.Job.To)
		if err != nil {
			as = access.Identity{Rights: p.Job.Rights, Chat: p.Job.To}
		}
		isShutOut := errors.Is(err, access.ErrStranger) && missingChannel(s.Setup().Config, p.Job) == ""
		return isShutOut || !controls(as)
	}), err
}
