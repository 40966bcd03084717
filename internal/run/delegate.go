package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.uber.org/zap"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/sandbox"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/pkg/agent"
	"github.com/vigil/vigil/pkg/chat"
	"github.com/vigil/vigil/pkg/subagent"
)

func (a *active) offerDelegation(b *Builder) {
	if b.Listing && refuseChild(a.As.Grant, a.Depth, 0) != nil { // Every call would be refused.
		return
	}
	cfg := a.Setup.Config
	var targets []subagent.Type
	for _, id := range a.As.AllowedTargets(cfg) {
		entry, _ := cfg.Agent(id)
		if id == access.Self {
			targets = append(targets, subagent.Type{Name: id, Description: "a copy of you"})
		} else if id != a.As.Agent.ID || !a.As.Grant.Agents.Has(access.Self) {
			targets = append(targets, subagent.Type{Name: id, Description: entry.Description})
		}
	}
	types := slices.Clone(targets)
	if _, configured := cfg.Agent(subagent.GeneralPurpose); !configured && a.As.Grant.Agents.Has(access.Self) {
		types[0].Name = subagent.GeneralPurpose
	}
	// With no choice to make, a list would only lengthen each request.
	if len(targets) == 1 && targets[0].Name == access.Self {
		types = nil
	}
	spawn := subagent.SpawnTool(targets, a.spawn)
	spawn.Forms = spawnForms(a.Props)
	awaited := subagent.Tool(types, a.runSubagent, subagent.Events{Map: briefEvent})
	awaited.Forms = subagentForms
	b.Offer(spawn, awaited)
	if tools := a.As.Grant.Tools; tools.Has("read_file") && tools.Has("grep") {
		explore := subagent.TaskTool(a.runExplorer)
		explore.Forms = taskForms
		b.offerRare("file explorers", explore)
	}
}

// briefEvent keeps an outline of a child in its parent's result. The whole is in the child's own steps.
func briefEvent(e agent.Event) (any, bool) {
	e.Text = clip.Line(e.Text, 200)
	e.Args = nil
	e.Details = nil
	return e, e.Type != agent.TextDelta && e.Type != agent.TextReset
}

// spawn stores the child in the same commit as the call's result.
func (a *active) spawn(_ context.Context, child subagent.Child) (agent.Result, error) {
	as, err := childOf(a.Setup.Config, a.As, store.Spawn, cmp.Or(strings.TrimSpace(child.Type), access.Self))
	if err != nil {
		return agent.Result{}, err
	}
	return agent.Result{Effect: Effect(func(tx *store.Tx, result *agent.Result) error {
		refusal, err := a.engine.checkBudget(tx, a.As)
		if refusal != nil {
			*result = agent.Failure(&access.RefusalError{Rule: "budget", Reason: refusal.Error()})
		}
		if refusal != nil || err != nil {
			return err
		}
		run, err := a.startChild(tx, store.Spawn, as, child)
		result.Text = fmt.Sprintf("Spawned run %s. It will report to the user itself, so do not start it again.",
			run.ID)
		return err
	})}, nil
}

// childOf returns the identity that a parent's child of some kind gets, or why the target is refused.
func childOf(cfg *config.Config, parent access.Identity, kind store.Kind, target string) (access.Identity, error) {
	as, err := parent.Delegate(cfg, target)
	if PropsOf(kind).Awaited() {
		as.Grant = as.Grant.Without(subagent.ParentOnlyTools()...)
	}
	return as, err
}

// refuseChild says which limit forbids a child to a run at some depth, in a tree with so many children already.
// It returns nil if none does.
func refuseChild(limits sandbox.Grant, depth, children int) *access.RefusalError {
	switch {
	case depth >= limits.MaxDepth:
		return &access.RefusalError{Rule: "subagents.max_depth",
			Reason: fmt.Sprintf("children may nest only %d deep; do the work yourself", limits.MaxDepth)}
	case children >= limits.MaxPerTree:
		reason := fmt.Sprintf("this task has started its %d children already; do the work yourself", limits.MaxPerTree)
		return &access.RefusalError{Rule: "subagents.max_per_tree", Reason: reason}
	}
	return nil
}

func (a *active) startChild(
	tx *store.Tx, kind store.Kind, as access.Identity, child subagent.Child,
) (store.Run, error) {
	census, err := tx.Census(a.Root)
	if err != nil {
		return store.Run{}, err
	}
	if refusal := refuseChild(a.As.Grant, a.Depth, census.Children); refusal != nil {
		return store.Run{}, refusal
	}
	return a.engine.Start(tx, Spec{
		Kind:     kind,
		As:       as,
		Label:    child.Label,
		Input:    chat.Incoming{Text: child.Prompt},
		Exposure: a.ExposedBy(),
		parent:   a.Run,
		call:     a.childKey(child.Key),
	})
}

func (a *active) runSubagent(ctx context.Context, child subagent.Child) (agent.Outcome, error) {
	cfg, target := a.Setup.Config, access.Self
	for _, id := range []string{subagent.GeneralPurpose, strings.TrimSpace(child.Type)} {
		if _, known := cfg.Agent(id); known || id == access.Self {
			target = id
		}
	}
	as, err := childOf(cfg, a.As, store.Subagent, target)
	if err != nil {
		return agent.Outcome{}, err
	}
	run, err := a.await(ctx, store.Subagent, as, child)
	return agent.Outcome{Text: run.Result, Steps: run.Steps, OutOfSteps: run.Steps >= as.Agent.MaxSteps}, err
}

func (a *active) runExplorer(ctx context.Context, child subagent.Child) (agent.Outcome, error) {
	as := a.As
	as.Grant.Tools = sandbox.NamesOf("read_file", "grep").Intersect(as.Grant.Tools)
	as.Grant.ChildTools, as.Grant.SharedTools = sandbox.Names{}, sandbox.Names{}
	run, err := a.await(ctx, store.Explore, as, child)
	a.engine.Log.Info("explorer ended", zap.String("run", run.ID), zap.Int("steps", run.Steps),
		zap.Int("text_length", len(run.Result)), zap.Error(err))
	return agent.Outcome{Text: run.Result, Steps: run.Steps}, err
}

// await executes a child on the caller's goroutine. After a crash it finds the child again, and one that has
// ended does not run twice.
func (a *active) await(
	ctx context.Context, kind store.Kind, as access.Identity, child subagent.Child,
) (run store.Run, err error) {
	e := a.engine
	run, err = e.Store.Child(a.Run, a.childKey(child.Key))
	if errors.Is(err, store.ErrNotFound) {
		err = a.Write(func(tx *store.Tx) (err error) {
			run, err = a.startChild(tx, kind, as, child)
			return err
		})
	}
	if err != nil {
		return store.Run{}, err
	}
	for again := true; again; {
		childCtx, release, _ := e.claim(ctx, run.ID)
		e.execute(childCtx, run.ID, child.OnEvent)
		again = narrowed(childCtx) && ctx.Err() == nil // Only the child has lost a right.
		release()
	}
	run, err = e.Store.Run(run.ID)
	a.Expose(run.Exposure)
	if err != nil || run.Status == store.Done {
		return run, err
	}
	if run.Open() && a.turn != nil && a.turn.turn.parking.awaited() != "" {
		a.parkedChildren.calls.Store(agent.InvocationFrom(ctx).Key(), true)
		return store.Run{ID: run.ID}, ErrParked
	}
	if run.Status == store.Failed {
		return store.Run{ID: run.ID, Steps: run.Steps}, errors.New(run.Result)
	}
	return store.Run{ID: run.ID, Steps: run.Steps}, errEnded
}
