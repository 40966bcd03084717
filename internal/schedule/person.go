package schedule

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/schedule/file"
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
	if writes && !c.Caller.Grant.Tools.Has("cron") && !isPrivateOwner(c) {
		return Answer{}, errors.New("that takes the tool cron, which is not offered in this chat")
	}
	act, err := s.prepare(c.Tx.Reader, s.person(c), r, 0)
	if err != nil {
		return Answer{}, err
	}
	return s.recordForPerson(c, act)
}

// isPrivateOwner reports whether HEARTBEAT.md is the caller's business, and nobody else is reading.
func isPrivateOwner(c Call) bool { return c.Caller.Owner && !c.Caller.Group }

// freshAgenda reads the file as it is now. It does not wait for an edit to settle, as the asker has finished typing.
func (s *Scheduler) freshAgenda(db *store.Reader) (*agenda, error) {
	setup := s.Setup()
	doc := readTrusted(setup).parse()
	in, err := loadInterpretation(db)
	plan, wanted := in.planFor(setup.Config, doc)
	a := newAgenda(setup.Config, doc.Read(plan))
	a.interpreting = wanted && in.Run != "" && in.Failures == 0
	return a, err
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
	a, jobs, err := s.visible(c.Tx.Reader, s.person(c))
	if err != nil {
		return list, err
	}
	list.Overview, err = s.overview(c.Tx.Reader, a, jobs)
	if err == nil && isPrivateOwner(c) {
		list.Pause, err = s.describeAllPaused(c.Tx.Reader)
		list.FileOff = !*c.Config.Heartbeat.Enabled
		list.Interpreting = a.interpreting
	}
	return list, err
}

// Jobs is List without the file's orders.
func (s *Scheduler) Jobs(c Call) ([]Entry, error) {
	_, jobs, err := s.visible(c.Tx.Reader, s.person(c))
	if err != nil {
		return nil, err
	}
	o, err := s.overview(c.Tx.Reader, &agenda{}, jobs)
	return o.Entries, err
}

// RemoveJob removes a job, and never an order of the file that has the same words.
func (s *Scheduler) RemoveJob(c Call, id string) (Answer, error) {
	_, jobs, err := s.visible(c.Tx.Reader, s.person(c))
	if err != nil {
		return Answer{}, err
	}
	job, err := findOrder(ordersOf(jobs...), actor{}, id)
	if err != nil {
		return Answer{}, err
	}
	return s.Perform(c, Request{Action: "remove", ID: job.id()})
}

// RunNow runs a job, all orders of the file, or those that a number, an id or words choose. It is for an owner.
func (s *Scheduler) RunNow(c Call, choice string) (Answer, error) {
	switch p, err := c.Tx.Plan(jobPrefix + choice); {
	case err == nil && p.Job != nil:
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
	ps := pass{Scheduler: s, tx: c.Tx, now: s.now()}
	chosen := choose(a, choice)
	if len(chosen) == 0 {
		return Answer{}, errors.New("there is no such task; `vigil heartbeat` lists them with their numbers")
	}
	err = s.adopt(c.Tx, a, ps.now)
	c.Tx.After(s.nudge)
	var lines []string
	for _, b := range chosen {
		outcome, runErr := "it is paused or has ended", error(nil)
		if o, describeErr := s.describe(c.Tx.Reader, b); describeErr != nil || choice != "" || !o.Paused && !o.Ended {
			outcome, runErr = ps.runNow(b)
		}
		lines = append(lines, fmt.Sprintf("“%s”: %s.", s.label(b), outcome))
		err = cmp.Or(err, runErr)
	}
	return Answer{Text: strings.Join(lines, "\n")}, err
}

// choose narrows the batches to the order with a number or id, or to those that hold all of some words.
func choose(a *agenda, choice string) (chosen []batch) {
	wanted, notNumber := strconv.Atoi(choice)
	number := 0
	for _, b := range a.batches {
		orders := slices.DeleteFunc(slices.Clone(b.Orders), func(order file.Order) bool {
			number++
			if notNumber == nil {
				return number != wanted
			}
			return b.ids[order.Line] != choice && !hasWords(order.Text, choice)
		})
		if len(orders) == 0 {
			continue
		}
		if b.Watch.IsZero() { // A change is handled once, so by all the orders that watch it.
			b.Orders, b.label = orders, labelOf(orders)
		}
		chosen = append(chosen, b)
	}
	return chosen
}
