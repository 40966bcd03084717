package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"sync"

	"go.uber.org/zap"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/channel/outbox"
	"github.com/vigil/vigil/internal/model"
	"github.com/vigil/vigil/internal/model/meter"
	"github.com/vigil/vigil/internal/routine"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/tool"
	"github.com/vigil/vigil/pkg/agent"
	"github.com/vigil/vigil/pkg/llm"
)

var (
	errEnded  = errors.New("the run was stopped")
	errNotDue = errors.New("the run has ended or was parked since it was dispatched")
)

// active is a run while it executes. Other packages have a Builder, a Handle or a Conversation of it.
type active struct {
	Facts
	onDemand tool.OnDemand

	engine    *Engine
	loop      agent.Run
	footnotes []string
	exposure  exposure
	clock     clock
	payer     meter.Payer
	// spendsAs is the origin of its charges.
	spendsAs string
	// turn is nil for background work.
	turn           *turnLimits
	progress       *outbox.Progress
	unfollow       func()
	parking        parking
	parkedChildren parkedChildren
	// answer is the final reply, until conclude stores it.
	answer *llm.Reply
	// inputCommit is that of the latest input.
	inputCommit store.Commit
	// probing and offline are set for a Probe.
	probing, offline bool
	// earlierSteps is how many the run had taken before it was continued.
	earlierSteps int

	mu sync.Mutex
	// density is what Conversation.Density returns.
	density float64
	// unbilled holds model calls until the run's next write.
	unbilled []meter.Charge
}

// execute takes a run to its end, or leaves it open if it has to wait for a person, loses a right, or the daemon
// stops first.
func (e *Engine) execute(ctx context.Context, id string, onEvent func(agent.Event)) {
	a := &active{Facts: Facts{Setup: e.Setup(), DB: e.Store.Reader, Log: e.Log}, engine: e, unfollow: func() {}}
	a.turn, _ = ctx.Value(turnKey{}).(*turnLimits)
	ctx = meter.With(ctx, &a.payer)
	defer e.prepared.Delete(id)
	defer a.billRest()
	err := routine.Catch(func() error {
		if err := a.admit(ctx, id, onEvent); err != nil {
			return err
		}
		return a.work(context.WithValue(ctx, turnKey{}, a.turn))
	})
	a.clock.stop()
	a.logPanic(err)
	if errors.Is(err, ErrParked) {
		if a.Props.Awaited() { // It stays open, and its parent executes it again when the turn is back.
			err = a.Write(func(*store.Tx) error { return nil })
		} else {
			err = a.Write(a.park)
		}
	}
	if err != nil && !errors.Is(err, errNotDue) && narrowed(ctx) {
		err = a.Write(a.startOver)
	}
	if err != nil && !errors.Is(err, errNotDue) && e.serving.Err() == nil {
		err = e.Store.Write(func(tx *store.Tx) error {
			_, advanceErr := a.advance(tx)
			return errors.Join(advanceErr, e.fail(tx, id, err))
		})
		if err != nil {
			e.giveUp(fmt.Errorf("end run %s: %w", id, err))
		}
	}
	a.unfollow()
}

// logPanic keeps the stack of an error that was a panic.
func (a *active) logPanic(err error) {
	if caught, ok := errors.AsType[*routine.PanicError](err); ok {
		a.Log.Error("panic", zap.String("run", a.ID), zap.String("value", fmt.Sprint(caught.Value)),
			zap.String("stack", caught.Stack))
	}
}

// admit has the run set up, once it is its turn. It returns errEnded or errNotDue if there is nothing left to do.
func (a *active) admit(ctx context.Context, id string, onEvent func(agent.Event)) (err error) {
	routine.Aside(func() { a.Run, err = a.engine.Store.Run(id) })
	if err != nil {
		return err
	}
	a.Props = PropsOf(a.Kind)
	if !a.Open() || a.Status == store.Waiting {
		return errNotDue
	}
	if a.Props.InChat() {
		a.progress, a.unfollow = a.engine.Outbox.Follow(a.Address, id)
	} else if a.Background {
		a.engine.settingUp <- struct{}{}
		defer func() { <-a.engine.settingUp }()
	}
	routine.Aside(func() { err = a.setUp(ctx, onEvent) })
	return err
}

// setUp makes the run ready for its loop.
func (a *active) setUp(ctx context.Context, onEvent func(agent.Event)) (err error) {
	a.loop = agent.Run{ID: a.ID, ParentID: a.Parent, Journal: journal{a}, OnEvent: a.publisher(onEvent)}
	if err := a.prepare(); err != nil {
		return err
	}
	a.clock.past = a.Worked
	a.clock.start()
	if a.Props.NoInput {
		return a.begin()
	}
	// A resumed run first finishes the step that was cut off. For a new one, taking
	// its input marks it as running, before anything that could crash the daemon.
	if len(a.loop.Transcript) == 0 {
		if a.loop.Transcript, err = a.loop.Journal.Input(ctx); err != nil {
			return err
		}
	}
	if len(a.loop.Transcript) == 0 { // Nothing was readable, and the sender knows.
		return cmp.Or(a.Write(func(tx *store.Tx) error { return a.engine.end(tx, a.Run, store.Done, "") }), errEnded)
	}
	if !a.Props.Loop { // It has no tools, and need not wait for MCP servers.
		return nil
	}
	return a.equip(ctx)
}

// work returns nil once the run's answer is stored.
func (a *active) work(ctx context.Context) error {
	if !a.Background {
		ctx = model.Attended(ctx)
	}
	if !a.Props.Loop {
		return a.doWork(ctx)
	}
	for ended := false; !ended; {
		out, err := a.loop.Execute(ctx)
		if err != nil {
			return err
		}
		if ended, err = a.conclude(out); err != nil {
			return err
		}
	}
	return nil
}

// prepare works out the run's rights and model under today's config, and loads what it has done so far.
func (a *active) prepare() (err error) {
	e := a.engine
	if a.As, err = access.Restore(a.Setup.Config, e.Store.Reader, a.Rights, a.Address); err != nil {
		return err
	}
	e.prepared.Store(a.ID, a)
	e.interruptIfNarrowed(a.ID, a, everything)
	if err := os.MkdirAll(a.As.Grant.Workspace, 0o700); err != nil {
		return fmt.Errorf("create the workspace: %w", err)
	}
	a.Sandbox = e.policy.Sandbox(a.Setup, a.As, a.Run)
	a.Files = a.Sandbox.Files(a.As.Grant)
	if a.Model, err = a.chooseModel(); err != nil {
		return err
	}
	if a.spendsAs, err = spendingOrigin(a.DB, a.Run); err != nil {
		return err
	}
	a.pay()
	if err := a.limitTurn(); err != nil {
		return err
	}
	a.Model.Model = a.metered(a.Model.Model)
	if !a.Props.InChat() {
		limit := a.As.Grant.ChildTimeout
		a.clock.limit = limit
		a.clock.expire = func() {
			timeout := fmt.Errorf("it timed out after working for %s (subagents.timeout)", limit)
			e.cancel(a.ID, because(store.TimedOut, timeout))
		}
	}
	return a.load()
}

func (a *active) chooseModel() (model.Model, error) {
	name := cmp.Or(a.Rights.Model, a.As.Agent.Model)
	if a.Props.Explorer {
		name = a.As.Agent.ExplorerModel
	}
	if a.Props.InChat() {
		state, err := a.engine.Store.Chat(a.Address)
		if chosen, ok := a.Setup.Models.Get(state.Model); ok || err != nil {
			return chosen, err
		}
	}
	model, ok := a.Setup.Models.Get(name)
	if !ok {
		return model, fmt.Errorf("there is no model %q in config.json", name)
	}
	return model, nil
}
