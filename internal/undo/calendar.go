// Package undo gives each change to a calendar a receipt in the chat, with a button that undoes it.
//
// A command runs inside a write and cannot wait for a server. So the button stores the wish, and Serve carries it out, also after a restart.
package undo

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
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

const (
	keptFor = 30 * 24 * time.Hour
	// The prefixes of notes, which a receipt's id follows.
	receipts = "calendar-receipt:"
	wishes   = "calendar-undo:"
)

var errNoReceipt = errors.New("this chat has no such receipt; they last 30 days")

type receipt struct {
	calendar.Change
	Chat chat.Address `json:"chat"`
	At   time.Time    `json:"at"`
}

// A wish asks for a receipt's change to be undone. Chat hears how that went.
type wish struct {
	Chat chat.Address `json:"chat"`
}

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

func load(db *store.Reader, id string) (r receipt, err error) {
	note, err := db.Note(receipts + id)
	if err != nil || note == "" {
		return r, cmp.Or(err, errNoReceipt)
	}
	err = json.Unmarshal([]byte(note), &r)
	return r, err
}

func save(tx *store.Tx, key string, value any) error {
	note, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return tx.SetNote(key, string(note))
}

type runReceipts struct {
	*Keeper
	run *run.Active
}

// For returns the receipts of a run's chat.
func (k *Keeper) For(run *run.Active) calendar.Receipts { return runReceipts{k, run} }

// Add writes past the run, because a change that was made needs its receipt even if the run has been stopped meanwhile.
func (r runReceipts) Add(change calendar.Change) (id string, err error) {
	id = agent.NewID()
	m := store.Outgoing{To: r.run.Address, Text: markup.Escape("📅 " + change.Summary), Buttons: []chat.Button{{Label: "Undo", Data: "/undoevent " + id}}}
	return id, r.Store.Write(func(tx *store.Tx) error {
		if err := save(tx, receipts+id, receipt{change, m.To, time.Now()}); err != nil {
			return err
		}
		if r.run.Kind == store.Turn { // Its call is in the chat's history.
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
	return found.Change, err
}

// Serve carries out wishes, and removes old receipts daily, until ctx ends.
func (k *Keeper) Serve(ctx context.Context) error {
	for {
		if err := errors.Join(k.undoWished(ctx), k.prune(ctx)); err != nil {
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
	notes, err := store.Notes{Store: k.Store, Prefix: wishes}.List(ctx, "")
	if err != nil {
		return err
	}
	for _, id := range slices.Sorted(maps.Keys(notes)) {
		var w wish
		r, failure := load(k.Store.Reader, id)
		if failure = errors.Join(failure, json.Unmarshal([]byte(notes[id]), &w)); failure == nil {
			_, failure = k.Calendar().Undo(ctx, r.Change)
		}
		if failure != nil && ctx.Err() != nil { // The next start tries again.
			return nil
		}
		// This joins the chat's history, so it leaves out the event's text, which a stranger may have written.
		text := "📅 Undone. The event is as it was before receipt " + id + "."
		if failure != nil {
			text = fmt.Sprintf("I could not undo that: %v. To try again: /undoevent %s", failure, id)
		}
		err := k.Store.Write(func(tx *store.Tx) error {
			return errors.Join(tx.SetNote(wishes+id, ""), k.Outbox.Notify(tx, w.Chat, "", text))
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (k *Keeper) prune(ctx context.Context) error {
	all := store.Notes{Store: k.Store, Prefix: receipts}
	notes, err := all.List(ctx, "")
	for id, note := range notes {
		var r receipt
		if json.Unmarshal([]byte(note), &r) != nil || time.Since(r.At) > keptFor {
			err = errors.Join(err, all.Set(ctx, id, ""))
		}
	}
	return err
}
