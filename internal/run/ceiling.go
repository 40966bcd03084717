package run

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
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
	Name:     "ceiling",
	Buttons:  []Button{{Label: "Go on", Command: "allow"}, {Label: "Stop", Command: "deny"}},
	OnAnswer: keepExtension,
}

// keepExtension makes an owner's "go on" hold for the turns that follow from the one that asked.
func keepExtension(tx *store.Tx, q store.Request) (string, error) {
	if q.Verdict != store.Allowed {
		return "", nil
	}
	turn, err := tx.Run(q.Run)
	if err != nil {
		return "", err
	}
	var used store.Effort
	if err := json.Unmarshal(q.Details, &used); err != nil {
		return "", err
	}
	return "", store.TurnExtensions.Set(tx, turn.Root, used)
}

// turnLimits limit the tokens and time of the answer to a person's message: the turns of one tree, together with
// the children that they wait for, and their voice notes. All else in the tree is background work.
type turnLimits struct {
	turn    *active
	account *meter.Account
	// earlier is the working time of the tree's other turns.
	earlier time.Duration

	// asking is held while an owner is asked, which takes a write.
	asking sync.Mutex
	mu     sync.Mutex
	// extensions counts the times that an owner has let the turn go on, and from is where it stood at the latest.
	extensions int
	from       store.Effort
}

type turnKey struct{}

// limitTurn gives a run in a chat its limits. An awaited child has its parent's already.
func (a *active) limitTurn() error {
	if !a.Props.InChat() {
		return nil
	}
	return a.takeUpLimits()
}

// takeUpLimits gives a run the limits of its tree's answer, with what the store says has been used of them.
func (a *active) takeUpLimits() error {
	a.turn = &turnLimits{turn: a, account: meter.NewAccount(meter.Amount{})}
	if a.Parent == "" && a.Usage.Total() == 0 {
		return nil
	}
	used, usedErr := a.DB.TurnEffort(a.Run)
	asked, err := a.DB.RequestsOf(a.ID)
	if err := cmp.Or(usedErr, err); err != nil {
		return err
	}
	a.turn.account = meter.NewAccount(meter.Amount{Tokens: used.Tokens})
	a.turn.earlier = used.Worked
	// A turn that has asked goes by its own answers, so that another's "go on" does not overrule a "stop".
	if !slices.ContainsFunc(asked, func(q store.Request) bool { return q.Kind == ceilingKind.Name }) {
		a.turn.from, err = store.TurnExtensions.Get(a.DB, a.Root)
	}
	return err
}

func (t *turnLimits) worked() time.Duration { return t.earlier + t.turn.clock.worked() }

// current returns how far the turn may go, and how often that has been extended.
func (t *turnLimits) current() (limit store.Effort, extensions int) {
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
		limited, cancel := context.WithTimeoutCause(ctx, limit.Worked-t.worked(), errTurnTime)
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
	used := store.Effort{Tokens: a.engine.budget.meter.Spent(t.account).Tokens, Worked: t.worked()}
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
