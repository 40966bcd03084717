package policy

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"path"
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"

	"github.com/vigil/vigil/internal/proxy"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/address"
	"github.com/vigil/vigil/internal/tool/shell"
	"github.com/vigil/vigil/pkg/agent"
)

// maxReached is how many of a call's destinations are recorded.
const maxReached = 50

// connections is what one call has done on the network.
type connections struct {
	// call is set if the call is a command, and direct if that is not held to the proxy.
	call   run.Call
	direct bool

	mu      sync.Mutex
	reached []string
	// refused are the first connections that it was kept from.
	refused []deed
}

type connectionsKey struct{}

func connectionsOf(ctx context.Context) *connections {
	if state, ok := ctx.Value(connectionsKey{}).(*connections); ok {
		return state
	}
	return &connections{} // Such a call is held to the proxy like any other, but nobody is asked afterwards.
}

// Supervise puts each connection of a run's commands through the gate, if the config asks for that.
func (g *Gate) Supervise(run *run.Handle, network shell.Network) shell.Network {
	c := checkpoint{Gate: g, run: run}
	if applies(run) && run.As.Grant.Network {
		network.Hooks = c.hooks
		network.Hold = func(ctx context.Context) bool {
			direct := connectionsOf(ctx).direct || !run.Sandbox.HoldsToProxy()
			if direct { // The proxy cannot see what such a command reads.
				run.Expose("a command with direct connections")
			}
			return !direct
		}
	}
	return network
}

// commandDeeds has the command itself, and what can be told of its connections before it begins, so that it need not
// fail half way.
func (c checkpoint) commandDeeds(ctx context.Context, call run.Call) ([]deed, error) {
	script := call.Preview.Text
	deeds := []deed{commandDeed(c.run.Sandbox, c.run.As.Grant, script)}
	if deeds[0].forbidden || !applies(c.run) || !c.run.As.Grant.Network {
		return deeds, nil
	}
	requests, requestsErr := c.run.DB.RequestsOf(c.run.ID)
	permission := c.directPermission(script)
	always, alwaysErr := c.run.DB.IsAlwaysAllowed(permission)
	mayConnect := always || slices.ContainsFunc(requests, func(q store.Request) bool {
		return q.Verdict == store.Allowed && q.Always == permission
	})
	state := connectionsOf(ctx)
	state.call, state.direct = call, mayConnect || !c.run.Sandbox.HoldsToProxy()
	exposed := c.run.ExposedBy() != "" // It can read what the calls before it in its step have saved.
	if state.direct {
		seen := slices.ContainsFunc(requests, func(q store.Request) bool {
			return q.Verdict == store.Allowed && q.Key == call.Key()
		})
		deeds = append(deeds, deed{
			facts:  facts{subject: direct, exposed: exposed, allowed: mayConnect || seen},
			reason: "This system cannot limit where a command connects.",
		})
		return deeds, cmp.Or(requestsErr, alwaysErr)
	}
	for _, to := range plainHosts(script) {
		d, err := c.connectionDeed(ctx, to, false)
		if err != nil {
			return nil, err
		}
		deeds = append(deeds, d)
	}
	return deeds, cmp.Or(requestsErr, alwaysErr)
}

// connectionDeed is the deed of a command that connects to a host, with the run's exposure at this moment.
func (c checkpoint) connectionDeed(ctx context.Context, to string, download bool) (deed, error) {
	d, err := c.hostDeed(to)
	d.exposed, d.download = c.run.ExposedBy() != "", download
	// To look up a name tells it to a name server, so only one that may be reached is looked up.
	if err == nil && decide(d.facts).outcome == allow {
		d.private = c.IsPrivate(ctx, c.run.As, address.WithoutPort(to), netip.Addr{})
	}
	return d, err
}

// plainHosts returns the hosts of the URLs that a script plainly hands to a program that downloads. The proxy
// finds the rest.
func plainHosts(script string) (hosts []string) {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return nil
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		call, ok := node.(*syntax.CallExpr)
		if !ok || len(call.Args) < 2 {
			return true
		}
		program := path.Base(call.Args[0].Lit())
		downloads := program == "curl" || program == "wget" || program == "git" && call.Args[1].Lit() == "clone"
		if !downloads {
			return true
		}
		for _, word := range call.Args[1:] {
			text := strings.Trim(script[word.Pos().Offset():word.End().Offset()], `"'`)
			scheme, rest, _ := strings.Cut(text, "://")
			authority, _, _ := strings.Cut(strings.ReplaceAll(rest, "?", "/"), "/")
			host, ok := address.HostOf(authority)
			isWeb := scheme == "http" || scheme == "https"
			if ok && isWeb && !strings.ContainsAny(authority, "$`\"'\\") {
				hosts = appendNew(hosts, host)
			}
		}
		return true
	})
	return hosts
}

// hooks put each connection to the table. The first response that the command receives exposes the run.
func (c checkpoint) hooks(ctx context.Context) proxy.Hooks {
	state := connectionsOf(ctx)
	return proxy.Hooks{
		Answered: func(from proxy.Destination) { c.run.Expose("a command that read " + address.Host(from.Address())) },
		Inspect: func(to proxy.Destination) bool {
			return registries[address.Host(to.Address())] != nil && !state.direct && c.run.ExposedBy() != ""
		},
		Allow: func(ctx context.Context, to proxy.Destination) error {
			host := address.Host(to.Address())
			d, err := c.connectionDeed(ctx, host, isDownload(host, to))
			if err != nil {
				d.facts = facts{subject: d.subject, exposed: true}
			}
			if to.Host != address.WithoutPort(host) && decide(d.facts).outcome == allow { // Its "www." is another name.
				d.private = c.IsPrivate(ctx, c.run.As, to.Host, netip.Addr{})
			}
			return state.judge(d)
		},
		Dialing: func(ctx context.Context, to proxy.Destination, at netip.Addr) error {
			if !c.IsPrivate(ctx, c.run.As, to.Host, at) {
				return nil
			}
			d := deed{facts: facts{subject: toHost, private: true}, host: address.Host(to.Address())}
			allowed, err := c.isAllowed(d.host)
			d.allowed = allowed && err == nil
			return state.judge(d)
		},
	}
}

// judge puts a connection to the table, and notes it as reached or refused.
func (s *connections) judge(d deed) error {
	d.call, d.allowed = s.call, d.allowed || s.direct
	s.mu.Lock()
	defer s.mu.Unlock()
	if decide(d.facts).outcome == allow {
		s.reached = withHost(s.reached, d.host, maxReached)
		return nil
	}
	listed := slices.ContainsFunc(s.refused, func(e deed) bool { return e.host == d.host })
	if !listed && len(s.refused) < maxShared {
		s.refused = append(s.refused, d)
	}
	return errors.New("this host needs the owner's approval")
}

func withHost(hosts []string, host string, limit int) []string {
	if len(hosts) < limit && !slices.Contains(hosts, host) {
		return append(hosts, host)
	}
	return hosts
}

// followConnections records in each result where its call went. If a command was refused a connection, the owner
// is asked before the model gets the result. The command is not rerun automatically, as part of it has taken effect.
func (c checkpoint) followConnections(next agent.ToolFunc) agent.ToolFunc {
	return func(ctx context.Context, call agent.Invocation) (agent.Result, error) {
		state := &connections{}
		result, err := next(context.WithValue(ctx, connectionsKey{}, state), call)
		if err != nil {
			return result, err
		}
		state.mu.Lock() // A command in the background goes on.
		reached, refused := slices.Clone(state.reached), slices.Clone(state.refused)
		state.mu.Unlock()
		if call.Traits.Destination != "" {
			host, _ := hostOf(call.Traits)
			reached = append(reached, cmp.Or(host, call.Traits.Destination))
		}
		for _, link := range linksOf(run.Call{Invocation: call}) {
			if host, ok := address.HostOf(link); ok {
				reached = withHost(reached, host, maxReached)
			}
		}
		for _, d := range refused {
			reached = append(reached, d.host+" (refused)")
		}
		if len(reached) > 0 {
			details := map[string]any{run.Reached: c.Secrets.Mask(strings.Join(reached, separator))}
			maps.Copy(details, result.Details)
			result.Details = details
		}
		if len(refused) == 0 && result.IsError && result.Details[shell.TriedDirect] == true {
			const reason = "It failed without them, as ssh and database clients do."
			tried := facts{subject: direct, triedDirect: true, exposed: c.run.ExposedBy() != ""}
			refused = []deed{{facts: tried, call: state.call, reason: reason}}
		}
		if len(refused) == 0 {
			return result, nil
		}
		q := c.request(refused)
		result.Text = c.Secrets.Mask(result.Text)
		q.Key = call.Key() + run.Afterwards
		if q.Details, err = json.Marshal(result); err != nil {
			return result, err
		}
		return c.conclude(q)
	}
}

// resume answers a command that has ended and asked, in place of running it again.
func (c checkpoint) resume(next agent.ToolFunc) agent.ToolFunc {
	return func(ctx context.Context, call agent.Invocation) (agent.Result, error) {
		if !call.Traits.Writes || call.Traits.Path != "" {
			return next(ctx, call)
		}
		switch q, found, err := run.AskedAfterwards(c.run.DB, call); {
		case err != nil:
			return agent.Result{}, err
		case found:
			return c.conclude(q)
		}
		return next(ctx, call)
	}
}

// conclude returns the result that a request holds, with the owner's answer.
func (c checkpoint) conclude(q store.Request) (result agent.Result, err error) {
	if err := json.Unmarshal(q.Details, &result); err != nil {
		return result, err
	}
	kept := "direct connections"
	if q.Kind == hostKind.Name {
		kept = q.Always.Subject
	}
	switch err := c.askAfterwards(q); {
	case errors.Is(err, run.ErrParked):
		return result, err
	case err != nil:
		result.Text += fmt.Sprintf("\n[The command was kept from %s: %v.]", kept, err)
	case q.Kind == hostKind.Name:
		result.Text += fmt.Sprintf("\n[The command was kept from %s. The owner has now allowed that, so run the "+
			"part that failed again.]", kept)
	default:
		result.Text += "\n[The command was kept from direct connections. " +
			"The owner has now allowed them, if you run exactly the same command again.]"
	}
	return result, nil
}

// askAfterwards asks about what a command was kept from, unless the owner has refused any of that to the run before.
func (c checkpoint) askAfterwards(q store.Request) error {
	earlier, err := c.run.DB.RequestsOf(c.run.ID)
	if err != nil {
		return err
	}
	for _, e := range earlier {
		sameHost := e.Kind == hostKind.Name && slices.ContainsFunc(namesIn(e.Always), func(host string) bool {
			return slices.Contains(namesIn(q.Always), host)
		})
		if err := run.Refusal(e); err != nil && e.Kind == q.Kind && (sameHost || e.Always == q.Always) {
			return err
		}
	}
	q, err = c.run.Ask(q)
	return outcomeOf(deed{}, q, err)
}
