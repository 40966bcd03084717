package schedule

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/vigil/vigil/internal/sandbox"
	"github.com/vigil/vigil/internal/schedule/when"
	"github.com/vigil/vigil/internal/store"
)

// off is the value that takes an option away.
const off = "off"

// revision is an order's options after a request has been applied. Orders from a chat and the file are revised alike.
type revision struct {
	when.Options
	// due is zero unless the request has given a new time. Without a schedule, it is the only one.
	due time.Time
}

// revise applies a request to an order's options. Those that the request does not name stay as they are.
func (s *Scheduler) revise(old when.Options, r Request) (v revision, err error) {
	v.Options = old
	if r.Message+r.Prompt != "" {
		v.Remind = r.Message != ""
	}
	v.Once = v.Once || r.Once
	if r.Model == off || r.Message != "" && r.Model == "" {
		v.Model = ""
	} else if v.Model, err = modelName(s.Setup().Config, cmp.Or(r.Model, v.Model)); err != nil {
		return v, err
	}
	switch {
	case r.Watch == off:
		v.Watch, v.Select = when.Watch{}, ""
	case r.Watch != "":
		if v.Watch, err = when.ParseWatch(r.Watch); err != nil {
			return v, fmt.Errorf("watch %q: %w", r.Watch, err)
		}
	}
	if v.Select = cmp.Or(r.Select, v.Select); v.Select == off {
		v.Select = ""
	}
	if r.At+r.Repeat != "" {
		v.On = ""
	}
	if r.On != "" && r.On != off {
		v.On, v.Schedule = r.On, when.Schedule{}
	}
	if r.Until == off {
		v.Until, v.Once = when.Date{}, r.Once
	} else if r.Until != "" {
		if v.Until, err = when.ParseDate(r.Until, s.now().In(s.zone())); err != nil {
			return v, err
		}
	}
	if err := s.retime(&v, r); err != nil {
		return v, err
	}
	switch end := v.Until.End(s.zone()); {
	case v.Until != old.Until && !end.IsZero() && (!end.After(s.now()) || !end.After(v.due)):
		asked := cmp.Or(r.Until, r.Repeat)
		return v, fmt.Errorf("until %q ends before it would run; it is now %s", asked, s.local(s.now()))
	case v.Remind && (!v.Watch.IsZero() || v.Agent != "" || v.Model != ""):
		return v, errors.New(`a "message" is sent as it is, with no watch, agent or model; give "prompt" instead`)
	case v.On != "" && r.At+r.Repeat != "":
		return v, errors.New(`"on" starts it at an event; leave out "at" and "repeat"`)
	}
	return v, v.Check()
}

func (s *Scheduler) retime(v *revision, r Request) error {
	asked := askedTime{r.At, r.Repeat, r.Timezone}
	repeats := !v.Schedule.IsZero() && !v.Schedule.IsOnce()
	moved, isMove := v.Schedule.MovedTo(asked.at)
	switch {
	case asked.at == "" && asked.repeat == "" && (asked.zone == "" || !repeats):
		return nil
	case asked.at == "":
		asked.repeat = cmp.Or(asked.repeat, v.Schedule.String())
	case asked.repeat == "" && repeats && isMove: // "Move it to 8."
		asked.at, asked.repeat = "", moved.String()
	case asked.repeat == "" && repeats:
		const advice = `give "repeat" with its new time, or remove it and add one that runs once`
		return fmt.Errorf("this job repeats (%s); %s", v.Schedule, advice)
	}
	return s.schedule(v, asked)
}

func (a action) add(depth int) (Answer, error) {
	rights := a.by.Rights
	rights.Grant.MaxDepth = max(0, rights.Grant.MaxDepth-depth) // A job starts a tree of its own.
	job := store.OrderSpec{To: a.by.Chat, Rights: rights}
	if err := a.address(&job); err != nil {
		return Answer{}, err
	}
	added, _, err := a.addJob(a.tx, job, a.Request)
	if err != nil {
		return Answer{}, err
	}
	answer, err := a.answer("Scheduled.", added, nil)
	if err == nil && added.Remind { // The user may be shown this as it is.
		plain, times := *answer.Order, when.Options{Schedule: added.Schedule, Between: added.Between}
		times.On, times.Until = added.On, added.Until
		plain.When = cmp.Or(times.String(), "once")
		const format = "Scheduled a reminder (%s): %s\nTo see or change it: /tasks %s"
		answer.Text = fmt.Sprintf(format, plain.state(), plain.shortText(), plain.ID)
	}
	return answer, err
}

// changeJob leaves the job no right that the run which edits it lacks.
func (a action) changeJob(job *Order) error {
	if err := cmp.Or(a.needsChange(), a.address(&job.Spec)); err != nil {
		return err
	}
	if !a.by.isPerson {
		job.Spec.Rights.Grant = sandbox.Narrow(job.Spec.Rights.Grant, a.by.Grant)
	}
	if a.Message+a.Prompt != "" {
		job.Spec.Name = ""
	}
	if err := a.reviseJob(a.tx.Reader, job, a.Request); err != nil {
		return err
	}
	return a.saveJob(a.tx, job)
}

func (r Request) needsChange() error {
	if r == (Request{Action: r.Action, ID: r.ID}) {
		return errors.New(`nothing to change; give a new message, prompt, at, repeat, timezone, until, once, ` +
			`watch, select, on or model ("off" takes one away)`)
	}
	return nil
}

// reviseJob gives a new or stored job its text, options and next instant.
func (s *Scheduler) reviseJob(db *store.Reader, o *Order, r Request) error {
	cfg, job, old := s.Setup().Config, &o.Spec, o.Options
	if r.Repeat == "" && old.Schedule.IsZero() && r.Watch != "" && r.Watch != off && r.On == "" {
		r.Repeat = when.Every(max(cfg.Heartbeat.Interval, shortestInterval)).String()
	}
	v, err := s.revise(old, r)
	switch every := v.Schedule.Interval(); {
	case err != nil:
		return err
	case every > 0 && every < shortestInterval:
		return fmt.Errorf("%q is too often: a job repeats at most once a minute", r.Repeat)
	case v.On == "" && v.due.IsZero() && (o.Due.IsZero() || old.On != ""):
		return errors.New(`"" is not a time; give "at" like "20m" or "15:00", ` +
			`"repeat" like "every 2h", "watch" or "on"`)
	case !v.Watch.IsZero() && v.Schedule.IsZero():
		return errors.New(`a watch needs "repeat"`)
	}
	job.Text = cmp.Or(s.Secrets.Mask(r.Message+r.Prompt), job.Text)
	job.Remind = v.Remind
	job.Repeat = v.Schedule.String()
	job.Watch = v.Watch.String()
	job.Select = v.Select
	job.On = v.On
	job.Model = v.Model
	job.Once = v.Once
	job.Until = v.Until.String()
	job.Between = ""
	if !v.Between.IsZero() {
		job.Between = v.Between.String()
	}
	if strings.TrimSpace(job.Text) == "" || len(job.Text) > maxJobText {
		return fmt.Errorf("a job needs a text, of at most %d KiB", maxJobText>>10)
	}
	*o = *jobOf(o.Order, s.zone())
	if v.Watch != old.Watch && !v.Watch.IsZero() && strings.TrimSpace(r.At) == "" && v.Schedule.Interval() > 0 {
		v.due = o.timing.First(s.now()) // The first look shows at once whether the watch works.
	}
	if !v.due.IsZero() {
		o.moveOn(s.now(), v.due)
	}
	if o.Watch.IsZero() && o.On == "" && o.Model == "" {
		return nil
	}
	as, err := o.identity(cfg, db)
	if err != nil {
		return err
	}
	if o.Model != old.Model && o.Model != "" && !as.Owner {
		return errors.New("only an owner's order can name a model")
	}
	return cmp.Or(checkWatch(cfg, as, o.Watch), checkHook(cfg, as, o.On), o.awaitEvents(db, s.now()))
}
