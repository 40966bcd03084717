package trace

import (
	"cmp"
	"context"
	"time"

	"go.uber.org/zap"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/routine"
	"github.com/vigil/vigil/internal/store"
)

const (
	day           = 24 * time.Hour
	seenKeysKept  = 30 * day
	faultsKept    = 90 * day
	usageDaysKept = 400

	firstSweep = 10 * time.Second
	// betweenWrites leaves the writer to others for most of the time.
	betweenWrites = 10 * time.Millisecond
)

// keepPruning looks at the config at least once a minute, so that a shorter retention soon takes effect.
func (k *Keeper) keepPruning(ctx context.Context) {
	var swept time.Time
	for wait := firstSweep; routine.Sleep(ctx, min(wait, sweepInterval(k.retention()))); {
		if time.Since(swept) >= sweepInterval(k.retention()) {
			if err := k.sweep(ctx); err != nil && ctx.Err() == nil {
				k.Log.Warn("pruning failed", zap.Error(err))
			}
			swept = time.Now()
		}
		wait = routine.UntilIdleLook()
	}
}

func (k *Keeper) retention() config.Retention { return k.Config().Retention }

func sweepInterval(keep config.Retention) time.Duration {
	shortest := min(keep.Traces, cmp.Or(keep.History, keep.Traces))
	return min(max(shortest/4, time.Second), time.Hour)
}

func (k *Keeper) sweep(ctx context.Context) error {
	believed, err := k.Store.BelievesClock(time.Now())
	if !believed {
		return err
	}
	prune := func(age time.Duration, kinds ...store.Aging) {
		before := time.Now().Add(-age)
		for _, kind := range kinds {
			for more := err == nil; more; {
				more, err = k.Store.Prune(kind, before)
				more = more && err == nil && routine.Sleep(ctx, betweenWrites)
			}
		}
	}
	keep := k.retention()
	if keep.History > 0 {
		prune(keep.History,
			store.OldTurns, store.OldDeliveries, store.OldSummaries, store.OldWebMessages, store.OldOutcomes)
	}
	if keep.Attachments > 0 {
		prune(keep.Attachments, store.OldWebFiles)
	}
	prune(keep.Traces, store.OldTraces, store.OldToolTraffic, store.OldConversations, store.OldOutcomes)
	prune(0, store.OldPairingCodes)
	prune(seenKeysKept, store.OldSeenKeys)
	prune(faultsKept, store.OldFaults)
	prune(usageDaysKept*day, store.OldUsage, store.OldReports)
	return err
}
