package meter

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/vigil/vigil/pkg/llm"
)

// ErrOutgrown ends a reply that has passed its reservation while others hold the rest of the ceiling.
// The call can be made again: it then reserves more, and waits for room.
var ErrOutgrown = errors.New("the reply grew longer than the budget had room for")

// Call describes a request that is about to be sent.
type Call struct {
	// Model is the configured name, which has the price.
	Model string
	// Input is the request's estimated tokens.
	Input int64
	// MaxOutput is the limit that the request sets on its reply, or zero.
	MaxOutput int64
}

// Attempt is one request to a provider. It is for one goroutine, and the first of Done, Broke and Refused ends it.
type Attempt struct {
	call     Call
	payer    *Payer
	ceilings []Ceiling
	// known is the model's history as it stood at the start.
	known    history
	worst    llm.Usage
	reserved Amount
	streamed int64
	outgrown bool
	// recorded is what RecordAhead was given.
	recorded Charge
	ended    bool
}

// nobody pays for the calls of a context that has no Payer, such as those of `vigil doctor`.
func nobody() *Payer {
	return &Payer{Meter: &Meter{}, Ceilings: func() ([]Ceiling, error) { return nil, nil },
		Price: func(string, llm.Usage) float64 { return 0 }, Record: func(Charge) {}}
}

// Begin waits until the context's Payer has room for a call. It fails with a ceiling's Err once that is reached.
func Begin(ctx context.Context, call Call) (*Attempt, error) {
	payer, ok := ctx.Value(payerKey{}).(*Payer)
	if !ok {
		payer = nobody()
	}
	a := &Attempt{call: call, payer: payer}
	for {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		retry, err := a.reserve()
		if err != nil {
			return nil, err
		}
		if retry == nil {
			break
		}
		select {
		case <-retry:
		case <-ctx.Done():
		}
	}
	if payer.RecordAhead != nil {
		ahead := a.charge(1, llm.Usage{Input: a.known.scale(call.Input)})
		if err := payer.RecordAhead(ahead); err != nil {
			a.Refused()
			return nil, err
		}
		a.recorded = ahead
	}
	return a, nil
}

// reserve returns a channel to wait on if there is no room yet.
func (a *Attempt) reserve() (retry <-chan struct{}, err error) {
	a.recorded.At = time.Now()
	if a.ceilings, err = a.payer.Ceilings(); err != nil {
		return nil, err
	}
	m := a.payer.Meter
	m.mu.Lock()
	defer m.mu.Unlock()
	if err := reached(a.ceilings); err != nil {
		return nil, err
	}
	if !hasRoom(a.ceilings, Amount{}) {
		if m.ended == nil {
			m.ended = make(chan struct{})
		}
		return m.ended, nil
	}
	a.known = *m.history(a.call.Model)
	a.hold(a.known.worst(a.call))
	for _, c := range a.ceilings {
		c.Account.underWay++
	}
	return nil, nil
}

// hold changes the reservation. It needs the Meter's lock.
func (a *Attempt) hold(worst llm.Usage) {
	wanted := Amount{worst.Total(), a.payer.Price(a.call.Model, worst)}
	for _, c := range a.ceilings {
		c.Account.reserved = c.Account.reserved.Plus(wanted.minus(a.reserved))
	}
	a.worst, a.reserved = worst, wanted
}

// Streamed notes the estimated tokens of the reply so far. After an error, which is ErrOutgrown, the caller hangs up.
func (a *Attempt) Streamed(tokens int64) error {
	a.streamed = tokens
	if output := a.known.scale(tokens); output > a.worst.Output && !a.outgrown && !a.ended {
		m := a.payer.Meter
		m.mu.Lock()
		defer m.mu.Unlock()
		a.outgrown = !hasRoom(a.ceilings, a.reserved)
		if a.outgrown {
			h := m.history(a.call.Model)
			h.longest = max(h.longest, 2*output)
		} else {
			a.hold(llm.Usage{Input: a.worst.Input, Output: 2 * output})
		}
	}
	if a.outgrown {
		return ErrOutgrown
	}
	return nil
}

// Done ends an attempt whose reply is complete. It returns what was charged: the provider's figures,
// with estimates for those that are missing or absurd.
func (a *Attempt) Done(reported llm.Usage) llm.Usage {
	reported = believable(reported)
	m := a.payer.Meter
	m.mu.Lock()
	m.history(a.call.Model).learn(a.call, a.streamed, reported)
	m.mu.Unlock()
	usage := a.withInput(reported)
	usage.Output = cmp.Or(usage.Output, a.known.output(a.streamed))
	a.end(1, usage)
	return usage
}

// Broke ends an attempt that the provider may have worked on. What it had reported by then may be nothing.
func (a *Attempt) Broke(reported llm.Usage) {
	usage := a.withInput(believable(reported))
	usage.Output = max(usage.Output, a.known.output(a.streamed))
	a.end(1, usage)
}

// Refused ends an attempt that cost nothing, because the provider turned it down or was not reached.
func (a *Attempt) Refused() { a.end(0, llm.Usage{}) }

func (a *Attempt) withInput(u llm.Usage) llm.Usage {
	if inputOf(u) == 0 {
		u.Input = a.known.scale(a.call.Input)
	}
	return u
}

func (a *Attempt) charge(calls int, u llm.Usage) Charge {
	return Charge{At: a.recorded.At, Model: a.call.Model, Calls: calls, Usage: u, Cost: a.payer.Price(a.call.Model, u)}
}

func (a *Attempt) end(calls int, usage llm.Usage) {
	if a.ended {
		return
	}
	a.ended = true
	c := a.charge(calls, usage)
	spent := Amount{usage.Total(), c.Cost}
	c.Calls -= a.recorded.Calls
	c.Usage.Input -= a.recorded.Usage.Input
	c.Cost -= a.recorded.Cost
	if c.Calls != 0 || c.Usage != (llm.Usage{}) {
		a.payer.Record(c)
	}

	m := a.payer.Meter
	m.mu.Lock()
	defer m.mu.Unlock()
	a.hold(llm.Usage{})
	for _, c := range a.ceilings {
		c.Account.spent = c.Account.spent.Plus(spent)
		c.Account.underWay--
		if c.Account.underWay == 0 {
			// A remainder from rounding could keep the next call waiting, with no attempt left to wake it.
			c.Account.reserved = Amount{}
		}
	}
	if m.ended != nil {
		close(m.ended)
		m.ended = nil
	}
}
