package run

import (
	"context"
	"errors"
	"slices"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/tool"
	"github.com/vigil/vigil/pkg/agent"
	"github.com/vigil/vigil/pkg/llm"
)

var (
	errNoCheck = errors.New("a check has to be a call that only reads, and can be made again by itself")
	errChecked = errors.New("the check has been made")
)

// Probe makes read-only calls as a run would, with no model: with its rights, and through the same tools, wrappers
// and gate. It stores nothing, can ask nobody, and its commands cannot write.
type Probe struct{ active *active }

// Probe equips a Probe like a run, which may have ended. If offline is set, its commands have no network.
func (e *Engine) Probe(ctx context.Context, like store.Run, offline bool) (_ *Probe, err error) {
	a := &active{Facts: Facts{Run: like, Setup: e.Setup(), DB: e.Store.Reader, Log: e.Log}, engine: e}
	a.ID += "-check" // What an owner has allowed the run once must not hold for its checks.
	a.probing, a.offline = true, offline
	a.Props = PropsOf(a.Kind)
	a.Props.MayAsk = false
	if a.As, err = access.Restore(a.Setup.Config, a.DB, a.Rights, a.Address); err != nil {
		return nil, err
	}
	a.Sandbox = e.policy.Sandbox(a.Setup, a.As, a.Run)
	a.Files = a.Sandbox.Files(a.As.Grant)
	if a.Model, err = a.chooseModel(); err != nil {
		return nil, err
	}
	return &Probe{a}, a.equip(ctx)
}

// Instructions returns the system prompt that such a run would have now.
func (p *Probe) Instructions() string { return p.active.Instructions() }

// Instructions returns the run's system prompt.
func (a *active) Instructions() string { return a.loop.Agent.System }

// Takes reports whether a call can be a check. A tool that says nothing of itself is not taken to only read.
func (p *Probe) Takes(call llm.Call) bool {
	tools := p.active.loop.Agent.Tools
	i := slices.IndexFunc(tools, func(t agent.Tool) bool { return t.Name == call.Name })
	if i < 0 {
		return false
	}
	traits := tools[i].TraitsOf(call.Args)
	isDeclared := tools[i].Repeatable || tools[i].Traits != nil
	return isDeclared && !traits.Acts() && !traits.Spawns && !traits.Blocks
}

// Call makes one call, for a run that had some exposure when it wrote it. It returns the exposure of the result too.
// The result's Effect is not applied.
func (p *Probe) Call(ctx context.Context, call llm.Call, exposure string) (agent.Result, string) {
	a := p.active
	if !p.Takes(call) {
		return agent.Failure(errNoCheck), exposure
	}
	ctx, release := a.engine.WhileGranted(ctx, a.Setup, a.As)
	defer release()
	a.exposure.restart(exposure)
	call.ID = "check"
	journal := &probeJournal{active: a}
	a.loop.ID, a.loop.Journal = a.ID, journal
	a.loop.Transcript = []llm.Message{{Role: llm.Assistant, Calls: []llm.Call{call}}}
	if _, err := a.loop.Execute(ctx); !errors.Is(err, errChecked) {
		return agent.Failure(err), a.ExposedBy()
	}
	return journal.result, a.ExposedBy()
}

// probeJournal keeps one result, and ends the loop before it would turn to the model.
type probeJournal struct {
	active *active
	result agent.Result
}

func (*probeJournal) Input(context.Context) ([]llm.Message, error) { return nil, errChecked }

func (*probeJournal) Reply(context.Context, llm.Reply) error { return errChecked }

func (*probeJournal) Begun(context.Context, agent.Invocation) (bool, error) { return false, nil }

func (*probeJournal) Begin(context.Context, agent.Invocation) error { return nil }

func (j *probeJournal) Result(_ context.Context, call agent.Invocation, r agent.Result) (agent.Result, error) {
	if call.Traits.Outside {
		j.active.Expose(sourceOf(call))
	}
	j.result = r
	return r, nil
}

// probeActions are the Actions of a Probe.
type probeActions struct{ *active }

func (probeActions) Write(func(*store.Tx) error) error { return errNoCheck }

func (probeActions) StartProcess(context.Context, tool.Process) agent.Result {
	return agent.Failure(errNoCheck)
}
