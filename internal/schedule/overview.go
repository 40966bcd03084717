package schedule

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/model"
	"github.com/vigil/vigil/internal/schedule/file"
	"github.com/vigil/vigil/internal/schedule/interpret"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/internal/text/secret"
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

// Entry is a batch.
type Entry struct {
	// Origin is "heartbeat:" and a hash of the options, or "job:" and the job's id.
	Origin string `json:"origin"`
	Label  string `json:"label"`
	// Kind is "tasks", "watch", "reminder" or "job".
	Kind string `json:"kind"`
	// When holds all its options.
	When  string   `json:"when"`
	Tasks []string `json:"tasks"`
	// Orders has each order's id and state. It is left out by a check, which has no store.
	Orders []Order `json:"orders,omitempty"`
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

// Check says how a file would be understood without a model. With a nil config, it checks nothing that depends on one.
func Check(cfg *config.Config, file io.Reader) Overview {
	return check(cfg, read(file).parse().Read(interpret.Plan{}))
}

// CheckInterpreted is Check with one request to a model, if the file needs it.
// With an error, it returns the literal reading.
func CheckInterpreted(ctx context.Context, cfg *config.Config, model model.Model, file io.Reader) (Overview, error) {
	doc := read(file).parse()
	question := doc.QuestionFor(model, maskerOf(cfg))
	if !doc.NeedsModel() || question.Prompt == "" {
		return check(cfg, doc.Read(interpret.Plan{})), nil
	}
	var plan interpret.Plan
	reply, err := model.Generate(ctx, interpret.Request(model, question.Prompt))
	if err == nil {
		plan, err = doc.Accept(question, reply.Message)
	}
	return check(cfg, doc.Read(plan)), err
}

func maskerOf(cfg *config.Config) func(string) string {
	secrets := &secret.Masker{}
	if cfg != nil {
		secrets.Add(cfg.Secrets()...)
	}
	return secrets.Mask
}

func check(cfg *config.Config, reading *interpret.Reading) Overview {
	a, now := newAgenda(cfg, reading), time.Now()
	o := newOverview(a, maskerOf(cfg))
	for _, b := range a.batches {
		b.timing.Location = cmp.Or(b.timing.Location, time.Local)
		b = b.since(&store.Plan{}, now)
		all := writtenPauses(b)
		next := all.next(store.Plan{Wake: cmp.Or(b.timing.First(now), never)}, now)
		if !next.Before(never) {
			next = time.Time{}
		}
		o.add(b, clip.Line(b.label, labelLength), next, store.Firing{}, all.cover(now) || b.isOver(now))
	}
	return o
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

func (s *Scheduler) overview(db *store.Reader, a *agenda, jobs []batch) (Overview, error) {
	o := newOverview(a, s.Secrets.Mask)
	for _, b := range slices.Concat(a.batches, jobs) {
		whole, err := s.describe(db, b)
		last, lastErr := db.Firings(b.origin, 1)
		if err := cmp.Or(err, lastErr); err != nil {
			return o, err
		}
		e := o.add(b, s.label(b), whole.Next, cmp.Or(last...), whole.Paused || whole.Ended)
		if channel := missingChannel(s.Setup().Config, b.job); channel != "" {
			e.Suspended = describeSuspension(channel)
		}
		for _, one := range ordersOf(b) {
			described, err := s.describe(db, one.batch)
			if err != nil {
				return o, err
			}
			e.Orders = append(e.Orders, described)
		}
	}
	o.mask(s.Secrets.Mask)
	return o, nil
}

func (o *Overview) add(b batch, label string, next time.Time, last store.Firing, resting bool) *Entry {
	e := Entry{
		Origin:  b.origin,
		Label:   label,
		Kind:    b.kind(),
		When:    describeOptions(b),
		Next:    next.In(b.timing.Location),
		Last:    last.At.In(b.timing.Location),
		Outcome: last.Outcome,
		Tokens:  last.Tokens,
		hook:    b.On,
	}
	for _, source := range b.Orders {
		e.Tasks = append(e.Tasks, source.Text)
		if b.reading == nil {
			continue
		}
		e.Lines = append(e.Lines, source.Line)
		if quote := b.reading.Quotes[source.Line]; quote != "" && !slices.Contains(e.Interpreted, quote) {
			e.Interpreted = append(e.Interpreted, quote)
		}
	}
	if !resting {
		o.CallsPerDay += b.callsPerDay()
	}
	o.Entries = append(o.Entries, e)
	return &o.Entries[len(o.Entries)-1]
}

func (b batch) kind() string {
	switch {
	case b.Remind:
		return "reminder"
	case !b.Watch.IsZero():
		return "watch"
	case b.job != nil:
		return "job"
	}
	return "tasks"
}

// callsPerDay is the least number of model calls that a batch makes in an average day, while it is not paused.
func (b batch) callsPerDay() float64 {
	if b.Remind || !b.Watch.IsZero() || b.once() {
		return 0
	}
	return b.timing.PerDay()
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

func describeOptions(b batch) string {
	options := b.Options
	if b.job != nil {
		options.To = cmp.Or(b.job.For, options.To)
	}
	options.Schedule = b.timing.Schedule
	if options.Watch.URL != "" {
		options.Watch.URL = describeWatch(options.Watch)
	}
	if b.once() && b.job != nil {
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
			name := "job " + strings.TrimPrefix(e.Origin, jobPrefix) + ":"
			if !strings.HasPrefix(e.Origin, jobPrefix) {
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
