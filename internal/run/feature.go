package run

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/tool"
	"github.com/vigil/vigil/pkg/agent"
	"github.com/vigil/vigil/pkg/llm"
	"github.com/vigil/vigil/pkg/subagent"
)

// Feature adds instructions, history, tools or middleware to a run that is about to execute.
// What it adds is put together after the last Feature, so their order decides only that of the prompt's sections.
type Feature func(ctx context.Context, run *Active) error

// equipment is what Features have added so far.
type equipment struct {
	tools    []agent.Tool
	onDemand tool.OnDemand
	// spare holds tools by their topic.
	spare    map[string][]agent.Tool
	wrappers []func(agent.Tool) agent.Tool
	// fitting is the middleware next to the model.
	middleware, fitting []agent.Middleware
}

// Offer gives the run those of the tools that its grant allows.
func (a *Active) Offer(tools ...agent.Tool) {
	a.equipment.tools = append(a.equipment.tools, a.granted(tools)...)
}

// OfferOnDemand is Offer for tools that are seldom used. A request shows only their topic, a word or two.
func (a *Active) OfferOnDemand(topic string, tools ...agent.Tool) {
	a.equipment.onDemand.Add(topic, a.granted(tools)...)
}

// offerSpare offers a tool on demand if the run has others that way. Otherwise listing it takes fewer bytes than the means to find it.
func (a *Active) offerSpare(topic string, tool agent.Tool) {
	if a.equipment.spare == nil {
		a.equipment.spare = map[string][]agent.Tool{}
	}
	a.equipment.spare[topic] = append(a.equipment.spare[topic], tool)
}

func (a *Active) granted(tools []agent.Tool) []agent.Tool {
	return slices.DeleteFunc(slices.Clone(tools), func(t agent.Tool) bool { return !a.As.Grant.Tools.Has(t.Name) })
}

// Wrap changes each of the run's tools, whichever Feature offers it.
func (a *Active) Wrap(wrap func(agent.Tool) agent.Tool) {
	a.equipment.wrappers = append(a.equipment.wrappers, wrap)
}

// Instruct adds a section to the system prompt. It has to be the same from turn to turn, for providers' caches to hit.
func (a *Active) Instruct(section string) {
	if section = strings.TrimSpace(section); section != "" {
		a.loop.Agent.System = strings.TrimSpace(a.loop.Agent.System + "\n\n" + a.engine.Secrets.Mask(section))
	}
}

// Use adds middleware, which must not depend on its place among other Features'. Secrets are masked outside it.
func (a *Active) Use(m agent.Middleware) { a.equipment.middleware = append(a.equipment.middleware, m) }

// Fit adds the middleware that makes a request fit its model, and so has to see it as it will be sent.
func (a *Active) Fit(fit func(next llm.Model) llm.Model) {
	a.equipment.fitting = append(a.equipment.fitting, agent.Middleware{Model: fit})
}

// Tools lists what the run can call by name, on demand or not. It is complete once the run executes.
func (a *Active) Tools() []agent.Tool {
	return slices.DeleteFunc(slices.Clone(a.loop.Agent.Tools), func(t agent.Tool) bool { return tool.IsOnDemandHelper(t.Name) })
}

// History is the conversation before the run, with which each of its requests begins.
func (a *Active) History() []llm.Message { return a.loop.History }

// SetHistory replaces History, from the next request on.
func (a *Active) SetHistory(messages []llm.Message) { a.loop.History = messages }

// equip has the Features add to the run, and puts its agent together.
func (a *Active) equip(ctx context.Context) error {
	a.loop.Agent = agent.Agent{Name: a.As.Agent.ID, Model: a.Model, MaxSteps: a.As.Agent.MaxSteps}
	if a.Kind == store.Explore {
		a.loop.Agent = subagent.Explorer(a.Model, nil)
	}
	a.Offer(a.messageTool())
	a.offerSpare("background runs", a.runsTool())
	a.offerDelegation()
	if !a.Kind.InChat() && !a.Kind.Awaited() {
		a.Offer(a.askTool())
	}
	for _, feature := range a.Setup.Features {
		if err := feature(ctx, a); err != nil {
			return err
		}
	}
	for _, topic := range slices.Sorted(maps.Keys(a.equipment.spare)) {
		if a.equipment.onDemand.Empty() {
			a.Offer(a.equipment.spare[topic]...)
		} else {
			a.OfferOnDemand(topic, a.equipment.spare[topic]...)
		}
	}
	added := a.equipment
	a.equipment = equipment{}
	tools := slices.Concat(added.tools, added.onDemand.Tools())
	for _, wrap := range append(added.wrappers, a.heedingRefusals) {
		for i := range tools {
			tools[i] = wrap(tools[i])
		}
	}
	slices.SortFunc(tools, func(x, y agent.Tool) int { return cmp.Compare(x.Name, y.Name) })
	a.loop.Agent.Tools = tools
	a.loop.Agent.Middleware = slices.Concat([]agent.Middleware{a.masking(), {Tool: a.once}, a.parking.middleware(), a.parkedChildren.middleware(),
		added.onDemand.Middleware()}, added.middleware, added.fitting)
	return nil
}

// lastStepDid reports whether the latest step with calls had a successful one with such traits.
func (a *Active) lastStepDid(such func(agent.Traits) bool) bool {
	succeeded := map[string]bool{}
	for _, m := range slices.Backward(a.loop.Transcript) {
		if len(m.Calls) > 0 {
			return slices.ContainsFunc(m.Calls, func(c llm.Call) bool { return succeeded[c.ID] && such(a.loop.Agent.TraitsOf(c)) })
		}
		succeeded[m.CallID] = !m.IsError
	}
	return false
}

func delivers(t agent.Traits) bool { return t.Delivers }
func spawns(t agent.Traits) bool   { return t.Spawns }
