// Package meter counts what calls to a provider cost, and holds them to ceilings.
//
// Whoever pays puts a Payer in the context. Whoever sends a request calls Begin before each attempt,
// beneath any retry or fallback, and ends the Attempt when it knows how that went.
//
// An attempt reserves the most that it can cost, and begins only while what is spent and what the others
// have reserved is below each of its ceilings. So however many run at once, at most one call passes a ceiling.
package meter

import (
	"context"
	"sync"
	"time"

	"github.com/vigil/vigil/pkg/llm"
)

// Amount is spending in tokens and in money.
type Amount struct {
	Tokens int64
	Cost   float64
}

// Plus returns the sum of two amounts.
func (a Amount) Plus(b Amount) Amount { return Amount{a.Tokens + b.Tokens, a.Cost + b.Cost} }

func (a Amount) minus(b Amount) Amount { return Amount{a.Tokens - b.Tokens, a.Cost - b.Cost} }

// Account is spending that is limited together, such as one guest's in one day. It belongs to one Meter.
type Account struct {
	spent, reserved Amount
	underWay        int
}

// NewAccount returns an Account that starts with some spending.
func NewAccount(spent Amount) *Account { return &Account{spent: spent} }

// Ceiling is the most that may be spent from an Account.
type Ceiling struct {
	Account *Account
	Tokens  int64
	// Cost is nil if money is not limited.
	Cost *float64
	// Err is what a call fails with once the ceiling is reached.
	Err error
}

func (c Ceiling) reachedBy(a Amount) bool {
	return a.Tokens >= c.Tokens || c.Cost != nil && a.Cost >= *c.Cost
}

// Charge is an entry in a Payer's books. One that corrects an earlier entry may be negative.
type Charge struct {
	// At is when the attempt began.
	At    time.Time
	Model string
	Calls int
	Usage llm.Usage
	Cost  float64
}

// Payer says who pays for the calls that are made with a context.
type Payer struct {
	Meter *Meter
	// Ceilings returns those in force now. It is asked again whenever an attempt has had to wait.
	Ceilings func() ([]Ceiling, error)
	Price    func(model string, usage llm.Usage) float64
	// Record receives the cost of an attempt that has ended.
	Record func(Charge)
	// RecordAhead, if set, stores an attempt's estimated input before it is sent, so that a crash cannot hide it.
	// Record then receives only the difference.
	RecordAhead func(Charge) error
	// MayUsePlan says whether a subscription may pay for the work. If it is nil, none may.
	MayUsePlan func() error
}

type payerKey struct{}

// With returns a context whose calls p pays for.
func With(ctx context.Context, p *Payer) context.Context {
	return context.WithValue(ctx, payerKey{}, p)
}

// Meter shares Accounts among concurrent attempts. Its zero value is ready for use.
type Meter struct {
	mu     sync.Mutex
	models map[string]*history
	// ended is closed when an attempt ends, if another is waiting for room.
	ended chan struct{}
}

// Spent returns the cost of an Account's attempts that have ended.
func (m *Meter) Spent(a *Account) Amount {
	m.mu.Lock()
	defer m.mu.Unlock()
	return a.spent
}

// Check returns the Err of the first ceiling that has been reached.
func (m *Meter) Check(ceilings ...Ceiling) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	return reached(ceilings)
}

func reached(ceilings []Ceiling) error {
	for _, c := range ceilings {
		if c.reachedBy(c.Account.spent) {
			return c.Err
		}
	}
	return nil
}

// hasRoom reports whether no ceiling would be reached if all the attempts under way cost what they have reserved.
// own is the caller's reservation, which is not counted.
func hasRoom(ceilings []Ceiling, own Amount) bool {
	for _, c := range ceilings {
		if c.reachedBy(c.Account.spent.Plus(c.Account.reserved.minus(own))) {
			return false
		}
	}
	return true
}

func (m *Meter) history(model string) *history {
	if m.models == nil {
		m.models = map[string]*history{}
	}
	if m.models[model] == nil {
		m.models[model] = &history{}
	}
	return m.models[model]
}
