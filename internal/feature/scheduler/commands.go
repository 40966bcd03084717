package scheduler

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/command"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/heartbeat"
)

// Commands show and control the schedule.
func (s *Scheduler) Commands() command.Table {
	return command.Table{
		command.New("tasks", "", "Show what is scheduled", s.show).ReadOnly(),
		command.New("jobs", "[remove ID]", "List or remove jobs", s.jobs).ReadOnlyAlone().Hidden(),
		command.New("heartbeat", "[run [TASK]]", "Show the schedule, or run tasks now", s.heartbeat).ReadOnlyAlone().ForOwners().Hidden(),
		command.New("importjobs", "JSON", "Add jobs from another assistant", s.importJobs).ForOwners().Hidden(),
	}
}

// isPrivateOwner reports whether HEARTBEAT.md is the caller's business, and nobody else is reading.
func isPrivateOwner(c command.Call) bool { return c.Caller.Owner && !c.Caller.Group }

// freshAgenda does not wait for an edit to settle: who asks has finished typing.
func (s *Scheduler) freshAgenda(db *store.Reader) (*agenda, error) {
	setup := s.Setup()
	doc := readTrusted(setup).parse()
	in, err := loadInterpretation(db)
	plan, wanted := in.planFor(setup.Config, doc)
	a := newAgenda(setup.Config, doc.Read(plan))
	a.interpreting = wanted && in.Run != "" && in.Failures == 0
	return a, err
}

func (s *Scheduler) callersJobs(c command.Call) ([]store.Plan, error) {
	return s.jobsFor(c.Tx.Reader, func(job access.Identity) bool { return c.Caller.UserControls(job.Chat, job.Grant) })
}

func (s *Scheduler) show(c command.Call) (command.Answer, error) {
	a, note := &agenda{}, ""
	if isPrivateOwner(c) {
		var err error
		if a, err = s.freshAgenda(c.Tx.Reader); err != nil {
			return command.Answer{}, err
		}
		if a.interpreting {
			note = "\n\nThe model is reading " + FileName + ", so this may change in a moment."
		}
		if !*c.Config.Heartbeat.Enabled {
			note = "\n\n" + FileName + " is off (heartbeat.enabled)."
		}
	}
	jobs, err := s.callersJobs(c)
	if err != nil {
		return command.Answer{}, err
	}
	o, err := s.overview(c.Tx.Reader, a, jobs)
	return command.Answer{Text: o.String() + note, Data: o}, err
}

func (s *Scheduler) jobs(c command.Call) (command.Answer, error) {
	jobs, err := s.callersJobs(c)
	if err != nil {
		return command.Answer{}, err
	}
	switch word, id := command.Cut(c.Args); word {
	case "":
		o, err := s.overview(c.Tx.Reader, &agenda{}, jobs)
		return command.Answer{Text: s.describeJobs(jobs), Data: o.Entries}, err
	case "remove":
		p, err := findJob(jobs, id)
		if err != nil {
			return command.Answer{}, err
		}
		return command.Answer{Text: "Removed."}, forget(c.Tx, p.Origin)
	}
	return command.Answer{}, errors.New("use /jobs, or /jobs remove ID")
}

func (s *Scheduler) heartbeat(c command.Call) (command.Answer, error) {
	word, choice := command.Cut(c.Args)
	switch {
	case word == "":
		return s.show(c)
	case word != "run":
		return command.Answer{}, errors.New("use /heartbeat, or /heartbeat run and a task's number or words")
	case !isPrivateOwner(c):
		return command.Answer{}, errors.New("ask me that in a private chat")
	case s.agenda.Load() == nil:
		return command.Answer{}, errors.New("no daemon is running the heartbeat; start one with `vigil run`")
	case !*c.Config.Heartbeat.Enabled:
		return command.Answer{}, errors.New(FileName + " is off; set heartbeat.enabled in config.json")
	}
	a, err := s.freshAgenda(c.Tx.Reader)
	if err != nil {
		return command.Answer{}, err
	}
	ps := pass{Scheduler: s, tx: c.Tx, now: s.now()}
	chosen := choose(a, choice)
	if len(chosen) == 0 {
		return command.Answer{}, errors.New("there is no such task; `vigil heartbeat` lists them with their numbers")
	}
	err = s.adopt(c.Tx, a, ps.now)
	c.Tx.After(s.nudge)
	var lines []string
	for _, w := range chosen {
		outcome, runErr := ps.runNow(w)
		lines, err = append(lines, fmt.Sprintf("“%s”: %s.", s.label(w), outcome)), cmp.Or(err, runErr)
	}
	return command.Answer{Text: strings.Join(lines, "\n")}, err
}

// choose narrows the batches to the task with a number, or to those that hold all of some words.
func choose(a *agenda, choice string) (chosen []work) {
	wanted, notNumber := strconv.Atoi(choice)
	words, number := strings.Fields(strings.ToLower(choice)), 0
	for _, w := range a.batches {
		tasks := slices.DeleteFunc(slices.Clone(w.Tasks), func(task heartbeat.Task) bool {
			if number++; notNumber == nil {
				return number != wanted
			}
			return slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(strings.ToLower(task.Text), word) })
		})
		if len(tasks) == 0 {
			continue
		}
		if w.Watch.IsZero() { // A change is handled once, so by all the tasks that watch it.
			w.Tasks, w.label = tasks, labelOf(tasks)
		}
		chosen = append(chosen, w)
	}
	return chosen
}

// runNow leaves the schedule as it is, except that a watch's next look is brought forward.
func (ps pass) runNow(w work) (outcome string, err error) {
	p, err := ps.tx.Plan(w.origin)
	if err != nil || p.Run != "" {
		return "its batch is still running, as run " + p.Run, err
	}
	if !w.Watch.IsZero() {
		p.Due, p.Wake = ps.now, ps.now
		return "looking for a change", ps.tx.SavePlan(p)
	}
	as, err := w.identity(ps.Setup().Config, ps.tx.Reader)
	if err != nil {
		return "", err
	}
	if outcome, err = ps.start(&p, w, as, trigger{instant: ps.now, since: ps.now}); outcome == running {
		outcome = fmt.Sprintf("started as run %s, which reports to %s", p.Run, as.Chat)
	}
	return outcome, errors.Join(err, ps.tx.SavePlan(p))
}
