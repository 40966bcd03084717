package schedule

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/schedule/when"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/pkg/chat"
)

const (
	daysAhead, daysCounted = 7, 7
	resultsShown           = 5
	resultLength           = 300
	// Runs up to joinedWithin apart are one span of the timeline.
	// A span's end is found in steps of at least smallestStep.
	joinedWithin, smallestStep = time.Hour, 15 * time.Minute
)

// Week is the standing orders with their coming runs and their last results. Its times are on the config's clock.
type Week struct {
	// Days has the midnights that begin today and the seven days after it, and the one that ends the last.
	Days   []time.Time `json:"days"`
	Orders []Standing  `json:"orders"`
	// Problems and Warnings are as in an Overview.
	Problems []string `json:"problems"`
	Warnings []string `json:"warnings"`
	// Planned has the pauses of all tasks or reminders that are not over.
	Planned []Planned `json:"planned,omitempty"`
	// Budget is the engine's word on the owners' background work.
	Budget run.BudgetStop `json:"budget"`
	// FileOff is set if the config has turned HEARTBEAT.md off, and Interpreting while a model reads it.
	FileOff      bool    `json:"file_off,omitempty"`
	Interpreting bool    `json:"interpreting,omitempty"`
	CallsPerDay  float64 `json:"calls_per_day"`
}

// Standing is a Summary in full. Its When and Notes leave out what other fields say: chat, kind and pauses.
// An order with several schedules has one for each.
type Standing struct {
	Summary
	// Origin and Kind are as in an Entry.
	Origin      string `json:"origin"`
	Kind        string `json:"kind"`
	Interpreted string `json:"interpreted,omitempty"`
	// Chat is where it reports, and Run the run that it has under way.
	Chat string `json:"chat,omitempty"`
	Run  string `json:"run,omitempty"`
	// Options are spelled as a request to change them would. Interval is set if its repeat names no time of day.
	Options  Request `json:"options"`
	Interval bool    `json:"interval,omitempty"`
	// CanRevive is set if it has ended, and resuming would give it another go.
	CanSkip   bool   `json:"can_skip,omitempty"`
	CanRevive bool   `json:"can_revive,omitempty"`
	Due       []Span `json:"due"`
	Pauses    []Span `json:"pauses"`
	// Others counts the orders that may run with it. The cost of a shared run is in the Record of each.
	Others int `json:"others,omitempty"`
	Record
}

// Span is a stretch of time. For a single run, From and Until are the same.
type Span struct {
	From  time.Time `json:"from"`
	Until time.Time `json:"until"`
}

// Record is what an order has done lately.
type Record struct {
	// Results are the latest, newest first. Of the looks that found no change, only a last one is among them.
	Results []Result `json:"results"`
	// Calls, Tokens and Cost are sums over today and the six days before, children included.
	Calls  int     `json:"calls"`
	Tokens int64   `json:"tokens"`
	Cost   float64 `json:"cost"`
}

// Result is what came of one firing.
type Result struct {
	At      time.Time `json:"at"`
	Outcome string    `json:"outcome"`
	// Trace is empty if it needed no run, or its run is no longer kept.
	Trace  string  `json:"trace,omitempty"`
	Text   string  `json:"text,omitempty"`
	Tokens int64   `json:"tokens"`
	Cost   float64 `json:"cost"`
}

// Week returns the standing orders. It is for an owner's eyes.
func (s *Scheduler) Week(c Call) (Week, error) {
	db, now := c.Tx.Reader, s.now().In(s.zone())
	a, all, err := s.visible(db, s.person(c))
	if err != nil {
		return Week{}, err
	}
	o := newOverview(a, s.Secrets.Mask)
	o.mask(s.Secrets.Mask)
	week := Week{Orders: []Standing{}, Problems: o.Problems, Warnings: o.Warnings,
		FileOff: !*c.Config.Heartbeat.Enabled, Interpreting: a.interpreting}
	for i := range daysAhead + 2 {
		week.Days = append(week.Days, time.Date(now.Year(), now.Month(), now.Day()+i, 0, 0, 0, 0, now.Location()))
	}
	if week.Budget, err = s.Engine.BudgetStop(db, c.Caller); err != nil {
		return Week{}, err
	}
	stored, err := db.Pauses()
	if err != nil {
		return Week{}, err
	}
	week.Planned = s.planned(stored, allTasks, allReminders)
	spending, err := db.SpendingSince(run.Day(c.Config, now.AddDate(0, 0, 1-daysCounted)))
	if err != nil {
		return Week{}, err
	}
	described, err := s.describeAll(db, all)
	if err != nil {
		return Week{}, err
	}
	week.CallsPerDay = callsPerDay(all, described)
	for _, orders := range groupBy(all, (*Order).group) {
		for _, o := range orders {
			standing, err := s.standing(db, o, described[o], week.Days[daysAhead+1])
			if err != nil {
				return Week{}, err
			}
			standing.Others = len(orders) - 1
			if standing.Record, err = s.recordOf(db, o, spending); err != nil {
				return Week{}, err
			}
			week.Orders = append(week.Orders, standing)
		}
	}
	// The file's order, and then the jobs: a row stays where it is when it is paused or has run.
	slices.SortStableFunc(week.Orders, func(x, y Standing) int { return cmp.Compare(uint(x.Line-1), uint(y.Line-1)) })
	return week, nil
}

func (s *Scheduler) standing(db *store.Reader, o *Order, described Summary, end time.Time) (Standing, error) {
	all, err := s.pausesOf(db, o)
	if err != nil {
		return Standing{}, err
	}
	now := s.now().In(s.zone())
	st := Standing{Summary: described.withoutPauseNotes(), Origin: o.Origin, Kind: o.kind(), Run: o.Run,
		CanSkip: !o.oneOff() && !described.Next.IsZero(), Due: o.spans(all, described.Next, now, end), Pauses: []Span{}}
	if o.InFile() {
		st.Interpreted = s.Secrets.Mask(o.reading.Quotes[described.Line])
	}
	if as, err := o.identity(s.Setup().Config, db); err == nil { // Else it cannot run, as its Notes or Results say.
		st.Chat = as.Chat.String()
	}
	st.CanRevive = o.canRevive(now)
	st.Options, st.Interval = s.optionsOf(o), o.timing.Schedule.Interval() > 0
	bare := *o
	bare.To, bare.Spec.For = chat.Address{}, chat.Address{}
	bare.Remind, bare.Pause = false, when.Pause{}
	st.When = strings.Join(append([]string{s.Secrets.Mask(describeOptions(&bare))}, s.recipientNote(db, o)...), ", ")
	for _, pause := range all {
		if described.Ended || !pause.Until.After(now) {
			continue
		}
		if pause.Start.Before(end) {
			from, until := latest(pause.Start, now), earliest(pause.Until, end)
			st.Pauses = append(st.Pauses, Span{from.In(s.zone()), until.In(s.zone())})
		}
	}
	return st, nil
}

func (s *Scheduler) optionsOf(o *Order) Request {
	mask := s.Secrets.Mask
	r := Request{Until: o.Until.String(), On: o.On, Model: o.Model}
	r.Watch, r.Select = mask(o.Watch.String()), mask(o.Select)
	switch {
	case !o.oneOff():
		r.Repeat = o.timing.Schedule.String()
	case o.Due.Before(never):
		r.At = o.Due.In(s.zone()).Format("2006-01-02 15:04")
	}
	return r
}

// spans are the runs from the next one up to an end, on now's clock.
func (o *Order) spans(all pauses, next, now, end time.Time) []Span {
	spans := []Span{}
	if next.IsZero() {
		return spans
	}
	for at := latest(next, now); at.Before(end); {
		at = at.In(now.Location())
		if last := len(spans) - 1; last >= 0 && at.Sub(spans[last].Until) <= joinedWithin {
			spans[last].Until = at
		} else {
			spans = append(spans, Span{at, at})
		}
		following := o.timing.Next(at)
		if !following.IsZero() && following.Sub(at) < smallestStep && spans[len(spans)-1].From != at {
			following = cmp.Or(o.timing.First(at.Add(smallestStep)), following)
		}
		if o.oneOff() || following.IsZero() {
			break
		}
		at = o.firstFrom(all, following)
	}
	return spans
}

func (s *Scheduler) recordOf(db *store.Reader, o *Order, spending []store.Spending) (Record, error) {
	record := Record{Results: []Result{}}
	for _, sum := range spending {
		if sum.Origin == o.Origin || slices.Contains(o.SharedAs, sum.Origin) {
			record.Calls += sum.Calls
			record.Tokens += sum.Usage.Total()
			record.Cost += sum.Cost
		}
	}
	firings, err := db.Firings(o.Origin, store.FiringsKept)
	for i, firing := range firings {
		if err != nil || len(record.Results) == resultsShown {
			break
		}
		if i == 0 || firing.Outcome != unchanged && firing.Outcome != asleep {
			var result Result
			result, err = s.resultOf(db, o, firing)
			record.Results = append(record.Results, result)
		}
	}
	return record, err
}

func (s *Scheduler) resultOf(db *store.Reader, o *Order, firing store.Firing) (Result, error) {
	result := Result{At: firing.At.In(s.zone()), Outcome: firing.Outcome, Tokens: firing.Tokens}
	root, err := db.Run(firing.Run)
	if errors.Is(err, store.ErrNotFound) {
		return result, nil
	}
	sums, sumsErr := db.TreeSums(firing.Run)
	result.Trace, result.Tokens, result.Cost = root.ID, sums.Usage.Total(), sums.Cost
	// A root that ended well does not speak for a tree that did not.
	var text string
	var treeErr error
	switch firing.Outcome {
	case string(root.Status):
		text = root.Result
	case failed:
		var tree []store.Run
		tree, treeErr = db.FailedInTree(root.ID, sums.Failed)
		failures := run.Failures(tree)
		if len(failures) > 0 {
			own := slices.IndexFunc(failures, func(r store.Run) bool { return wordings{}.ownerOf(r, []*Order{o}) == o })
			text = failures[max(own, 0)].Label + ": " + failures[max(own, 0)].Result
		}
	}
	result.Text = clip.Line(s.Secrets.Mask(text), resultLength)
	return result, cmp.Or(err, sumsErr, treeErr)
}
