package run

import (
	"context"
	"encoding/json"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/sandbox"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/agent"
	"github.com/vigil/vigil/pkg/llm"
)

// Policy decides what a run may do within its grant. It is no Feature, so that no Feature can come before or after it.
type Policy interface {
	// Sandbox returns the sandbox for work with an identity. The run is zero for work that has none.
	Sandbox(setup *Setup, as access.Identity, run store.Run) *sandbox.Sandbox
	// Confine is called for a run with tools, once it has its input and before any Feature.
	Confine(run *Handle) (Confinement, error)
}

// Confinement is how a Policy holds one run.
type Confinement struct {
	// Sandbox and Files are the only ones that Features and their tools get.
	Sandbox *sandbox.Sandbox
	Files   *sandbox.Files
	// Gate decides each call of each tool.
	Gate Gate
	// Wrappers are applied in order to the Run of every tool, after those of Features.
	Wrappers []func(agent.Tool) agent.Tool
	// Middleware lies inside that of all Features, and so sees each call as it is made.
	Middleware []agent.Middleware
	// OnSend, if set, is called with the messages of each request, just before it is sent.
	OnSend func([]llm.Message)
	// Exposure, if set, names a marked file that one of the run's commands has opened by now, or returns "".
	Exposure func() string
}

// Gate returns nil if a call may be made. Otherwise its error parks the run, or tells the model why not.
type Gate func(ctx context.Context, call Call) error

// Call is all that a Gate knows of a call: what the model wrote, and what its tool declares.
type Call struct {
	agent.Invocation
	// Schema is that of its tool's arguments.
	Schema  json.RawMessage
	Preview agent.Preview
}

// SetPolicy must be called before the Engine is used.
func (e *Engine) SetPolicy(p Policy) { e.policy = p }

// SandboxFor returns the sandbox for work that has no run, such as a watch's command.
func (e *Engine) SandboxFor(setup *Setup, as access.Identity) *sandbox.Sandbox {
	return e.policy.Sandbox(setup, as, store.Run{})
}
