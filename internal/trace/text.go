package trace

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/vigil/vigil/internal/model/meter"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/table"
)

// ListText is a table if there is the width for one, and else two lines for each trace.
func ListText(traces []Summary, zone *time.Location, wide bool) string {
	if len(traces) == 0 {
		return "There are no traces yet."
	}
	rows := [][]string{{"ID", "STARTED", "KIND", "AGENT", "STATUS", "TOOK", "RUNS", "TOKENS", "LABEL"}}
	var entries []string
	for _, t := range traces {
		start := t.Start.In(zone).Format("Jan 2 15:04")
		took := duration(cmp.Or(t.End, time.Now()).Sub(t.Start))
		status := string(t.Status)
		if t.FailedRuns > 0 && t.Status != store.Failed {
			status += fmt.Sprintf(" (%d failed)", t.FailedRuns)
		}
		if t.StoppedRuns > 0 && t.Status == store.Done {
			status += fmt.Sprintf(" (%d stopped)", t.StoppedRuns)
		}
		tokens := count(t.Usage.Total())
		rows = append(rows,
			[]string{t.ID, start, string(t.Kind), t.Agent, status, took, strconv.Itoa(t.Runs), tokens, t.Label})
		entries = append(entries, fmt.Sprintf("%s: %s\n%s, %s, %s, %s, %s tokens",
			t.ID, t.Label, start, t.Kind, status, took, tokens))
	}
	if wide {
		return table.Columns(rows)
	}
	return strings.Join(append(entries, "Show one with /trace ID."), "\n\n")
}

// Text draws the tree in short lines, for a phone's sake.
func (t Trace) Text() string {
	var text strings.Builder
	for _, span := range t.Spans {
		entryOf(span).draw(&text, "", "")
	}
	if t.Cut {
		text.WriteString("This trace is too large to show whole. Ask for a run by its own id to see all of that run.")
	}
	return strings.TrimSpace(text.String())
}

// entry is a node of the drawing.
type entry struct {
	lines    []string
	children []entry
	// repeats counts the calls that a single line stands for.
	repeats int
}

func entryOf(s *Span) entry {
	e := entry{lines: headOf(s), repeats: 1}
	if s.Error != "" && s.Output == "" && s.RefusedBy == "" {
		e.lines = append(e.lines, s.Error)
	}
	e.lines = append(append(e.lines, quote("> ", s.Input)...), quote("< ", s.Output)...)
	for _, span := range s.Spans {
		child := entryOf(span)
		switch last := len(e.children) - 1; {
		case span.Operation == Chat:
		case len(span.Spans) > 0 && span.Operation == ExecuteTool && span.RefusedBy == "":
			// The runs that it started are shown in place of the call.
			e.children = append(e.children, child.children...)
		case last >= 0 && child.plain() && e.children[last].plain() && e.children[last].lines[0] == child.lines[0]:
			e.children[last].repeats++
		default:
			e.children = append(e.children, child)
		}
	}
	return e
}

func (e entry) plain() bool { return len(e.lines) == 1 && len(e.children) == 0 }

func headOf(s *Span) []string {
	name := s.Name
	if s.Reached != "" {
		name += " → " + s.Reached
	}
	switch {
	case s.Operation == InvokeAgent:
		figures := fmt.Sprintf("%s, %s, %s tokens",
			duration(s.duration()), plural(s.Steps, "step"), count(s.Usage.Total()))
		if s.Cost > 0 {
			figures += ", cost " + meter.Money(s.Cost)
		}
		lines := []string{fmt.Sprintf("%s %s %s: %s", s.ID, s.Kind, s.Name, s.Status), "“" + s.Label + "”", figures}
		if s.ExposedBy != "" {
			lines = append(lines, "exposed by "+s.ExposedBy)
		}
		return lines
	case s.Held:
		return []string{s.Name + ": held for approval"}
	case s.RefusedBy != "":
		return []string{s.Name + ": refused by " + s.RefusedBy}
	case s.Status != store.Done:
		return []string{name + ": " + string(s.Status)}
	}
	return []string{name}
}

// draw puts branch before the entry's first line, and indent before all others.
func (e entry) draw(text *strings.Builder, branch, indent string) {
	text.WriteString(branch + e.lines[0])
	if e.repeats > 1 {
		fmt.Fprintf(text, " ×%d", e.repeats)
	}
	text.WriteString("\n")
	rail := "  "
	if len(e.children) > 0 {
		rail = "│ "
	}
	for _, line := range e.lines[1:] {
		text.WriteString(strings.TrimRight(indent+rail+line, " ") + "\n")
	}
	for i, child := range e.children {
		if i < len(e.children)-1 {
			child.draw(text, indent+"├ ", indent+"│ ")
		} else {
			child.draw(text, indent+"└ ", indent+"  ")
		}
	}
}

func quote(mark, text string) (lines []string) {
	for line := range strings.Lines(text) {
		lines = append(lines, mark+strings.TrimRight(line, "\r\n"))
	}
	return lines
}

func duration(d time.Duration) string {
	switch {
	case d < time.Second:
		return d.Round(time.Millisecond).String()
	case d < time.Minute:
		return d.Round(100 * time.Millisecond).String()
	}
	return d.Round(time.Second).String()
}

func count(n int64) string {
	switch {
	case n < 10_000:
		return strconv.FormatInt(n, 10)
	case n < 999_950:
		return fmt.Sprintf("%.1fk", float64(n)/1e3)
	}
	return fmt.Sprintf("%.2fM", float64(n)/1e6)
}

func plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
