package trace

import (
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"time"

	"github.com/vigil/vigil/internal/api/command"
	"github.com/vigil/vigil/internal/store"
)

const (
	pageLength = 50
	maxSearch  = 500
)

// Page is a part of the list of all traces.
type Page struct {
	// Open holds the traces that are going on, whatever was asked for. OpenCount includes those that did not fit.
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

// parseFilter reads a URL's query: q, kind, agent, outcome, below and before.
func parseFilter(query string) (f store.TraceFilter, err error) {
	values, err := url.ParseQuery(query)
	if err != nil {
		return f, fmt.Errorf("give the search as a URL's query, like q=invoice&outcome=failed: %w", err)
	}
	f = store.TraceFilter{Text: values.Get("q"), Kind: store.Kind(values.Get("kind")), Agent: values.Get("agent"), Outcome: store.Status(values.Get("outcome"))}
	if len(f.Text) > maxSearch {
		return f, fmt.Errorf("a search can be %d bytes long; use fewer words", maxSearch)
	}
	if below := values.Get("below"); below != "" {
		if f.Below, err = strconv.ParseInt(below, 10, 64); err != nil {
			return f, errors.New(`"below" must be the number that a page gave as "older"`)
		}
	}
	if before := values.Get("before"); before != "" {
		if f.Before, err = time.Parse(time.RFC3339, before); err != nil {
			return f, errors.New(`"before" must be a time like 2030-12-31T00:00:00Z`)
		}
	}
	return f, nil
}

func searchCommand(c command.Call) (command.Answer, error) {
	if !seesAll(c) {
		return command.Answer{}, errors.New("ask me that in a private chat")
	}
	filter, err := parseFilter(c.Args)
	if err != nil {
		return command.Answer{}, err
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
	return command.Answer{Data: page}, errors.Join(errs[:]...)
}
