// This file deals with the end of an order's run, and with the end of an order.

package schedule

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/schedule/when"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/prose"
)

// treeEnded lets orders go on, once all that they started has ended.
func (s *Scheduler) treeEnded(tx *store.Tx, tree []store.Run) error {
	root := tree[0]
	if run.PropsOf(root.Kind).InChat() {
		return nil
	}
	if run.PropsOf(root.Kind).Answer == run.ToStore {
		tx.After(func() {
			s.answered.Store(true)
			s.nudge()
		})
		return nil
	}
	orders, err := s.ordersOfRun(tx, root.ID)
	if err != nil || len(orders) == 0 {
		if err == nil && root.Origin != "" { // It was removed meanwhile, and the tree may have left reports.
			err = forgetIfUnowned(tx, root.Origin)
		}
		return err
	}
	tx.After(s.nudge)
	ps := s.newPass(tx)
	blamed, known := blame(orders, tree), wordings{}
	for _, o := range orders {
		o.Run = ""
		outcome := outcomeOf(tree, slices.Contains(blamed, o))
		if o.oneOff() && !o.Gone {
			err = errors.Join(err, ps.settleOneOff(o, tree))
			continue
		}
		err = errors.Join(err, ps.charge(o, tree, blamed, len(orders) > 1),
			ps.settle(o, known.shareOf(o, orders, tree), outcome))
	}
	if root.Origin != "" && (len(orders) > 1 || root.Origin != orders[0].Origin) {
		err = errors.Join(err, ps.unshare(orders, root))
	}
	return err
}

// ordersOfRun returns the orders that a tree works for. A task that has left the file comes without its options.
func (s *Scheduler) ordersOfRun(tx *store.Tx, root string) (orders []*Order, _ error) {
	rows, err := tx.OrdersOfRun(root)
	a := s.agenda.Load()
	if err == nil && a == nil && slices.ContainsFunc(rows, store.Order.InFile) { // Serve has yet to read the file.
		if a, err = s.recordFile(tx); err == nil {
			rows, err = tx.OrdersOfRun(root)
		}
	}
	for _, row := range rows {
		absent := withoutOptions(row)
		absent.timing = when.Timing{Schedule: when.Every(day), Location: s.zone()}
		orders = append(orders, cmp.Or(s.orderOf(a, row), absent))
	}
	return orders, err
}

// blame returns the orders that a tree's failures are charged to. A child that failed is charged to the order whose
// words its task has, if there is just one. Any other failure is charged to all.
func blame(orders []*Order, tree []store.Run) (blamed []*Order) {
	known := wordings{}
	for _, failure := range run.Failures(tree) {
		owner := known.ownerOf(failure, orders)
		if owner == nil {
			return orders
		}
		if !slices.Contains(blamed, owner) {
			blamed = append(blamed, owner)
		}
	}
	return blamed
}

// ownerOf returns the order whose words a child of their run has, or nil unless there is just one.
func (w wordings) ownerOf(child store.Run, orders []*Order) *Order {
	if child.Depth != 1 {
		return nil
	}
	fitting := slices.DeleteFunc(slices.Clone(orders), func(o *Order) bool {
		contained, _ := w.likeness(o.Text, child.Label)
		return contained < alike
	})
	if len(fitting) != 1 {
		return nil
	}
	return fitting[0]
}

// shareOf is a tree without the children that plainly work for another of its orders.
func (w wordings) shareOf(o *Order, orders []*Order, tree []store.Run) []store.Run {
	return slices.DeleteFunc(slices.Clone(tree), func(member store.Run) bool {
		owner := w.ownerOf(member, orders)
		return owner != nil && owner != o
	})
}

func outcomeOf(tree []store.Run, isBlamed bool) store.Status {
	wasStopped := func(r store.Run) bool { return r.Status == store.Stopped && !run.PropsOf(r.Kind).Awaited() }
	switch {
	case isBlamed:
		return store.Failed
	case slices.ContainsFunc(tree, wasStopped):
		return store.Stopped
	}
	return store.Done
}

func tokensOf(tree []store.Run) (tokens int64) {
	for _, member := range tree {
		tokens += member.Usage.Total()
	}
	return tokens
}

// charge keeps the faults of shared runs with the orders that have failed. Those then run alone until they work,
// which shows the one that is at fault, unless the model or the budget has failed them all.
func (ps pass) charge(o *Order, tree []store.Run, blamed []*Order, shared bool) error {
	root := tree[0]
	if !slices.Contains(blamed, o) {
		if outcomeOf(tree, false) != store.Done {
			return nil
		}
		earlier := o.FailedAs
		o.FailedAs = ""
		err := ps.Outbox.Recovered(ps.tx, root.Address, o.Origin, ps.label(o))
		if earlier == "" || earlier == root.Origin {
			return err
		}
		return errors.Join(err, ps.Outbox.Recovered(ps.tx, root.Address, earlier, ps.label(o)))
	}
	isCommon := root.Cause == store.ModelFailed || root.Cause == store.OverBudget
	o.Alone = o.Alone || shared && !isCommon
	earlier := o.FailedAs
	o.FailedAs = ""
	switch {
	case shared && len(blamed) == 1:
		return ps.tx.MoveFaults(root.Origin, o.Origin)
	case shared:
		o.FailedAs = root.Origin
	case earlier != "": // It has just been named by itself, so the others are cleared.
		_, err := ps.tx.ClearFaults(earlier)
		return err
	}
	return nil
}

// settle takes in the outcome of a recurring order's tree.
func (ps pass) settle(o *Order, tree []store.Run, outcome store.Status) (err error) {
	root := tree[0]
	switch outcome {
	case store.Failed:
		o.backOff(ps.now)
	case store.Done:
		o.Failures = 0
		if !o.Gone && !o.Ended {
			o.Wake = o.Due
		}
		err = ps.tx.AcceptWatched(o.Origin)
	}
	calledQuiet, sleepErr := ps.settleSleep(o, tree, outcome)
	reported, reportErr := hasReported(ps.tx.Reader, root)
	err = errors.Join(err, sleepErr, reportErr, ps.settleEvents(o, root, outcome),
		ps.tx.EndFiring(o.Origin, root.ID, string(outcome), tokensOf(tree)))
	switch {
	case o.Achieved:
		return errors.Join(err, ps.end(o, "its goal is reached"))
	case o.Once && reported && !calledQuiet: // A report before quiet is one of progress.
		return errors.Join(err, ps.end(o, "it was to report once"))
	}
	return errors.Join(err, ps.tx.SaveOrder(o.Order))
}

// hasReported reports whether a tree has told its chat something. Words beside the "all is well" token do not count.
func hasReported(db *store.Reader, root store.Run) (bool, error) {
	reports, err := db.Reports(root.Origin)
	words := prose.StripSilence(root.Result)
	isAllClear := words != "" && words != strings.TrimSpace(root.Result)
	return len(reports) > 0 && !reports[len(reports)-1].At.Before(root.Created) && !isAllClear, err
}

// settleOneOff ends a one-off, unless it has been given a new time or the budget ran out before it could begin.
func (ps pass) settleOneOff(o *Order, tree []store.Run) error {
	root := tree[0]
	atDue, err := ps.tx.OutcomeAt(o.Origin, o.Due)
	err = errors.Join(err, ps.tx.EndFiring(o.Origin, root.ID, string(root.Status), tokensOf(tree)))
	switch {
	case atDue != running:
	case root.Cause != store.OverBudget:
		return errors.Join(err, ps.expire(o, ""))
	case root.Steps == 0:
		o.Wake = ps.now.Add(postponement)
	default:
		notice := fmt.Sprintf("⚠️ “%s” was cut short (run %s): %s", root.Label, root.ID, root.Result)
		m := store.Outgoing{To: root.Address, Text: notice, Exposure: root.Exposure}
		return errors.Join(err, ps.Outbox.Tell(ps.tx, m), ps.end(o, ""))
	}
	return errors.Join(err, ps.tx.SaveOrder(o.Order))
}

// expire ends an order because of the time. It comes back if the clock turns out to have been wrong.
func (ps pass) expire(o *Order, why string) error {
	o.Expired = ps.now
	return ps.end(o, why)
}

// end is the one way in which an order ends by itself. A task stays in the file, and a job leaves the list.
// The reason is empty if the chat has just heard the last of it, as from a one-off.
func (ps pass) end(o *Order, why string) (err error) {
	o.Ended, o.Held, o.Achieved = true, false, false
	o.Asleep = store.Asleep{}
	if why != "" {
		err = ps.tellOfEnd(o, why)
	}
	if o.Gone || !o.InFile() {
		return errors.Join(err, retire(ps.tx, o.Order, ps.now))
	}
	o.Wake = never
	return errors.Join(err, ps.tx.SaveOrder(o.Order))
}

func (ps pass) tellOfEnd(o *Order, why string) error {
	to, err := ps.chatOf(o)
	waiting, countErr := ps.tx.CountEvents(o.Origin)
	if err := cmp.Or(err, countErr); err != nil {
		return err
	}
	notice := fmt.Sprintf("⏹ “%s” has ended, as %s.", ps.label(o), why)
	if waiting > 0 {
		notice += fmt.Sprintf(" Events that were still waiting for it: %d.", waiting)
	}
	if o.Expired.IsZero() && !o.oneOff() {
		notice += " To start it again: /resume " + o.ID
	}
	return ps.Outbox.Tell(ps.tx, store.Outgoing{To: to, Text: notice, Exposure: o.Spec.Exposure})
}

// retire takes an order off the list, and keeps it for a while. Its faults go, as they would keep other orders from
// telling of the same cause.
func retire(tx *store.Tx, row store.Order, now time.Time) error {
	row.Gone, row.Wake, row.Failures = true, now.Add(keptGone), 0
	return errors.Join(clearFaults(tx, row.Origin), tx.SaveOrder(row))
}

// forget removes an order with all that was kept for it.
func forget(tx *store.Tx, row store.Order) error {
	rows, err := tx.Orders()
	id := row.PublicID()
	sharesID := func(other store.Order) bool { return other.Origin != row.Origin && other.Spec.ID == id }
	if !slices.ContainsFunc(rows, sharesID) { // A task with several schedules has a row for each.
		err = errors.Join(err, tx.RemovePauses(id))
	}
	return errors.Join(err, clearFaults(tx, row.Origin), tx.ForgetOrigin(row.Origin))
}

func forgetIfUnowned(tx *store.Tx, origin string) error {
	if row, err := tx.Order(origin); err != nil || row.Origin != "" {
		return err
	}
	return forget(tx, store.Order{Origin: origin})
}

func clearFaults(tx *store.Tx, origin string) error {
	for _, part := range []string{origin, suspendedOrigin(origin), lookOrigin(origin)} {
		if _, err := tx.ClearFaults(part); err != nil {
			return err
		}
	}
	return tx.WithdrawRequests(watchKind, origin)
}
