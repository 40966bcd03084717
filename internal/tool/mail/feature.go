package mail

import (
	"context"

	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/secret"
	"github.com/vigil/vigil/internal/undo"
)

// Feature offers the mail tools to all but visitors. An agent that may not read a mailbox may not change it either.
func (c *Client) Feature(db *store.Store, secrets *secret.Masker, ledger *undo.Ledger) run.Feature {
	return func(_ context.Context, run *run.Builder) error {
		if len(c.accounts) == 0 || run.As.Visitor() {
			return nil
		}
		run.Offer(c.Tool(CursorOf(run.Handle)))
		if run.As.Grant.Tools.Has("mail") {
			actions := c.Actions(run.Files, secrets, SenderFor(run.Handle, db), ledger.For(run.Handle))
			run.OfferOnDemand("email", actions...)
		}
		return nil
	}
}
