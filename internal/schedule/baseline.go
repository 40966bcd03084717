// This file takes the baseline of a sleep. The rule is that an order sleeps only on results that its model has seen,
// or that were taken while all that it read still held. Anything else is shown to the model first.

package schedule

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/tool/mail"
)

// keyOf is the same for two spellings of one call.
func keyOf(check store.Check) string {
	var args any
	_ = json.Unmarshal(check.Args, &args) // What is no JSON is refused when it is called.
	canonical, _ := json.Marshal(args)
	return check.Tool + string(canonical)
}

// baseline returns the checks with their present results. An error says why the run cannot sleep on them yet.
func (e *ending) baseline(ctx context.Context, orders []*Order, written []writtenCheck) ([]store.Check, error) {
	checker := e.newChecker(e.run.Run)
	reads, unrepeatable, err := e.reads(ctx, checker)
	if err != nil {
		return nil, err
	}
	kept, err := e.keptChecks(orders)
	if err != nil {
		return nil, err
	}
	seen := map[string]store.Check{}
	for _, check := range slices.Concat(kept, reads) {
		seen[keyOf(check)] = check
	}
	maps.Copy(seen, e.shown)

	checks, err := e.parseChecks(written, seen)
	switch {
	case err != nil || len(written) > 0:
	case len(orders) == 1 && orders[0].hasOwnTrigger():
		checks = kept
	case unrepeatable != "":
		err = fmt.Errorf("%s cannot be repeated as a check; write checks that show the same", unrepeatable)
	case len(kept)+len(reads) == 0:
		err = errors.New("this run has read nothing that could wake it; write checks")
	default:
		for _, same := range groupBy(slices.Concat(kept, reads), keyOf) {
			checks = append(checks, same[0])
		}
	}
	if err == nil && len(checks) > maxChecks {
		err = fmt.Errorf("there are over %d checks; write fewer", maxChecks)
	}
	if err != nil {
		return nil, err
	}

	var changed, unseen []string
	for i, check := range checks {
		if checks[i], err = e.take(ctx, checker, check); err != nil {
			return nil, err
		}
		if before, ok := seen[keyOf(check)]; !ok {
			unseen = append(unseen, quote("The check "+quoteCheck(check)+" gives", checks[i].Result+"\n"))
		} else if !e.sameResult(before, checks[i]) && !isCaughtUp(checks[i]) {
			changed = append(changed, describeResults(before, checks[i]))
		}
	}
	if len(unseen) > 0 && len(reads) > 0 && unrepeatable == "" && stillHold(ctx, checker, reads) {
		unseen = nil
	}
	if len(changed)+len(unseen) == 0 {
		return checks, nil
	}
	for _, check := range checks {
		e.shown[keyOf(check)] = check
		e.run.Expose(check.ResultExposure)
	}
	return nil, fmt.Errorf("you have not seen these results.\n%s\nIf they hold nothing to tell, call quiet again, "+
		"with steadier checks if one changes all the time", strings.Join(append(changed, unseen...), "\n\n"))
}

// isCaughtUp reports whether a check finds no mail since the last look. It differs from that look, yet holds no news.
func isCaughtUp(check store.Check) bool {
	return check.Tool == "mail" && strings.TrimSpace(check.Result) == strings.TrimSpace(mail.NoNews)
}

// take makes a check for the first time, and says what to write instead if it will not do.
func (e *ending) take(ctx context.Context, checker *checker, check store.Check) (store.Check, error) {
	what := quoteCheck(check)
	if namesFixedTime(check, e.now().In(e.zone())) {
		return check, fmt.Errorf("the check %s names a fixed time, which would not move on with the clock; "+
			`write one that counts from now, such as calendar with only "to": "2h"`, what)
	}
	check, err := checker.make(ctx, check)
	if err == nil {
		return check, nil
	}
	e.run.Expose(check.ResultExposure)
	advice := "Write checks that succeed while all is well, with short results"
	if check.Offline {
		advice += ". A command gets the network only if you write it as a check"
	}
	return check, fmt.Errorf("the check %s fails.\n%s\n%s", what, quote("Why", err.Error()), advice)
}

func stillHold(ctx context.Context, checker *checker, reads []store.Check) bool {
	return !slices.ContainsFunc(reads, func(read store.Check) bool {
		now, _ := checker.make(ctx, read) // A read that failed then, and fails alike now, holds too.
		return !checker.sameResult(now, read)
	})
}

// reads returns the calls whose results the model has read, as checks. It also names one that it has read and that
// cannot be a check, if there is one.
func (e *ending) reads(ctx context.Context, checker *checker) (reads []store.Check, unrepeatable string, _ error) {
	steps, err := e.run.DB.Steps(e.run.ID)
	if err != nil {
		return nil, "", err
	}
	probe, err := checker.probe(ctx, false)
	if err != nil {
		return nil, "", err
	}
	calls := callsOf(steps)
	for _, c := range calls {
		traits := e.traitsOf(c.Call)
		// A command may have sent something, which must not be sent again at each tick.
		isCommand := traits.Writes && traits.Path == "" && !traits.Outward
		switch {
		case c.Name == quietName || c.Name == doneName || c.Name == "find_tools":
		case probe.Takes(c.Call):
			read := store.Check{Tool: c.Name, Args: c.Args, Exposure: c.exposure, Offline: isCommand}
			if c.step < calls[len(calls)-1].step { // Else it was made beside quiet, and is yet to be seen.
				read.Result, read.At = c.result, c.at
			}
			reads = append(reads, read)
		case isCommand || !traits.Acts() && !traits.Spawns:
			unrepeatable = c.Name
		}
	}
	return reads, unrepeatable, nil
}

// keptChecks returns the checks whose change has woken the orders, with the results that the request showed.
func (e *ending) keptChecks(orders []*Order) (kept []store.Check, _ error) {
	for _, o := range orders {
		sleeps, err := e.run.DB.Sleeps(o.Origin)
		if err != nil {
			return nil, err
		}
		if e.run.Parent == "" {
			kept = append(kept, sleeps[offered].Checks...)
		}
	}
	return kept, nil
}

// parseChecks gives a check that repeats an earlier call the exposure with which that call passed the gate.
func (e *ending) parseChecks(written []writtenCheck, seen map[string]store.Check) (checks []store.Check, _ error) {
	for _, w := range written {
		args := cmp.Or(strings.TrimSpace(w.Arguments), "{}")
		if args[0] != '{' || !json.Valid([]byte(args)) {
			return nil, fmt.Errorf("the arguments of the check %s are no JSON object", w.Tool)
		}
		check := store.Check{Tool: w.Tool, Args: json.RawMessage(args), Exposure: e.run.CallsExposedBy()}
		if earlier, ok := seen[keyOf(check)]; ok && !earlier.Offline {
			check.Exposure = earlier.Exposure
		}
		checks = append(checks, check)
	}
	return checks, nil
}
