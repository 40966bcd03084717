// Package policy keeps what a run has read from commanding it.
//
// Once a run is exposed to text that a stranger could have written, it reaches only destinations that the owner
// has named, and asks about any other. The rules look at what a call does and never at what the model says,
// so they hold even if the model is fooled.
// Package run records a run's exposure, and package guard deals with lasting changes.
package policy

import (
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/policy/guard"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/sandbox"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/address"
	"github.com/vigil/vigil/internal/text/secret"
	"github.com/vigil/vigil/pkg/agent"
)

// Options are the dependencies of the Rules.
type Options struct {
	Engine  interface{ AddKind(kind run.RequestKind) }
	Secrets *secret.Masker
	// Guard deals with lasting changes, and knows the addresses in the instruction files.
	Guard *guard.Guard
}

// Rules decide what exposed runs may do.
type Rules struct{ Options }

// New returns the Rules, and makes their requests known to the Engine.
func New(o Options) *Rules {
	for _, kind := range kinds {
		o.Engine.AddKind(kind)
	}
	return &Rules{o}
}

// checkpoint applies the Rules to one run.
type checkpoint struct {
	*Rules
	run *run.Handle
	// lasting is set while it checks a call that sets up something for later, such as a watch.
	lasting bool
}

func applies(run *run.Handle) bool {
	return run.Setup.Config.Tools.OutsideContent == config.OutsideAsk
}

// Sandbox returns the sandbox for work with an identity. With Confine, it makes the Rules a run.Policy.
func (r *Rules) Sandbox(setup *run.Setup, as access.Identity, record store.Run) *sandbox.Sandbox {
	return r.Guard.Sandbox(setup, as, record)
}

// Confine guards the instruction files, and puts each of a run's calls through the rules if the config asks for that.
func (r *Rules) Confine(h *run.Handle) (run.Confinement, error) {
	confinement, err := r.Guard.Confine(h)
	if err != nil || !applies(h) {
		return confinement, err
	}
	c := checkpoint{Rules: r, run: h}
	confinement.Wrappers = append(confinement.Wrappers, c.gated)
	confinement.Middleware = []agent.Middleware{{Tool: c.followFiles}, {Tool: c.followConnections}}
	return confinement, nil
}

// gated adds the rules to a tool's own gate, which comes first: what that refuses needs no question.
func (c checkpoint) gated(tool agent.Tool) agent.Tool {
	own := tool.Gate
	tool.Gate = func(ctx context.Context, args json.RawMessage) error {
		if own != nil {
			if err := own(ctx, args); err != nil {
				return err
			}
		}
		return c.check(ctx, tool, args)
	}
	return tool
}

func (c checkpoint) check(ctx context.Context, tool agent.Tool, args json.RawMessage) error {
	traits := tool.TraitsOf(args)
	staysLocal := traits.Destination == "" && !traits.Outward
	if c.run.CallsExposedBy() == "" || staysLocal || traits.Asks || isOwnAccount(c.run.Setup.Config, traits) {
		return nil
	}
	if seen, err := c.approved(ctx); err != nil || seen {
		return err
	}
	c.lasting = traits.Lasting
	host, isHost := hostOf(traits)
	switch {
	case isHost && traits.Outward:
		return c.reach(ctx, describe(tool.Name, args), host)
	case isHost:
		return c.fetch(ctx, traits.Destination)
	case traits.Outward:
		if admitted, err := c.isAdmitted(traits.Destination); err != nil || admitted {
			return err
		}
		return c.act(ctx, tool, args)
	}
	for _, arg := range argumentsOf(args) { // A service that reads a page for the run sends its URL on.
		if arg.isLink() {
			if err := c.fetch(ctx, arg.value); err != nil {
				return err
			}
		}
	}
	return nil
}

// hostOf tells a call that goes to a host from one that goes to a service, such as "mcp:notes" or
// "mailto:ada@example.com".
func hostOf(traits agent.Traits) (host string, ok bool) {
	if traits.Outward && !strings.Contains(traits.Destination, "://") {
		return "", false
	}
	return address.HostOf(traits.Destination)
}

// approved reports whether an owner has just seen this very call and allowed it, at its tool's own request.
func (c checkpoint) approved(ctx context.Context) (bool, error) {
	requests, err := c.run.DB.RequestsOf(c.run.ID)
	key := agent.InvocationFrom(ctx).Key()
	return slices.ContainsFunc(requests, func(q store.Request) bool {
		return q.Key == key && q.Verdict == store.Allowed && !isOurs(q)
	}), err
}

// fetch lets a URL through that carries nothing new, or that goes to a named host.
func (c checkpoint) fetch(ctx context.Context, link string) error {
	host, ok := address.HostOf(link)
	if !ok {
		return nil // No request can be made of it.
	}
	if shown, err := c.wasShown(link, host); err != nil || shown {
		return err
	}
	hosts := []string{host}
	// Many hosts redirect to a URL that they are handed, or load it.
	for _, inner := range innerURL.FindAllString(decoded(link), maxInnerURLs) {
		if next, ok := address.HostOf("https:" + inner[strings.Index(inner, "//"):]); ok {
			hosts = append(hosts, next)
		}
	}
	return c.reach(ctx, link, hosts...)
}

const maxInnerURLs = 20

// innerURL finds the start of each URL in a text, up to its path.
var innerURL = regexp.MustCompile(`[:=]//[^/?#&\s]+`)

// followFiles passes exposure on through files: from a run to a file that it writes, and from a file to its reader.
func (c checkpoint) followFiles(next agent.ToolFunc) agent.ToolFunc {
	return func(ctx context.Context, call agent.Invocation) (agent.Result, error) {
		var err error
		switch traits := call.Traits; {
		case traits.Path == "" || traits.Lasting:
		case traits.Writes && traits.Outside:
			err = c.run.MarkFile(traits.Path, "a file from "+call.Name)
		case traits.Writes:
			err = c.run.MarkFile(traits.Path, c.run.CallsExposedBy())
		default:
			err = c.run.ExposeByFile(traits.Path)
		}
		if err != nil {
			return agent.Result{}, err
		}
		return next(ctx, call)
	}
}
