package app

import (
	"context"

	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/tool/mail"
)

// mailAndCalendarActions offers the tools that do more than read. An agent that may not read a mailbox or calendar may not change it either.
func (d *Daemon) mailAndCalendarActions(p *parts) run.Feature {
	return func(_ context.Context, run *run.Active) error {
		if run.As.Visitor() || run.Kind == store.Explore {
			return nil
		}
		if len(p.cfg.Tools.Mail) > 0 && run.As.Grant.Tools.Has("mail") {
			run.OfferOnDemand("email", p.mail.Actions(run.Files, p.secrets, mail.SenderFor(run, d.store))...)
		}
		if run.As.Grant.Tools.Has("calendar") {
			run.OfferOnDemand("calendar", p.calendar.Actions(d.calendarReceipts.For(run), run.Approve)...)
		}
		return nil
	}
}
