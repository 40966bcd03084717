package trace

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/vigil/vigil/internal/store"
)

const (
	pageLength = 50
	maxSearch  = 500
)

// Page is a part of the list of all traces.
type Page struct {
	// Open holds the traces that are going on. Words and agents do not narrow it, as only ended traces are indexed.
	// OpenCount includes those that did not fit.
	Open      []Summary `json:"open"`
	OpenCount int       `json:"open_count"`
	Ended     []Summary `json:"ended"`
	// Older is the "below" that gives the next page, if there is one.
	Older int64 `json:"older,omitempty"`
	// Unindexed counts the ended traces that words and filters cannot find yet.
	Unindexed int `json:"unindexed,omitempty"`
	// Agents are the configured ones, for the filter.
	Agents []string `json:"agents"`
}

// Query narrows the list of all traces. Its fields are those of store.TraceFilter, but for Until.
type Query struct {
	Text    string       `json:"q,omitempty"`
	Kind    store.Kind   `json:"kind,omitempty"`
	Agent   string       `json:"agent,omitempty"`
	Outcome store.Status `json:"outcome,omitempty"`
	Below   int64        `json:"below,omitempty"`
	// Until is the last day on which a trace may have begun, on the config's clock.
	Until string `json:"until,omitempty"`
}

func (q Query) filter(zone *time.Location) (store.TraceFilter, error) {
	filter := store.TraceFilter{Text: q.Text, Kind: q.Kind, Agent: q.Agent, Outcome: q.Outcome, Below: q.Below}
	if len(q.Text) > maxSearch {
		return filter, fmt.Errorf("a search can be %d bytes long; use fewer words", maxSearch)
	}
	if q.Until != "" {
		day, err := time.ParseInLocation(time.DateOnly, q.Until, zone)
		if err != nil {
			return filter, fmt.Errorf("%q is not a day; write it like 2030-01-31", q.Until)
		}
		filter.Before = day.AddDate(0, 0, 1)
	}
	return filter, nil
}

// Search looks through everybody's traces, so it is for an owner's eyes.
func (c Viewer) Search(query Query) (Page, error) {
	filter, err := query.filter(c.Config.Location())
	if err != nil {
		return Page{}, err
	}
	var page Page
	for _, agent := range c.Config.Agents.Entries {
		page.Agents = append(page.Agents, agent.ID)
	}
	// The open ones are read first, so that a trace which ends in between is in both lists rather than in neither.
	open, openErr := c.Tx.OpenRoots(pageLength)
	ended, endedErr := c.Tx.EndedRoots(filter, pageLength+1)
	if len(ended) > pageLength {
		ended, page.Older = ended[:pageLength], ended[pageLength-1].Seq
	}
	errs := [6]error{openErr, endedErr}
	page.Open, errs[2] = summarize(c.Tx.Reader, open)
	page.Ended, errs[3] = summarize(c.Tx.Reader, ended)
	page.OpenCount, errs[4] = c.Tx.CountOpenTraces()
	page.Unindexed, errs[5] = c.Tx.CountUnindexed()
	page.Open = slices.DeleteFunc(page.Open, func(s Summary) bool { return !s.passes(filter) })
	page.OpenCount -= len(open) - len(page.Open)
	return page, errors.Join(errs[:]...)
}

// passes judges an open trace by what has happened in it so far.
func (s Summary) passes(f store.TraceFilter) bool {
	switch {
	case f.Kind != "" && f.Kind != s.Kind, !f.Before.IsZero() && !s.Start.Before(f.Before):
		return false
	case f.Outcome == store.Failed:
		return s.FailedRuns+s.FailedCalls > 0
	case f.Outcome == store.Stopped:
		return s.StoppedRuns > 0
	}
	return f.Outcome == "" || f.Outcome == s.Outcome
}
