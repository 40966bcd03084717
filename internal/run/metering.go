package run

import (
	"context"
	"errors"

	"go.uber.org/zap"

	"github.com/vigil/vigil/internal/model/meter"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/chat"
	"github.com/vigil/vigil/pkg/llm"
)

// Metered returns a context whose model calls count against the background budget, for work that is no run.
// Usage lists them under origin. The calls must not be made inside a write.
func (e *Engine) Metered(ctx context.Context, origin string) context.Context {
	setup := e.Setup()
	record := func(c meter.Charge) error {
		return e.Store.Write(func(tx *store.Tx) error {
			return tx.Charge("", store.Spending{
				Day:        Day(setup.Config, c.At),
				Agent:      setup.Config.DefaultAgent().ID,
				Origin:     origin,
				Model:      c.Model,
				Background: true,
				Calls:      c.Calls,
				Usage:      c.Usage,
				Cost:       c.Cost,
			})
		})
	}
	return meter.With(ctx, &meter.Payer{Meter: &e.budget.meter, Price: setup.Models.Cost, RecordAhead: record,
		Ceilings: func() ([]meter.Ceiling, error) { return e.dailyCeilings(e.Store.Reader, chat.Address{}, true) },
		Record: func(c meter.Charge) {
			if err := record(c); err != nil {
				e.Log.Error("spending not stored", zap.Error(err))
			}
		}})
}

// pay makes the run pay for every call that is made with its context, those of tools included.
func (a *active) pay() {
	guest := guestOf(a.As)
	a.payer = meter.Payer{
		Meter:      &a.engine.budget.meter,
		Price:      a.Setup.Models.Cost,
		Record:     a.note,
		MayUsePlan: func() error { return a.As.MayUsePlan(a.Setup.Config, a.DB, a.Background) },
		Ceilings: func() ([]meter.Ceiling, error) {
			ceilings, err := a.engine.dailyCeilings(a.DB, guest, a.Background)
			if a.turn != nil {
				ceilings = append(ceilings, a.turn.ceiling())
			}
			return ceilings, err
		},
	}
	if a.Background { // Nobody is waiting for its answer, so it can afford a commit before each call.
		a.payer.RecordAhead = func(c meter.Charge) error {
			a.note(c)
			return a.engine.Store.Write(a.bill)
		}
	}
}

// metered has the run's model keep to the ceilings of a chat turn, and notes its density.
func (a *active) metered(model llm.Model) llm.Model {
	if a.turn != nil {
		model = a.turn.limit(model)
	}
	return &meteredModel{a, model}
}

type meteredModel struct {
	run  *active
	next llm.Model
}

func (m *meteredModel) Generate(ctx context.Context, req llm.Request) (reply llm.Reply, err error) {
	ctx, done := m.run.noteRetries(ctx)
	defer done()
	for err = meter.ErrOutgrown; errors.Is(err, meter.ErrOutgrown); {
		reply, err = m.next.Generate(ctx, req)
	}
	if err == nil {
		m.run.mu.Lock()
		m.run.density = float64(reply.Usage.Total()-reply.Usage.Output) / float64(max(req.EstimateTokens(), 1))
		m.run.mu.Unlock()
	}
	return reply, err
}

// note keeps a charge for the run's next write, which saves it a commit of its own.
func (a *active) note(c meter.Charge) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.unbilled = append(a.unbilled, c)
}

// bill stores the charges that have been noted.
func (a *active) bill(tx *store.Tx) error {
	_, err := a.billed(tx)
	return err
}

// billed is bill for a write that may yet fail, and then has to note the charges again.
func (a *active) billed(tx *store.Tx) ([]meter.Charge, error) {
	a.mu.Lock()
	charges := a.unbilled
	a.unbilled = nil
	a.mu.Unlock()
	for _, c := range charges {
		if err := tx.Charge(a.ID, a.spending(c)); err != nil {
			return charges, err
		}
	}
	return charges, nil
}

func (a *active) spending(c meter.Charge) store.Spending {
	guest := guestOf(a.As)
	return store.Spending{
		Day:        Day(a.Setup.Config, c.At),
		Agent:      a.Agent,
		Origin:     a.spendsAs,
		Model:      c.Model,
		Background: a.Background && guest == chat.Address{},
		Guest:      guest,
		Calls:      c.Calls,
		Usage:      c.Usage,
		Cost:       c.Cost,
	}
}

// unbilledOn returns a day's charges that wait for their runs' next writes. Within a write, they are exactly what
// the stored sums lack.
func (e *Engine) unbilledOn(day string) (sums []store.Spending) {
	for _, a := range e.executing() {
		a.mu.Lock()
		for _, c := range a.unbilled {
			if sum := a.spending(c); sum.Day == day {
				sums = append(sums, sum)
			}
		}
		a.mu.Unlock()
	}
	return sums
}

// billRest stores what no write of the run has, such as a call that the daemon's stop broke off.
func (a *active) billRest() {
	a.mu.Lock()
	due := len(a.unbilled) > 0
	a.mu.Unlock()
	if !due {
		return
	}
	if err := a.engine.Store.Write(a.bill); err != nil {
		a.Log.Error("spending not stored", zap.String("run", a.ID), zap.Error(err))
	}
}
