package shell

import (
	"context"

	"github.com/vigil/vigil/internal/proxy"
	"github.com/vigil/vigil/internal/sandbox"
)

// Network says how a run's commands reach the network. With no Keys and no Hooks they connect directly.
type Network struct {
	Proxy *proxy.Proxy
	// Keys are those of the run's grant, which commands see as placeholders.
	Keys proxy.Keys
	// Env holds the keys that the owner has marked as plain, as NAME=value.
	Env []string
	// Hooks is called for each command, with its call's context. It may be nil.
	Hooks func(ctx context.Context) proxy.Hooks
	// Hold, if set, is asked as each command starts. If it returns true, the kernel blocks every connection but those
	// to the proxy. It needs Hooks.
	Hold func(ctx context.Context) bool
}

// TriedDirect is set in the details of a result whose command was held to the proxy, and tried to go round it.
const TriedDirect = "tried_direct"

// launch runs a command, with a proxy session of its own if it needs one. It also returns the session's problems.
func (s shell) launch(ctx context.Context, command sandbox.Command) (_ sandbox.Output, problems []string, _ error) {
	n, cache := s.network, useCache(s.host.Cache)
	if !s.grant.Network || len(n.Keys) == 0 && n.Hooks == nil {
		command.Extras = &sandbox.Extras{Env: n.Env, Cache: cache, Watcher: s.watcher}
		out, err := s.box.Run(ctx, s.grant, command)
		return out, nil, err
	}
	var hooks proxy.Hooks
	if n.Hooks != nil {
		hooks = n.Hooks(ctx)
	}
	session, err := n.Proxy.Open(ctx, n.Keys, hooks)
	if err != nil {
		return sandbox.Output{}, nil, err
	}
	defer session.Close()
	command.Extras = session.Extras()
	command.Extras.Cache, command.Extras.Watcher = cache, s.watcher
	command.Extras.Env = append(command.Extras.Env, n.Env...)
	if n.Hold != nil && n.Hold(ctx) {
		command.Extras.OnlyProxy = session.Address()
	}
	out, err := s.box.Run(ctx, s.grant, command)
	return out, session.Problems(), err
}
