package schedule

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/channel/outbox"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/schedule/trigger"
	"github.com/vigil/vigil/internal/schedule/when"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/internal/tool/web"
)

const (
	// A burst is over once no event has come for burstGap, or after longestBurst.
	burstGap, longestBurst = 2 * time.Second, 30 * time.Second
	// One run is given up to eventsPerRun events, which share eventsSize.
	eventsPerRun, eventsSize = 200, 48 << 10
	maxWaitingEvents         = 1000
	// recheck is how often an order that has events and cannot run is looked at again.
	recheck = time.Minute
)

// checkHook says why an order cannot listen to a hook. An event's body is the owners' business.
func checkHook(cfg *config.Config, as access.Identity, name string) error {
	switch _, known := cfg.Webhooks.Hook(name); {
	case name == "":
		return nil
	case !as.Owner || as.Guest:
		return errors.New("only an owner's task can start on an event, and not one made in a group")
	case !known:
		return fmt.Errorf("there is no hook %q; add it to webhooks.hooks in config.json, which has: [%s]",
			name, strings.Join(slices.Sorted(maps.Keys(cfg.Webhooks.Hooks)), ", "))
	}
	return nil
}

// Accept stores an event for each order that listens to its hook, and returns once that is on disk.
// An event whose key is known changes nothing. If no order listens, the owner is told.
func (s *Scheduler) Accept(event trigger.Event) error {
	listeners, err := s.listeners(event.Hook)
	if err != nil {
		return err
	}
	texts := map[string]string{}
	for _, b := range listeners {
		if text, wanted := s.eventText(event, b.Select); wanted {
			texts[b.origin] = text
		}
	}
	return s.Store.Write(func(tx *store.Tx) error {
		hook := "hook:" + event.Hook
		if event.Key != "" {
			if first, err := tx.MarkSeen(hook + ":" + digest(event.Key)); err != nil || !first {
				return err
			}
		}
		if len(listeners) == 0 {
			const notice = "⚠️ Events are arriving at the hook %s and are dropped, as no task starts on them. " +
				"End one in %s with “(on: %[1]s)”, or tell me what to do with them."
			return s.Outbox.Fault(tx, outbox.ToOwner, hook, hook, fmt.Sprintf(notice, event.Hook, FileName))
		}
		for origin, text := range texts {
			if waiting, err := tx.CountEvents(origin); err != nil || waiting >= maxWaitingEvents {
				return cmp.Or(err, trigger.ErrBacklog)
			}
			if err := tx.AddEvent(origin, store.Event{At: s.now(), Text: text}); err != nil {
				return err
			}
		}
		tx.After(s.nudge)
		_, err := tx.ClearFaults(hook)
		return err
	})
}

func (s *Scheduler) listeners(hook string) ([]batch, error) {
	cfg, db := s.Setup().Config, s.Store.Reader
	plans, err := db.Plans()
	if err != nil {
		return nil, err
	}
	var all []batch
	if a := s.agenda.Load(); a != nil {
		all = slices.Clone(a.batches)
	}
	if *cfg.Heartbeat.Enabled { // The file may be newer than the agenda, of which there is none just after the start.
		fresh, err := s.freshAgenda(db)
		if err != nil {
			return nil, err
		}
		all = append(all, fresh.batches...)
	}
	for _, p := range plans {
		if p.Job != nil {
			all = append(all, jobBatch(p, s.zone()))
		}
	}
	return slices.DeleteFunc(all, func(b batch) bool {
		hasEnded := slices.ContainsFunc(plans, func(p store.Plan) bool { return p.Origin == b.origin && p.Ended })
		if !strings.EqualFold(b.On, hook) || b.isOver(s.now()) || hasEnded {
			return true
		}
		as, err := b.identity(cfg, db)
		return err != nil || checkHook(cfg, as, b.On) != nil
	}), nil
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

// fireEvents starts one run for each order whose burst of events is over, and returns when to look again, or zero.
func (ps pass) fireEvents() (wake time.Time, err error) {
	bursts, err := ps.tx.Bursts()
	for _, burst := range bursts {
		ready := slices.MinFunc([]time.Time{burst.Last.Add(burstGap), burst.First.Add(longestBurst)}, time.Time.Compare)
		if burst.Last.After(ps.now.Add(longestBurst)) { // The clock was set back.
			ready = ps.now
		}
		if burst.Retry.After(ready) {
			ready = burst.Retry
		}
		if !ready.After(ps.now) {
			ready = ps.now.Add(recheck)
			if err = ps.fireBurst(burst); err != nil {
				return wake, err
			}
		}
		if wake.IsZero() || ready.Before(wake) {
			wake = ready
		}
	}
	return wake, err
}

// fireBurst leaves the events waiting while their order runs, is paused or is outside its hours.
func (ps pass) fireBurst(burst store.Burst) error {
	p, err := ps.tx.Plan(burst.Origin)
	if err != nil {
		return err
	}
	if p.Origin == "" && ps.now.Sub(burst.Last) > keptGone { // Its line left the file before it was ever in force.
		return forget(ps.tx, burst.Origin)
	}
	b, known := ps.batchOf(ps.agenda.Load(), p)
	hours := when.Timing{Schedule: when.Every(time.Minute), Windows: b.timing.Windows, Location: b.timing.Location}
	if !known || p.Gone || p.Run != "" || hours.First(ps.now).After(ps.now) {
		return nil
	}
	if p.Ended || b.isOver(ps.now) {
		return ps.tx.RemoveEvents(p.Origin, math.MaxInt64)
	}
	if resting, err := ps.isResting(p, b); err != nil || resting {
		return err
	}
	as, refusal := b.identity(ps.Setup().Config, ps.tx.Reader)
	if refusal != nil {
		notice := fmt.Sprintf("⚠️ “%s” could not start: %v", ps.label(b), refusal)
		return errors.Join(
			ps.Outbox.Fault(ps.tx, outbox.ToOwner, p.Origin, p.Origin, notice),
			ps.tx.PostponeEvents(p.Origin, ps.now.Add(postponement)),
		)
	}
	limit := eventsPerRun
	if b.Remind { // It shows none of them.
		limit = maxWaitingEvents
	}
	events, err := ps.tx.Events(p.Origin, limit)
	if err != nil {
		return err
	}
	outcome, err := ps.startWithOutsideText(&p, b, as, ps.now, "the webhook "+b.On, ps.describeEvents(b.On, events))
	switch last := events[len(events)-1].ID; outcome {
	case running:
		err = errors.Join(err, ps.tx.AssignEvents(p.Origin, last, p.Run))
	case sent:
		err = errors.Join(err, ps.tx.RemoveEvents(p.Origin, last))
	default:
		err = errors.Join(err, ps.tx.PostponeEvents(p.Origin, ps.now.Add(postponement)))
	}
	return errors.Join(err, ps.tx.SavePlan(p))
}

// describeEvents gives the short events whole, and the long ones an equal share of the room that is left.
func (s *Scheduler) describeEvents(hook string, events []store.Event) string {
	var sizes []int
	for _, e := range events {
		sizes = append(sizes, len(e.Text))
	}
	slices.Sort(sizes)
	room, share := eventsSize, maxQuote
	for i, size := range sizes {
		if fair := room / (len(sizes) - i); size > fair {
			share = fair
			break
		}
		room -= size
	}
	var parts []string
	for i, e := range events {
		title := "An event came to the hook " + hook + " on " + s.local(e.At)
		if len(events) > 1 {
			title = fmt.Sprintf("Event %d, %s", i+1, s.local(e.At))
		}
		parts = append(parts, quote(title, shorten(e.Text, share)))
	}
	if len(events) > 1 {
		intro := fmt.Sprintf("%d events came to the hook %s. Deal with them all, in one answer.", len(events), hook)
		parts = slices.Insert(parts, 0, intro)
	}
	return strings.Join(parts, "\n\n")
}

// settleEvents drops the events of a run whose tree has ended.
// After a failure they are offered again, until they are a day old.
func (s *Scheduler) settleEvents(tx *store.Tx, p store.Plan, root store.Run, outcome store.Status) error {
	events, err := tx.EventsOfRun(p.Origin, root.ID)
	if err != nil || len(events) == 0 {
		return err
	}
	if outcome != store.Failed {
		return tx.RemoveEvents(p.Origin, events[len(events)-1].ID)
	}
	old := slices.DeleteFunc(events, func(e store.Event) bool { return s.now().Sub(e.At) <= missedAfter })
	if len(old) > 0 && root.Cause != store.OverBudget {
		const format = "⚠️ “%s” still fails (run %s), so I have dropped its events that are over a day old: %d."
		notice := fmt.Sprintf(format, root.Label, root.ID, len(old))
		err = errors.Join(tx.RemoveEvents(p.Origin, old[len(old)-1].ID), s.Outbox.Notify(tx, root.Address, "", notice))
	}
	return errors.Join(err, tx.PostponeEvents(p.Origin, s.now().Add(backoff(max(p.Failures-1, 0)))))
}
