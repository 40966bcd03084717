// Package policy is the one gate that every call passes. It keeps what a run has read from commanding it.
//
// A tool declares what a call does, and never decides. The gate splits the call into the things that it does
// (facts.go), and looks each up in one table (table.go), which allows, asks, holds or refuses. The facts come from what
// was called and what the owner typed, never from what the model says, so the rules hold even if it is fooled.
// Package run records a run's exposure, and package guard keeps the changes that are held.
package policy

import (
	"context"
	"errors"
	"net/netip"
	"slices"
	"sync"

	"go.uber.org/zap"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/policy/guard"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/sandbox"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/secret"
	"github.com/vigil/vigil/pkg/agent"
)

// Options are the dependencies of the Gate.
type Options struct {
	Engine  interface{ AddKind(kind run.RequestKind) }
	Secrets *secret.Masker
	// Guard keeps the changes that are held.
	Guard *guard.Guard
	// IsPrivate reports whether web_fetch would refuse an identity a host, for its private address: the one that
	// is being dialled, or if that is zero, any that a look-up finds.
	IsPrivate func(ctx context.Context, as access.Identity, host string, dialled netip.Addr) bool
}

// Gate is the run.Policy of a daemon.
type Gate struct{ Options }

// New returns the Gate, and makes its requests known to the Engine.
func New(o Options) *Gate {
	for _, kind := range kinds {
		o.Engine.AddKind(kind)
	}
	return &Gate{o}
}

// checkpoint is the Gate for one run.
type checkpoint struct {
	*Gate
	run *run.Handle
	// held is nil if the config allows outside content.
	held *guard.Hold
	// sayings has, by the key of a call, the owner's words that it is to keep.
	sayings *sync.Map
}

// applies reports whether outside content counts for a run.
func applies(run *run.Handle) bool {
	return run.Setup.Config.Tools.OutsideContent == config.OutsideAsk
}

// Sandbox returns the sandbox for work with an identity.
func (g *Gate) Sandbox(setup *run.Setup, as access.Identity, record store.Run) *sandbox.Sandbox {
	return g.Guard.Sandbox(setup, as, record)
}

// Confine puts each of a run's calls through the gate, and guards the instruction files.
func (g *Gate) Confine(h *run.Handle) (run.Confinement, error) {
	c := checkpoint{Gate: g, run: h, sayings: new(sync.Map)}
	confinement, err := g.Guard.Confine(h)
	if err == nil && applies(h) {
		c.held, err = g.Guard.Hold(h, &confinement)
		confinement.Wrappers = append(confinement.Wrappers, c.inOwnWords)
		confinement.Middleware = []agent.Middleware{{Tool: c.followFiles}, {Tool: c.followConnections}}
		confinement.OnSend = c.held.FollowReading
	}
	confinement.Gate = c.pass
	confinement.Middleware = slices.Insert(confinement.Middleware, 0, agent.Middleware{Tool: c.resume})
	return confinement, err
}

// pass is the gate. It returns nil if the call may be made.
func (c checkpoint) pass(ctx context.Context, call run.Call) error {
	deeds := c.deedsOf(ctx, call)
	admitted := call.Traits.Lasting
	for _, d := range deeds {
		switch decide(d.facts).outcome {
		case refuse:
			return errors.New(d.reason)
		case hold:
			admitted = false
		case ask:
			if err := c.askAbout(ctx, d, deeds); err != nil {
				return err
			}
		case allow:
			if d.saying != "" {
				c.sayings.Store(call.Key(), d.saying)
			}
		}
	}
	if c.held != nil && admitted {
		c.held.Admit(call.Invocation)
	}
	if c.held != nil && call.Preview.Background { // It ends after its call, when nobody compares the files.
		c.held.CloseToCommands()
	}
	return nil
}

// deedsOf returns the things that a call does. If they cannot be found out, it returns one that no rule knows.
func (c checkpoint) deedsOf(ctx context.Context, call run.Call) []deed {
	deeds, err := c.findDeeds(ctx, call)
	if err != nil {
		c.run.Log.Warn("the gate could not judge a call, and asks", zap.String("tool", call.Name), zap.Error(err))
		return []deed{{call: call}}
	}
	return deeds
}
