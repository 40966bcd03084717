package web

import (
	"context"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/proxy"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/sandbox"
)

// Clients give each identity the client that it may use.
type Clients struct {
	// Owners reaches the private addresses that the config allows. Visitors reaches none.
	Owners, Visitors *Client
	// Keys returns the keys that a grant may use.
	Keys func(sandbox.Grant) proxy.Keys
	// Renderer is nil if there is no browser.
	Renderer Renderer
}

// NewClients returns the Clients of a config. The caller sets Keys and Renderer.
func NewClients(cfg config.Web) (*Clients, error) {
	owners, err := New(cfg)
	if err != nil {
		return nil, err
	}
	visitors, err := New(config.Web{Search: cfg.Search})
	return &Clients{Owners: owners, Visitors: visitors}, err
}

// For returns the client for an identity's fetches and watches, with its keys.
func (c *Clients) For(as access.Identity) *Client {
	if as.Visitor() {
		return c.Visitors
	}
	client := c.Owners.With(c.Keys(as.Grant))
	if c.Renderer != nil && as.Grant.Tools.Has("browser") {
		return client.Rendering(c.Renderer)
	}
	return client
}

// Feature offers the web tools.
func (c *Clients) Feature(_ context.Context, run *run.Builder) error {
	run.Offer(c.For(run.As).Tools()...)
	return nil
}
