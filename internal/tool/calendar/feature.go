package calendar

import (
	"context"
	"slices"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/undo"
)

// Feature offers the calendar tools. A chat that shares the owner's workspace reads the calendars that are not private,
// and other visitors read none. An agent that may not read a calendar may not change it either.
func (c *Client) Feature(cfg *config.Config, ledger *undo.Ledger) run.Feature {
	calendars := cfg.Tools.Calendars
	public := slices.DeleteFunc(slices.Clone(calendars), func(c config.Calendar) bool { return c.Private })
	shared := New(public, cfg.Location()).WithSignIns(c.signIns)
	shared.namesOnly = true
	return func(_ context.Context, run *run.Builder) error {
		if run.As.Shared && len(public) > 0 {
			run.Offer(shared.Tool())
		}
		if run.As.Visitor() || len(calendars) == 0 {
			return nil
		}
		run.Offer(c.Tool())
		if run.As.Grant.Tools.Has("calendar") {
			run.OfferOnDemand("calendar", c.Actions(ledger.For(run.Handle))...)
		}
		return nil
	}
}
