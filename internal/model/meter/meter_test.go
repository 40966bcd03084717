package meter_test

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/vigil/vigil/internal/model/meter"
	"github.com/vigil/vigil/pkg/llm"
)

var errSpent = errors.New("spent")

// paying returns a context with a ceiling, and the sum of what it is charged.
func paying(t *testing.T, tokens int64) (context.Context, *atomic.Int64) {
	charged := &atomic.Int64{}
	ceilings := []meter.Ceiling{{Account: meter.NewAccount(meter.Amount{}), Tokens: tokens, Err: errSpent}}
	return meter.With(t.Context(), &meter.Payer{Meter: &meter.Meter{},
		Ceilings: func() ([]meter.Ceiling, error) { return ceilings, nil },
		Price:    func(string, llm.Usage) float64 { return 0 },
		Record:   func(c meter.Charge) { charged.Add(c.Usage.Total()) }}), charged
}

func begin(ctx context.Context, t *testing.T) *meter.Attempt {
	t.Helper()
	attempt, err := meter.Begin(ctx, meter.Call{Model: "m", Input: 1000})
	if err != nil {
		t.Fatal(err)
	}
	return attempt
}

func TestRepliesThatRunOnStayWithinTheCeiling(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const ceiling, length = 1_000_000, 200_000
		ctx, charged := paying(t, ceiling)
		var callers sync.WaitGroup
		var finished atomic.Int64
		for range 200 {
			callers.Go(func() {
				for {
					attempt, err := meter.Begin(ctx, meter.Call{Model: "m", Input: 100})
					if err != nil {
						return
					}
					for written := int64(0); err == nil && written <= length; written += 500 {
						time.Sleep(time.Second)
						err = attempt.Streamed(written)
					}
					if err == nil {
						attempt.Done(llm.Usage{})
						finished.Add(1)
					}
					attempt.Broke(llm.Usage{})
				}
			})
		}
		callers.Wait()
		if got := charged.Load(); got < ceiling || got > ceiling*11/10+length {
			t.Errorf("%d tokens were spent, on %d whole replies", got, finished.Load())
		}
	})
}

func TestAThousandCallsFitALargeCeilingAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, _ := paying(t, 100_000_000)
		for range 1000 {
			begin(ctx, t) // A call that had to wait would deadlock the bubble.
		}
	})
}

func TestBrokenStreamIsEstimatedFromEarlierReplies(t *testing.T) {
	ctx, charged := paying(t, 1_000_000)
	whole := begin(ctx, t)
	// Twice as dense as estimated, with reasoning that was not streamed.
	whole.Done(llm.Usage{Input: 500, CacheRead: 1500, Output: 700})
	charged.Store(0)
	broken := begin(ctx, t)
	if err := broken.Streamed(50); err != nil {
		t.Fatal(err)
	}
	broken.Broke(llm.Usage{})
	begin(ctx, t).Refused()
	if got := charged.Load(); got != 2000+100+700 {
		t.Errorf("it was charged %d tokens", got)
	}
}
