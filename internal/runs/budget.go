package runs

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/chat"
	"github.com/vigil/vigil/pkg/config"
	"github.com/vigil/vigil/pkg/llm"
)

var errBudget = because(store.OverBudget, errors.New("today's budget for background work is used up"))

// amount is spending in both of the budget's units.
type amount struct {
	tokens int64
	cost   float64
}

func (a amount) plus(b amount) amount { return amount{a.tokens + b.tokens, a.cost + b.cost} }

func (a amount) reaches(limit config.Budget) bool {
	return a.tokens >= *limit.BackgroundTokensPerDay || limit.BackgroundCostPerDay != nil && a.cost >= *limit.BackgroundCostPerDay
}

// budget counts what background runs spend in a local day.
// Calls under way count with their estimate, so a thousand at once overshoot by little more than one would.
type budget struct {
	mu              sync.Mutex
	day             string
	spent, underWay amount
	// settled is closed when a call ends, if another is waiting to learn whether there is room.
	settled chan struct{}
}

// Day names the local day that spending counts towards.
func Day(cfg *config.Config, t time.Time) string { return t.In(cfg.Location()).Format(time.DateOnly) }

// check returns errBudget if the day's budget is spent. It needs b.mu.
func (b *budget) check(cfg *config.Config, db *store.Reader) error {
	if day := Day(cfg, time.Now()); day != b.day {
		sums, err := db.SpendingSince(day)
		if err != nil {
			return err
		}
		b.day, b.spent = day, amount{}
		for _, sum := range sums {
			if sum.Background && sum.Day == day {
				b.spent = b.spent.plus(amount{sum.Usage.Total(), sum.Cost})
			}
		}
	}
	if b.spent.reaches(cfg.Budget) {
		return errBudget
	}
	return nil
}

func (b *budget) reserve(ctx context.Context, e *Engine, estimate amount) error {
	for {
		cfg := e.Setup().Config
		b.mu.Lock()
		err := b.check(cfg, e.Store.Reader)
		if err != nil || b.underWay.tokens == 0 || !b.spent.plus(b.underWay).reaches(cfg.Budget) {
			if err == nil {
				b.underWay = b.underWay.plus(estimate)
			}
			b.mu.Unlock()
			return err
		}
		if b.settled == nil {
			b.settled = make(chan struct{})
		}
		settled := b.settled
		b.mu.Unlock()
		select {
		case <-settled:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func (b *budget) settle(estimate, actual amount) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.spent, b.underWay = b.spent.plus(actual), b.underWay.plus(amount{-estimate.tokens, -estimate.cost})
	if b.settled != nil {
		close(b.settled)
		b.settled = nil
	}
}

// WithinBudget reports whether background work may start. If not, the chat is told, once a day.
func (e *Engine) WithinBudget(tx *store.Tx, to chat.Address) (bool, error) {
	e.budget.mu.Lock()
	err := e.budget.check(e.Setup().Config, tx.Reader)
	e.budget.mu.Unlock()
	if errors.Is(err, errBudget) {
		return false, e.announceBudget(tx, to)
	}
	return err == nil, err
}

func (e *Engine) announceBudget(tx *store.Tx, to chat.Address) error {
	key := "budget:" + Day(e.Setup().Config, time.Now())
	return e.Outbox.Fault(tx, to, key, key, "⚠️ Today's budget for background work is used up. Subagents and tasks that need a model "+
		"are stopped until midnight; chat and plain reminders go on. To allow more, raise \"budget\" in config.json.")
}

// charge is one model call that has not been stored yet.
type charge struct {
	day, model string
	usage      llm.Usage
	cost       float64
}

// metered holds a model to the budget, and notes what it costs.
func (a *Active) metered(model llm.Model) llm.Model {
	return llm.ModelFunc(func(ctx context.Context, req llm.Request) (llm.Reply, error) {
		var actual amount
		if a.Background {
			tokens := req.EstimateTokens()
			estimate := amount{tokens, a.Setup.Models.Cost(a.Model.Name, llm.Usage{Input: tokens})}
			if err := a.engine.budget.reserve(ctx, a.engine, estimate); err != nil {
				return llm.Reply{}, err
			}
			defer func() { a.engine.budget.settle(estimate, actual) }()
		}
		reply, err := model.Generate(ctx, req)
		if err != nil {
			return reply, err
		}
		actual = amount{reply.Usage.Total(), a.Setup.Models.Cost(reply.Model, reply.Usage)}
		a.mu.Lock()
		defer a.mu.Unlock()
		a.Density = float64(reply.Usage.Total()-reply.Usage.Output) / float64(max(req.EstimateTokens(), 1))
		a.unbilled = append(a.unbilled, charge{Day(a.Setup.Config, time.Now()), reply.Model, reply.Usage, actual.cost})
		return reply, nil
	})
}

// bill stores the calls made since the run's last write, which saves each a commit of its own.
func (a *Active) bill(tx *store.Tx) error {
	a.mu.Lock()
	unbilled := a.unbilled
	a.unbilled = nil
	a.mu.Unlock()
	for _, c := range unbilled {
		if err := tx.Charge(a.Run, c.day, c.model, c.usage, c.cost); err != nil {
			return err
		}
	}
	return nil
}
