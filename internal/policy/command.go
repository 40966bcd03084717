package policy

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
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

// afterwards is the suffix of the key of a request that is made after its command has ended.
// Such requests exist because a running command cannot wait for an answer.
const afterwards = "/afterwards"

// maxReached is how many of a call's destinations its trace shows.
const maxReached = 50

// connections is what one call has done on the network.
type connections struct {
	// script is set if the call is a command, and direct if that is not held to the proxy.
	script string
	direct bool

	mu      sync.Mutex
	reached []string
	// refused are the first hosts that it was kept from.
	refused []string
}

type connectionsKey struct{}

func connectionsOf(ctx context.Context) *connections {
	return ctx.Value(connectionsKey{}).(*connections)
}

// Supervise puts a run's commands under the rules, if the config asks for that.
func (r *Rules) Supervise(run *run.Handle, network shell.Network) shell.Network {
	c := checkpoint{Rules: r, run: run}
	if applies(run) && run.As.Grant.Network {
		network.Review, network.Hooks = c.review, c.hooks
		network.Hold = func(ctx context.Context) bool {
			direct := connectionsOf(ctx).direct
			if direct { // The proxy cannot see what such a command reads.
				run.Expose("a command with direct connections")
			}
			return !direct
		}
	}
	return network
}

// review asks what can be asked before a command begins, so that it need not fail half way.
func (c checkpoint) review(ctx context.Context, script string) (err error) {
	state := connectionsOf(ctx)
	exposed := c.run.ExposedBy() != ""
	state.script = script
	if state.direct, err = c.mayConnectDirectly(script); err != nil || state.direct {
		return err
	}
	if !c.run.Sandbox.HoldsToProxy() {
		state.direct = true
		if seen, err := c.approved(ctx); err != nil || seen || !exposed {
			return err
		}
		return c.ask(ctx, c.directRequest(script, "This system cannot limit where a command connects."))
	}
	if !exposed {
		return nil
	}
	return c.reach(ctx, script, plainHosts(script)...)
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
				hosts = append(hosts, host)
			}
		}
		return true
	})
	return hosts
}

func (c checkpoint) directRequest(script, because string) store.Request {
	const title = "Agent %s wants to run this with direct connections, which can go anywhere:"
	return store.Request{
		Kind:    directKind.Name,
		Subject: script,
		Title:   fmt.Sprintf(title, c.run.As.Agent.ID),
		Reason:  because + "\n" + c.why(),
		Always:  store.Permission{Scope: "direct connections, " + run.Scope(c.run.As), Subject: script},
	}
}

// mayConnectDirectly reports whether an owner has allowed that to this very script, for good or for this run.
func (c checkpoint) mayConnectDirectly(script string) (bool, error) {
	permission := c.directRequest(script, "").Always
	if always, err := c.run.DB.IsAlwaysAllowed(permission); err != nil || always {
		return always, err
	}
	requests, err := c.run.DB.RequestsOf(c.run.ID)
	return slices.ContainsFunc(requests, func(q store.Request) bool {
		return q.Always == permission && q.Verdict == store.Allowed
	}), err
}

// hooks check each connection against the run's exposure at that moment.
// The first response that the command receives exposes the run.
func (c checkpoint) hooks(ctx context.Context) proxy.Hooks {
	state := connectionsOf(ctx)
	return proxy.Hooks{
		Answered: func(from proxy.Destination) { c.run.Expose("a command that read " + address.Host(from.Address())) },
		Allow: func(_ context.Context, to proxy.Destination) (err error) {
			host := address.Host(to.Address())
			state.mu.Lock()
			defer state.mu.Unlock()
			allowed := state.direct || c.run.ExposedBy() == ""
			if !allowed {
				allowed, err = c.isNamed(host)
			}
			if !allowed {
				state.refused = withHost(state.refused, host, maxHostsAsked)
				return cmp.Or(err, errors.New("this host needs the owner's approval"))
			}
			state.reached = withHost(state.reached, host, maxReached)
			return nil
		},
	}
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
		if call.Traits.Writes && call.Traits.Path == "" {
			requests, err := c.run.DB.RequestsOf(c.run.ID)
			if err != nil {
				return agent.Result{}, err
			}
			key := call.Key() + afterwards
			if i := slices.IndexFunc(requests, func(q store.Request) bool { return q.Key == key }); i >= 0 {
				return c.conclude(ctx, requests[i])
			}
		}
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
		for _, host := range refused {
			reached = append(reached, host+" (refused)")
		}
		if len(reached) > 0 {
			details := map[string]any{run.Reached: c.Secrets.Mask(strings.Join(reached, ", "))}
			maps.Copy(details, result.Details)
			result.Details = details
		}
		var q store.Request
		switch {
		case state.script != "" && len(refused) > 0:
			q = c.hostRequest(refused, state.script)
		case result.IsError && result.Details[shell.TriedDirect] == true:
			q = c.directRequest(state.script, "It failed without them, as ssh and database clients do.")
		default:
			return result, nil
		}
		result.Text = c.Secrets.Mask(result.Text)
		q.Key = call.Key() + afterwards
		if q.Details, err = json.Marshal(result); err != nil {
			return result, err
		}
		return c.conclude(ctx, q)
	}
}

// conclude returns the result that a request holds, with the owner's answer.
func (c checkpoint) conclude(ctx context.Context, q store.Request) (result agent.Result, err error) {
	if err := json.Unmarshal(q.Details, &result); err != nil {
		return result, err
	}
	kept := "direct connections"
	if q.Kind == hostKind.Name {
		kept = q.Always.Subject
	}
	switch err := c.ask(ctx, q); {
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
