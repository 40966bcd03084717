package run

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/tool"
	"github.com/vigil/vigil/pkg/agent"
	"github.com/vigil/vigil/pkg/llm"
	"github.com/vigil/vigil/pkg/subagent"
)

// equipment is what Features have added to a run.
type equipment struct {
	sections []string
	tools    []agent.Tool
	onDemand tool.OnDemand
	// rare holds tools by their topic.
	rare map[string][]agent.Tool
	// forms holds further forms, by their tool's name.
	forms map[string][]llm.Form
	// fitting is the middleware next to the model.
	middleware, fitting []agent.Middleware
	wrappers            []func(agent.Tool) agent.Tool
	hooks               hooks
}

func (e *equipment) allTools() []agent.Tool { return slices.Concat(e.tools, e.onDemand.Tools()) }

// equip puts the run's agent together. The Policy settles the sandbox and the files, then the Features add to the run,
// and then every tool is wrapped, whoever offered it.
func (a *active) equip(ctx context.Context) error {
	confinement, err := a.engine.policy.Confine(a.handle())
	if err != nil {
		return err
	}
	a.Sandbox, a.Files = confinement.Sandbox, confinement.Files
	if a.probing {
		a.Sandbox = a.Sandbox.ReadOnly()
		a.As.Grant.Network = a.As.Grant.Network && !a.offline
	}
	a.exposure.ofCommands.Store(confinement.Exposure)

	added, err := a.runFeatures(ctx, false)
	if err != nil {
		return err
	}

	tools := added.allTools()
	a.onDemand = added.onDemand
	wrappers := slices.Concat(added.wrappers, confinement.Wrappers)
	slices.SortFunc(tools, func(x, y agent.Tool) int { return cmp.Compare(x.Name, y.Name) })
	for i := range tools {
		tools[i].Forms = append(slices.Clip(tools[i].Forms), added.forms[tools[i].Name]...)
		wrapCalls(&tools[i], wrappers)
		a.gateCalls(&tools[i], confinement.Gate)
	}

	built := agent.Agent{Name: a.As.Agent.ID, Model: a.Model.Model, MaxSteps: a.As.Agent.MaxSteps}
	if a.Props.Explorer {
		built = subagent.Explorer(a.Model, nil)
	}
	built.System = strings.TrimSpace(built.System + "\n\n" + strings.Join(added.sections, "\n\n"))
	built.Tools = tools
	hooks := added.hooks
	if confinement.OnSend != nil {
		hooks.onSend = append(hooks.onSend, confinement.OnSend)
	}
	innermost := []agent.Middleware{{Model: func(next llm.Model) llm.Model { return &sending{next, &hooks} }}}
	own := []agent.Middleware{
		{Tool: a.maskResults}, {Tool: a.once}, a.parking.middleware(), a.parkedChildren.middleware(),
		added.onDemand.Middleware(),
		{Model: func(next llm.Model) llm.Model { return &asking{next, &hooks, a.engine.Secrets} }},
	}
	built.Middleware = slices.Concat(own, added.middleware, added.fitting, confinement.Middleware, innermost)
	a.loop.Agent = built
	return nil
}

// wrapCalls puts the wrappers around a tool anew for each call, since a run calls few of its tools.
func wrapCalls(tool *agent.Tool, wrappers []func(agent.Tool) agent.Tool) {
	run := tool.Run
	tool.Run = func(ctx context.Context, args json.RawMessage) (agent.Result, error) {
		wrapped := *tool
		wrapped.Run = run
		for _, wrap := range wrappers {
			wrapped = wrap(wrapped)
		}
		return wrapped.Run(ctx, args)
	}
}

func (a *active) runFeatures(ctx context.Context, listing bool) (*equipment, error) {
	added := &equipment{rare: map[string][]agent.Tool{}, forms: map[string][]llm.Form{}}
	own := &Builder{Handle: a.handle(), Listing: listing, active: a, added: added}
	defer func() { own.added = nil }() // Tools keep the Builder, and would keep all that with it.
	settled := *own.Handle
	if !a.probing {
		own.Offer(a.messageTool())
		own.offerRare("background runs", a.runsTool())
		a.offerDelegation(own)
	}
	if a.Props.MayAsk && !a.Props.Attended { // In a chat, the answer itself can ask.
		own.Offer(a.askTool())
	}
	for _, feature := range a.Setup.Features {
		if err := feature(ctx, own); err != nil {
			return nil, err
		}
		*own.Handle = settled
	}
	for _, topic := range slices.Sorted(maps.Keys(added.rare)) {
		if added.onDemand.Empty() {
			own.Offer(added.rare[topic]...)
		} else {
			own.OfferOnDemand(topic, added.rare[topic]...)
		}
	}
	return added, nil
}

// AvailableTools names the tools that an identity can use in any of some kinds of run.
// They are in the order in which the config lists them, and then MCP's follow.
func (e *Engine) AvailableTools(ctx context.Context, as access.Identity, kinds ...store.Kind) ([]string, error) {
	setup := e.Setup()
	facts := Facts{Setup: setup, DB: e.Store.Reader, Log: e.Log, As: as, Sandbox: setup.Sandbox}
	facts.Files = setup.Sandbox.Files(as.Grant)
	names := setup.Config.ToolNames()
	offered := map[string]bool{}
	for _, kind := range kinds {
		facts.Run = store.Run{Kind: kind, Agent: as.Agent.ID, Rights: as.Rights, Address: as.Chat}
		facts.Depth = len(as.Targets)
		facts.Props = PropsOf(kind)
		added, err := (&active{Facts: facts, engine: e}).runFeatures(ctx, true)
		if err != nil {
			return nil, err
		}
		for _, tool := range withoutHelpers(added.allTools()) {
			if !offered[tool.Name] && !slices.Contains(names, tool.Name) {
				names = append(names, tool.Name)
			}
			offered[tool.Name] = true
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return !offered[name] }), nil
}
