package scheduler

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/pkg/config"
	"github.com/vigil/vigil/pkg/heartbeat"
)

// Overview is the schedule as it was understood.
type Overview struct {
	Entries  []Entry  `json:"entries"`
	Problems []string `json:"problems"`
	// CallsPerDay is the least to expect: one for each run, and none for a watch that finds no change.
	CallsPerDay float64 `json:"calls_per_day"`
}

// Entry is a batch or a job.
type Entry struct {
	// Origin is "heartbeat:" and a hash of the options, or "job:" and the job's id.
	Origin string `json:"origin"`
	Label  string `json:"label"`
	// Kind is "tasks", "watch", "reminder" or "job".
	Kind string `json:"kind"`
	// When holds all its options.
	When  string    `json:"when"`
	Tasks []string  `json:"tasks"`
	Next  time.Time `json:"next,omitzero"`
	// Last, Outcome and Tokens are about its latest firing, children included.
	Last    time.Time `json:"last,omitzero"`
	Outcome string    `json:"outcome,omitempty"`
	Tokens  int64     `json:"tokens"`
}

// Check says how a file would be understood. With a nil config, it checks nothing that depends on one.
func Check(cfg *config.Config, file io.Reader) Overview {
	a, now := newAgenda(cfg, read(file).parse()), time.Now()
	o := newOverview(a)
	for _, w := range a.batches {
		w.timing.Location = cmp.Or(w.timing.Location, time.Local)
		o.add(w, clip.Line(w.label, labelLength), w.timing.First(now), store.Firing{})
	}
	return o
}

func newOverview(a *agenda) Overview {
	o := Overview{Entries: []Entry{}, Problems: []string{}}
	for _, problem := range a.problems {
		o.Problems = append(o.Problems, describeProblem(problem))
	}
	return o
}

func (s *Scheduler) overview(db *store.Reader, a *agenda, jobs []store.Plan) (Overview, error) {
	o, all := newOverview(a), a.batches
	for _, p := range jobs {
		all = append(all, jobWork(p, s.zone()))
	}
	for _, w := range all {
		p, err := db.Plan(w.origin)
		if err != nil {
			return o, err
		}
		p.Gone = p.Gone || p.Origin == "" // It may have been added since the daemon last looked.
		replan(&p, w, s.now())
		last, err := db.Firings(w.origin, 1)
		if err != nil {
			return o, err
		}
		o.add(w, s.label(w), p.Wake, cmp.Or(last...))
	}
	o.mask(s.Secrets.Mask)
	return o, nil
}

func (o *Overview) add(w work, label string, next time.Time, last store.Firing) {
	e := Entry{Origin: w.origin, Label: label, Kind: "tasks", When: describeOptions(w),
		Next: next.In(w.timing.Location), Last: last.At.In(w.timing.Location), Outcome: last.Outcome, Tokens: last.Tokens}
	for _, task := range w.Tasks {
		e.Tasks = append(e.Tasks, task.Text)
	}
	switch {
	case w.Remind:
		e.Kind = "reminder"
	case !w.Watch.IsZero():
		e.Kind = "watch"
	case w.job != nil:
		e.Kind = "job"
	}
	if !w.Remind && w.Watch.IsZero() && !w.once() {
		o.CallsPerDay += w.timing.PerDay()
	}
	o.Entries = append(o.Entries, e)
}

func (o *Overview) mask(mask func(string) string) {
	for i, problem := range o.Problems {
		o.Problems[i] = mask(problem)
	}
	for i, e := range o.Entries {
		o.Entries[i].When = mask(e.When)
		for j, task := range e.Tasks {
			e.Tasks[j] = mask(task)
		}
	}
}

func describeOptions(w work) string {
	options := w.Options
	if options.Schedule = w.timing.Schedule; options.Watch.URL != "" {
		options.Watch.URL = describeWatch(options.Watch)
	}
	if w.once() {
		return strings.TrimSuffix("once, "+options.String(), ", ")
	}
	return options.String()
}

func describeProblem(p heartbeat.Problem) string { return fmt.Sprintf("Line %d: %s", p.Line, p.Text) }

// String numbers the file's tasks as `vigil heartbeat run` does, and gives each job its id.
func (o Overview) String() string {
	var blocks []string
	number := 0
	for _, e := range o.Entries {
		lines := []string{e.When}
		for _, task := range e.Tasks {
			name := "job " + strings.TrimPrefix(e.Origin, jobPrefix) + ":"
			if !strings.HasPrefix(e.Origin, jobPrefix) {
				number++
				name = fmt.Sprint(number, ".")
			}
			lines = append(lines, fmt.Sprintf("  %s %s", name, clip.Line(task, 200)))
		}
		times := "  Next: " + e.Next.Format(localLayout)
		if !e.Last.IsZero() {
			times += fmt.Sprintf(". Last: %s, %s, %d tokens", e.Last.Format(localLayout), e.Outcome, e.Tokens)
		}
		blocks = append(blocks, strings.Join(append(lines, times+"."), "\n"))
	}
	if len(blocks) == 0 {
		blocks = append(blocks, "Nothing is scheduled.")
	} else {
		blocks = append(blocks, fmt.Sprintf("Model calls a day: at least %.1f, and more for tool use and for watches that find a change.", o.CallsPerDay))
	}
	if len(o.Problems) > 0 {
		blocks = append(blocks, "Problems:\n  "+strings.Join(o.Problems, "\n  "))
	}
	return strings.Join(blocks, "\n\n")
}
