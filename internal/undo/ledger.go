package undo

import (
	"bytes"
	"context"
	"errors"
	"time"

	"github.com/vigil/vigil/internal/routine"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/agent"
)

// settleTimeout keeps a server that does not answer from holding up the start for long.
const settleTimeout = 20 * time.Second

// Ledger records what runs change. An Undoer puts it back.
type Ledger struct {
	store *store.Store
	kinds map[string]Kind
	// destroyed is fired when a change is done of which its chat has to hear.
	destroyed routine.Signal
}

// NewLedger returns a Ledger that knows no kind yet.
func NewLedger(db *store.Store) *Ledger { return &Ledger{store: db, kinds: map[string]Kind{}} }

// Add makes a kind of change known. It must be called before the Ledger is used.
func (l *Ledger) Add(kind Kind) { l.kinds[kind.Name] = kind }

// kindOf returns a change's kind. One that is not known can only be named.
func (l *Ledger) kindOf(c store.Change) Kind {
	if kind, ok := l.kinds[c.Kind]; ok {
		return kind
	}
	return Kind{Name: c.Kind, Describe: func(c store.Change) string { return "changed " + c.Subject }}
}

// Recorder enters the changes of one run. It writes even if the run has been stopped,
// because a change that was made needs its undo.
type Recorder struct {
	ledger *Ledger
	run    *run.Handle
}

// For returns the Recorder of a run.
func (l *Ledger) For(run *run.Handle) Recorder { return Recorder{l, run} }

// Begin writes down changes that the call in ctx is about to make, and returns them for Settle.
// If it fails, they must not be made.
func (r Recorder) Begin(ctx context.Context, changes ...store.Change) (begun []store.Change, err error) {
	if len(changes) == 0 {
		return nil, nil
	}
	by := r.Author(ctx)
	err = r.ledger.store.Write(func(tx *store.Tx) (err error) {
		for _, c := range changes {
			c = stamped(c, by, store.ChangeBegun)
			if c.Seq, err = tx.AddChange(c); err != nil {
				return err
			}
			begun = append(begun, c)
		}
		return nil
	})
	return begun, err
}

// Settle replaces what one Begin returned with the changes that were really made: the same, others, or none.
func (r Recorder) Settle(begun []store.Change, made ...store.Change) error {
	return r.ledger.settle(begun, made)
}

// Record enters changes that commit with tx, or that have been found afterwards. They need no Begin.
func (r Recorder) Record(ctx context.Context, tx *store.Tx, made ...store.Change) error {
	return r.ledger.Record(tx, r.Author(ctx), made...)
}

// Author returns a change that says only who makes it.
func (r Recorder) Author(ctx context.Context) store.Change {
	by := store.Change{Run: r.run.ID, Root: r.run.Root, Chat: r.run.Address, Exposure: r.run.ExposedBy()}
	if call := agent.InvocationFrom(ctx); call.Step > 0 {
		by.Call = call.Key()
	}
	return by
}

func stamped(c, by store.Change, state store.ChangeState) store.Change {
	c.Run, c.Root, c.Call, c.Chat, c.Exposure = by.Run, by.Root, by.Call, by.Chat, by.Exposure
	c.At, c.State = time.Now(), state
	return c
}

func (l *Ledger) settle(begun, made []store.Change) error {
	if len(begun) == 0 {
		return nil
	}
	return l.store.Write(func(tx *store.Tx) error {
		for _, c := range begun {
			if _, err := tx.RemoveBegunChange(c.Seq); err != nil {
				return err
			}
		}
		return l.Record(tx, begun[0], made...)
	})
}

// Recover settles the changes that a crash left begun. It has to return before any run goes on.
func (l *Ledger) Recover(ctx context.Context) error {
	begun, err := l.store.BegunChanges()
	if err != nil || len(begun) == 0 {
		return err
	}
	made := make([][]store.Change, len(begun))
	limited, cancel := context.WithTimeout(ctx, settleTimeout)
	defer cancel()
	for i, c := range begun {
		made[i] = []store.Change{c}
		if settle := l.kindOf(c).Settle; settle != nil {
			if found, err := settle(limited, c); err == nil {
				made[i] = found
			}
		}
	}
	if ctx.Err() != nil { // The next start finds out.
		return context.Cause(ctx)
	}
	return l.store.Write(func(tx *store.Tx) error {
		for i, c := range begun {
			_, err := tx.RemoveBegunChange(c.Seq)
			if err = errors.Join(err, l.Record(tx, c, made[i]...)); err != nil {
				return err
			}
		}
		return nil
	})
}

// Record is Recorder.Record for code that has no Handle. Of by, it reads Run, Root, Call, Chat and Exposure.
func (l *Ledger) Record(tx *store.Tx, by store.Change, made ...store.Change) error {
	for _, c := range made {
		c = stamped(c, by, store.ChangeDone)
		var err error
		if c.Destroys {
			c.Destroys, err = holdsOthersWork(tx.Reader, c)
		}
		if c.Destroys {
			tx.After(l.destroyed.Fire)
		}
		if c.Reverts != 0 {
			err = errors.Join(err, tx.MarkUndone(c.Reverts))
		}
		if err == nil {
			_, err = tx.AddChange(c)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// holdsOthersWork reports false if a run created the subject of a change, and only runs have changed it since.
func holdsOthersWork(db *store.Reader, c store.Change) (bool, error) {
	earlier, err := db.ChangesTo(c.Kind, c.Subject)
	for _, previous := range earlier {
		if !bytes.Equal(previous.After, c.Before) {
			break
		}
		if len(previous.Before) == 0 && previous.Reverts == 0 {
			return false, err
		}
		c = previous
	}
	return true, err
}
