package memory

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/pkg/agent"
)

const (
	// Of a longer query, the rest is ignored.
	maxQuery = 1000
	// maxResult is the most that recall returns, in bytes. A small model reads slowly, and gets less.
	maxResult       = 6000
	maxGuidedResult = 2000
)

type recallArgs struct {
	Query string `json:"query,omitempty"`
	From  string `json:"from,omitempty" jsonschema:"YYYY-MM-DD"`
	To    string `json:"to,omitempty"`
}

func recallTool(run *run.Handle) agent.Tool {
	const description = "Search notes, past chats and reports by keywords."
	tool := agent.NewTool("recall", description, func(ctx context.Context, args recallArgs) (agent.Result, error) {
		text, err := recall(ctx, run, args)
		return agent.Text(strings.ToValidUTF8(text, "?")), err
	})
	tool.Repeatable, tool.Forms = true, recallForms
	return tool
}

func recall(ctx context.Context, run *run.Handle, args recallArgs) (string, error) {
	if text, found, err := unfold(run, strings.Trim(args.Query, ` "`)); found || err != nil {
		return text, err
	}
	days, err := parsePeriod(args.From, args.To, run.Setup.Config.Location())
	if err != nil {
		return "", err
	}
	text := strings.TrimSpace(clip.Head(args.Query, maxQuery))
	q := newQuery(text)
	if len(q.stems) == 0 && days == (period{}) {
		return "", errors.New("the query has no words; give some, or dates in from and to")
	}
	var remarks string
	if len(q.stems) == 0 {
		remarks = "\n(The latest come first. If there may be more, give a query or fewer days.)"
	} else if q.meaning, err = meaningOf(ctx, run, text); err != nil {
		remarks = "\n(Searched by words only: " + clip.Line(err.Error(), 200) + ")"
	}
	messages, err := searchChats(run, q, days)
	if err != nil {
		return "", err
	}
	lines, skipped, err := searchNotes(ctx, run, q, days)
	if err != nil {
		return "", err
	}
	if len(skipped) > 0 {
		remarks += "\n(Too large to search: " + clip.Line(strings.Join(skipped, ", "), 200) + ")"
	}

	room := maxResult - len(remarks)
	if run.Model.Guided {
		room = maxGuidedResult - len(remarks)
	}
	found, err := show(run, q, lines, messages, room)
	if found == "" {
		found = "Nothing found. Try other words or dates."
		if len(q.stems) > 0 && days != (period{}) {
			found += " For all of those days, leave out the query."
		}
	}
	return found + remarks, errors.Join(err, ctx.Err())
}

// period is the time from one instant and before another. Either may be zero, for no bound.
type period struct{ from, before time.Time }

func (p period) holds(t time.Time) bool {
	return !t.Before(p.from) && (p.before.IsZero() || t.Before(p.before))
}

// parsePeriod includes the whole of its last day, month or year.
func parsePeriod(from, to string, zone *time.Location) (p period, err error) {
	if p.from, _, err = parseDate("from", from, zone); err != nil {
		return p, err
	}
	if _, p.before, err = parseDate("to", to, zone); err == nil && !p.holds(p.from) {
		err = errors.New("to is before from; give the earlier date first")
	}
	return p, err
}

// parseDate returns the start of a day, month or year, and that of the next. It ignores a time of day.
func parseDate(name, text string, zone *time.Location) (start, next time.Time, err error) {
	if text = strings.TrimSpace(text); text == "" {
		return start, next, nil
	}
	for _, unit := range []struct {
		layout              string
		years, months, days int
	}{{"2006-1-2", 0, 0, 1}, {"2006-1", 0, 1, 0}, {"2006", 1, 0, 0}} {
		if start, err := time.ParseInLocation(unit.layout, clip.Head(text, len(time.DateOnly)), zone); err == nil {
			return start, start.AddDate(unit.years, unit.months, unit.days), nil
		}
	}
	return start, next, fmt.Errorf("%s is %q; give a date such as 2026-03-04", name, clip.Line(text, 40))
}
