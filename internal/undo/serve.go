package undo

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"go.uber.org/zap"

	"github.com/vigil/vigil/internal/channel/markup"
	"github.com/vigil/vigil/internal/routine"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/chat"
)

const (
	namedInNotice = 3
	// betweenLooks keeps a busy store from having the ledger read at each commit.
	betweenLooks = 50 * time.Millisecond
	firstPruning = time.Minute
)

// Button returns the button that undoes what a run has changed.
func Button(run string) chat.Button { return chat.Button{Label: "Undo", Data: "/undo " + run} }

// Serve tells chats what their runs have destroyed, and prunes the ledger, until ctx ends.
// It reads nothing while no run has destroyed anything.
func (u *Undoer) Serve(ctx context.Context) error {
	pruning := time.NewTimer(firstPruning)
	defer pruning.Stop()
	for {
		destroyed := u.Ledger.destroyed.Next()
		changed, err := u.announce()
		if err != nil {
			return err
		}
		select {
		case <-destroyed:
		case <-changed:
			routine.Sleep(ctx, betweenLooks)
		case <-pruning.C:
			if err := u.prune(ctx); err != nil && ctx.Err() == nil {
				u.Log.Warn("pruning the ledger of changes failed", zap.Error(err))
			}
			pruning.Reset(24 * time.Hour)
		case <-ctx.Done():
			return nil
		}
	}
}

// announce sends a line for each run that has destroyed something and is no longer at work.
// If one still is, it returns a channel that says when to look again.
func (u *Undoer) announce() (again <-chan struct{}, err error) {
	db := u.Ledger.store
	runs, err := db.RunsWithUntoldChanges()
	if err != nil || len(runs) == 0 {
		return nil, err
	}
	changed := db.Changed()
	for _, id := range runs {
		by, err := db.Run(id)
		switch {
		case by.Status == store.Running || by.Status == store.Queued:
			again = changed
		case err == nil || errors.Is(err, store.ErrNotFound):
			by.ID = id
			err = db.Write(func(tx *store.Tx) error { return u.tell(tx, by) })
		}
		if err != nil {
			return nil, err
		}
	}
	return again, nil
}

func (u *Undoer) tell(tx *store.Tx, by store.Run) error {
	changes, err := tx.TakeUntoldChanges(by.ID)
	if err != nil {
		return err
	}
	var named []string
	count := 0
	for _, c := range changes {
		if c.State != store.ChangeDone {
			continue
		}
		count++
		if count <= namedInNotice {
			named = append(named, u.describe(c))
		}
	}
	if count == 0 {
		return nil
	}
	if count > namedInNotice {
		named = append(named, fmt.Sprintf("and %d more", count-namedInNotice))
	}
	who := "Run " + by.ID
	if by.Background {
		who = "“" + by.Label + "”"
	}
	text := fmt.Sprintf("🗑 %s %s. To put it back: /undo %s", who, strings.Join(named, ", "), by.ID)
	m := store.Outgoing{To: changes[0].Chat, Text: markup.Escape(text), Buttons: []chat.Button{Button(by.ID)}}
	return u.Outbox.Send(tx, m)
}

// prune removes old changes, and then has each kind remove what it kept for them.
func (u *Undoer) prune(ctx context.Context) (err error) {
	before := time.Now().Add(-u.Engine.Setup().Config.Retention.Undo)
	for more := true; more && err == nil && ctx.Err() == nil; {
		more, err = u.Ledger.store.Prune(store.OldChanges, before)
	}
	for _, kind := range u.Ledger.kinds {
		if kind.Prune != nil {
			err = errors.Join(err, kind.Prune(ctx))
		}
	}
	return err
}
