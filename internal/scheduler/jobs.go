package scheduler

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/agent"
	"github.com/vigil/vigil/pkg/heartbeat"
)

const (
	jobPrefix        = "job:"
	maxJobsPerChat   = 100
	maxJobText       = 16 << 10
	shortestInterval = time.Minute
)

func jobID(p store.Plan) string { return strings.TrimPrefix(p.Origin, jobPrefix) }

func jobWork(p store.Plan, zone *time.Location) work {
	w := work{origin: p.Origin, label: cmp.Or(p.Job.Name, p.Job.Text), job: p.Job, timing: heartbeat.Timing{Location: zone}}
	w.Tasks, w.Remind, w.To = []heartbeat.Task{{Text: p.Job.Text}}, p.Job.Remind, p.Job.To
	if p.Job.Repeat != "" {
		w.timing.Schedule, _ = heartbeat.ParseSchedule(p.Job.Repeat) // It is stored in the spelling that parses.
	}
	return w
}

// when is a job's time as it was asked for. With both, at says when the repeating begins.
type when struct{ at, repeat, zone string }

// setTime gives a job's plan its schedule and its next instant.
func (s *Scheduler) setTime(p *store.Plan, asked when) (err error) {
	now, zone := s.now(), s.zone()
	if asked.zone != "" {
		if zone, err = time.LoadLocation(asked.zone); err != nil || asked.zone == "Local" {
			return fmt.Errorf("%q is not a time zone; name one like \"Europe/Berlin\", or leave it out", asked.zone)
		}
	}
	var due time.Time
	if asked.at != "" || asked.repeat == "" {
		if due, err = parseAt(asked.at, now, zone); err != nil {
			return err
		}
		if !due.After(now) {
			return fmt.Errorf("%s has passed; it is now %s", s.local(due), s.local(now))
		}
	}
	if p.Job.Repeat = ""; asked.repeat != "" {
		schedule, err := parseRepeat(asked.repeat, asked.zone)
		if err != nil {
			return err
		}
		if p.Job.Repeat = schedule.String(); due.IsZero() {
			due = schedule.Next(now, s.zone())
		} else if schedule.Interval() == 0 {
			due = schedule.Next(due.Add(-time.Millisecond), s.zone())
		}
	}
	moveOn(p, jobWork(*p, s.zone()), now, due)
	return nil
}

func parseRepeat(text, zone string) (heartbeat.Schedule, error) {
	schedule, err := heartbeat.ParseSchedule(text)
	if err != nil {
		bare, bareErr := heartbeat.ParseSchedule("every " + text) // "2h"
		if bareErr != nil {
			return schedule, err
		}
		schedule = bare
	}
	switch every := schedule.Interval(); {
	case every > 0 && every < shortestInterval:
		return schedule, errors.New("a job repeats at most once a minute")
	case every > 0 || zone == "":
		return schedule, nil
	}
	spelling := schedule.String()
	if last := spelling[strings.LastIndex(spelling, " ")+1:]; last == "UTC" || last[0] >= 'A' && strings.Contains(last, "/") {
		spelling = strings.TrimSuffix(spelling, last) // The zone that it had.
	}
	return heartbeat.ParseSchedule(spelling + " " + zone)
}

// parseAt reads a delay, the next time that the clock shows something, or a date and time.
func parseAt(text string, now time.Time, zone *time.Location) (time.Time, error) {
	dated := strings.Replace(strings.ToUpper(text), " ", "T", 1)
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04"} {
		if t, err := time.ParseInLocation(layout, dated, zone); err == nil {
			return t, nil
		}
	}
	lower := strings.ToLower(text)
	if delay, err := heartbeat.ParseSchedule("every " + strings.TrimPrefix(strings.TrimPrefix(lower, "in "), "+")); err == nil && delay.Interval() > 0 {
		return now.Add(delay.Interval()), nil
	}
	if clock, err := heartbeat.ParseSchedule("daily at " + lower); err == nil && strings.ContainsAny(lower, ":mn") { // A bare number could be either.
		return clock.Next(now, zone), nil
	}
	return time.Time{}, fmt.Errorf(`%q is not a time; give "at" like "20m", "15:00" or "2030-01-31 15:00", or "repeat" like "every 2h"`, text)
}

// addJob returns the plan of the new job, or of the same one if that is there already.
func (s *Scheduler) addJob(tx *store.Tx, job store.JobSpec, asked when) (_ store.Plan, added bool, err error) {
	job.Rights.Grant = job.Rights.Grant.Without("cron") // So that no job can schedule itself again.
	job.Text = s.Engine.Secrets.Mask(job.Text)
	p := store.Plan{Origin: jobPrefix + agent.NewID(), Job: &job}
	if err := s.setTime(&p, asked); err != nil {
		return p, false, err
	}
	others, err := tx.Plans()
	if err != nil {
		return p, false, err
	}
	others = slices.DeleteFunc(others, func(o store.Plan) bool { return o.Job == nil || o.Job.To != job.To })
	for _, o := range others {
		sameTime := o.Job.Repeat == job.Repeat && (asked.at == "" || o.Due.Equal(p.Due))
		if sameTime && o.Job.Text == job.Text && o.Job.Remind == job.Remind && o.Job.Rights.User == job.Rights.User {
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
	return errors.Join(tx.SavePlan(p), tx.SetOriginLabel(p.Origin, s.label(jobWork(p, s.zone()))))
}

// jobsFor returns the jobs that pass a test of control, with their rights as today's config leaves them.
func (s *Scheduler) jobsFor(db *store.Reader, controls func(job access.Standing) bool) ([]store.Plan, error) {
	plans, err := db.Plans()
	return slices.DeleteFunc(plans, func(p store.Plan) bool {
		if p.Job == nil {
			return true
		}
		as, err := access.Restore(s.Engine.Setup().Config, db, p.Job.Rights, p.Job.To)
		if err != nil {
			as = access.Standing{Rights: p.Job.Rights, Chat: p.Job.To}
		}
		return errors.Is(err, access.ErrStranger) || !controls(as)
	}), err
}

func findJob(jobs []store.Plan, id string) (store.Plan, error) {
	for _, p := range jobs {
		if strings.EqualFold(jobID(p), strings.TrimPrefix(id, jobPrefix)) {
			return p, nil
		}
	}
	return store.Plan{}, fmt.Errorf("there is no job %q; list the jobs for their ids", id)
}
