package run

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/tool"
	"github.com/vigil/vigil/pkg/agent"
	"github.com/vigil/vigil/pkg/subagent"
)

// equipment is what Features have added to a run.
type equipment struct {
	sections []string
	tools    []agent.Tool
	onDemand tool.OnDemand
	// rare holds tools by their topic.
	rare map[string][]agent.Tool
	// fitting is the middleware next to the model.
	middleware, fitting []agent.Middleware
	wrappers            []func(agent.Tool) agent.Tool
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
	if confinement.Gate == nil {
		confinement.Gate = a.askingNobody
	}
	wrappers := slices.Concat(added.wrappers, confinement.Wrappers)
	for i := range tools {
		for _, wrap := range wrappers {
			tools[i] = wrap(tools[i])
		}
		tools[i] = a.gated(tools[i], confinement.Gate)
	}
	slices.SortFunc(tools, func(x, y agent.Tool) int { return cmp.Compare(x.Name, y.Name) })

	built := agent.Agent{Name: a.As.Agent.ID, Model: a.Model, MaxSteps: a.As.Agent.MaxSteps}
	if a.Props.Explorer {
		built = subagent.Explorer(a.Model, nil)
	}
	built.System = strings.TrimSpace(built.System + "\n\n" + strings.Join(added.sections, "\n\n"))
	built.Tools = tools
	own := []agent.Middleware{
		a.masking(), {Tool: a.once}, a.parking.middleware(), a.parkedChildren.middleware(), added.onDemand.Middleware(),
	}
	built.Middleware = slices.Concat(own, added.middleware, added.fitting, confinement.Middleware)
	a.loop.Agent = built
	return nil
}

func (a *active) runFeatures(ctx context.Context, listing bool) (*equipment, error) {
	added := &equipment{rare: map[string][]agent.Tool{}}
	builder := func() *Builder { return &Builder{Handle: a.handle(), Listing: listing, active: a, added: added} }
	own := builder()
	if !a.probing {
		own.Offer(a.messageTool())
		own.offerRare("background runs", a.runsTool())
		a.offerDelegation(own)
	}
	if a.Props.MayAsk && !a.Props.Attended { // In a chat, the answer itself can ask.
		own.Offer(a.askTool())
	}
	for _, feature := range a.Setup.Features {
		if err := feature(ctx, builder()); err != nil {
			return nil, err
		}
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
