package interpret

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/vigil/vigil/pkg/llm"
)

const maxParts = 500

// ErrNoPlan is returned for a reply that marks no line of the file.
var ErrNoPlan = errors.New("the model gave no usable plan")

// Plan is a validated interpretation. The zero Plan leaves the literal reading as it is.
type Plan struct {
	// Parts counts from 1 in Lines.
	Parts []Part `json:"parts,omitempty"`
	// Lines gives each line that the file had its part, or 0 if it was not marked.
	Lines map[string]int `json:"lines,omitempty"`
	// Unclear is set by the caller, who knows whether another answer is to come.
	Unclear Treatment `json:"-"`
}

// Part is an order, or context.
type Part struct {
	IsOrder bool `json:"task,omitempty"`
	// Times is empty for an order that states none.
	Times []Time `json:"times,omitempty"`
	// Doubted is the key of a line in which the model saw a schedule that could not be confirmed.
	Doubted string `json:"doubted,omitempty"`
	// Hours are those that the file's quiet hours leave to the order. They have no Schedule.
	Hours Time `json:"hours,omitzero"`
	// Judged is set if a model has read all of the part, and all that it said of it was confirmed.
	Judged bool `json:"judged,omitempty"`
}

// Time is a schedule, with the words that state it.
type Time struct {
	Schedule string `json:"schedule"`
	Between  string `json:"between,omitempty"`
	Quote    string `json:"quote"`
	// Line is the key of the line that holds the quotation.
	Line string `json:"line"`
}

// span is a part of an answer, as indexes of the document's lines.
type span struct {
	from, to int
	answerPart
}

// Accept validates a model's reply to a question, which may have been about an earlier version of the file.
// What is invalid is left out, and so keeps its literal reading.
func (d *Document) Accept(q Question, reply llm.Message) (Plan, error) {
	spans := d.spans(q, partsOf(reply))
	if q.Times != nil {
		spans = d.timed(q, spans)
	}
	if len(spans) == 0 {
		return Plan{}, ErrNoPlan
	}
	// Where ranges overlap, the narrower holds.
	slices.SortStableFunc(spans, func(a, b span) int { return cmp.Or((b.to-b.from)-(a.to-a.from), a.from-b.from) })
	plan := Plan{Lines: map[string]int{}}
	for _, key := range q.Keys {
		plan.Lines[key] = 0
	}
	quotes := newQuoteFinder(d)
	lostHours := false
	for i, s := range spans {
		// An order that is marked twice has two schedules, such as one for weekdays and one for weekends.
		if i == 0 || s.from != spans[i-1].from || s.to != spans[i-1].to {
			plan.Parts = append(plan.Parts, Part{Judged: q.Times == nil})
		}
		part := &plan.Parts[len(plan.Parts)-1]
		if s.Kind == "task" {
			part.IsOrder = true
			t, valid := quotes.validate(s)
			if valid && !slices.Contains(part.Times, t) {
				part.Times = append(part.Times, t)
			}
			if s.Quiet != "" {
				part.Hours = quotes.hoursBesides(s.Quiet)
				lostHours = lostHours || part.Hours == Time{}
			}
			if !valid && s.Schedule != "" {
				part.Judged = false
				if at := quotes.find(fold(s.Quote), s); at >= 0 && !quotes.isWholeOrder(at, s.Quote) {
					part.Doubted = d.lines[at].key
				}
			}
		}
		for _, l := range d.lines[s.from:s.to] {
			if _, shown := plan.Lines[l.key]; shown {
				plan.Lines[l.key] = len(plan.Parts)
			}
		}
	}
	for i := 0; lostHours && i < len(plan.Parts); i++ { // Any line may be the one that states them.
		plan.Parts[i].Judged = false
	}
	return plan, nil
}

func (d *Document) spans(q Question, parts []answerPart) (spans []span) {
	for _, part := range parts[:min(len(parts), maxParts)] {
		first, firstErr := part.First.Int64()
		last, lastErr := cmp.Or(part.Last, part.First).Int64()
		part.Kind = strings.ToLower(part.Kind)
		if firstErr != nil || lastErr != nil || part.Kind != "task" && part.Kind != "context" {
			continue
		}
		s := span{from: len(d.lines), answerPart: part}
		for number, key := range q.Keys {
			if i, ok := d.byKey[key]; ok && first <= int64(number) && int64(number) <= last {
				s.from, s.to = min(s.from, i), max(s.to, i+1)
			}
		}
		if s.from >= s.to {
			continue
		}
		if l := d.lines[s.from]; s.to == s.from+1 && l.isHeading() && part.Kind == "task" && part.Schedule != "" {
			s.to = l.end // A heading's schedule is its section's.
		}
		spans = append(spans, s)
	}
	return spans
}
