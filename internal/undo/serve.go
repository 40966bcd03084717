package undo

import (
	"context"
	"errors"
	"fmt"
	"slices"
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

// tellAtEnd sends the notices of a tree in the commit that ends it, so that whoever waits for the answer gets them too.
func (u *Undoer) tellAtEnd(tx *store.Tx, tree []store.Run) error {
	untold, err := tx.RunsWithUntoldChanges()
	for _, by := range tree {
		if err == nil && slices.Contains(untold, by.ID) {
			err = u.tell(tx, by)
		}
	}
	return err
}

func (u *Undoer) tell(tx *store.Tx, by store.Run) error {
	changes, err := tx.TakeUntoldChanges(by.ID)
	changes = slices.DeleteFunc(changes, func(c store.Change) bool { return c.State != store.ChangeDone })
	if err != nil || len(changes) == 0 {
		return err
	}
	var kept, lost []store.Change
	for _, c := range changes {
		if isLost := u.Ledger.kindOf(c).Lost; isLost != nil && isLost(c) {
			lost = append(lost, c)
		} else {
			kept = append(kept, c)
		}
	}
	who := "Run " + by.ID
	if by.Background {
		who = "“" + by.Label + "”"
	}
	m := store.Outgoing{To: changes[0].Chat}
	var lines []string
	if len(kept) > 0 {
		lines = append(lines, fmt.Sprintf("🗑 %s %s. To put it back: /undo %s", who, u.nameSome(kept), by.ID))
		m.Buttons = []chat.Button{Button(by.ID)}
	}
	if len(lost) > 0 {
		lines = append(lines, fmt.Sprintf("🗑 %s %s. That cannot be put back, as there is no copy (retention.undo_mib).",
			who, u.nameSome(lost)))
	}
	m.Text = markup.Escape(strings.Join(lines, "\n"))
	return u.Outbox.Send(tx, m)
}

func (u *Undoer) nameSome(changes []store.Change) string {
	changes = u.brief(changes)
	var named []string
	for _, c := range changes[:min(len(changes), namedInNotice)] {
		named = append(named, u.describe(c))
	}
	if len(changes) > namedInNotice {
		named = append(named, fmt.Sprintf("and %d more", len(changes)-namedInNotice))
	}
	return strings.Join(named, ", ")
}

// prune removes old changes, and then has each kind remove what it kept for them.
func (u *Undoer) prune(ctx context.Context) error {
	believed, err := u.Ledger.store.BelievesClock(time.Now())
	if !believed {
		return err
	}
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
