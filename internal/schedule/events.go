package schedule

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/internal/channel/outbox"
	"github.com/vigil/vigil/internal/schedule/file"
	"github.com/vigil/vigil/internal/schedule/trigger"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/internal/tool/web"
)

const (
	// A burst is over once no event has come for burstGap, or after longestBurst.
	burstGap, longestBurst = 2 * time.Second, 30 * time.Second
	// One run is given as many whole events as fit these limits. The rest wait for the next.
	eventsPerRun, eventsSize = 200, 48 << 10
	maxWaitingEvents         = 1000
)

// Accept stores an event for each order that listens to its hook, and returns once that is on disk.
// An event whose key is known changes nothing. If no order listens, the owner is told.
func (s *Scheduler) Accept(event trigger.Event) error {
	listeners, err := s.listeners(s.Store.Reader, event.Hook)
	if err != nil {
		return err
	}
	texts := map[string]string{}
	for _, o := range listeners {
		if text, wanted := s.eventText(event, o.Select); wanted {
			texts[o.Origin] = text
		}
	}
	return s.Store.Write(func(tx *store.Tx) error {
		hook := "hook:" + event.Hook
		if event.Key != "" {
			if first, err := tx.MarkSeen(hook + ":" + file.Digest(event.Key)); err != nil || !first {
				return err
			}
		}
		if len(listeners) == 0 {
			const notice = "⚠️ Events are arriving at the hook %s and are dropped, as no task starts on them. " +
				"End one in %s with “(on: %[1]s)”, or tell me what to do with them."
			return s.Outbox.Fault(tx, outbox.ToOwner, hook, hook, fmt.Sprintf(notice, event.Hook, FileName))
		}
		for _, o := range listeners {
			if text, wanted := texts[o.Origin]; wanted {
				if err := s.queue(tx, o, text); err != nil {
					return err
				}
			}
		}
		tx.After(s.nudge)
		_, err := tx.ClearFaults(hook)
		return err
	})
}

// eventText is what an order is given of an event. It is not wanted if the selector's filter lets nothing through.
func (s *Scheduler) eventText(event trigger.Event, selector string) (text string, wanted bool) {
	text = event.Body
	if selector != "" {
		selected, err := web.Document{Text: text}.Select(selector)
		switch {
		case err != nil:
			text = fmt.Sprintf("[This is the whole body, because %v.]\n%s", err, text)
		case selected == "":
			return "", false
		default:
			text = selected
		}
	}
	text = cmp.Or(strings.TrimSpace(text), "[It has no body.]")
	if event.Kind != "" {
		text = "Kind: " + clip.Line(event.Kind, 100) + "\n" + text
	}
	return shorten(s.Secrets.Mask(text), maxQuote), true
}

// listeners reads the file afresh, since it may be newer than the agenda. But it may also be half saved, so a task
// that it lacks goes on listening for as long as the agenda has it.
func (s *Scheduler) listeners(db *store.Reader, hook string) ([]*Order, error) {
	cfg := s.Setup().Config
	a, err := s.freshAgenda(db)
	if err != nil {
		return nil, err
	}
	rows, err := db.Orders()
	if err != nil {
		return nil, err
	}
	tasks := a.orders
	for _, row := range rows {
		if row.InFile() && !row.Gone && a.byOrigin[row.Origin] == nil {
			if o := s.orderOf(s.agenda.Load(), row); o != nil {
				tasks = append(tasks, o)
			}
		}
	}
	jobs, err := s.jobsFor(db, anyJob)
	return slices.DeleteFunc(slices.Concat(tasks, jobs), func(o *Order) bool {
		if !strings.EqualFold(o.On, hook) || o.isOver(s.now()) || o.Ended {
			return true
		}
		as, err := o.identity(cfg, db)
		return err != nil || checkHook(cfg, as, o.On) != nil
	}), err
}

// queue stores an event for an order, which falls due when the burst is over.
func (s *Scheduler) queue(tx *store.Tx, o *Order, text string) error {
	if waiting, err := tx.CountEvents(o.Origin); err != nil || waiting >= maxWaitingEvents {
		return cmp.Or(err, trigger.ErrBacklog)
	}
	row, err := tx.Order(o.Origin)
	if err != nil || row.Origin == "" && !o.InFile() { // The job has just been removed.
		return err
	}
	if err := tx.AddEvent(o.Origin, store.Event{At: s.now(), Text: text}); err != nil {
		return err
	}
	if row.Gone || row.Spec.On != o.On { // Its line is newer than its row.
		_, err := s.recordFile(tx)
		return err
	}
	o.Order = row
	return errors.Join(o.awaitEvents(tx.Reader, s.now()), tx.SaveOrder(o.Order))
}

// awaitEvents plans an order that starts on events for the end of their burst, within its hours.
func (o *Order) awaitEvents(db *store.Reader, now time.Time) error {
	if o.On == "" || o.Ended || o.Gone {
		return nil
	}
	burst, err := db.Burst(o.Origin)
	due := o.deadline()
	if !burst.First.IsZero() {
		ready := earliest(burst.Last.Add(burstGap), burst.First.Add(longestBurst))
		if ready.After(now.Add(longestBurst)) { // The clock was set back.
			ready = now
		}
		due = earliest(due, o.opening(latest(ready, earliest(burst.Retry, now.Add(longestBackoff)))))
	}
	if !due.Equal(o.Due) || o.Held {
		o.moveOn(now, due)
	}
	return err
}

// eventTrigger hands an order the events that wait for it.
type eventTrigger struct{ *Scheduler }

func (t eventTrigger) Look(_ context.Context, db *store.Reader, o *Order) (finding, error) {
	events, err := db.Events(o.Origin, maxWaitingEvents)
	if err != nil || len(events) == 0 {
		return finding{}, err
	}
	found := finding{due: true, exposure: strings.TrimSpace("the webhook " + o.On)}
	if !o.Remind { // A reminder shows none of them, and so stands for all.
		events = fitting(events)
		found.text = t.describeEvents(cmp.Or(o.On, "that it listened to"), events)
	}
	last := events[len(events)-1].ID
	found.commits = append(found.commits, func(ps pass, o *Order, outcome string) error {
		switch outcome {
		case running:
			return ps.tx.AssignEvents(o.Origin, last, o.Run)
		case sent:
			return ps.tx.RemoveEvents(o.Origin, last)
		}
		return ps.tx.PostponeEvents(o.Origin, ps.now.Add(postponement))
	})
	return found, nil
}

// fitting returns the first events, as many as one run is given.
func fitting(events []store.Event) []store.Event {
	size := 0
	for i, e := range events {
		size += len(e.Text)
		if size > eventsSize || i == eventsPerRun {
			return events[:i]
		}
	}
	return events
}

func (s *Scheduler) describeEvents(hook string, events []store.Event) string {
	if len(events) == 1 {
		return quote("An event came to the hook "+hook+" on "+s.local(events[0].At), events[0].Text)
	}
	const intro = "%d events came to the hook %s. Deal with them all, in one answer."
	parts := []string{fmt.Sprintf(intro, len(events), hook)}
	for i, e := range events {
		parts = append(parts, quote(fmt.Sprintf("Event %d, %s", i+1, s.local(e.At)), e.Text))
	}
	return strings.Join(parts, "\n\n")
}

// settleEvents drops the events of a run whose tree has ended.
// After a failure they are offered again, until they are a day old.
func (ps pass) settleEvents(o *Order, root store.Run, outcome store.Status) error {
	events, err := ps.tx.EventsOfRun(o.Origin, root.ID)
	if outcome == store.Failed {
		events = slices.DeleteFunc(events, func(e store.Event) bool {
			return ps.now.Sub(e.At) <= missedAfter || root.Cause == store.OverBudget || o.Failures < 2
		})
		err = errors.Join(err, ps.tx.PostponeEvents(o.Origin, ps.now.Add(backoff(o.Failures-1))))
	}
	if len(events) > 0 {
		err = errors.Join(err, ps.tx.RemoveEvents(o.Origin, events[len(events)-1].ID))
	}
	if len(events) > 0 && outcome == store.Failed {
		const format = "⚠️ “%s” still fails (run %s), so I have dropped its events that are over a day old: %d."
		notice := fmt.Sprintf(format, ps.label(o), root.ID, len(events))
		err = errors.Join(err, ps.Outbox.Notify(ps.tx, root.Address, "", notice))
	}
	return errors.Join(err, o.awaitEvents(ps.tx.Reader, ps.now))
}
