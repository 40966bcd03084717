package files

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/vigil/vigil/internal/channel/outbox"
	"github.com/vigil/vigil/internal/store"
)

const faultOrigin = "undo:files"

// batch is changes by one author, or marks, on their way from the journal to the store.
type batch struct {
	Key     string
	By      store.Change
	Changes []store.Change
	Marks   marks
}

// Serve enters the changes that were made within a transaction, until ctx ends. Other callers enter their own.
func (k *Keeper) Serve(ctx context.Context) error {
	for {
		select {
		case <-ctx.Done():
			k.mu.Lock()
			defer k.mu.Unlock()
			k.journal.close()
			return nil
		case <-k.news:
			if err := k.deliver(); err != nil && ctx.Err() == nil {
				return err
			}
		}
	}
}

func (k *Keeper) wake() {
	select {
	case k.news <- struct{}{}:
	default:
	}
}

// fail notes an error, if it is one, for the owner.
func (k *Keeper) fail(err error) {
	if err != nil && k.failure == nil {
		k.failure = err
		k.wake()
	}
}

// deliver enters each found change in the ledger once, and tells the owner if keeping has failed.
// It must not be called within a transaction.
func (k *Keeper) deliver() error {
	k.delivering <- struct{}{}
	defer func() { <-k.delivering }()
	k.lock()
	found, failure, copied := slices.Clone(k.found), k.failure, k.copied
	k.failure, k.copied = nil, false
	k.mu.Unlock()
	if len(found) == 0 && failure == nil {
		return nil
	}
	err := k.Store.Write(func(tx *store.Tx) error {
		if err := k.enter(tx, found); err != nil || failure == nil && !copied {
			return err
		}
		if failure == nil {
			return k.Outbox.Recovered(tx, outbox.ToOwner, faultOrigin, "Keeping copies of files")
		}
		notice := fmt.Sprintf("⚠️ I could not keep copies of some files, so changes to them cannot be undone: %v.",
			failure)
		return k.Outbox.Fault(tx, outbox.ToOwner, faultOrigin, faultOrigin, notice)
	})
	if err != nil || len(found) == 0 {
		return err
	}
	k.lock()
	defer k.mu.Unlock()
	k.commit(step{Delivered: found[len(found)-1].Key})
	return nil
}

func (k *Keeper) enter(tx *store.Tx, found []batch) error {
	last, err := store.LastFileBatch.Get(tx.Reader)
	if err != nil {
		return err
	}
	for _, b := range found[1+slices.IndexFunc(found, func(b batch) bool { return b.Key == last }):] {
		if err := errors.Join(k.Ledger.Record(tx, b.By, b.Changes...), b.Marks.enter(tx)); err != nil {
			return err
		}
		last = b.Key
	}
	return store.LastFileBatch.Set(tx, last)
}
