package schedule

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/store"
)

// Call is a person's use of the schedule. Tx may be a store.View for the methods that change nothing.
type Call struct {
	Tx     *store.Tx
	Config *config.Config
	Caller access.Identity
}

// person is the caller as an actor. Only an owner in private gets as far as using the files.
func (s *Scheduler) person(c Call) actor {
	files := s.Setup().Sandbox.Files(c.Config.Grant(c.Config.DefaultAgent()))
	return actor{Identity: c.Caller, isPerson: true, files: files}
}

// Perform does for a person what the cron tool does for a model.
func (s *Scheduler) Perform(c Call, r Request) (Answer, error) {
	tidied, _ := r.tidy() // prepare reports its error.
	writes := tidied.Action == "add" || tidied.Action == "change"
	if writes && !c.Caller.Grant.Tools.Has("cron") && !c.Caller.PrivateOwner() {
		return Answer{}, errors.New("that takes the tool cron, which is not offered in this chat")
	}
	act, err := s.prepare(c.Tx.Reader, s.person(c), r, 0)
	if err != nil {
		return Answer{}, err
	}
	return s.recordForPerson(c, act)
}

// Listing is the schedule as a person may see it.
type Listing struct {
	Overview
	// FileOff and Interpreting are as in a Week. They are set only for an owner in private.
	FileOff      bool `json:"-"`
	Interpreting bool `json:"-"`
}

// List returns the orders that the caller may see.
func (s *Scheduler) List(c Call) (list Listing, err error) {
	a, orders, err := s.visible(c.Tx.Reader, s.person(c))
	if err != nil {
		return list, err
	}
	list.Overview, err = s.overview(c.Tx.Reader, a, orders)
	if err == nil && c.Caller.PrivateOwner() {
		list.Pause, err = s.describeAllPaused(c.Tx.Reader)
		list.FileOff = !*c.Config.Heartbeat.Enabled
		list.Interpreting = a.interpreting
	}
	return list, err
}

// Jobs is List without the file's orders.
func (s *Scheduler) Jobs(c Call) ([]Entry, error) {
	jobs, err := s.jobsOf(c.Tx.Reader, s.person(c))
	if err != nil {
		return nil, err
	}
	o, err := s.overview(c.Tx.Reader, &agenda{}, jobs)
	return o.Entries, err
}

// RemoveJob removes a job, and never an order of the file that has the same words.
func (s *Scheduler) RemoveJob(c Call, id string) (Answer, error) {
	jobs, err := s.jobsOf(c.Tx.Reader, s.person(c))
	if err != nil {
		return Answer{}, err
	}
	job, err := findOrder(jobs, actor{}, id)
	if err != nil {
		return Answer{}, err
	}
	return s.Perform(c, Request{Action: "remove", ID: job.ID})
}

// RunNow runs a job, all orders of the file, or those that a number, an id or words choose. It is for an owner.
func (s *Scheduler) RunNow(c Call, choice string) (Answer, error) {
	switch p, err := c.Tx.Order(store.JobPrefix + choice); {
	case err == nil && p.Origin != "":
		return s.Perform(c, Request{Action: "run", ID: choice})
	case s.agenda.Load() == nil:
		return Answer{}, errors.New("no daemon is running the heartbeat; start one with `vigil run`")
	case !*c.Config.Heartbeat.Enabled:
		return Answer{}, errors.New(FileName + " is off; set heartbeat.enabled in config.json")
	}
	a, err := s.freshAgenda(c.Tx.Reader)
	if err != nil {
		return Answer{}, err
	}
	chosen := choose(a.listed(), choice)
	if len(chosen) == 0 {
		return Answer{}, errors.New("there is no such task; `vigil heartbeat` lists them with their numbers")
	}
	if err := s.recordFresh(c.Tx, a); err != nil {
		return Answer{}, err
	}
	isResting := func(o *Order) bool {
		described, err := s.describe(c.Tx.Reader, o)
		return err == nil && choice == "" && (described.Paused || described.Skipped || described.Ended)
	}
	var lines []string
	for _, orders := range groupBy(chosen, (*Order).group) {
		outcome, ids := "it is paused or has ended", ""
		if awake := slices.DeleteFunc(slices.Clone(orders), isResting); len(awake) > 0 {
			orders = awake
			if outcome, ids, err = s.newPass(c.Tx).runNow(orders); err != nil {
				return Answer{}, err
			}
		}
		lines = append(lines, fmt.Sprintf("“%s”: %s%s.", s.label(orders...), outcome, ids))
	}
	return Answer{Text: strings.Join(lines, "\n")}, nil
}

// choose narrows the tasks to the one with a number or id, or to those that hold all of some words.
func choose(tasks []*Order, choice string) []*Order {
	if n, err := strconv.Atoi(choice); err == nil {
		if n < 1 || n > len(tasks) {
			return nil
		}
		return tasks[n-1 : n]
	}
	return slices.DeleteFunc(tasks, func(o *Order) bool { return o.ID != choice && !hasWords(o.Text, choice) })
}
