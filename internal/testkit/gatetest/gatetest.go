// Package gatetest puts the real gate in front of the tools of a runstest.Host.
package gatetest

import (
	"context"
	"net/netip"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/policy"
	"github.com/vigil/vigil/internal/policy/guard"
	"github.com/vigil/vigil/internal/testkit/runstest"
)

// Wire makes the gate a host's policy. No address counts as private, so that commands can reach a test's servers.
func Wire(h *runstest.Host) *policy.Gate {
	held := guard.New(guard.Options{Engine: h.Engine, Store: h.Store, Outbox: h.Outbox, Secrets: h.Secrets, Log: h.Log})
	gate := policy.New(policy.Options{
		Engine: h.Engine, Secrets: h.Secrets, Guard: held,
		IsPrivate: func(context.Context, access.Identity, string, netip.Addr) bool { return false },
	})
	h.Engine.SetPolicy(gate)
	return gate
}
