// Package trace explains what runs did, and what they cost.
//
// Nothing is recorded just for tracing. A trace is worked out from the runs and steps that
// the engine stores anyway, as one tree of spans for the text, the dashboard and OTLP alike.
package trace

import (
	"context"
	"sync"

	"go.uber.org/zap"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/routine"
	"github.com/vigil/vigil/internal/store"
)

// Options are a Keeper's dependencies.
type Options struct {
	Store *store.Store
	Log   *zap.Logger
	// Config returns the config in force.
	Config func() *config.Config
}

// Keeper indexes, exports and prunes traces while Serve runs.
type Keeper struct {
	Options
	// exporter is nil unless the environment names a collector.
	exporter *exporter
	ended    routine.Signal
}

// New returns a Keeper, whose TreeEnded has to be among the engine's hooks.
func New(o Options) *Keeper {
	k := &Keeper{Options: o}
	if to, err := collectorFromEnv(); err != nil {
		o.Log.Warn("traces will not be exported", zap.Error(err))
	} else if to != nil {
		k.exporter = &exporter{Options: o, collector: to, roots: make(chan string, maxWaitingTrees)}
	}
	return k
}

// TreeEnded is the run.TreeHook that queues a trace for the index and for export.
func (k *Keeper) TreeEnded(tx *store.Tx, tree []store.Run) error {
	tx.After(k.ended.Fire)
	if k.exporter != nil {
		tx.After(func() { k.exporter.queue(tree[0].ID) })
	}
	return tx.QueueForIndex(tree[0])
}

// SpeechEnded exports a speech run, which may outlast the rest of its tree.
func (k *Keeper) SpeechEnded(run string) {
	if k.exporter != nil {
		k.exporter.queue(run)
	}
}

// Serve runs until ctx ends. What fails in it is logged, and never stops the daemon.
func (k *Keeper) Serve(ctx context.Context) error {
	var loops sync.WaitGroup
	loops.Go(func() { k.keepIndexing(ctx) })
	if k.exporter != nil {
		loops.Go(func() { k.exporter.serve(ctx) })
	}
	k.keepPruning(ctx)
	loops.Wait()
	return nil
}
