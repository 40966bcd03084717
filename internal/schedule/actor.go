package schedule

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/sandbox"
	"github.com/vigil/vigil/internal/store"
)

// actor is whoever reads or changes orders: a run through cron, or a person through a command.
type actor struct {
	access.Identity
	// files is how the file is read and written, so that a run's rights and the guard hold.
	files    *sandbox.Files
	isPerson bool
}

func (by actor) controls(job access.Identity) bool {
	if by.isPerson {
		return by.UserControls(job.Chat, job.Grant)
	}
	return by.Controls(job.Chat, job.Grant)
}

// seesFile holds for an owner, where nobody else is reading.
func (s *Scheduler) seesFile(by actor) bool {
	if !by.PrivateOwner() {
		return false
	}
	_, err := by.files.Resolve(filePath(s.Setup().Config))
	return by.isPerson || err == nil
}

// controlsFile reports whether the actor has all the rights of the file's orders, and so may start or pause them.
func (s *Scheduler) controlsFile(by actor) bool {
	cfg := s.Setup().Config
	return s.seesFile(by) && (by.isPerson || by.Grant.Covers(cfg.Grant(cfg.DefaultAgent())))
}

// visible returns the file, and its tasks followed by the jobs, as far as they are the actor's business.
func (s *Scheduler) visible(db *store.Reader, by actor) (a *agenda, orders []*Order, err error) {
	a = &agenda{}
	if s.seesFile(by) {
		if a, err = s.freshAgenda(db); err != nil {
			return nil, nil, err
		}
	}
	jobs, err := s.jobsOf(db, by)
	return a, slices.Concat(a.listed(), jobs), err
}

// jobsOf returns the jobs that an actor controls, and that have not ended.
func (s *Scheduler) jobsOf(db *store.Reader, by actor) ([]*Order, error) {
	jobs, err := s.jobsFor(db, by.controls)
	return slices.DeleteFunc(jobs, func(job *Order) bool { return job.Ended }), err
}

// findOrder takes an id. From a person it also takes an order's number in the list, or words that only one order has.
func findOrder(orders []*Order, by actor, name string) (*Order, error) {
	hasID := func(o *Order) bool { return strings.EqualFold(o.ID, strings.TrimPrefix(name, store.JobPrefix)) }
	if i := slices.IndexFunc(orders, hasID); i >= 0 {
		return orders[i], nil
	}
	var found []*Order
	if n, err := strconv.Atoi(name); by.isPerson && err == nil && n >= 1 && n <= len(orders) && orders[n-1].InFile() {
		return orders[n-1], nil
	} else if by.isPerson && err != nil && name != "" {
		found = slices.DeleteFunc(slices.Clone(orders), func(o *Order) bool { return !hasWords(o.Text, name) })
	}
	switch {
	case name == "":
		return nil, errors.New("name one job or task by its id; only a pause or resume takes them all at once")
	case len(found) == 0:
		return nil, fmt.Errorf("there is no job or task %q; list them for their ids", name)
	case slices.ContainsFunc(found, func(o *Order) bool { return o.ID != found[0].ID }):
		return nil, fmt.Errorf("%q fits %d orders; name one by its id in /tasks", name, len(found))
	}
	return found[0], nil
}

func hasWords(text, words string) bool {
	isMissing := func(word string) bool { return !strings.Contains(strings.ToLower(text), word) }
	return !slices.ContainsFunc(strings.Fields(strings.ToLower(words)), isMissing)
}

func hasSeveralSchedules(orders []*Order, o *Order) bool {
	return slices.ContainsFunc(orders, func(other *Order) bool { return other.ID == o.ID && other.Origin != o.Origin })
}
