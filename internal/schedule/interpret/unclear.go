package interpret

import (
	"slices"
	"time"

	"github.com/vigil/vigil/internal/schedule/file"
	"github.com/vigil/vigil/internal/schedule/when"
	"github.com/vigil/vigil/internal/text/timewords"
)

// Treatment is what becomes of an order that has no schedule, but seems to state a rarer time than the heartbeat's.
type Treatment int

const (
	// RunAsUsual runs it at every heartbeat.
	RunAsUsual Treatment = iota
	// Wait makes it a problem, so that it does not run.
	Wait
	// Slow runs it once an hour if it speaks of hours, and otherwise once a day.
	Slow
)

const waitsProblem = "this line seems to state a time, so its task waits until the model has read it; " +
	"or end the task with its schedule, like “(every day at 08:00)”"

// restrain applies a treatment to the orders that the warnings are about.
func (r *Reading) restrain(treatment Treatment) {
	if treatment == RunAsUsual {
		return
	}
	waits := treatment == Wait && r.Stale // Otherwise no model will be asked.
	paces := map[int]when.Schedule{}
	var kept []Warning
	for _, w := range r.Warnings {
		i, _ := r.doc.indexOf(w.Line)
		pace := slowPace(r.doc.lines[i].short())
		isRarer := !pace.IsZero() && !w.isLoose
		for j := i; isRarer && j < max(i+1, r.doc.lines[i].end); j++ {
			if r.isUnscheduled(j) {
				paces[r.roles[j].order], w.Instead = pace, pace
			}
		}
		if waits && !w.Instead.IsZero() {
			r.Problems = append(r.Problems, file.Problem{Line: w.Line, Text: waitsProblem})
		} else {
			kept = append(kept, w)
		}
	}
	r.Warnings = kept
	slices.SortStableFunc(r.Problems, func(a, b file.Problem) int { return a.Line - b.Line })
	for i, role := range r.roles {
		switch pace, isUnclear := paces[role.order]; {
		case isUnclear && waits:
			r.roles[i].options = nil
		case isUnclear:
			role.options[0].Schedule = pace
		}
	}
}

// isUnscheduled reports whether line i belongs to an order that calls on the model or the owner at every heartbeat.
func (r *Reading) isUnscheduled(i int) bool {
	options := r.roles[i].options
	return len(options) > 0 && options[0].Schedule.IsZero() && options[0].On == "" && options[0].Watch.IsZero()
}

// slowPace goes by the longest unit that a text names. It is zero if the text speaks only of minutes.
func slowPace(text string) when.Schedule {
	switch longest := slices.Max(append(timewords.Units(text), 0)); {
	case longest == time.Minute && !timewords.Clock(text) && !timewords.Weekday(text):
		return when.Schedule{}
	case longest == time.Minute, longest == time.Hour:
		return when.Every(time.Hour)
	}
	return when.Every(24 * time.Hour)
}
