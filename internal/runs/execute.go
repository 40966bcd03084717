package runs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"go.uber.org/zap"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/models"
	"github.com/vigil/vigil/internal/outbox"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/agent"
	"github.com/vigil/vigil/pkg/sandbox"
	"github.com/vigil/vigil/pkg/subagent"
)

var errEnded = errors.New("the run was stopped")

// Active is a run while it executes.
type Active struct {
	// Run is the record as it stood when execution began.
	store.Run
	Engine *Engine
	Setup  *Setup
	// As holds the rights in force: the stored ones, narrowed by today's config.
	As    access.Identity
	Files *sandbox.Files
	// Model counts its calls against the run and the budget.
	Model models.Model
	// Density is how many tokens the provider counted in Model's latest call, for each that was estimated.
	Density float64
	// Loop is what Features fill in.
	Loop agent.Run

	clock    clock
	progress *outbox.Progress
	unfollow func()
	// asking lets one call at a time wait for approval.
	asking sync.Mutex
	mu     sync.Mutex
	// unbilled holds model calls until the run's next write.
	unbilled []charge
}

// Offer gives the run those of the tools that its grant allows.
func (a *Active) Offer(tools ...agent.Tool) {
	for _, tool := range tools {
		if a.As.Grant.Tools.Has(tool.Name) {
			a.Loop.Agent.Tools = append(a.Loop.Agent.Tools, tool)
		}
	}
}

// Instruct adds a section to the system prompt. It has to be the same from turn to turn, for providers' caches to hit.
func (a *Active) Instruct(section string) {
	if section = strings.TrimSpace(section); section != "" {
		a.Loop.Agent.System = strings.TrimSpace(a.Loop.Agent.System + "\n\n" + a.Engine.Secrets.Mask(section))
	}
}

// Use adds middleware, inside any that came before.
func (a *Active) Use(m agent.Middleware) {
	a.Loop.Agent.Middleware = append(a.Loop.Agent.Middleware, m)
}

// execute takes a run to its end, or leaves it open if the daemon stops first.
func (e *Engine) execute(ctx context.Context, id string, onEvent func(agent.Event)) {
	a := &Active{Engine: e, Setup: e.Setup(), unfollow: func() {}}
	// Setting up needs a deep stack for a moment. On a goroutine of its own, a thousand waiting runs do not each keep one.
	ready := make(chan error)
	go func() { ready <- a.recovered(func() error { return a.setUp(ctx, id, onEvent) }) }()
	err := <-ready
	if err == nil {
		err = a.recovered(func() error { return a.work(ctx) })
	}
	a.clock.stop()
	if err != nil && e.serving.Err() == nil {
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

// recovered turns a panic into an error, so that it fails its own run only.
func (a *Active) recovered(f func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			a.Engine.Log.Error("run panicked", zap.String("run", a.ID), zap.Any("panic", p), zap.Stack("stack"))
			err = fmt.Errorf("internal error: %v", p)
		}
	}()
	return f()
}

// setUp makes the run ready for its loop. It returns errEnded if there is nothing left to do.
func (a *Active) setUp(ctx context.Context, id string, onEvent func(agent.Event)) (err error) {
	if a.Run, err = a.Engine.Store.Run(id); err != nil {
		return err
	}
	if !a.Open() {
		return errEnded
	}
	if a.Kind.InChat() {
		a.progress, a.unfollow = a.Engine.Outbox.Follow(a.Address, id)
	} else if a.Background {
		a.Engine.settingUp <- struct{}{}
		defer func() { <-a.Engine.settingUp }()
	}
	a.Loop = agent.Run{ID: id, ParentID: a.Parent, Journal: journal{a}, OnEvent: a.publisher(onEvent)}
	if err := a.prepare(); err != nil {
		return err
	}
	a.clock.past = a.Worked
	a.clock.start()
	if a.Kind == store.Compact {
		return a.begin()
	}
	if len(a.Loop.Transcript) > 0 { // Resumed: the loop finishes the step that was cut off before it takes new input.
		return a.equip(ctx)
	}
	// Taking the first input marks the run as running, before anything that could crash the daemon.
	if a.Loop.Transcript, err = a.Loop.Journal.Input(ctx); err != nil {
		return err
	}
	if len(a.Loop.Transcript) == 0 { // Nothing was readable, and the sender knows.
		return cmp.Or(a.Write(func(tx *store.Tx) error { return a.Engine.end(tx, a.Run, store.Done, "") }), errEnded)
	}
	return a.equip(ctx)
}

// work returns nil once the run's answer is stored.
func (a *Active) work(ctx context.Context) error {
	if a.Kind == store.Compact {
		return a.compact(ctx)
	}
	for ended := false; !ended; {
		out, err := a.Loop.Execute(ctx)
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
func (a *Active) prepare() (err error) {
	e := a.Engine
	if a.As, err = access.Restore(a.Setup.Config, e.Store.Reader, a.Rights, a.Address); err != nil {
		return err
	}
	if err := os.MkdirAll(a.As.Grant.Workspace, 0o700); err != nil {
		return fmt.Errorf("create the workspace: %w", err)
	}
	a.Files = a.Setup.Sandbox.Files(a.As.Grant)
	if a.Model, err = a.chooseModel(); err != nil {
		return err
	}
	a.Model.Model = a.metered(a.Model.Model)
	if !a.Kind.InChat() {
		limit := a.As.Grant.ChildTimeout
		a.clock.limit = limit
		a.clock.expire = func() { e.cancel(a.ID, fmt.Errorf("it timed out after working for %s (subagents.timeout)", limit)) }
	}
	steps, err := e.Store.Steps(a.ID)
	a.Loop.Transcript = store.Messages(steps)
	return err
}

func (a *Active) chooseModel() (models.Model, error) {
	name := a.As.Agent.Model
	if a.Kind == store.Task {
		name = a.As.Agent.ExplorerModel
	}
	if a.Kind.InChat() {
		state, err := a.Engine.Store.Chat(a.Address)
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

func (a *Active) equip(ctx context.Context) error {
	a.Loop.Agent = agent.Agent{Name: a.As.Agent.ID, Model: a.Model, MaxSteps: a.As.Agent.MaxSteps}
	if a.Kind == store.Task {
		a.Loop.Agent = subagent.Explorer(a.Model, nil)
	}
	a.Use(masking(a.Engine.Secrets))
	a.Offer(a.messageTool(), a.runsTool())
	a.offerDelegation()
	for _, feature := range a.Setup.Features {
		if err := feature(ctx, a); err != nil {
			return err
		}
	}
	slices.SortFunc(a.Loop.Agent.Tools, func(x, y agent.Tool) int { return cmp.Compare(x.Name, y.Name) })
	return nil
}

func (a *Active) compact(ctx context.Context) error {
	text, err := a.Setup.Compact(ctx, a)
	if err != nil {
		return err
	}
	return a.Write(func(tx *store.Tx) error {
		return errors.Join(a.Engine.Outbox.Send(tx, a.outgoing(text)), a.Engine.end(tx, a.Run, store.Done, text))
	})
}
