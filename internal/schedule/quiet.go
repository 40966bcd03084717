// This file holds the two tools with which a run ends and says what becomes of its order: quiet and done.

package schedule

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/schedule/file"
	"github.com/vigil/vigil/internal/schedule/when"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/internal/text/prose"
	"github.com/vigil/vigil/internal/text/timewords"
	"github.com/vigil/vigil/pkg/agent"
	"github.com/vigil/vigil/pkg/llm"
)

const (
	quietName, doneName = "quiet", "done"
	maxChecks           = 20
	maxNote             = 4 << 10
	// guidedSleep is shorter than a day, since a small model cannot say when time alone would change its answer.
	guidedSleep = "6h"

	quietDescription = "Nothing (more) to tell: end this run. Vigil repeats the checks at each tick, and calls you " +
		"when a result changes, or at until. Not for a task that has new work each time."
	doneDescription = "The task's goal is reached for good: send the report, and never run the task again. " +
		"Not for a task that is meant to recur."
	quietInstructions = "When a check has found nothing to tell, end with the quiet tool. To tell something and " +
		"go on waiting, call message and quiet together. Leave out checks to have this run's reads repeated, or " +
		"write steadier ones that print only what would matter, with no counters or clocks. " +
		"No check sees time pass: set until to the first deadline or due time that you know of."
)

type quietArgs struct {
	Until  string         `json:"until" jsonschema:"24h at most, or a time like 12:00"`
	Checks []writtenCheck `json:"checks,omitempty" jsonschema:"read-only calls; default: those of this run"`
	Note   string         `json:"note,omitempty" jsonschema:"for your next run; replaces the last"`
	Tasks  []string       `json:"tasks,omitempty" jsonschema:"ids, if several are due"`
}

type writtenCheck struct {
	Tool      string `json:"tool"`
	Arguments string `json:"arguments" jsonschema:"a JSON object"`
}

type doneArgs struct {
	Report string   `json:"report"`
	Tasks  []string `json:"tasks,omitempty" jsonschema:"ids, if several are due"`
}

// adviceOnQuiet ends a request, where models heed it more than in the system prompt.
// It is no part of the brief, since a guided model does not choose to sleep.
func adviceOnQuiet(orders []*Order) string {
	o := orders[0]
	if o.On != "" || !o.Watch.IsZero() || o.oneOff() || o.timing.PerDay() <= 1 {
		return ""
	}
	advice := "\n\nIf you only check and find nothing to tell, end with quiet."
	if slices.ContainsFunc(orders, func(o *Order) bool { return o.Repeats >= repeatsBeforeAdvice }) {
		advice = "\n\nThe last runs all read the same and had nothing to tell, and each was paid for. " +
			"If that is so again, end with quiet."
	}
	if len(orders) > 1 {
		advice += " Call it once for each such task, with that task's own checks and its id:"
		for _, o := range orders {
			advice += "\n" + o.ID + ": " + clip.Line(o.Text, 40)
		}
	}
	return advice
}

// ending is what a run that works for orders needs to end them or let them sleep.
type ending struct {
	*Scheduler
	run    *run.Handle
	tools  func() []agent.Tool
	orders []*Order
	// shown holds the results that quiet itself has shown the model. After a restart they are shown again.
	shown map[string]store.Check
}

// offerEndings gives quiet and done to an order's runs, and to what they spawn.
func (s *Scheduler) offerEndings(b *run.Builder) error {
	if b.Origin == "" || b.Props.Answer != run.ToReport || b.ContinuedAfter > 0 {
		return nil
	}
	e := &ending{Scheduler: s, run: b.Handle, tools: b.Tools, shown: map[string]store.Check{}}
	rows, err := b.DB.OrdersOfRun(b.Root)
	for _, row := range rows {
		e.orders = append(e.orders, withoutOptions(row))
	}
	if !b.Model.Guided {
		b.Instruct(quietInstructions)
	}
	if len(rows) == 0 { // It is the probe of an order that sleeps.
		return err
	}
	quiet := agent.NewTool(quietName, quietDescription, e.quiet)
	quiet.Forms = []llm.Form{{
		Name: "sleep", Purpose: "say nothing until what was read changes", Rare: true,
		Fixed: map[string]string{"until": guidedSleep},
	}}
	done := agent.NewTool(doneName, doneDescription, e.done)
	done.Forms = []llm.Form{{
		Name: "end_task", Purpose: "end the task for good, as its goal is reached", Rare: true,
		Fields: []llm.Field{{Name: "report"}},
	}}
	for _, tool := range []agent.Tool{quiet, done} {
		tool.Repeatable, tool.Traits = true, agent.Always(agent.Traits{Blocks: true})
		b.Provide(tool)
	}
	b.Use(agent.Middleware{Model: e.conclude})
	return nil
}

// sharesRun reports whether the run was itself given several orders.
func (e *ending) sharesRun() bool { return len(e.orders) > 1 && e.run.Parent == "" }

// chosen returns the orders that a call is about. A child of a shared run cannot know its order, and gets none.
func (e *ending) chosen(ids []string) (orders []*Order, _ error) {
	if len(e.orders) == 1 {
		return e.orders, nil
	}
	if !e.sharesRun() {
		return nil, nil
	}
	var known []string
	for _, o := range e.orders {
		known = append(known, o.ID+" ("+clip.Line(o.Text, 40)+")")
		if slices.Contains(ids, o.ID) {
			orders = append(orders, o)
		}
	}
	if len(orders) == 0 || len(orders) < len(ids) {
		return nil, errors.New(`several tasks are due, so give "tasks" from: ` + strings.Join(known, ", "))
	}
	return orders, nil
}

// update changes the stored orders that still wait for this run's tree.
func (e *ending) update(tx *store.Tx, orders []*Order, change func(*store.Order)) error {
	for _, o := range orders {
		row, err := tx.Order(o.Origin)
		if err == nil && row.Run == e.run.Root {
			change(&row)
			err = tx.SaveOrder(row)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (e *ending) done(_ context.Context, args doneArgs) (agent.Result, error) {
	orders, err := e.chosen(args.Tasks)
	switch {
	case err != nil:
		return agent.Result{}, err
	case len(orders) == 0:
		return agent.Result{}, errors.New("this run cannot end its task; give the report as your answer")
	case prose.StripSilence(args.Report) == "":
		return agent.Result{}, errors.New("give a report that tells the user how it has ended")
	}
	achieve := func(tx *store.Tx, _ *agent.Result) error {
		err := e.update(tx, orders, func(row *store.Order) { row.Achieved = true })
		return errors.Join(err, e.run.Report(tx, args.Report))
	}
	return agent.Result{Text: "Sent, and the task has ended.", Effect: run.Effect(achieve)}, nil
}

func (e *ending) quiet(ctx context.Context, args quietArgs) (agent.Result, error) {
	orders, err := e.chosen(args.Tasks)
	if err != nil {
		return agent.Result{}, err
	}
	if len(args.Note) > maxNote {
		return agent.Result{}, fmt.Errorf("the note is over %d KiB; shorten it", maxNote>>10)
	}
	sleep := store.Sleep{Instructions: file.Digest(e.run.Instructions())}
	now := e.now().In(e.zone())
	if sleep.Until, err = e.parseUntil(args.Until, now); err != nil {
		return agent.Result{}, err
	}
	if sleep.Checks, err = e.baseline(ctx, orders, args.Checks); err != nil {
		const format = "nothing sleeps yet, as %w\nIf there is no steady check for this task, answer as usual"
		return agent.Result{}, fmt.Errorf(format, err)
	}
	save := func(tx *store.Tx, result *agent.Result) (err error) {
		if len(orders) == 0 {
			return tx.SaveSleep(e.run.Origin, e.run.ID, sleep)
		}
		for _, o := range orders {
			own := sleep
			own.Until = earliest(sleep.Until, horizon(o.Text, sleep.Checks, now))
			result.Text = fmt.Sprintf("Asleep until %s. Checks: %d.", e.local(own.Until), len(own.Checks))
			err = errors.Join(err, tx.SaveSleep(o.Origin, e.run.ID, own))
		}
		if args.Note == "" {
			return err
		}
		note := func(row *store.Order) { row.Note, row.NoteExposure = args.Note, e.run.ExposedBy() }
		return errors.Join(err, e.update(tx, orders, note))
	}
	return agent.Result{Text: "Asleep.", Effect: run.Effect(save)}, nil
}

// parseUntil counts a duration from a little before the tree began, so that "24h" ends just before tomorrow's tick
// and not just after it.
func (e *ending) parseUntil(text string, now time.Time) (time.Time, error) {
	root, err := e.run.DB.Run(e.run.Root)
	if err != nil {
		return time.Time{}, err
	}
	began := now.Add(-time.Since(root.Created) - time.Minute)
	if span, err := when.ParseRepeat(text, ""); err == nil && span.Interval() > 0 {
		return began.Add(min(span.Interval(), longestSleep)), nil
	}
	until, err := when.ParseMoment(text, now, now.Location())
	if err != nil {
		return until, fmt.Errorf(`until %q is neither a duration like "6h" nor a time like "12:00"`, text)
	}
	return earliest(until, began.Add(longestSleep)), nil
}

// conclude ends the run without another model call, once quiet and done have dealt with all that it was given.
// A guided model is not asked to choose quiet: its silence after reading is taken for that.
func (e *ending) conclude(next llm.Model) llm.Model {
	return llm.ModelFunc(func(ctx context.Context, req llm.Request) (llm.Reply, error) {
		silence := llm.Reply{Message: llm.Message{Text: e.run.Props.Silence}}
		steps, err := e.run.DB.Steps(e.run.ID)
		if err != nil {
			return llm.Reply{}, err
		}
		calls := callsOf(steps)
		wasSteered := len(steps) > 0 && steps[len(steps)-1].Message.Role == llm.User
		if !wasSteered && e.isOver(calls) {
			return silence, nil
		}
		reply, err := next.Generate(ctx, req)
		isSilent := len(reply.Message.Calls) == 0 && reply.Message.Text == e.run.Props.Silence
		if err == nil && e.run.Model.Guided && isSilent && !req.NoToolUse {
			reply.Message = *cmp.Or(e.sleepForGuided(calls), &reply.Message)
		}
		return reply, err
	})
}

// isOver reports whether the latest step has ended the run: nothing in it failed or is yet to be read, and no order
// is left.
func (e *ending) isOver(calls []madeCall) bool {
	left, ended := slices.Clone(e.orders), false
	for _, c := range calls {
		isLatest, isEnding := c.step == calls[len(calls)-1].step, c.Name == quietName || c.Name == doneName
		switch traits := e.traitsOf(c.Call); {
		case c.ID == guidedCall:
			return isLatest
		case isLatest && (c.failed || !isEnding && !traits.Delivers && !traits.Spawns && !traits.Lasting):
			return false
		case isEnding && !c.failed:
			var args quietArgs
			_ = json.Unmarshal(c.Args, &args) // The tool has taken them.
			left = slices.DeleteFunc(left, func(o *Order) bool { return slices.Contains(args.Tasks, o.ID) })
			ended = isLatest
		}
	}
	return ended && (len(left) == 0 || !e.sharesRun())
}

func (e *ending) traitsOf(call llm.Call) agent.Traits {
	return agent.Agent{Tools: e.tools()}.TraitsOf(call)
}

// guidedCall is the id of the call of quiet that stands for a guided model's silence.
const guidedCall = "call_quiet"

// sleepForGuided returns that call, or nil if the run has done more than read, or time may matter to a task.
func (e *ending) sleepForGuided(calls []madeCall) *llm.Message {
	args := quietArgs{Until: guidedSleep}
	for _, o := range e.orders {
		if timewords.Any(o.Text) || len(timewords.Units(o.Text)) > 0 || o.hasOwnTrigger() {
			return nil
		}
		args.Tasks = append(args.Tasks, o.ID)
	}
	didMore := func(c madeCall) bool {
		traits := e.traitsOf(c.Call)
		traits.Writes = traits.Writes && traits.Path != "" // A command may have only read.
		return traits.Spawns || traits.Acts()
	}
	if len(calls) < len(e.orders) || slices.ContainsFunc(calls, didMore) {
		return nil
	}
	encoded, _ := json.Marshal(args) // Strings always encode.
	return &llm.Message{Calls: []llm.Call{{ID: guidedCall, Name: quietName, Args: encoded}}}
}
