package mcp

import (
	"context"

	"github.com/vigil/vigil/internal/run"
)

// Feature offers the servers' tools to all but visitors. An explorer can use none, so it does not wait for them.
func (h *Hub) Feature(ctx context.Context, run *run.Builder) error {
	if len(h.servers) == 0 || run.As.Visitor() || run.Props.Explorer {
		return nil
	}
	if !run.Listing {
		h.Ready(ctx)
	}
	if h.Offer(run, run.Granted) && !run.Listing {
		run.OfferHelper("long results", h.results.tool())
	}
	return nil
}
