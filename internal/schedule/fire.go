package schedule

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/prompt"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/schedule/when"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/prose"
	"github.com/vigil/vigil/pkg/chat"
	"github.com/vigil/vigil/pkg/llm"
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
	missed     = "missed"
	overBudget = "over budget"
	failed     = string(store.Failed)
)

// pass is one look at the plans, within one write.
type pass struct {
	*Scheduler
	tx  *store.Tx
	now time.Time
	// missed gathers one notice for each chat.
	missed map[chat.Address][]string
}

// fireDue acts on all that is due, and returns when to look again.
func (s *Scheduler) fireDue(ctx context.Context, now time.Time) (wake time.Time, err error) {
	err = s.Store.Write(func(tx *store.Tx) error {
		ps := pass{s, tx, now, map[chat.Address][]string{}}
		due, err := tx.DuePlans(now)
		var exposure string
		for _, p := range due {
			exposure = cmp.Or(exposure, exposureOf(p))
			if err == nil { // A notice may quote the job, so it carries the job's exposure.
				err = tx.Exposed(exposureOf(p), func() error { return ps.fire(ctx, p) })
			}
		}
		for to, lines := range ps.missed {
			notice := "⏰ Missed, being over a day late:\n" + strings.Join(lines, "\n")
			err = errors.Join(err, tx.Exposed(exposure, func() error { return s.tell(tx, to, notice) }))
		}
		var eventsWake time.Time
		if err == nil {
			eventsWake, err = ps.fireEvents()
		}
		if err == nil {
			wake, err = tx.NextWake(now)
		}
		if wake.IsZero() || !eventsWake.IsZero() && eventsWake.Before(wake) {
			wake = eventsWake
		}
		return err
	})
	return cmp.Or(wake, now.Add(day)), err
}

func (ps pass) fire(ctx context.Context, p store.Plan) error {
	b, known := ps.batchOf(ps.agenda.Load(), p)
	if p.Gone {
		return forget(ps.tx, p.Origin)
	}
	if !known { // A command has just adopted a newer file, and a nudge follows.
		return nil
	}
	if p.Ended || b.isOver(ps.now) {
		return finish(ps.tx, p)
	}
	if resting, err := ps.rest(&p, b); err != nil || resting {
		return err
	}
	if channel := missingChannel(ps.Setup().Config, b.job); channel != "" {
		return ps.suspend(p, channel)
	}
	if b.job == nil && ps.agenda.Load().interpreting && b.reading.Unread(b.Orders) { // A nudge follows the answer.
		return nil
	}
	hours := when.Timing{Schedule: when.Every(time.Minute), Windows: b.timing.Windows, Location: b.timing.Location}
	if opening := hours.First(ps.now); ps.now.Sub(p.Due) > lateAfter && opening.After(ps.now) {
		p.Wake = opening
		return ps.tx.SavePlan(p)
	}
	if !b.Watch.IsZero() {
		ps.tx.After(func() { ps.startLook(ctx, b) })
		return nil
	}
	as, refusal := b.identity(ps.Setup().Config, ps.tx.Reader)
	switch {
	case errors.Is(refusal, access.ErrStranger):
		return forget(ps.tx, p.Origin)
	case refusal != nil:
		return ps.refuse(p, b, refusal)
	case p.Basis == suspendedBasis:
		return ps.resume(p, b, as)
	case b.once():
		return ps.fireOnce(p, b, as)
	}
	return ps.fireRecurring(p, b, as)
}

func (ps pass) fireRecurring(p store.Plan, b batch, as access.Identity) error {
	o := backlogOf(b, p.Due, ps.now)
	if o.missed {
		if err := ps.miss(b, as.Chat, p.Due); err != nil {
			return err
		}
	}
	moveOn(&p, b, ps.now, o.next)
	// The ledger knows an instant that comes round again after the clock was set back.
	if fired, err := ps.tx.HasFired(p.Origin, o.latest); err != nil || fired || o.latest.IsZero() {
		return errors.Join(err, ps.tx.SavePlan(p))
	}
	_, err := ps.start(&p, b, as, occasion{instant: o.latest, since: o.earliest})
	return errors.Join(err, ps.tx.SavePlan(p))
}

// fireOnce keeps the order until its tree has ended. Time for which it was postponed does not count as lateness.
func (ps pass) fireOnce(p store.Plan, b batch, as access.Identity) error {
	if ps.now.Sub(p.Wake) > missedAfter {
		return errors.Join(ps.miss(b, as.Chat, p.Due), finish(ps.tx, p))
	}
	outcome, err := ps.start(&p, b, as, occasion{instant: p.Due, since: p.Due})
	if outcome == sent {
		return errors.Join(err, finish(ps.tx, p))
	}
	p.Held = false
	if outcome != running {
		p.Wake = ps.now.Add(postponement)
	}
	return errors.Join(err, ps.tx.SavePlan(p))
}

// backlog is what a plan has to make up for.
type backlog struct {
	// One run stands for the instants from earliest to latest. They are zero if all were missed.
	earliest, latest time.Time
	missed           bool
	next             time.Time
}

func backlogOf(b batch, due, now time.Time) backlog {
	d := backlog{missed: now.Sub(due) > missedAfter, next: due}
	if b.frequent() { // Its time of day means nothing, so after a late run it counts from there.
		d.earliest, d.latest, d.next = due, due, b.timing.Next(due)
		if d.missed {
			d.latest = now
		}
		if now.Sub(due) > lateAfter || !d.next.After(now) {
			d.next = b.timing.Next(now)
		}
		return d
	}
	if d.missed && b.timing.Schedule.Interval() == 0 {
		d.next = b.timing.Next(now.Add(-missedAfter - time.Millisecond))
	}
	for ; !d.next.IsZero() && !d.next.After(now); d.next = b.timing.Next(d.next) {
		if now.Sub(d.next) <= missedAfter {
			d.earliest, d.latest = cmp.Or(d.earliest, d.next), d.next
		}
	}
	d.next = cmp.Or(d.next, now.Add(day))
	return d
}

func (ps pass) miss(b batch, to chat.Address, due time.Time) error {
	what := ps.label(b)
	if b.once() {
		what = b.Orders[0].Text // This is the last that is heard of it.
	}
	line := fmt.Sprintf("“%s”, due %s", what, ps.local(due))
	if !b.once() && ps.now.Sub(b.timing.Next(due)) > missedAfter {
		line += " and later"
	}
	ps.missed[to] = append(ps.missed[to], line)
	return ps.tx.AddFiring(b.origin, store.Firing{Instant: due, At: ps.now, Outcome: missed})
}

// refuse deals with a batch whose rights no longer hold, as when a job's agent has left the config.
func (ps pass) refuse(p store.Plan, b batch, why error) error {
	home, err := access.Heartbeat(ps.Setup().Config, ps.tx.Reader, b.To)
	if err != nil {
		return err
	}
	notice := fmt.Sprintf("⚠️ “%s” could not start: %v", ps.label(b), why)
	if b.once() {
		return errors.Join(ps.tell(ps.tx, home.Chat, notice), finish(ps.tx, p))
	}
	firing := store.Firing{Instant: p.Due, At: ps.now, Outcome: failed}
	moveOn(&p, b, ps.now, backlogOf(b, p.Due, ps.now).next)
	backOff(&p, ps.now)
	return errors.Join(
		ps.Outbox.Fault(ps.tx, home.Chat, p.Origin, p.Origin, notice),
		ps.tx.AddFiring(p.Origin, firing),
		ps.tx.SavePlan(p),
	)
}

// occasion is why a batch starts now.
type occasion struct {
	// instant is its key in the ledger, and since is when it first fell due.
	instant, since time.Time
	// change is what a watch has found.
	change string
	// asked is set if somebody has had it run now, which no skip holds back.
	asked bool
}

// start sends a reminder or stores a run, and enters that in the ledger. The caller saves the plan.
func (ps pass) start(p *store.Plan, b batch, as access.Identity, on occasion) (outcome string, err error) {
	if b.job != nil && b.job.Exposure != "" && ps.tx.Exposure() == "" {
		return ps.startExposed(p, b, as, on)
	}
	var late string
	if ps.now.Sub(on.since) > lateAfter {
		late = "it was due " + ps.local(on.since)
	}
	if !on.asked {
		all, err := ps.pausesOf(ps.tx.Reader, b)
		if err != nil {
			return "", err
		}
		b = all.awake(on.instant)
	}
	p.EndsAfterRun, p.EndsAfterReport = b.once(), b.Once
	if b.Remind {
		outcome, err = ps.sendReminder(b, as, late)
		p.Failures = 0
		if b.Once && !b.once() {
			p.Ended, p.Wake = true, ps.now
			ps.tx.After(ps.nudge)
		}
	} else {
		outcome, err = ps.startRun(p, b, as, briefFor(b, late, on.change))
	}
	// Lateness is not told for a short interval, where nobody waits for one round, or after a failure, which was told.
	if outcome == running && late != "" && !b.frequent() && p.Failures == 0 && !p.Held {
		err = errors.Join(err, ps.tell(ps.tx, as.Chat, fmt.Sprintf("⏰ “%s” runs late: %s.", ps.label(b), late)))
	}
	firing := store.Firing{Instant: on.instant, At: ps.now, Run: p.Run, Outcome: outcome}
	return outcome, errors.Join(err, ps.tx.AddFiring(p.Origin, firing))
}

func (ps pass) startRun(p *store.Plan, b batch, as access.Identity, brief llm.Brief) (outcome string, err error) {
	if ok, err := ps.Engine.WithinBudget(ps.tx, as); err != nil || !ok {
		return overBudget, err
	}
	spec := run.Spec{Kind: store.Heartbeat, As: as, Label: b.label, Origin: b.origin, Brief: brief}
	spec.Input.Text = brief.Request
	if b.job != nil {
		spec.Kind = store.Job
	} else if b.Agent != "" {
		spec.Kind = store.Spawn
	} else {
		spec.Input.Text += "\n\n" + prompt.SpawnAdvice
	}
	if b.once() {
		spec.Origin = ""
	}
	run, err := ps.Engine.Start(ps.tx, spec)
	if full, ok := errors.AsType[*access.RefusalError](err); ok {
		backOff(p, ps.now)
		notice := fmt.Sprintf("⚠️ “%s” could not start: %v", ps.label(b), full)
		return failed, ps.Outbox.Fault(ps.tx, as.Chat, full.Rule, p.Origin, notice)
	}
	p.Run = run.ID
	return running, err
}

// silentAnswer is the word for "nothing to tell" that the system prompt of the batch's runs names.
func (b batch) silentAnswer() string {
	if b.job == nil && b.Agent == "" {
		return prose.HeartbeatOK
	}
	return prose.NoReply
}

// dueAmongNotes introduces orders that come with notes from HEARTBEAT.md.
const dueAmongNotes = "These tasks are due. " +
	"They stand among the user's notes and rules, which are to be heeded, not carried out."

// briefFor is what a run is asked to do, in the one user message of its fresh context.
func briefFor(b batch, late, change string) llm.Brief {
	var brief llm.Brief
	if b.job != nil {
		brief = llm.Brief{Request: b.job.Text, Tasks: []llm.Task{{Text: b.job.Text}}}
	} else if brief = b.reading.Excerpt(b.Orders); brief.Notes != "" {
		brief.Request = dueAmongNotes + "\n\n" + brief.Request
		brief.Notes = dueAmongNotes + "\n" + brief.Notes
	}
	add := func(note string) {
		brief.Request += "\n\n" + note
		brief.Notes = strings.TrimSpace(brief.Notes + "\n" + note)
	}
	if change != "" {
		add(change)
	}
	if b.Once && !b.once() {
		add("This order ends with your first report. " +
			"Until there is what it waits for, answer just " + b.silentAnswer() + ".")
	}
	if late != "" {
		add("This run is late: " + late + ".")
	}
	return brief
}
