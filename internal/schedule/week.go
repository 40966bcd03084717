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
	Zone   string      `json:"zone"`
	Orders []Standing  `json:"orders"`
	// Problems, Warnings and Pause are as in an Overview.
	Problems []string `json:"problems"`
	Warnings []string `json:"warnings"`
	Pause    string   `json:"pause,omitempty"`
	// FileOff is set if the config has turned HEARTBEAT.md off, and Interpreting while a model reads it.
	FileOff      bool    `json:"file_off,omitempty"`
	Interpreting bool    `json:"interpreting,omitempty"`
	CallsPerDay  float64 `json:"calls_per_day"`
}

// Standing is an Order in full. An order with several schedules has one for each.
type Standing struct {
	Order
	// Origin and Kind are as in an Entry.
	Origin      string `json:"origin"`
	Kind        string `json:"kind"`
	Interpreted string `json:"interpreted,omitempty"`
	// Chat is where it reports, and Run the run that it has under way.
	Chat string `json:"chat,omitempty"`
	Run  string `json:"run,omitempty"`
	// CanSkip and CanResume say whether those actions would do anything.
	CanSkip   bool   `json:"can_skip,omitempty"`
	CanResume bool   `json:"can_resume,omitempty"`
	Due       []Span `json:"due"`
	Pauses    []Span `json:"pauses"`
	// Others counts the orders that run with it, and so share its Record.
	Others int `json:"others,omitempty"`
	Record
}

// Span is a stretch of time. For a single run, From and Until are the same.
type Span struct {
	From  time.Time `json:"from"`
	Until time.Time `json:"until"`
}

// Record is what a batch has done lately.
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
	a, jobs, err := s.visible(db, s.person(c))
	if err != nil {
		return Week{}, err
	}
	o := newOverview(a, s.Secrets.Mask)
	o.mask(s.Secrets.Mask)
	week := Week{Zone: now.Format("MST"), Orders: []Standing{}, Problems: o.Problems, Warnings: o.Warnings,
		FileOff: !*c.Config.Heartbeat.Enabled, Interpreting: a.interpreting}
	for i := range daysAhead + 2 {
		week.Days = append(week.Days, time.Date(now.Year(), now.Month(), now.Day()+i, 0, 0, 0, 0, now.Location()))
	}
	if week.Pause, err = s.describeAllPaused(db); err != nil {
		return Week{}, err
	}
	spending, err := db.SpendingSince(run.Day(c.Config, now.AddDate(0, 0, 1-daysCounted)))
	if err != nil {
		return Week{}, err
	}
	for _, b := range slices.Concat(a.batches, jobs) {
		origins, others := a.originsOf(b)
		record, err := s.recordOf(db, origins, spending)
		if err != nil {
			return Week{}, err
		}
		resting := true
		for _, o := range ordersOf(b) {
			standing, err := s.standing(db, o, week.Days[daysAhead+1])
			if err != nil {
				return Week{}, err
			}
			standing.Record = record
			resting = resting && (standing.Paused || standing.Ended)
			standing.Others += others
			week.Orders = append(week.Orders, standing)
		}
		if !resting {
			week.CallsPerDay += b.callsPerDay()
		}
	}
	// The file's order, and then the jobs: a row stays where it is when it is paused or has run.
	slices.SortStableFunc(week.Orders, func(x, y Standing) int { return cmp.Compare(uint(x.Line-1), uint(y.Line-1)) })
	return week, nil
}

func (s *Scheduler) standing(db *store.Reader, o order, end time.Time) (Standing, error) {
	described, describeErr := s.describe(db, o.batch)
	p, b, planErr := s.planOf(db, o.batch)
	all, err := s.pausesOf(db, b)
	if err = errors.Join(err, describeErr, planErr); err != nil {
		return Standing{}, err
	}
	now := s.now().In(s.zone())
	st := Standing{Order: described, Origin: b.origin, Kind: b.kind(), Run: p.Run, Others: len(o.whole.Orders) - 1,
		CanSkip: !b.once() && !described.Next.IsZero(), Due: all.spans(described.Next, now, end), Pauses: []Span{}}
	if b.job == nil {
		st.Interpreted = s.Secrets.Mask(b.reading.Quotes[described.Line])
	}
	if as, err := b.identity(s.Setup().Config, db); err == nil { // Else it cannot run, as its Notes or Results say.
		st.Chat = as.Chat.String()
	}
	st.CanResume = p.Ended && !b.once() && !b.isOver(now)
	for _, pause := range slices.Concat(all.common, all.own[described.Line]) {
		if described.Ended || !pause.Until.After(now) {
			continue
		}
		st.CanResume = st.CanResume || pause.Subject != allTasks && pause.Subject != allReminders
		if pause.Start.Before(end) {
			from, until := latest(pause.Start, now), earliest(pause.Until, end)
			st.Pauses = append(st.Pauses, Span{from.In(s.zone()), until.In(s.zone())})
		}
	}
	return st, nil
}

// spans are the runs from the next one up to an end, on now's clock.
func (all pauses) spans(next, now, end time.Time) []Span {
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
		following := all.timing.Next(at)
		if !following.IsZero() && following.Sub(at) < smallestStep && spans[len(spans)-1].From != at {
			following = cmp.Or(all.timing.First(at.Add(smallestStep)), following)
		}
		if all.once() || following.IsZero() {
			break
		}
		at = all.next(store.Plan{Wake: following}, now)
	}
	return spans
}

// originsOf returns a batch's origin and, if a pause is written among its options, the origin that it had before.
// others counts the orders that still run under that earlier origin.
func (a *agenda) originsOf(b batch) (origins []string, others int) {
	if !b.Pause.Paused {
		return []string{b.origin}, 0
	}
	before := b.Options
	before.Pause = when.Pause{}
	origin := originOf(before.Key() + strings.TrimPrefix(b.Key, b.Options.Key()))
	rest, _ := a.find(origin)
	return []string{b.origin, origin}, len(rest.Orders)
}

// recordOf takes the latest origin first.
func (s *Scheduler) recordOf(db *store.Reader, origins []string, spending []store.Spending) (Record, error) {
	record := Record{Results: []Result{}}
	for _, sum := range spending {
		if slices.Contains(origins, sum.Origin) {
			record.Calls += sum.Calls
			record.Tokens += sum.Usage.Total()
			record.Cost += sum.Cost
		}
	}
	var firings []store.Firing
	var err error
	for _, origin := range origins {
		more, moreErr := db.Firings(origin, store.FiringsKept)
		firings = append(firings, more...)
		err = cmp.Or(err, moreErr)
	}
	for i, firing := range firings {
		if err != nil || len(record.Results) == resultsShown {
			break
		}
		if i == 0 || firing.Outcome != unchanged {
			var result Result
			result, err = s.resultOf(db, firing)
			record.Results = append(record.Results, result)
		}
	}
	return record, err
}

func (s *Scheduler) resultOf(db *store.Reader, firing store.Firing) (Result, error) {
	result := Result{At: firing.At.In(s.zone()), Outcome: firing.Outcome, Tokens: firing.Tokens}
	run, err := db.Run(firing.Run)
	if errors.Is(err, store.ErrNotFound) {
		return result, nil
	}
	sums, sumsErr := db.TreeSums(firing.Run)
	result.Trace, result.Text = run.ID, clip.Line(s.Secrets.Mask(run.Result), resultLength)
	result.Tokens, result.Cost = sums.Usage.Total(), sums.Cost
	return result, cmp.Or(err, sumsErr)
}

func earliest(a, b time.Time) time.Time { return slices.MinFunc([]time.Time{a, b}, time.Time.Compare) }

func latest(a, b time.Time) time.Time { return slices.MaxFunc([]time.Time{a, b}, time.Time.Compare) }
