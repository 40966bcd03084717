package schedule

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/vigil/vigil/internal/schedule/file"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/clip"
)

// Overview is the schedule as it was understood.
type Overview struct {
	Entries  []Entry  `json:"entries"`
	Problems []string `json:"problems"`
	// Warnings name the lines that seem to state a time which no order follows. They stop nothing from running.
	Warnings []string `json:"warnings"`
	// Pause says in words whether everything is paused, now or later.
	Pause string `json:"pause,omitempty"`
	// CallsPerDay is the least to expect: one for each run, and none for a watch that finds no change.
	CallsPerDay float64 `json:"calls_per_day"`
}

// Entry is a job, or the tasks that have the same options.
type Entry struct {
	// Origin is that of its first order. It begins with "heartbeat:", or is "job:" and the job's id.
	Origin string `json:"origin"`
	Label  string `json:"label"`
	// Kind is "tasks", "watch", "reminder" or "job".
	Kind string `json:"kind"`
	// When holds all its options.
	When  string   `json:"when"`
	Tasks []string `json:"tasks"`
	// Orders has each order's id and state. It is left out by a check, which has no store.
	Orders []Summary `json:"orders,omitempty"`
	// Lines has the line on which each order starts.
	// Interpreted has the words from which a model read their schedules.
	Lines       []int    `json:"lines,omitempty"`
	Interpreted []string `json:"interpreted,omitempty"`
	// Suspended says why a job cannot run for now.
	Suspended string    `json:"suspended,omitempty"`
	Next      time.Time `json:"next,omitzero"`
	// Last, Outcome and Tokens are about its latest firing, children included.
	Last    time.Time `json:"last,omitzero"`
	Outcome string    `json:"outcome,omitempty"`
	Tokens  int64     `json:"tokens"`
	// hook is the webhook that starts it, if one does.
	hook string
}

func newOverview(a *agenda, mask func(string) string) Overview {
	o := Overview{Entries: []Entry{}, Problems: []string{}, Warnings: []string{}}
	if a.reading != nil {
		for _, warning := range a.reading.Warnings {
			o.Warnings = append(o.Warnings, warning.Describe(mask))
		}
	}
	for _, problem := range a.problems {
		o.Problems = append(o.Problems, describeProblem(problem))
	}
	return o
}

func (s *Scheduler) describeAll(db *store.Reader, orders []*Order) (described map[*Order]Summary, err error) {
	described = map[*Order]Summary{}
	for _, o := range orders {
		if described[o], err = s.describe(db, o); err != nil {
			return nil, err
		}
	}
	return described, nil
}

func (s *Scheduler) overview(db *store.Reader, a *agenda, all []*Order) (Overview, error) {
	view := newOverview(a, s.Secrets.Mask)
	described, err := s.describeAll(db, all)
	if err != nil {
		return view, err
	}
	for _, orders := range groupBy(all, (*Order).group) {
		e := entryOf(orders, s.label(orders...), described)
		if channel := missingChannel(s.Setup().Config, orders[0]); channel != "" {
			e.Suspended = describeSuspension(channel)
		}
		for _, o := range orders {
			e.Orders = append(e.Orders, described[o])
			firings, err := db.Firings(o.Origin, 1)
			if err != nil {
				return view, err
			}
			if last := cmp.Or(firings...); last.At.After(e.Last) {
				e.Last, e.Outcome, e.Tokens = last.At.In(s.zone()), last.Outcome, last.Tokens
			}
		}
		view.Entries = append(view.Entries, e)
	}
	view.CallsPerDay = callsPerDay(all, described)
	view.mask(s.Secrets.Mask)
	return view, nil
}

func entryOf(orders []*Order, label string, described map[*Order]Summary) Entry {
	first := orders[0]
	e := Entry{Origin: first.Origin, Label: label, Kind: first.kind(), When: describeOptions(first), hook: first.On}
	for _, o := range orders {
		if next := described[o].Next; !next.IsZero() && (e.Next.IsZero() || next.Before(e.Next)) {
			e.Next = next.In(o.timing.Location)
		}
		e.Tasks = append(e.Tasks, o.Text)
		if !o.InFile() {
			continue
		}
		e.Lines = append(e.Lines, o.source.Line)
		if quote := o.reading.Quotes[o.source.Line]; quote != "" && !slices.Contains(e.Interpreted, quote) {
			e.Interpreted = append(e.Interpreted, quote)
		}
	}
	return e
}

func (o *Order) kind() string {
	switch {
	case o.Remind:
		return "reminder"
	case !o.Watch.IsZero():
		return "watch"
	case !o.InFile():
		return "job"
	}
	return "tasks"
}

// callsPerDay is the least number of model calls that some orders make in an average day, as they stand now.
func callsPerDay(all []*Order, described map[*Order]Summary) (calls float64) {
	for _, orders := range groupBy(all, (*Order).group) {
		most, perDay := 0.0, sync.OnceValue(orders[0].timing.PerDay) // A group has one timing.
		for _, o := range orders {
			switch d := described[o]; {
			case d.Paused || d.Ended || o.Remind || !o.Watch.IsZero() || o.oneOff():
			case d.Sleep != nil:
				most = max(most, min(1, perDay()))
			default:
				most = max(most, perDay())
			}
		}
		calls += most
	}
	return calls
}

func (o *Overview) mask(mask func(string) string) {
	for i, problem := range o.Problems {
		o.Problems[i] = mask(problem)
	}
	for i, e := range o.Entries {
		o.Entries[i].When = mask(e.When)
		for j, source := range e.Tasks {
			e.Tasks[j] = mask(source)
		}
		for j, quote := range e.Interpreted {
			e.Interpreted[j] = mask(quote)
		}
	}
}

func describeOptions(o *Order) string {
	options := o.Options
	options.To = cmp.Or(o.Spec.For, options.To)
	options.Schedule = o.timing.Schedule
	if options.Watch.URL != "" {
		options.Watch.URL = describeWatch(options.Watch)
	}
	if o.oneOff() && !o.InFile() {
		options.Once = false
		return strings.TrimSuffix("once, "+options.String(), ", ")
	}
	return options.String()
}

func describeProblem(p file.Problem) string { return fmt.Sprintf("Line %d: %s", p.Line, p.Text) }

// String numbers the file's orders as `vigil heartbeat run` does, and gives each job its id.
func (o Overview) String() string {
	var blocks []string
	if o.Pause != "" {
		blocks = append(blocks, "⏸ "+o.Pause)
	}
	number := 0
	for _, e := range o.Entries {
		lines := []string{e.When}
		if len(e.Interpreted) > 0 {
			lines[0] += " (interpreted from “" + clip.Line(strings.Join(e.Interpreted, "”, “"), 200) + "”)"
		}
		for i, source := range e.Tasks {
			name := "job " + strings.TrimPrefix(e.Origin, store.JobPrefix) + ":"
			if !strings.HasPrefix(e.Origin, store.JobPrefix) {
				number++
				name = fmt.Sprint(number, ".")
			}
			line := fmt.Sprintf("  %s %s", name, clip.Line(source, 200))
			if e.Orders != nil {
				isSaidElsewhere := func(note string) bool {
					return note == e.Suspended || strings.Contains(o.Pause, note)
				}
				notes := slices.DeleteFunc(slices.Clone(e.Orders[i].Notes), isSaidElsewhere)
				if e.Orders[i].Line > 0 {
					notes = append([]string{e.Orders[i].ID}, notes...)
				}
				if len(notes) > 0 {
					line += " [" + strings.Join(notes, ", ") + "]"
				}
			}
			lines = append(lines, line)
			if e.Orders != nil && e.Orders[i].sleepInWords() != "" {
				lines = append(lines, "     "+e.Orders[i].sleepInWords())
			}
		}
		times := "  Next: " + cmp.Or(e.Suspended, "no time is set")
		if !e.Next.IsZero() {
			times = "  Next: " + e.Next.Format(localLayout)
		} else if e.hook != "" && e.Suspended == "" {
			times = "  Next: when an event comes to the hook " + e.hook
		}
		if !e.Last.IsZero() {
			times += fmt.Sprintf(". Last: %s, %s, %d tokens", e.Last.Format(localLayout), e.Outcome, e.Tokens)
		}
		blocks = append(blocks, strings.Join(append(lines, times+"."), "\n"))
	}
	if len(o.Entries) == 0 {
		blocks = append(blocks, "Nothing is scheduled.")
	} else if o.CallsPerDay >= 0.05 {
		const estimate = "Model calls a day: at least %.1f, and more for tool use and for watches that find a change."
		blocks = append(blocks, fmt.Sprintf(estimate, o.CallsPerDay))
	}
	if len(o.Problems) > 0 {
		blocks = append(blocks, "Problems:\n  "+strings.Join(o.Problems, "\n  "))
	}
	if len(o.Warnings) > 0 {
		blocks = append(blocks, "Warnings:\n  "+strings.Join(o.Warnings, "\n  ")+"\n"+warningsFix)
	}
	return strings.Join(blocks, "\n\n")
}
