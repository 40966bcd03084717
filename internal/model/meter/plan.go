package meter

import (
	"context"
	"errors"
)

// MayUsePlan returns nil if a subscription may pay for the calls of a context.
// All of the daemon's work has a Payer. A call without one is the owner's own command, such as `vigil doctor`.
func MayUsePlan(ctx context.Context) error {
	payer, metered := ctx.Value(payerKey{}).(*Payer)
	switch {
	case !metered:
		return nil
	case payer.MayUsePlan == nil:
		return errors.New("a ChatGPT plan does not serve this work")
	}
	return payer.MayUsePlan()
}

// WithPlanRule gives the Payer of a context, which must have one, its MayUsePlan.
func WithPlanRule(ctx context.Context, rule func() error) context.Context {
	payer, _ := ctx.Value(payerKey{}).(*Payer)
	ruled := *payer
	ruled.MayUsePlan = rule
	return With(ctx, &ruled)
}
