// This file enters changes to jobs and pauses in the ledger, and puts them back.
// A change to HEARTBEAT.md is a file's.

package schedule

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/undo"
	"github.com/vigil/vigil/pkg/agent"
)

const orderKind = "order"

// orderState is what the store holds under the id of an order, or under a word that stands for many.
type orderState struct {
	// Job is nil unless it is a job.
	Job    *store.Order  `json:"plan,omitempty"`
	Pauses []store.Pause `json:"pauses,omitempty"`
}

// encode returns nil for an id under which nothing is stored.
func (o orderState) encode() json.RawMessage {
	if o.Job == nil && len(o.Pauses) == 0 {
		return nil
	}
	return undo.Encode(o)
}

// sameAs compares what a person decides of an order, and leaves out what moves as it runs.
func (o orderState) sameAs(other orderState) bool {
	samePause := func(a, b store.Pause) bool {
		return a.Skip == b.Skip && a.Start.Equal(b.Start) && a.Until.Equal(b.Until)
	}
	if !slices.EqualFunc(o.Pauses, other.Pauses, samePause) || (o.Job == nil) != (other.Job == nil) {
		return false
	}
	return o.Job == nil || bytes.Equal(undo.Encode(o.Job.Spec), undo.Encode(other.Job.Spec)) &&
		(o.Job.Spec.Repeat != "" || o.Job.Due.Equal(other.Job.Due))
}

func orderStates(db *store.Reader) (map[string]orderState, error) {
	states := map[string]orderState{}
	rows, err := db.Orders()
	for _, p := range rows {
		if !p.InFile() && !p.Ended {
			states[p.PublicID()] = orderState{Job: &p}
		}
	}
	pauses, pausesErr := db.Pauses()
	for _, p := range pauses {
		state := states[p.Subject]
		state.Pauses = append(state.Pauses, p)
		states[p.Subject] = state
	}
	return states, errors.Join(err, pausesErr)
}

// compareOrders carries out an action, and returns the changes that it made.
func (s *Scheduler) compareOrders(tx *store.Tx, act func(*store.Tx) (Answer, error)) (Answer, []store.Change, error) {
	before, err := orderStates(tx.Reader)
	if err != nil {
		return Answer{}, nil, err
	}
	answer, err := act(tx)
	if err != nil {
		return answer, nil, err
	}
	after, err := orderStates(tx.Reader)
	all := maps.Clone(before)
	maps.Copy(all, after)
	var changes []store.Change
	for _, id := range slices.Sorted(maps.Keys(all)) {
		was, is := before[id], after[id]
		// Pauses that have ended are tidied away by any action, which is no change to speak of.
		if !s.inForce(was).sameAs(s.inForce(is)) {
			c := store.Change{Kind: orderKind, Subject: id, Before: was.encode(), After: is.encode()}
			changes = append(changes, c)
		}
	}
	return answer, changes, err
}

func (s *Scheduler) inForce(o orderState) orderState {
	o.Pauses = slices.DeleteFunc(slices.Clone(o.Pauses), func(p store.Pause) bool { return p.Until.Before(s.now()) })
	return o
}

// recordForRun carries out a call of the cron tool, and enters its changes in the ledger.
func (s *Scheduler) recordForRun(
	ctx context.Context, tx *store.Tx, by *run.Handle, act func(*store.Tx) (Answer, error),
) (Answer, error) {
	answer, changes, err := s.compareOrders(tx, act)
	if err != nil || s.Ledger == nil {
		return answer, err
	}
	return answer, s.Ledger.For(by).Record(ctx, tx, changes...)
}

// recordForPerson is recordForRun for a command. That is no run, so its changes get an id of their own.
func (s *Scheduler) recordForPerson(c Call, act func(*store.Tx) (Answer, error)) (Answer, error) {
	answer, changes, err := s.compareOrders(c.Tx, act)
	if err != nil || s.Ledger == nil {
		return answer, err
	}
	id := agent.NewID()
	return answer, s.Ledger.Record(c.Tx, store.Change{Run: id, Root: id, Chat: c.Caller.Chat}, changes...)
}

func (s *Scheduler) orderChanges() undo.Kind {
	return undo.Kind{
		Name:     orderKind,
		Describe: s.describeOrderChange,
		Receipt:  s.orderReceipt,
		Texts: func(c store.Change) (string, string, error) {
			before, after, err := undo.Decode[orderState](c)
			return s.orderText(before), s.orderText(after), err
		},
		Restore: func(ctx context.Context, u *undo.Undoing, changes []store.Change) error {
			if u.DryRun {
				return s.restoreOrders(ctx, u.Store.View(), u, changes)
			}
			return u.Store.Write(func(tx *store.Tx) error { return s.restoreOrders(ctx, tx, u, changes) })
		},
	}
}

func (s *Scheduler) describeOrderChange(c store.Change) string {
	before, after, _ := undo.Decode[orderState](c)
	name := func(o orderState) string { return "“" + s.label(jobOf(*o.Job, s.zone())) + "”" }
	switch {
	case c.Subject == allTasks:
		return "paused or resumed all tasks"
	case c.Subject == allReminders:
		return "paused or resumed all reminders"
	case before.Job == nil && after.Job == nil:
		return "changed the pauses of " + c.Subject
	case before.Job == nil:
		return "scheduled " + name(after)
	case after.Job == nil:
		return "removed " + name(before)
	}
	return "changed " + name(after)
}

// orderReceipt gives a job's time as it was stored, since a small model names the one that was asked for.
func (s *Scheduler) orderReceipt(c store.Change) string {
	before, after, _ := undo.Decode[orderState](c)
	switch {
	case before.Job == nil && after.Job == nil:
		return "⏯ " + c.Subject
	case after.Job == nil:
		return "➖ ⏰ " + s.label(jobOf(*before.Job, s.zone()))
	}
	line := "⏰ " + s.label(jobOf(*after.Job, s.zone()))
	if due := after.Job.Due; !due.IsZero() && due.Before(never) {
		line += " · " + s.local(due)
	}
	if repeat := after.Job.Spec.Repeat; repeat != "" {
		line += " · 🔁 " + repeat
	}
	return line
}

func (s *Scheduler) orderText(o orderState) string {
	var text strings.Builder
	if p := o.Job; p != nil {
		fmt.Fprintf(&text, "%s\n", p.Spec.Text)
		if options := jobOf(*p, s.zone()).String(); options != "" {
			fmt.Fprintf(&text, "%s\n", options)
		}
		if !p.Due.IsZero() && p.Due.Before(never) {
			fmt.Fprintf(&text, "next: %s\n", s.local(p.Due))
		}
	}
	for _, p := range o.Pauses {
		text.WriteString("paused from " + s.local(p.Start))
		if p.Until.Before(never) {
			text.WriteString(" until " + s.local(p.Until))
		}
		text.WriteString("\n")
	}
	return text.String()
}

func (s *Scheduler) restoreOrders(ctx context.Context, tx *store.Tx, u *undo.Undoing, changes []store.Change) error {
	states, err := orderStates(tx.Reader)
	if err != nil {
		return err
	}
	for _, c := range changes {
		before, after, err := undo.Decode[orderState](c)
		now := states[c.Subject]
		switch {
		case err != nil:
			return err
		case !s.mayRestore(tx.Reader, u.As, before, after):
			u.Leave(c, undo.ErrNotAllowed)
			continue
		case !s.inForce(now).sameAs(s.inForce(after)):
			u.Leave(c, undo.ErrChangedSince)
			continue
		}
		states[c.Subject] = before
		if !u.DryRun {
			err = errors.Join(s.putOrder(tx, c.Subject, now, before), u.Record(ctx, tx, c.Opposite()))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// mayRestore reports whether an identity controls the job in both its states. Other pauses are an owner's.
func (s *Scheduler) mayRestore(db *store.Reader, as access.Identity, states ...orderState) bool {
	isJob := false
	for _, state := range states {
		if state.Job == nil {
			continue
		}
		isJob = true
		job, err := access.Restore(s.Setup().Config, db, state.Job.Spec.Rights, state.Job.Spec.To)
		if err != nil || !as.UserControls(job.Chat, job.Grant) {
			return false
		}
	}
	return isJob || as.PrivateOwner()
}

// putOrder replaces the state that an order has now.
func (s *Scheduler) putOrder(tx *store.Tx, id string, now, wanted orderState) error {
	err := tx.RemovePauses(id)
	for _, p := range wanted.Pauses {
		err = errors.Join(err, tx.AddPause(p))
	}
	switch {
	case wanted.Job != nil:
		p := jobOf(*wanted.Job, s.zone())
		p.Run, p.Asleep = "", store.Asleep{}
		if now.Job != nil {
			p.Run = now.Job.Run
		}
		// A job that repeats goes on from now, and does not make up for the time in which it was otherwise.
		if p.Spec.Repeat != "" && p.Due.Before(s.now()) {
			p.moveOn(s.now(), p.timing.First(s.now()))
		}
		err = errors.Join(err, p.awaitEvents(tx.Reader, s.now()), s.saveJob(tx, p))
	case now.Job != nil:
		err = errors.Join(err, forget(tx, *now.Job))
	}
	return errors.Join(err, s.newPass(tx).pausesChanged())
}
