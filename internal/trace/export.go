package trace

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync/atomic"
	"time"

	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"go.uber.org/zap"

	"github.com/vigil/vigil/internal/routine"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/store"
)

const (
	maxWaitingTrees = 2048
	spansPerRequest = 512
	// lastChance is how long a daemon that is stopping goes on sending.
	lastChance = 2 * time.Second
)

var errQueueFull = errors.New("too many traces are waiting for the collector")

// exporter sends ended trees to a collector. All that a run does for it is to put an id in a queue that never blocks.
type exporter struct {
	Options
	collector *collector
	roots     chan string
	// failing is set while exports fail, so that a lasting failure is logged only once.
	failing atomic.Bool
}

// queue never blocks: when the queue is full, the tree is dropped.
func (x *exporter) queue(root string) {
	select {
	case x.roots <- root:
	default:
		x.note(errQueueFull)
	}
}

func (x *exporter) serve(ctx context.Context) {
	sending, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	context.AfterFunc(ctx, func() {
		routine.Sleep(sending, lastChance)
		cancel()
	})
	for sending.Err() == nil {
		select {
		case root := <-x.roots:
			x.note(x.export(sending, root))
		case <-ctx.Done():
			if len(x.roots) == 0 {
				return
			}
		}
	}
}

// export sends a tree, and with it those that wait behind it.
func (x *exporter) export(ctx context.Context, root string) error {
	var batch []*tracepb.Span
	for {
		tree, err := x.ended(root)
		if err != nil {
			return err
		}
		for _, member := range tree {
			if len(batch) >= spansPerRequest {
				if err := x.collector.send(ctx, batch); err != nil {
					return err
				}
				batch = nil
			}
			steps, err := x.Store.Outlines(member.ID, math.MaxInt32, 0)
			if err != nil {
				return err
			}
			batch = append(batch, otlpSpans(x.Config(), member, steps)...)
		}
		if len(x.roots) == 0 {
			break
		}
		root = <-x.roots
	}
	if len(batch) == 0 { // It has been pruned meanwhile.
		return nil
	}
	return x.collector.send(ctx, batch)
}

// ended returns the runs that an id in the queue stands for: a speech run, or a tree without its speech runs.
func (x *exporter) ended(id string) ([]store.Run, error) {
	if one, err := x.Store.Run(id); err == nil && run.IsSpeech(one) {
		return []store.Run{one}, nil
	}
	tree, err := x.Store.Tree(id)
	return slices.DeleteFunc(tree, run.IsSpeech), err
}

// note logs when exports begin to fail, and when they work again.
func (x *exporter) note(err error) {
	failed := x.failing.Swap(err != nil)
	switch {
	case err != nil && !failed:
		x.Log.Warn("traces are not being exported; the endpoint must take OTLP/HTTP as JSON, usually on port 4318",
			zap.Error(err))
	case err == nil && failed:
		x.Log.Info("traces are being exported again")
	}
}
