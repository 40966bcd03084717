package api

import (
	"errors"
	"strconv"
	"strings"

	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/internal/trace"
	"github.com/vigil/vigil/internal/undo"
	"github.com/vigil/vigil/pkg/chat"
)

// maxChatAnswer is a few messages' worth.
const maxChatAnswer = 12_000

// The operations that explain what runs did, and what they cost.
var (
	ListTraces   = Declare[None]("traces", Anyone, Reads, tracesInWords)
	ShowTrace    = Declare[TraceRequest]("trace", Anyone, Reads, traceInWords)
	ShowUsage    = Declare[Period]("usage", Anyone, Reads, usageInWords)
	SearchTraces = Declare[trace.Query, trace.Page]("search", PrivateOwner, Reads, nil)
	ShowSpans    = Declare[ByID, *trace.Span]("spans", Owner, Reads, nil)
)

// TraceRequest names any run of a trace. Full adds the instructions and outputs.
type TraceRequest struct {
	ID   string `json:"id"`
	Full bool   `json:"full,omitempty"`
}

// Tree is the trace of the run that was asked for.
type Tree struct {
	trace.Trace
	undo.Listing
	asked string
}

// Period is some days, of which today is the last.
type Period struct {
	Days int `json:"days"`
}

// AddTraces adds the operations that explain what runs did, and what they cost.
func (s *Service) AddTraces() {
	Handle(s, ListTraces, func(c Call, _ None) ([]trace.Summary, error) { return trace.Viewer(c).Latest() })
	Handle(s, ShowTrace, func(c Call, r TraceRequest) (Tree, error) {
		tree := Tree{asked: strings.ToLower(r.ID)}
		var err error
		if tree.Trace, err = trace.Viewer(c).Tree(r.ID, r.Full); err == nil && s.Undoer != nil {
			tree.Listing, err = s.Undoer.List(c.Tx.Reader, c.Caller, tree.ID, r.Full)
		}
		if tree.Summary != nil {
			tree.Summary.AddRetries(s.Engine.Retries())
		}
		return tree, err
	})
	Handle(s, ShowUsage, func(c Call, r Period) (trace.Usage, error) {
		usage, err := trace.Viewer(c).Usage(r.Days)
		if err != nil || usage.Budget == nil {
			return usage, err
		}
		stop, err := s.Engine.BudgetStop(c.Tx.Reader, c.Caller)
		usage.Budget.Spent = stop.Stopped
		return usage, err
	})
	Handle(s, SearchTraces, func(c Call, q trace.Query) (trace.Page, error) {
		page, err := trace.Viewer(c).Search(q)
		retries := s.Engine.Retries()
		for i := range page.Open {
			page.Open[i].AddRetries(retries)
		}
		return page, err
	})
	Handle(s, ShowSpans, func(c Call, r ByID) (*trace.Span, error) { return trace.Viewer(c).Spans(r.ID) })
	s.AddCommands(
		Command{"trace [ID]", "List recent traces, or show one", ListTraces.Info, parseTrace},
		ShowUsage.Slash("usage [days]", "Show tokens and cost", parsePeriod),
	)
}

func parseTrace(args string) (Request, error) {
	if args == "" {
		return ListTraces.With(None{}), nil
	}
	id, option := Cut(args)
	full := strings.EqualFold(strings.TrimLeft(option, "-—"), "full") // Phones turn two hyphens into a dash.
	if option != "" && !full {
		return Request{}, errors.New(`give a run's id, and after it "full" for the instructions and outputs`)
	}
	return ShowTrace.With(TraceRequest{id, full}), nil
}

func parsePeriod(args string) Period {
	if args == "" {
		return Period{trace.DefaultDays}
	}
	days, _ := strconv.Atoi(args) // The answer to 0 days says what to give.
	return Period{days}
}

// isWide reports whether the caller has room for whole tables.
func isWide(c Call) bool { return c.Caller.Chat == chat.Terminal }

func tracesInWords(c Call, traces []trace.Summary) Words {
	return Words{Text: trace.ListText(traces, c.Config.Location(), isWide(c))}
}

func traceInWords(c Call, tree Tree) Words {
	text := tree.Trace.Text()
	if len(tree.Changes) > 0 {
		text = strings.TrimSuffix(text, "\n") + "\n\nChanges:\n" + tree.Listing.Text()
	}
	if tree.Undoable {
		text += "To put them back: /undo " + tree.ID
	}
	if !isWide(c) && len(text) > maxChatAnswer {
		text = clip.Short(text, maxChatAnswer) + "\nThe rest: vigil trace view " + tree.asked
	}
	return Words{Text: text, Columns: true}
}

func usageInWords(c Call, usage trace.Usage) Words {
	return Words{Text: usage.Text(isWide(c)), Columns: true}
}
