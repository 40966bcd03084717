package run

import (
	"context"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/tool"
	"github.com/vigil/vigil/pkg/agent"
	"github.com/vigil/vigil/pkg/llm"
)

// Feature adds instructions, tools or middleware to a run that is about to execute.
// The order of Features decides that of the prompt's sections, and never a right.
type Feature func(ctx context.Context, run *Builder) error

// Builder is what a Feature has of a run. Its tools keep the Handle.
type Builder struct {
	*Handle
	// Listing is set if there is no run, and only the names of the tools are wanted. A Feature can skip slow work then.
	Listing bool

	active *active
	added  *equipment
}

// Granted reports whether Offer would take a tool of this name.
func (b *Builder) Granted(name string) bool { return b.active.As.Grant.Tools.Has(name) }

// Offer gives the run those of the tools that its grant allows.
func (b *Builder) Offer(tools ...agent.Tool) {
	for _, tool := range tools {
		if b.Granted(tool.Name) {
			b.added.tools = append(b.added.tools, tool)
		}
	}
}

// Provide gives the run a tool that needs no grant, because it only ends the run or the order that it works for.
func (b *Builder) Provide(tool agent.Tool) { b.added.tools = append(b.added.tools, tool) }

// OfferOnDemand is Offer for tools that are seldom used. A request shows only their topic, a word or two.
func (b *Builder) OfferOnDemand(topic string, tools ...agent.Tool) {
	b.added.onDemand.Add(topic, b.granted(tools)...)
}

// OfferHelper offers a tool that needs no grant, because it reaches only what granted tools have returned.
func (b *Builder) OfferHelper(topic string, tool agent.Tool) { b.added.onDemand.Add(topic, tool) }

// offerRare offers a tool on demand if the run has others that way.
// Otherwise listing it takes fewer bytes than the means to find it.
func (b *Builder) offerRare(topic string, tool agent.Tool) {
	b.added.rare[topic] = append(b.added.rare[topic], tool)
}

func (b *Builder) granted(tools []agent.Tool) []agent.Tool {
	return slices.DeleteFunc(slices.Clone(tools), func(t agent.Tool) bool { return !b.Granted(t.Name) })
}

// Instruct adds a section to the system prompt. It has to be the same from turn to turn, for providers' caches to hit.
func (b *Builder) Instruct(section string) {
	if section = strings.TrimSpace(section); section != "" {
		b.added.sections = append(b.added.sections, b.active.engine.Secrets.Mask(section))
	}
}

// Use adds middleware, which must not depend on its place among other Features'. Secrets are masked outside it.
func (b *Builder) Use(m agent.Middleware) { b.added.middleware = append(b.added.middleware, m) }

// BeforeRequest has f give each request to the model its context.
// Unlike middleware, it does not stay on the stack of a run that waits for its model.
func (b *Builder) BeforeRequest(f func(context.Context, llm.Request) context.Context) {
	b.added.hooks.before = append(b.added.hooks.before, f)
}

// OnSend has f see the messages of each request as they are sent, once all middleware has had them.
func (b *Builder) OnSend(f func([]llm.Message)) {
	b.added.hooks.onSend = append(b.added.hooks.onSend, f)
}

// AfterReply has f see each of the model's replies.
func (b *Builder) AfterReply(f func(llm.Reply)) {
	b.added.hooks.after = append(b.added.hooks.after, f)
}

// Wrap changes the Run of each of the run's tools, whoever offers it. Unlike middleware, a wrapped Run is reached only
// by a call that has passed its gate.
func (b *Builder) Wrap(wrap func(agent.Tool) agent.Tool) {
	b.added.wrappers = append(b.added.wrappers, wrap)
}

// AddForm gives a tool one more form, whoever offers it.
func (b *Builder) AddForm(tool string, form llm.Form) {
	b.added.forms[tool] = append(b.added.forms[tool], form)
}

// Fit adds the middleware that makes a request fit its model, and so has to see it as it will be sent.
func (b *Builder) Fit(fit func(next llm.Model) llm.Model) {
	b.added.fitting = append(b.added.fitting, agent.Middleware{Model: fit})
}

// Conversation returns what the run sends to its model, for the Feature that keeps its history.
func (b *Builder) Conversation() *Conversation {
	return &Conversation{Handle: b.Handle, active: b.active}
}

// Tools lists what the run can call by name, on demand or not. It is for middleware, and empty until the run executes.
func (b *Builder) Tools() []agent.Tool { return withoutHelpers(b.active.loop.Agent.Tools) }

func withoutHelpers(tools []agent.Tool) []agent.Tool {
	return slices.DeleteFunc(slices.Clone(tools), func(t agent.Tool) bool { return tool.IsOnDemandHelper(t.Name) })
}

// HostTools offers the tools of a program that embeds Vigil. Visitors never get them.
func HostTools(tools []agent.Tool) Feature {
	return func(_ context.Context, run *Builder) error {
		if !run.As.Visitor() {
			run.Offer(tools...)
		}
		return nil
	}
}
