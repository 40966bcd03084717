package run

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/vigil/vigil/internal/model/meter"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/agent"
	"github.com/vigil/vigil/pkg/llm"
)

var (
	errTurnTokens = errors.New("the turn has reached its limit of tokens (budget.turn_tokens)")
	errTurnTime   = errors.New("the turn has reached its limit of time (budget.turn_time)")
)

var ceilingKind = RequestKind{
	Name:    "ceiling",
	Buttons: []Button{{Label: "Go on", Command: "allow"}, {Label: "Stop", Command: "deny"}},
}

// effort is how much a turn has used.
type effort struct {
	Tokens int64         `json:"tokens"`
	Worked time.Duration `json:"worked"`
}

// turnLimits limit the tokens and time of a chat turn, together with the children that it waits for.
type turnLimits struct {
	turn    *active
	account *meter.Account

	// asking is held while an owner is asked, which takes a write.
	asking sync.Mutex
	mu     sync.Mutex
	// extensions counts the times that an owner has let the turn go on, and from is where it stood at the latest.
	extensions int
	from       effort
}

type turnKey struct{}

// limitTurn gives a run in a chat its limits. An awaited child has its parent's already.
func (a *active) limitTurn() (err error) {
	if !a.Props.InChat() {
		return nil
	}
	var spent meter.Amount
	if a.Usage.Total() > 0 {
		spent.Tokens, err = a.DB.TurnTokens(a.ID)
	}
	a.turn = &turnLimits{turn: a, account: meter.NewAccount(spent)}
	return err
}

// current returns how far the turn may go, and how often that has been extended.
func (t *turnLimits) current() (limit effort, extensions int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	budget := t.turn.Setup.Config.Budget
	limit.Tokens = t.from.Tokens + min(budget.TurnTokens, 1<<62)
	limit.Worked = t.from.Worked + min(budget.TurnTime, 1<<62)
	return limit, t.extensions
}

func (t *turnLimits) ceiling() meter.Ceiling {
	limit, _ := t.current()
	return meter.Ceiling{Account: t.account, Tokens: limit.Tokens, Err: errTurnTokens}
}

func (t *turnLimits) limit(model llm.Model) llm.Model {
	return llm.ModelFunc(func(ctx context.Context, req llm.Request) (llm.Reply, error) {
		return t.generate(ctx, model, req)
	})
}

// generate makes a call within the limits, and asks an owner when one is reached.
// It ends a call when the time is up, so that a model which never finishes cannot hold a chat.
func (t *turnLimits) generate(ctx context.Context, model llm.Model, req llm.Request) (llm.Reply, error) {
	for {
		limit, extensions := t.current()
		limited, cancel := context.WithTimeoutCause(ctx, limit.Worked-t.turn.clock.worked(), errTurnTime)
		reply, err := model.Generate(limited, req)
		if err != nil && limited.Err() != nil {
			err = context.Cause(limited)
		}
		cancel()
		if !errors.Is(err, errTurnTokens) && !errors.Is(err, errTurnTime) {
			return reply, err
		}
		if err := t.extend(extensions, err); err != nil {
			return llm.Reply{}, err
		}
	}
}

// extend returns nil once the limits are beyond those that were reached. The turn and all its children share
// one request. A turn that is resumed starts from its first limits, and passes through the answers that are
// stored.
func (t *turnLimits) extend(extensions int, reached error) error {
	t.asking.Lock()
	defer t.asking.Unlock()
	if _, now := t.current(); now > extensions {
		return nil
	}
	a := t.turn
	used := effort{a.engine.budget.meter.Spent(t.account).Tokens, a.clock.worked()}
	details, _ := json.Marshal(used)
	title := fmt.Sprintf("The answer to “%s” (run %s, for %s) has used %d tokens in %s and is not done. Go on?",
		a.Label, a.ID, a.As.User, used.Tokens, used.Worked.Round(time.Second))
	request, err := a.Ask(store.Request{
		Kind:    ceilingKind.Name,
		Key:     fmt.Sprint("extension ", extensions+1),
		Details: details,
		Title:   title,
		Reason:  fmt.Sprintf("Asked because %s. Going on allows as much again.", reached),
	})
	if err != nil {
		return err
	}
	if request.Verdict != store.Allowed {
		return fmt.Errorf("%w, and no owner let it go on", reached)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.extensions++
	return json.Unmarshal(request.Details, &t.from)
}

// parkedChildren holds the keys of the calls whose awaited children wait with their turn.
type parkedChildren struct{ calls sync.Map }

// middleware leaves a call open if its child is parked, whatever the tool returned.
// When the turn is resumed, the call is made again and finds the same child.
func (p *parkedChildren) middleware() agent.Middleware {
	return agent.Middleware{Tool: func(next agent.ToolFunc) agent.ToolFunc {
		return func(ctx context.Context, call agent.Invocation) (agent.Result, error) {
			result, err := next(ctx, call)
			if _, parked := p.calls.Load(call.Key()); parked {
				return agent.Result{}, ErrParked
			}
			return result, err
		}
	}}
}
