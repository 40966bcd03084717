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
	w, known := ps.workOf(ps.agenda.Load(), p)
	if p.Gone {
		return forget(ps.tx, p.Origin)
	}
	if !known { // A command has just adopted a newer file, and a nudge follows.
		return nil
	}
	if p.Ended || w.isOver(ps.now) {
		return finish(ps.tx, p)
	}
	if resting, err := ps.rest(&p, w); err != nil || resting {
		return err
	}
	if channel := missingChannel(ps.Setup().Config, w.job); channel != "" {
		return ps.suspend(p, channel)
	}
	if w.job == nil && ps.agenda.Load().interpreting && w.reading.Unread(w.Tasks) { // A nudge follows the answer.
		return nil
	}
	hours := when.Timing{Schedule: when.Every(time.Minute), Windows: w.timing.Windows, Location: w.timing.Location}
	if opening := hours.First(ps.now); ps.now.Sub(p.Due) > lateAfter && opening.After(ps.now) {
		p.Wake = opening
		return ps.tx.SavePlan(p)
	}
	if !w.Watch.IsZero() {
		ps.tx.After(func() { ps.startLook(ctx, w) })
		return nil
	}
	as, refusal := w.identity(ps.Setup().Config, ps.tx.Reader)
	switch {
	case errors.Is(refusal, access.ErrStranger):
		return forget(ps.tx, p.Origin)
	case refusal != nil:
		return ps.refuse(p, w, refusal)
	case p.Basis == suspendedBasis:
		return ps.resume(p, w, as)
	case w.once():
		return ps.fireOnce(p, w, as)
	}
	return ps.fireRecurring(p, w, as)
}

func (ps pass) fireRecurring(p store.Plan, w work, as access.Identity) error {
	o := backlogOf(w, p.Due, ps.now)
	if o.missed {
		if err := ps.miss(w, as.Chat, p.Due); err != nil {
			return err
		}
	}
	moveOn(&p, w, ps.now, o.next)
	// The ledger knows an instant that comes round again after the clock was set back.
	if fired, err := ps.tx.HasFired(p.Origin, o.latest); err != nil || fired || o.latest.IsZero() {
		return errors.Join(err, ps.tx.SavePlan(p))
	}
	_, err := ps.start(&p, w, as, occasion{instant: o.latest, since: o.earliest})
	return errors.Join(err, ps.tx.SavePlan(p))
}

// fireOnce keeps the order until its tree has ended. Time for which it was postponed does not count as lateness.
func (ps pass) fireOnce(p store.Plan, w work, as access.Identity) error {
	if ps.now.Sub(p.Wake) > missedAfter {
		return errors.Join(ps.miss(w, as.Chat, p.Due), finish(ps.tx, p))
	}
	outcome, err := ps.start(&p, w, as, occasion{instant: p.Due, since: p.Due})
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

func backlogOf(w work, due, now time.Time) backlog {
	d := backlog{missed: now.Sub(due) > missedAfter, next: due}
	if w.frequent() { // Its time of day means nothing, so after a late run it counts from there.
		d.earliest, d.latest, d.next = due, due, w.timing.Next(due)
		if d.missed {
			d.latest = now
		}
		if now.Sub(due) > lateAfter || !d.next.After(now) {
			d.next = w.timing.Next(now)
		}
		return d
	}
	if d.missed && w.timing.Schedule.Interval() == 0 {
		d.next = w.timing.Next(now.Add(-missedAfter - time.Millisecond))
	}
	for ; !d.next.IsZero() && !d.next.After(now); d.next = w.timing.Next(d.next) {
		if now.Sub(d.next) <= missedAfter {
			d.earliest, d.latest = cmp.Or(d.earliest, d.next), d.next
		}
	}
	d.next = cmp.Or(d.next, now.Add(day))
	return d
}

func (ps pass) miss(w work, to chat.Address, due time.Time) error {
	what := ps.label(w)
	if w.once() {
		what = w.Tasks[0].Text // This is the last that is heard of it.
	}
	line := fmt.Sprintf("“%s”, due %s", what, ps.local(due))
	if !w.once() && ps.now.Sub(w.timing.Next(due)) > missedAfter {
		line += " and later"
	}
	ps.missed[to] = append(ps.missed[to], line)
	return ps.tx.AddFiring(w.origin, store.Firing{Instant: due, At: ps.now, Outcome: missed})
}

// refuse deals with work whose rights no longer work out, as when a job's agent has left the config.
func (ps pass) refuse(p store.Plan, w work, why error) error {
	home, err := access.Heartbeat(ps.Setup().Config, ps.tx.Reader, w.To)
	if err != nil {
		return err
	}
	notice := fmt.Sprintf("⚠️ “%s” could not start: %v", ps.label(w), why)
	if w.once() {
		return errors.Join(ps.tell(ps.tx, home.Chat, notice), finish(ps.tx, p))
	}
	firing := store.Firing{Instant: p.Due, At: ps.now, Outcome: failed}
	moveOn(&p, w, ps.now, backlogOf(w, p.Due, ps.now).next)
	backOff(&p, ps.now)
	return errors.Join(
		ps.Outbox.Fault(ps.tx, home.Chat, p.Origin, p.Origin, notice),
		ps.tx.AddFiring(p.Origin, firing),
		ps.tx.SavePlan(p),
	)
}

// occasion is why work starts now.
type occasion struct {
	// instant is its key in the ledger, and since is when it first fell due.
	instant, since time.Time
	// change is what a watch has found.
	change string
	// asked is set if somebody has had it run now, which no skip holds back.
	asked bool
}

// start sends a reminder or stores a run, and enters that in the ledger. The caller saves the plan.
func (ps pass) start(p *store.Plan, w work, as access.Identity, on occasion) (outcome string, err error) {
	if w.job != nil && w.job.Exposure != "" && ps.tx.Exposure() == "" {
		return ps.startExposed(p, w, as, on)
	}
	var late string
	if ps.now.Sub(on.since) > lateAfter {
		late = "it was due " + ps.local(on.since)
	}
	if !on.asked {
		all, err := ps.pausesOf(ps.tx.Reader, w)
		if err != nil {
			return "", err
		}
		w = all.awake(on.instant)
	}
	p.EndsAfterRun, p.EndsAfterReport = w.once(), w.Once
	if w.Remind {
		outcome, err = ps.sendReminder(w, as, late)
		p.Failures = 0
		if w.Once && !w.once() {
			p.Ended, p.Wake = true, ps.now
			ps.tx.After(ps.nudge)
		}
	} else {
		outcome, err = ps.startRun(p, w, as, briefFor(w, late, on.change))
	}
	// Lateness is not told for a short interval, where nobody waits for one round, or after a failure, which was told.
	if outcome == running && late != "" && !w.frequent() && p.Failures == 0 && !p.Held {
		err = errors.Join(err, ps.tell(ps.tx, as.Chat, fmt.Sprintf("⏰ “%s” runs late: %s.", ps.label(w), late)))
	}
	firing := store.Firing{Instant: on.instant, At: ps.now, Run: p.Run, Outcome: outcome}
	return outcome, errors.Join(err, ps.tx.AddFiring(p.Origin, firing))
}

func (ps pass) startRun(p *store.Plan, w work, as access.Identity, brief llm.Brief) (outcome string, err error) {
	if ok, err := ps.Engine.WithinBudget(ps.tx, as); err != nil || !ok {
		return overBudget, err
	}
	spec := run.Spec{Kind: store.Heartbeat, As: as, Label: w.label, Origin: w.origin, Brief: brief}
	spec.Input.Text = brief.Request
	if w.job != nil {
		spec.Kind = store.Job
	} else if w.Agent != "" {
		spec.Kind = store.Spawn
	} else {
		spec.Input.Text += "\n\n" + prompt.SpawnAdvice
	}
	if w.once() {
		spec.Origin = ""
	}
	run, err := ps.Engine.Start(ps.tx, spec)
	if full, ok := errors.AsType[*access.RefusalError](err); ok {
		backOff(p, ps.now)
		notice := fmt.Sprintf("⚠️ “%s” could not start: %v", ps.label(w), full)
		return failed, ps.Outbox.Fault(ps.tx, as.Chat, full.Rule, p.Origin, notice)
	}
	p.Run = run.ID
	return running, err
}

// silentAnswer is the word for "nothing to tell" that the system prompt of w's runs names.
func (w work) silentAnswer() string {
	if w.job == nil && w.Agent == "" {
		return prose.HeartbeatOK
	}
	return prose.NoReply
}

// dueAmongNotes introduces tasks that come with notes from HEARTBEAT.md.
const dueAmongNotes = "These tasks are due. " +
	"They stand among the user's notes and rules, which are to be heeded, not carried out."

// briefFor is what a run is asked to do, in the one user message of its fresh context.
func briefFor(w work, late, change string) llm.Brief {
	var brief llm.Brief
	if w.job != nil {
		brief = llm.Brief{Request: w.job.Text, Tasks: []llm.Task{{Text: w.job.Text}}}
	} else if brief = w.reading.Excerpt(w.Tasks); brief.Notes != "" {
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
	if w.Once && !w.once() {
		add("This order ends with your first report. " +
			"Until there is what it waits for, answer just " + w.silentAnswer() + ".")
	}
	if late != "" {
		add("This run is late: " + late + ".")
	}
	return brief
}
