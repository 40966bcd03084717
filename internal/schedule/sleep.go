// This file lets an order sleep: it makes the checks that its runs have left with quiet, and wakes it when one of
// them differs. A missed alert is far worse than a needless call, so any doubt wakes it too.

package schedule

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/schedule/file"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/internal/text/prose"
	"github.com/vigil/vigil/internal/tool/shell"
	"github.com/vigil/vigil/pkg/llm"
)

const (
	// offered is the key, in place of a run's id, of the checks that a run was woken with, at their new results.
	offered = "offered"
	// repeatsBeforeAdvice is how many runs may read the same, with nothing to tell, before the request says so.
	repeatsBeforeAdvice = 3
	timeHasCome         = "This sleep is over, so look afresh."
)

// checker makes checks with the rights of one run.
type checker struct {
	*Scheduler
	like   store.Run
	probes map[bool]*run.Probe // By whether they are offline.
}

func (s *Scheduler) newChecker(like store.Run) *checker {
	return &checker{s, like, map[bool]*run.Probe{}}
}

func (c *checker) probe(ctx context.Context, offline bool) (*run.Probe, error) {
	if c.probes[offline] == nil {
		probe, err := c.Engine.Probe(ctx, c.like, offline)
		if err != nil {
			return nil, err
		}
		c.probes[offline] = probe
	}
	return c.probes[offline], nil
}

// make returns a check with its present result. It fails if that could stay the same while something is wrong.
func (c *checker) make(ctx context.Context, check store.Check) (store.Check, error) {
	limit := max(lookTimeout, c.like.Rights.Grant.ExecTimeout)
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	probe, err := c.probe(ctx, check.Offline)
	if err != nil {
		return check, err
	}
	result, exposure := probe.Call(ctx, llm.Call{Name: check.Tool, Args: check.Args}, check.Exposure)
	check.Result, check.ResultExposure, check.At = result.Text, exposure, time.Now()
	switch {
	case result.IsError && !shell.FoundNothing(result):
		return check, errors.New(clip.Short(result.Text, 1000))
	case len(result.Images) > 0 || result.Text == "" && result.Effect != nil:
		return check, errors.New("its result is no text that could be compared")
	case result.Partial:
		return check, errors.New("its result is cut short or leaves something out, and the rest could change unseen")
	}
	return check, nil
}

// sameResult does not count it as a change if each result only tells its own time.
func (s *Scheduler) sameResult(a, b store.Check) bool {
	return a.Result == b.Result || withoutNow(a.Result, a.At.In(s.zone())) == withoutNow(b.Result, b.At.In(s.zone()))
}

// describeCheck is a check as a model would write it.
func describeCheck(check store.Check) string {
	storedEscapes := strings.NewReplacer(`\\`, `\\`, `\u003c`, "<", `\u003e`, ">", `\u0026`, "&")
	return check.Tool + " " + storedEscapes.Replace(string(check.Args))
}

// quoteCheck is describeCheck for a sentence to the model.
func quoteCheck(check store.Check) string { return clip.Line(describeCheck(check), 500) }

// describeResults says how a check's result has changed.
func describeResults(before, now store.Check) string {
	return describeChange("The check "+quoteCheck(now), before.Result+"\n", now.Result+"\n")
}

// wording is a digest of all that an order's runs are told to do, apart from the system prompt.
func (o *Order) wording() string {
	return file.Digest(o.Text + o.source.Heading + o.keyWithoutPause() + excerpt(o).Notes)
}

// checksTrigger is that of a sleeping order. Its baseline stands until a run has succeeded, so a change that a
// failed run was shown is offered again.
type checksTrigger struct{ *Scheduler }

func (t checksTrigger) Look(ctx context.Context, db *store.Reader, o *Order) (found finding, _ error) {
	sleeps, err := db.Sleeps(o.Origin)
	if err != nil {
		return found, err
	}
	var reasons, changes []string
	if until := o.Asleep.Until; !t.now().Before(until) || until.After(t.now().Add(longestSleep+lateAfter)) {
		reasons = append(reasons, timeHasCome)
	}
	edited := o.Asleep.Wording != o.wording()
	var fresh []store.Check
	for _, id := range o.Asleep.Runs {
		like, err := db.Run(id)
		like.Origin = o.Origin // It may have been shared, and the mail cursor is the order's.
		checker := t.newChecker(like)
		var probe *run.Probe
		if err == nil {
			probe, err = checker.probe(ctx, false)
		}
		if _, isStored := sleeps[id]; err != nil || !isStored {
			reasons = append(reasons, "The checks that you left cannot be made any more, so look afresh.")
			continue
		}
		edited = edited || file.Digest(probe.Instructions()) != sleeps[id].Instructions
		for _, check := range sleeps[id].Checks {
			now, err := checker.make(ctx, check)
			fresh = append(fresh, now)
			switch {
			case err != nil:
				changes = append(changes, quote("The check "+quoteCheck(check)+" has failed", err.Error()))
			case !t.sameResult(now, check):
				changes = append(changes, describeResults(check, now))
			default:
				continue
			}
			found.exposure = cmp.Or(found.exposure, now.ResultExposure, check.ResultExposure)
		}
	}
	if edited {
		reasons = append(reasons, "The task or your instructions have been edited, so look afresh.")
	}
	if len(reasons) > 0 { // The model starts over, and so has seen none of the results.
		fresh = nil
	} else if len(changes) > 0 {
		reasons = []string{"That was read just now. If there is nothing to tell, or once you have told it with " +
			"message, call quiet again; without checks, it keeps those that you left."}
	}
	found.due = len(reasons) > 0
	found.text = strings.Join(append(changes, slices.Compact(reasons)...), "\n\n")
	if found.due {
		found.commits = append(found.commits, offer(fresh))
	}
	return found, nil
}

// offer records the checks whose results a woken run is shown.
func offer(checks []store.Check) func(pass, *Order, string) error {
	return func(ps pass, o *Order, outcome string) error {
		if outcome != running {
			return nil
		}
		return ps.tx.SaveSleep(o.Origin, offered, store.Sleep{Checks: checks})
	}
}

// wakeTogether has orders that are to share a run anyway end their sleeps at once: when one's time has come, so has
// that of each whose own is under half a day away. Otherwise every change would set one order's day apart from the
// others', until each paid for a daily run of its own.
func (ps pass) wakeTogether(peers []*firing) {
	if !slices.ContainsFunc(peers, func(f *firing) bool { return f.text == timeHasCome }) {
		return
	}
	for _, f := range peers {
		if !f.due && f.failure == nil && f.isAsleep() && f.Watch.IsZero() &&
			f.Asleep.Until.Before(ps.now.Add(longestSleep/2)) {
			f.due, f.text = true, timeHasCome
			f.commits = append(f.commits, offer(nil))
		}
	}
}

// settleSleep puts an order to sleep if its whole tree has asked for that, and else leaves it awake.
// It reports whether any of the tree has called quiet for it.
func (ps pass) settleSleep(o *Order, tree []store.Run, outcome store.Status) (calledQuiet bool, _ error) {
	root := tree[0]
	sleeps, err := ps.tx.Sleeps(o.Origin)
	if err != nil {
		return false, err
	}
	left := func(sleeps map[string]store.Sleep) bool {
		return slices.ContainsFunc(tree, func(r store.Run) bool { return !sleeps[r.ID].Until.IsZero() })
	}
	calledQuiet = left(sleeps)
	if outcome != store.Done {
		return calledQuiet, ps.tx.KeepSleeps(o.Origin, o.Asleep.Runs)
	}
	state := store.Asleep{Until: never, Wording: o.Wording}
	isAwake := false
	var reads []string
	for _, member := range tree {
		steps, err := ps.tx.Steps(member.ID)
		if err != nil {
			return calledQuiet, err
		}
		calls := callsOf(steps)
		state.Calls += member.Steps
		reads = append(reads, readsOf(calls, ps.zone())...)
		sleep, sleepsItself := sleeps[member.ID]
		switch {
		case sleepsItself:
			state.Calls-- // Its last step needed no model.
			state.Runs, state.Until = append(state.Runs, member.ID), earliest(state.Until, sleep.Until)
			for _, check := range sleep.Checks {
				state.Checks = append(state.Checks, clip.Line(describeCheck(check), 160))
			}
		case run.PropsOf(member.Kind).Answer == run.ToReport && !onlySpawned(member, calls):
			isAwake = true
		}
	}
	o.Asleep = store.Asleep{}
	if calledQuiet && !isAwake && o.On == "" {
		o.Asleep = state
	}
	ofTree, err := ps.tx.Sleeps(root.Origin)
	if root.Origin == o.Origin {
		o.Alone = o.isAsleep() && (o.Alone || len(tree) > 1)
	} else { // These children could be any order's. Running alone shows whether this one can sleep.
		o.Alone = !o.isAsleep() && (calledQuiet || left(ofTree))
	}
	o.countRepeats(strings.Join(reads, ""), prose.StripSilence(root.Result) == "")
	return calledQuiet, errors.Join(err, ps.tx.KeepSleeps(o.Origin, o.Asleep.Runs))
}

// onlySpawned reports whether a run has done nothing but start others.
func onlySpawned(r store.Run, calls []madeCall) bool {
	isOther := func(c madeCall) bool { return c.Name != "spawn" || c.failed }
	return len(calls) > 0 && !slices.ContainsFunc(calls, isOther) && prose.StripSilence(r.Result) == ""
}

func readsOf(calls []madeCall, zone *time.Location) (reads []string) {
	for _, c := range calls {
		if c.Name != "spawn" {
			reads = append(reads, file.Digest(c.Name+string(c.Args)+withoutNow(c.result, c.at.In(zone))))
		}
	}
	return reads
}

func (o *Order) countRepeats(reads string, wasSilent bool) {
	if file.Digest(reads) != o.Reads {
		o.Repeats, o.Reads = 0, file.Digest(reads)
	}
	o.Repeats++
	if reads == "" || !wasSilent || o.isAsleep() {
		o.Repeats = 0
	}
}
