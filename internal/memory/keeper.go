package memory

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/vigil/vigil/internal/channel/outbox"
	"github.com/vigil/vigil/internal/routine"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/secret"
	"github.com/vigil/vigil/pkg/chat"
)

const (
	// gather is how long work waits after a run, so that it holds up no answer and a burst of messages shares a
	// request.
	gather = 2 * time.Second
	// After a failure of the endpoint, the wait is as long as the outage has been, within these bounds.
	firstRetry = time.Minute
	lastRetry  = time.Hour
	// tellAfter is the length of an outage that the owner hears of.
	tellAfter = 30 * time.Minute
)

// Engine is what a Keeper needs of a run.Engine.
type Engine interface {
	Setup() *run.Setup
	OnTreeEnd(hook run.TreeHook)
	AddKind(kind run.RequestKind)
	Request(tx *store.Tx, request store.Request) (store.Request, error)
	Metered(ctx context.Context, origin string) context.Context
}

// Options are a Keeper's dependencies.
type Options struct {
	Engine  Engine
	Store   *store.Store
	Outbox  *outbox.Outbox
	Secrets *secret.Masker
	Log     *zap.Logger
	// Track, if set, records for undo what happens to some paths until done is called.
	Track func(by store.Change, paths ...string) (done func())
}

// Keeper does the work in the background: it indexes by meaning, and proposes a tidier MEMORY.md.
// Only the end of a run, Wake or a retry sets it going.
type Keeper struct {
	Options
	woken chan struct{}

	mu sync.Mutex
	// turns holds the latest turn of each private chat, until its MEMORY.md has been looked at.
	turns map[chat.Address]store.Run
}

// NewKeeper returns a Keeper, and makes it known to its Engine.
func NewKeeper(o Options) *Keeper {
	k := &Keeper{Options: o, woken: make(chan struct{}, 1), turns: map[chat.Address]store.Run{}}
	o.Engine.AddKind(run.RequestKind{Name: tidyKind, Private: true, OnAnswer: k.answered,
		Buttons: []run.Button{{Label: "Accept", Command: "accept"}, {Label: "Reject", Command: "reject"}}})
	o.Engine.OnTreeEnd(func(tx *store.Tx, tree []store.Run) error {
		root := tree[0]
		tx.After(func() { k.ended(root) })
		return nil
	})
	return k
}

func (k *Keeper) ended(root store.Run) {
	if run.PropsOf(root.Kind).Attended && !root.Rights.Group {
		k.mu.Lock()
		k.turns[root.Address] = root
		k.mu.Unlock()
	}
	k.Wake()
}

// Wake has the Keeper look for work, as is due after a change of config. It does not block.
func (k *Keeper) Wake() {
	select {
	case k.woken <- struct{}{}:
	default:
	}
}

// Serve works until ctx ends. No failure stops it, since recall still works without the index.
func (k *Keeper) Serve(ctx context.Context) error {
	var failingSince time.Time
	for routine.Sleep(ctx, gather) {
		for _, turn := range k.takeTurns() {
			if err := k.tidy(ctx, turn); err != nil && ctx.Err() == nil {
				k.Log.Warn("no tidier MEMORY.md was proposed", zap.Error(err))
			}
		}
		more, err := k.index(ctx)
		var retry <-chan time.Time
		switch {
		case ctx.Err() != nil:
		case errors.Is(err, run.ErrBudget):
			retry = time.After(lastRetry)
		case err != nil:
			if failingSince.IsZero() {
				failingSince = time.Now()
				k.Log.Warn("not indexed by meaning", zap.Error(err))
			}
			outage := time.Since(failingSince)
			retry = time.After(min(max(outage, firstRetry), lastRetry))
			if outage >= tellAfter {
				k.tellOwner(err)
			}
		default:
			failingSince = time.Time{}
			if more {
				k.Wake()
			}
		}
		select {
		case <-k.woken:
		case <-retry:
		case <-ctx.Done():
		}
	}
	return nil
}

func (k *Keeper) takeTurns() []store.Run {
	k.mu.Lock()
	defer k.mu.Unlock()
	defer clear(k.turns)
	return slices.Collect(maps.Values(k.turns))
}

func (k *Keeper) tellOwner(cause error) {
	err := k.Store.Write(func(tx *store.Tx) error {
		notice := "⚠️ I search my memory by words only, as the embeddings " + cause.Error() + "."
		return k.Outbox.Fault(tx, outbox.ToOwner, indexOrigin, indexOrigin, notice)
	})
	if err != nil {
		k.Log.Error("a fault was not stored", zap.Error(err))
	}
}
