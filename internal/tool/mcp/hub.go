// Package mcp offers the tools of MCP servers to agents.
//
// A Hub keeps one connection to each server, which all runs share. A server's tools stay listed while it restarts,
// so the prompt does not change.
package mcp

import (
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/signin"
	"github.com/vigil/vigil/pkg/agent"
)

// Past either limit, a run finds its tools on demand.
const (
	maxDirectTools = 16
	maxDirectBytes = 12 << 10
)

// startupWait is how long runs wait for the first connection of a server that has just been added.
const startupWait = 10 * time.Second

// Hub holds the configured servers. It is safe for concurrent use.
type Hub struct {
	servers []*server
	readyBy time.Time
	logins  signin.Store
	results *longResults
	log     *zap.Logger
}

// Status is the state of one server. Err is nil while it is connected.
type Status struct {
	Name  string
	Tools int
	Err   error
}

// New starts nothing.
func New(servers map[string]config.MCPServer, logins signin.Store, log *zap.Logger) *Hub {
	return (&Hub{logins: logins, results: &longResults{}, log: log}).With(servers)
}

// With returns the Hub for a new config. It shares the servers whose settings are the same, so that their calls go on.
// It starts and stops nothing.
func (h *Hub) With(servers map[string]config.MCPServer) *Hub {
	next := &Hub{readyBy: h.readyBy, logins: h.logins, results: h.results, log: h.log}
	for _, name := range slices.Sorted(maps.Keys(servers)) {
		if i := slices.IndexFunc(h.servers, func(s *server) bool {
			return s.name == name && reflect.DeepEqual(s.config, servers[name])
		}); i >= 0 {
			next.servers = append(next.servers, h.servers[i])
			continue
		}
		next.readyBy = time.Now().Add(startupWait)
		next.servers = append(next.servers, &server{
			name: name, config: servers[name], log: h.log.With(zap.String("mcp_server", name)),
			session:    h.logins.MCPServer(name, servers[name].URL),
			firstRetry: time.Second, listTimeout: 30 * time.Second,
			tried: make(chan struct{}), relist: make(chan struct{}, 1), connected: make(chan struct{}),
			err: errors.New("still connecting"),
		})
	}
	return next
}

// Services returns, for each server, the function that keeps it connected. A server that With has kept has the same
// key, and must be left running.
func (h *Hub) Services() map[any]func(context.Context) {
	services := map[any]func(context.Context){}
	for _, s := range h.servers {
		services[s] = s.supervise
	}
	return services
}

// Run keeps the servers connected until ctx ends, and returns once their processes are gone. Call it once.
func (h *Hub) Run(ctx context.Context) {
	var running sync.WaitGroup
	for _, s := range h.servers {
		running.Go(func() { s.supervise(ctx) })
	}
	<-ctx.Done()
	running.Wait()
}

// Ready waits until each server has connected or failed once. It waits only during the Hub's first seconds,
// so every run may call it.
func (h *Hub) Ready(ctx context.Context) {
	ctx, cancel := context.WithDeadline(ctx, h.readyBy)
	defer cancel()
	for _, s := range h.servers {
		select {
		case <-s.tried:
		case <-ctx.Done():
		}
	}
}

// Tools returns the allowed tools for one run, sorted by name.
func (h *Hub) Tools(allowed func(name string) bool) (granted []agent.Tool) {
	var all []remoteTool
	for _, s := range h.servers {
		s.mu.Lock()
		all = append(all, s.tools...)
		s.mu.Unlock()
	}
	for _, t := range withUniqueNames(all) {
		if allowed(t.Name) {
			t.results = h.results
			granted = append(granted, t.bind())
		}
	}
	return granted
}

// Offer gives a run its allowed tools. If they are too many to show in every request, the run finds them on demand,
// with their server's name as the topic. It reports whether there are any.
func (h *Hub) Offer(run Run, allowed func(name string) bool) bool {
	granted, size := h.Tools(allowed), 0
	for _, t := range granted {
		size += len(t.Name) + len(t.Description) + len(t.Schema)
	}
	if len(granted) <= maxDirectTools && size <= maxDirectBytes {
		run.Offer(granted...)
		return len(granted) > 0
	}
	for _, t := range granted {
		run.OfferOnDemand(strings.TrimPrefix(t.TraitsOf(nil).Destination, destinationPrefix), t)
	}
	return true
}

// Run is what Offer needs of a run.Builder.
type Run interface {
	Offer(tools ...agent.Tool)
	OfferOnDemand(topic string, tools ...agent.Tool)
}

// Status returns the state of each server, sorted by name.
func (h *Hub) Status() (all []Status) {
	for _, s := range h.servers {
		s.mu.Lock()
		all = append(all, Status{Name: s.name, Tools: len(s.tools), Err: s.err})
		s.mu.Unlock()
	}
	return all
}
