package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/internal/channel/markup"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/store/backup"
	"github.com/vigil/vigil/internal/store/diskspace"
)

// tryTimeout is less than the page waits for an answer.
const tryTimeout = 25 * time.Second

// The operations behind the page's first view.
var (
	ListNeeds = Declare[None, Needs]("needs", PrivateOwner, Reads, nil)
	// TryModel asks a model whether it answers again.
	TryModel = Declare[ByName]("try-model", Owner, Probes, Said)
)

// Needs is all that waits for an owner.
type Needs struct {
	Open          []Need             `json:"open"`
	Closed        []store.Outcome    `json:"closed,omitempty"`
	Troubles      []Trouble          `json:"troubles"`
	AlwaysAllowed []store.Permission `json:"always_allowed"`
}

// Need is a request with the actions that answer it. A question also takes AnswerQuestion.
type Need struct {
	store.Request
	Question bool `json:"question,omitempty"`
	// Obstacle says why it can only be refused.
	Obstacle string   `json:"obstacle,omitempty"`
	Actions  []Action `json:"actions"`
}

// Trouble is something that is failing now. It goes away by itself once that works again.
type Trouble struct {
	Key    string `json:"key"`
	Title  string `json:"title"`
	Detail string `json:"detail"`
	// Run is the run that shows it, and Scheduled marks a standing order's.
	Run       string   `json:"run,omitempty"`
	Scheduled bool     `json:"scheduled,omitempty"`
	Actions   []Action `json:"actions,omitempty"`
}

// Action is a button on the page, and the request that it sends.
type Action struct {
	Label string `json:"label"`
	Request
	// Look is "primary", "danger" or empty.
	Look string `json:"look,omitempty"`
}

// Sources are where the operations on needs learn what the store does not hold.
type Sources struct {
	Health   func() Health
	TryModel func(ctx context.Context, name string) error
	// ForPage gives a request as the page shows it.
	ForPage func(store.Request) store.Request
	// Obstacle says why a request can no longer be granted, if that is so.
	Obstacle func(*store.Reader, store.Request) error
	// FailingOrders picks the troubles of standing orders from the stored faults.
	FailingOrders func(Call, []store.Fault) ([]Trouble, error)
}

// AddNeeds adds the operations behind the page's first view.
func (s *Service) AddNeeds(from Sources) {
	Handle(s, ListNeeds, func(c Call, _ None) (Needs, error) { return s.needs(c, from) })
	Handle(s, TryModel, func(_ Call, r ByName) (Message, error) {
		late := fmt.Errorf("model %q did not answer within %s", r.Name, tryTimeout)
		ctx, cancel := context.WithTimeoutCause(context.Background(), tryTimeout, late)
		defer cancel()
		if err := from.TryModel(ctx, r.Name); err != nil {
			return Message{}, errors.New(s.Secrets.Mask(cmp.Or(context.Cause(ctx), err).Error()))
		}
		return Say("Model "+r.Name+" answers again.", nil)
	})
}

func (s *Service) needs(c Call, from Sources) (Needs, error) {
	requests, requestsErr := s.Engine.Requests(c.Tx.Reader)
	suspensions, suspensionsErr := c.Tx.Suspensions()
	faults, faultsErr := c.Tx.Faults()
	failing, ordersErr := from.FailingOrders(c, faults)
	closed, closedErr := c.Tx.Outcomes()
	budget, budgetErr := s.Engine.BudgetStop(c.Tx.Reader, c.Caller)
	all := Needs{
		Open: []Need{}, Closed: closed, Troubles: from.Health().troubles(), AlwaysAllowed: requests.AlwaysAllowed,
	}
	for _, q := range requests.Open {
		need := Need{Request: from.ForPage(q.Request), Question: q.Question}
		need.Reason = s.Secrets.Mask(need.Reason)
		if err := from.Obstacle(c.Tx.Reader, q.Request); err != nil {
			need.Obstacle = s.Secrets.Mask(err.Error())
			q.Offers = slices.DeleteFunc(slices.Clone(q.Offers), grants)
		}
		need.Actions = actionsFor(q)
		all.Open = append(all.Open, need)
	}
	for _, suspended := range suspensions {
		to := suspended.Chat
		all.Troubles = append(all.Troubles, Trouble{
			Key: "chat:" + to.String(), Title: "Messages for " + to.String() + " cannot be delivered",
			Detail:  suspended.Reason,
			Actions: []Action{{Label: "Discard them", Request: DropOutbox.With(ByAddress{to}), Look: "danger"}},
		})
	}
	if !budget.Until.IsZero() { // A budget of nothing has no end, and is the owner's own choice.
		all.Troubles = append(all.Troubles, Trouble{
			Key: "budget", Title: "Today's budget is used up", Scheduled: true,
			Detail: "No background work runs until midnight, unless you raise `budget` in config.json.",
		})
	}
	all.Troubles = append(all.Troubles, failing...)
	for _, fault := range faults {
		if strings.HasPrefix(fault.Origin, diskspace.OriginPrefix) {
			full := Trouble{Key: fault.Origin, Title: "The disk is nearly full", Detail: fault.Notice}
			all.Troubles = append(all.Troubles, full)
		}
		if fault.Origin == backup.Origin {
			failed := Trouble{Key: fault.Origin, Title: "The daily backup fails", Detail: fault.Notice}
			all.Troubles = append(all.Troubles, failed)
		}
	}
	return all, errors.Join(requestsErr, suspensionsErr, faultsErr, ordersErr, closedErr, budgetErr)
}

func grants(offer run.Button) bool { return run.Decisions[offer.Command] != run.Deny }

// actionsFor gives a request's choices, and then its decisions, of which the first is the usual one.
func actionsFor(q run.OpenRequest) []Action {
	actions := []Action{}
	for i, choice := range q.Choices {
		pick := Choice{ID: q.ID, Number: i + 1, OnlyIfOpen: true}
		actions = append(actions, Action{Label: markup.Phrase(choice), Request: Choose.With(pick)})
	}
	for i, offer := range q.Offers {
		verdict := Verdict{ID: q.ID, Decision: run.Decisions[offer.Command], OnlyIfOpen: true}
		action := Action{Label: offer.Label, Request: Decide.With(verdict)}
		if !grants(offer) {
			action.Look = "danger"
		} else if i == 0 {
			action.Look = "primary"
		}
		actions = append(actions, action)
	}
	return actions
}

func (h Health) troubles() []Trouble {
	found := []Trouble{}
	for _, model := range h.FailingModels {
		found = append(found, Trouble{
			Key: "model:" + model.Name, Title: "Model " + model.Name + " is failing", Detail: model.Problem,
			Actions: []Action{{Label: "Try it now", Request: TryModel.With(ByName{model.Name})}},
		})
	}
	for _, part := range h.Parts {
		if part.Problem == "" {
			continue
		}
		title := part.Name + " is down"
		if part.Kind == ConfigPart {
			title = "config.json does not load, so the old config is in force"
		}
		found = append(found, Trouble{Key: "part:" + part.Name, Title: title, Detail: part.Problem})
	}
	return found
}
