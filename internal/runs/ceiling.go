package runs

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/vigil/vigil/internal/meter"
	"github.com/vigil/vigil/pkg/llm"
)

var (
	errTurnTokens = errors.New("the turn has reached its limit of tokens (budget.turn_tokens)")
	errTurnTime   = errors.New("the turn has reached its limit of time (budget.turn_time)")
)

// turnLimits hold a chat turn, together with the children that it waits for.
type turnLimits struct {
	account *meter.Account
	clock   *clock

	mu     sync.Mutex
	tokens int64
	time   time.Duration
}

type turnKey struct{}

func (t *turnLimits) ceiling() meter.Ceiling {
	t.mu.Lock()
	defer t.mu.Unlock()
	return meter.Ceiling{Account: t.account, Tokens: t.tokens, Err: errTurnTokens}
}

func (t *turnLimits) timeLeft() time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.time - t.clock.worked()
}

// limitTurn gives a run in a chat its limits. An awaited child has its parent's already.
func (a *Active) limitTurn() (err error) {
	if !a.Kind.InChat() {
		return nil
	}
	var spent meter.Amount
	if a.Usage.Total() > 0 {
		spent.Tokens, err = a.DB.TurnTokens(a.ID)
	}
	limits := a.Setup.Config.Budget
	a.turn = &turnLimits{account: meter.NewAccount(spent), clock: &a.clock, tokens: limits.TurnTokens, time: limits.TurnTime}
	return err
}

// generateWithinTurn ends a call when the turn's time is up, so that a model which never finishes cannot hold a chat.
func (a *Active) generateWithinTurn(ctx context.Context, model llm.Model, req llm.Request) (llm.Reply, error) {
	if a.turn == nil {
		return model.Generate(ctx, req)
	}
	limited, cancel := context.WithTimeoutCause(ctx, a.turn.timeLeft(), errTurnTime)
	defer cancel()
	reply, err := model.Generate(limited, req)
	if err != nil && limited.Err() != nil {
		err = context.Cause(limited)
	}
	if a.Kind.InChat() && (errors.Is(err, errTurnTokens) || errors.Is(err, errTurnTime)) {
		err = fmt.Errorf(`%w. Say "go on" if there is more to do`, err)
	}
	return reply, err
}
