package interpret

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/vigil/vigil/internal/text/timewords"
)

var logHeading = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\b(?:logs?|history|journal|last \w+|completed|done|` +
		`registro|historial|historique|protokoll|verlauf)\b|журнал|история|记录|日志|記録|履歴|기록`)
})

// followEdits gives a reworded line its old part if it still has the words that stated that part's schedule.
// The model is asked again all the same, but the order keeps its time meanwhile, and if no answer comes.
func (r *Reading) followEdits(old Plan) Plan {
	var unknown []line
	for _, l := range r.doc.lines {
		if _, known := old.Lines[l.key]; !known && len(unknown) < maxParts {
			unknown = append(unknown, l)
		}
	}
	plan := Plan{Parts: slices.Clone(old.Parts), Lines: maps.Clone(old.Lines), Unclear: old.Unclear}
	for i := range plan.Parts {
		times := slices.Clone(plan.Parts[i].Times)
		plan.Parts[i].Times = times
		for j, t := range times {
			if r.doc.has(t.Line) || old.Lines[t.Line] != i+1 {
				continue
			}
			holdsQuote := func(l line) bool { return strings.Contains(fold(l.short()), fold(t.Quote)) }
			if at := slices.IndexFunc(unknown, holdsQuote); at >= 0 {
				times[j].Line = unknown[at].key
				plan.Lines[unknown[at].key] = i + 1
				r.Stale = true
				unknown = slices.Delete(unknown, at, at+1)
			}
		}
	}
	return plan
}

// assignParts finds each line in the plan. A line that is new follows its neighbour until the model has seen it,
// so that rewording a daily order does not make it run every half hour, nor a log's next entry make an order.
func (r *Reading) assignParts(plan Plan) {
	lines := r.doc.lines
	for i, l := range lines {
		part, known := plan.Lines[l.key]
		role := &r.roles[i]
		role.part = part
		if known {
			role.doubted = part > 0 && plan.Parts[part-1].Doubted == l.key
			role.judged = part > 0 && plan.Parts[part-1].Judged
			continue
		}
		neighbour := r.neighbour(plan, i)
		besideNote := neighbour > 0 && !plan.Parts[neighbour-1].IsOrder
		besideOrder := neighbour > 0 && plan.Parts[neighbour-1].IsOrder
		isLogged := !l.isHeading() && besideNote && r.isLogEntry(i) || l.isHeading() && timewords.Date(l.text)
		role.unread = !isLogged
		if isLogged || besideOrder && !l.block.Timed {
			role.part = neighbour
		}
		role.judged = isLogged && neighbour > 0 && plan.Parts[neighbour-1].Judged
		r.Stale = r.Stale || role.unread
	}
}

// neighbour is the part of the line before a new one, or else of the next known line of its section.
func (r *Reading) neighbour(plan Plan, i int) int {
	const lookAhead = 20
	lines := r.doc.lines
	if lines[i].isHeading() {
		if i > 0 && r.roles[i-1].part > 0 && !plan.Parts[r.roles[i-1].part-1].IsOrder {
			return r.roles[i-1].part
		}
		return 0
	}
	if i > 0 && !lines[i-1].isHeading() {
		return r.roles[i-1].part
	}
	for _, l := range lines[i:min(i+lookAhead, len(lines))] {
		if l.isHeading() {
			break
		}
		if part, known := plan.Lines[l.key]; known {
			return part
		}
	}
	if i > 0 {
		return r.roles[i-1].part
	}
	return 0
}

// isLogEntry knows an entry by its date, its heading's date or name, or a neighbour that differs only in digits.
func (r *Reading) isLogEntry(i int) bool {
	lines := r.doc.lines
	l := lines[i]
	if timewords.Repeats(l.short()) {
		return false
	}
	if l.parent >= 0 {
		heading := strings.ToLower(lines[l.parent].short())
		if timewords.Date(heading) || logHeading().MatchString(heading) {
			return true
		}
	}
	likePrevious := i > 0 && shape(lines[i-1].text) == shape(l.text)
	likeNext := i+1 < len(lines) && shape(lines[i+1].text) == shape(l.text)
	return likePrevious || likeNext || timewords.Date(l.short())
}
