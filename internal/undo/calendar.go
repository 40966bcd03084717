// Package undo gives each change to a calendar a receipt in the chat, with a button that undoes it.
//
// A command runs inside a write and cannot wait for a server. So the button only stores a request to undo,
// and Serve carries it out, even after a restart.
package undo

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/vigil/vigil/internal/channel/markup"
	"github.com/vigil/vigil/internal/channel/outbox"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/tool/calendar"
	"github.com/vigil/vigil/pkg/agent"
	"github.com/vigil/vigil/pkg/chat"
)

const keptFor = 30 * 24 * time.Hour

var errNoReceipt = errors.New("this chat has no such receipt; they last 30 days")

// Options are what a Keeper needs.
type Options struct {
	Store  *store.Store
	Outbox *outbox.Outbox
	// Calendar returns the client of the config in force.
	Calendar func() *calendar.Client
}

// Keeper keeps the receipts.
type Keeper struct {
	Options
	wished chan struct{}
}

// New returns a Keeper, which undoes nothing until it serves.
func New(o Options) *Keeper { return &Keeper{o, make(chan struct{}, 1)} }

func load(db *store.Reader, id string) (store.CalendarReceipt, error) {
	receipt, err := db.CalendarReceipt(id)
	if errors.Is(err, store.ErrNotFound) {
		err = errNoReceipt
	}
	return receipt, err
}

type runReceipts struct {
	*Keeper
	run *run.Handle
}

// For returns the receipts of a run's chat.
func (k *Keeper) For(run *run.Handle) calendar.Receipts { return runReceipts{k, run} }

// Add writes to the store directly and not through the run, because a change that was made needs its receipt
// even if the run has been stopped meanwhile.
func (r runReceipts) Add(change calendar.Change) (id string, err error) {
	id = agent.NewID()
	m := store.Outgoing{
		To:      r.run.Address,
		Text:    markup.Escape("📅 " + change.Summary),
		Buttons: []chat.Button{{Label: "Undo", Data: "/undoevent " + id}},
	}
	return id, r.Store.Write(func(tx *store.Tx) error {
		receipt := store.CalendarReceipt{ID: id, Chat: m.To, At: time.Now(), Change: store.CalendarChange(change)}
		if err := tx.AddCalendarReceipt(receipt); err != nil {
			return err
		}
		if r.run.Props.Attended { // Its call is in the chat's history.
			m.Run = r.run.ID
		}
		return r.Outbox.Send(tx, m)
	})
}

func (r runReceipts) Get(id string) (calendar.Change, error) {
	found, err := load(r.run.DB, strings.TrimSpace(id))
	if err == nil && found.Chat != r.run.Address {
		return calendar.Change{}, errNoReceipt
	}
	return calendar.Change(found.Change), err
}

// Serve carries out wishes, and removes old receipts daily, until ctx ends.
func (k *Keeper) Serve(ctx context.Context) error {
	for {
		if err := errors.Join(k.undoWished(ctx), k.prune()); err != nil {
			return err
		}
		select {
		case <-k.wished:
		case <-time.After(24 * time.Hour):
		case <-ctx.Done():
			return nil
		}
	}
}

func (k *Keeper) undoWished(ctx context.Context) error {
	receipts, err := k.Store.CalendarReceiptsToUndo()
	if err != nil {
		return err
	}
	for _, r := range receipts {
		_, failure := k.Calendar().Undo(ctx, calendar.Change(r.Change))
		if failure != nil && ctx.Err() != nil { // The next start tries again.
			return nil
		}
		// This joins the chat's history, so it leaves out the event's text, which a stranger may have written.
		text := "📅 Undone. The event is as it was before receipt " + r.ID + "."
		if failure != nil {
			text = fmt.Sprintf("I could not undo that: %v. To try again: /undoevent %s", failure, r.ID)
		}
		err := k.Store.Write(func(tx *store.Tx) error {
			return errors.Join(tx.SetCalendarUndo(r.ID, chat.Address{}), k.Outbox.Notify(tx, r.UndoFor, "", text))
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (k *Keeper) prune() error {
	return k.Store.Write(func(tx *store.Tx) error { return tx.PruneCalendarReceipts(time.Now().Add(-keptFor)) })
}
