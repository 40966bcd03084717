package schedule

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/chat"
)

const (
	lateAfter   = 2 * time.Minute
	missedAfter = day
	// postponement is how often a one-off job asks whether it can start yet.
	postponement = 10 * time.Minute
)

// The outcomes in the ledger, besides a run's final statuses.
const (
	running    = "running"
	sent       = "sent"
	unchanged  = "unchanged"
	asleep     = "asleep"
	missed     = "missed"
	overBudget = "over budget"
	failed     = string(store.Failed)
)

// pass is work on the orders within one write.
type pass struct {
	*Scheduler
	tx  *store.Tx
	now time.Time
	// missed gathers one notice for each chat.
	missed map[chat.Address]missedNotice
}

type missedNotice struct{ lines, exposure string }

func (s *Scheduler) newPass(tx *store.Tx) pass {
	return pass{s, tx, s.now(), map[chat.Address]missedNotice{}}
}

// fireDue acts on all that is due, and returns when to look again.
func (s *Scheduler) fireDue(ctx context.Context) (wake time.Time, err error) {
	err = s.Store.Write(func(tx *store.Tx) error {
		ps := s.newPass(tx)
		due, err := ps.dueOrders()
		if err != nil {
			return err
		}
		for _, orders := range groupBy(due, (*Order).group) {
			if slices.ContainsFunc(orders, (*Order).looksOutside) {
				tx.After(func() { s.startLook(ctx, orders) })
			} else if err := ps.act(s.look(ctx, tx.Reader, orders)); err != nil {
				return err
			}
		}
		wake, err = tx.NextWake(ps.now)
		return errors.Join(err, ps.tellMissed())
	})
	return cmp.Or(wake, s.now().Add(day)), err
}

// dueOrders returns the orders whose triggers are to be asked now, with tasks in the file's order.
func (ps pass) dueOrders() (due []*Order, _ error) {
	rows, err := ps.tx.DueOrders(ps.now)
	if err != nil {
		return nil, err
	}
	for _, row := range rows {
		o := ps.orderOf(ps.agenda.Load(), row)
		_, isLooking := ps.looking.Load(row.Origin)
		var ready bool
		switch {
		case row.Gone && ps.now.Sub(row.Wake) > missedAfter: // The clock may be wrong, so it is kept a while longer.
			err = retire(ps.tx, row, ps.now)
		case row.Gone:
			err = forget(ps.tx, row)
		case o != nil && !isLooking: // A task is unknown if a command has just recorded a newer file.
			ready, err = ps.admit(o)
		}
		if err != nil {
			return nil, err
		}
		if ready {
			due = append(due, o)
		}
	}
	slices.SortStableFunc(due, func(x, y *Order) int { return x.source.Line - y.source.Line })
	return due, nil
}

// admit reports whether an order whose time has come may go ahead. If not, it does what is called for instead.
func (ps pass) admit(o *Order) (bool, error) {
	due := o.Due
	o.returnFromThePast(ps.now)
	switch {
	case !o.Due.Equal(due):
		ps.tx.After(ps.nudge)
		return false, ps.tx.SaveOrder(o.Order)
	case o.Ended:
		return false, ps.end(o, "")
	case o.isOver(ps.now):
		return false, ps.expire(o, "it was to run until "+o.Until.String())
	}
	if resting, err := ps.rest(o); err != nil || resting {
		return false, err
	}
	if channel := missingChannel(ps.Setup().Config, o); channel != "" {
		return false, ps.suspend(o, channel)
	}
	if o.InFile() && ps.agenda.Load().awaitsReading(o) {
		return false, nil // A nudge follows the answer.
	}
	if opening := o.opening(ps.now); ps.now.Sub(o.Due) > lateAfter && opening.After(ps.now) {
		o.Wake = opening
		return false, ps.tx.SaveOrder(o.Order)
	}
	_, refusal := o.identity(ps.Setup().Config, ps.tx.Reader)
	if refusal != nil {
		return false, ps.refuse(o, refusal)
	}
	return true, nil
}

// act moves some orders with the same options on in time, and starts those that need it. Orders that would be told
// the same, and have read the mail equally far, share a run.
func (ps pass) act(firings []*firing) error {
	keys := map[*firing]string{}
	for _, f := range firings {
		cursor, err := store.MailCursors.Get(ps.tx.Reader, f.Origin)
		if err != nil {
			return err
		}
		keys[f] = cursor
		if f.Alone {
			keys[f] = f.Origin
		}
	}
	for _, peers := range groupBy(firings, func(f *firing) string { return keys[f] }) {
		ps.wakeTogether(peers)
	}
	var due []*firing
	for _, f := range firings {
		goesOn, err := ps.advance(f)
		if err != nil {
			return err
		}
		if goesOn {
			due = append(due, f)
		}
	}
	if err := ps.keepInStep(due); err != nil {
		return err
	}
	for _, together := range groupBy(due, func(f *firing) string { return f.text + keys[f] }) {
		if _, err := ps.start(together); err != nil {
			return err
		}
	}
	return nil
}

// keepInStep brings frequent tasks that a failure or a pause has set apart back to the times of their peers.
func (ps pass) keepInStep(firings []*firing) error {
	if len(firings) == 0 || !firings[0].InFile() || !firings[0].frequent() {
		return nil
	}
	rows, err := ps.tx.Orders()
	var peers []*Order
	for _, row := range rows {
		if peer := ps.orderOf(ps.agenda.Load(), row); row.InFile() && peer != nil && row.Run == "" {
			peers = append(peers, peer)
		}
	}
	for _, f := range firings {
		f.joinPeers(peers, ps.now)
	}
	return err
}

// advance settles which instant fires, and plans the next. It reports whether the order is to start, and else saves it.
func (ps pass) advance(f *firing) (bool, error) {
	f.instant, f.since = f.Due, f.Due
	behind := f.backlog(ps.now)
	wasSuspended := f.Basis == suspendedBasis
	if wasSuspended {
		f.Basis, f.Wake = f.basis(), ps.now
		if _, err := ps.tx.ClearFaults(suspendedOrigin(f.Origin)); err != nil {
			return false, err
		}
	}
	switch {
	case f.oneOff():
		return ps.advanceOneOff(f)
	case f.On != "":
		f.instant, f.since = ps.now, ps.now
	case f.looksOutside(): // It is never late, as any look catches up.
		f.since = ps.now
		f.moveOn(ps.now, behind.next)
	case wasSuspended: // It runs once, however long it has waited.
		f.moveOn(ps.now, f.timing.Next(ps.now))
	default:
		if behind.missed {
			if err := ps.miss(f.Order); err != nil {
				return false, err
			}
		}
		f.instant, f.since = behind.latest, behind.earliest
		f.moveOn(ps.now, behind.next)
		if repeats, err := ps.wouldRepeat(f); err != nil || repeats || f.instant.IsZero() {
			return false, errors.Join(err, ps.tx.SaveOrder(f.Order.Order))
		}
	}
	if f.failure != nil {
		return false, ps.lookFailed(f)
	}
	if !f.due {
		return false, ps.enter(f, ps.passOver(f.Order))
	}
	return true, nil
}

// passOver notes that a look has found no work, and returns the outcome.
func (ps pass) passOver(o *Order) string {
	o.Failures = 0
	if !o.isAsleep() || !o.Watch.IsZero() {
		return unchanged
	}
	o.Saved += o.Asleep.Calls
	return asleep
}

// wouldRepeat reports whether a late instant has fired already. One that is on time fires even so: if the ledger has
// it, then it was entered while the clock was far ahead.
func (ps pass) wouldRepeat(f *firing) (bool, error) {
	outcome, err := ps.tx.OutcomeAt(f.Origin, f.instant)
	isLate := ps.now.Sub(f.instant) > lateAfter
	return isLate && outcome != "" && outcome != missed && outcome != overBudget && outcome != failed, err
}

// advanceOneOff keeps the order until its tree has ended. Time for which it was postponed does not count as lateness.
func (ps pass) advanceOneOff(f *firing) (bool, error) {
	outcome, err := ps.tx.OutcomeAt(f.Origin, f.instant)
	switch isDone := outcome == sent || outcome == string(store.Done); {
	case err != nil || f.failure != nil:
		return false, cmp.Or(err, f.failure)
	case isDone && ps.now.Sub(f.instant) > lateAfter:
		return false, ps.expire(f.Order, "")
	case ps.now.Sub(f.Wake) > missedAfter:
		return false, errors.Join(ps.miss(f.Order), ps.expire(f.Order, ""))
	}
	return true, nil
}

// enter records what came of a firing, and saves its order.
func (ps pass) enter(f *firing, outcome string) (err error) {
	f.Held = f.Held && !f.instant.Equal(f.Due)
	for _, commit := range f.commits {
		err = errors.Join(err, commit(ps, f.Order, outcome))
	}
	if outcome == asleep { // One entry stands for a whole sleep, so that it does not push out the history.
		err = errors.Join(err, ps.tx.DropLatestFiring(f.Origin, asleep))
	}
	entry := store.Firing{Instant: f.instant, At: ps.now, Run: f.Run, Outcome: outcome}
	err = errors.Join(err, ps.tx.AddFiring(f.Origin, entry), f.awaitEvents(ps.tx.Reader, ps.now))
	switch isOwnTime := f.oneOff() && f.instant.Equal(f.Due); {
	case isOwnTime && (outcome == sent || outcome == refused):
		return errors.Join(err, ps.expire(f.Order, ""))
	case isOwnTime && outcome != running:
		f.Wake = ps.now.Add(postponement)
	case outcome == sent && f.Once && !f.oneOff():
		return errors.Join(err, ps.end(f.Order, "it was to be sent once"))
	}
	return errors.Join(err, ps.tx.SaveOrder(f.Order.Order))
}

func (ps pass) miss(o *Order) error {
	as, err := o.identity(ps.Setup().Config, ps.tx.Reader)
	if err != nil {
		return err
	}
	what := ps.label(o)
	if o.oneOff() {
		what = o.Text // This is the last that is heard of it.
	}
	line := fmt.Sprintf("\n“%s”, due %s", what, ps.local(o.Due))
	if !o.oneOff() && ps.now.Sub(o.timing.Next(o.Due)) > missedAfter {
		line += " and later"
	}
	notice := ps.missed[as.Chat]
	ps.missed[as.Chat] = missedNotice{notice.lines + line, cmp.Or(notice.exposure, o.Spec.Exposure)}
	if outcome, err := ps.tx.OutcomeAt(o.Origin, o.Due); err != nil || outcome != "" {
		return err
	}
	return ps.tx.AddFiring(o.Origin, store.Firing{Instant: o.Due, At: ps.now, Outcome: missed})
}

func (ps pass) tellMissed() (err error) {
	for to, notice := range ps.missed {
		text := "⏰ Missed, being over a day late:" + notice.lines
		err = errors.Join(err, ps.Outbox.Tell(ps.tx, store.Outgoing{To: to, Text: text, Exposure: notice.exposure}))
	}
	return err
}

// refuse deals with an order whose rights no longer hold, as when a job's agent has left the config.
func (ps pass) refuse(o *Order, why error) error {
	if errors.Is(why, access.ErrStranger) { // Its user is shut out, so only the owner can be told.
		owner, err := access.OwnerChat(ps.Setup().Config, ps.tx.Reader)
		if err != nil {
			return err
		}
		notice := fmt.Sprintf("⏹ A job of %s has ended, as that user is no longer let in.", o.Spec.Rights.User)
		return errors.Join(ps.tell(ps.tx, owner, notice), forget(ps.tx, o.Order))
	}
	if o.oneOff() {
		return ps.end(o, "it could not start: "+why.Error())
	}
	entry := store.Firing{Instant: o.Due, At: ps.now, Outcome: failed}
	o.moveOn(ps.now, cmp.Or(o.timing.Next(ps.now), ps.now.Add(postponement)))
	o.backOff(ps.now)
	notice := fmt.Sprintf("⚠️ “%s” could not start: %v", ps.label(o), why)
	return errors.Join(ps.fault(o, o.Origin, notice, ""), ps.tx.AddFiring(o.Origin, entry), ps.tx.SaveOrder(o.Order))
}

// fault tells an order's chat of a lasting failure. The notice may quote a job, and so carries its exposure
// if it has none of its own.
func (ps pass) fault(o *Order, origin, notice, exposure string) error {
	to, err := ps.chatOf(o)
	if err != nil {
		return err
	}
	m := store.Outgoing{To: to, Text: notice, Exposure: cmp.Or(exposure, o.Spec.Exposure)}
	return ps.Outbox.TellFault(ps.tx, origin, origin, m)
}

// chatOf is where an order reports, even if its rights no longer hold.
func (ps pass) chatOf(o *Order) (chat.Address, error) {
	home, err := access.Heartbeat(ps.Setup().Config, ps.tx.Reader, o.To)
	return home.Chat, err
}
