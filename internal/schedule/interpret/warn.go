package interpret

import (
	"fmt"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/schedule/file"
	"github.com/vigil/vigil/internal/schedule/when"
	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/internal/text/timewords"
)

const (
	maxWarnings = 500
	shownChange = 8
)

// Warning is a line that seems to state a time which no order follows, or to be an order without its dash.
type Warning struct {
	Line int
	// Source is the line as it was written.
	Source string
	// Topic is the same for warnings that need telling only once between them, such as those of a log.
	Topic string
	// Instead is the schedule that its orders were slowed to, if they were.
	Instead when.Schedule
	isLoose bool
}

// Describe words the warning. It masks before it cuts, as half a secret would not be recognised.
func (w Warning) Describe(mask func(string) string) string {
	source := clip.Line(mask(w.Source), 80)
	if w.isLoose {
		const advice = `start it with "- " if it is a task, or indent it`
		return fmt.Sprintf("Line %d: “%s” is read as part of the task above it; %s", w.Line, source, advice)
	}
	text := fmt.Sprintf("Line %d: “%s” seems to state a time, which is not followed", w.Line, source)
	if !w.Instead.IsZero() {
		text += ", so its task runs " + w.Instead.String()
	}
	return text
}

func (r *Reading) warn() {
	for i, l := range r.doc.lines {
		// A model may part a loose line from its item, unless the item has written options.
		isLoose := slices.Contains(l.block.Loose, l.number) && (!r.roles[i].judged || l.isWritten())
		if len(r.Warnings) == maxWarnings || !isLoose && !r.ignoresTime(i) {
			continue
		}
		w := Warning{Line: l.number, Source: l.bare(), Topic: shape(l.text)}
		w.isLoose = isLoose
		if r.isLogEntry(i) {
			w.Topic = "log"
		}
		r.Warnings = append(r.Warnings, w)
	}
}

func (r *Reading) ignoresTime(i int) bool {
	l, role := r.doc.lines[i], r.roles[i]
	text, block := l.short(), l.block
	unconfirmed := role.doubted && role.quoted == nil && !block.Timed
	switch {
	case unconfirmed && (l.isHeading() || role.order == 0 || role.options[0].Schedule.IsZero()):
		return true
	case !timewords.Any(text), block.Kind == file.BrokenBlock:
		return false
	case slices.ContainsFunc(r.Problems, func(p file.Problem) bool { return p.Line == l.number }):
		return false
	case block.Timed && !l.isHeading() && !l.isWritten() && l.isFirst() && role.order > 0:
		// "10:30 - dentist on 3 January" would run every day, whatever a model says.
		return timewords.MonthDay(text) && runsDaily(role.options[0].Schedule)
	case role.judged && !role.unread:
		return false
	case role.quoted != nil: // The line may state a second time.
		for _, quote := range role.quoted {
			text = strings.Replace(text, quote, " ", 1)
		}
		return text != l.short() && timewords.Clock(text) && timewords.Clock(strings.Join(role.quoted, " "))
	case l.isHeading():
		return r.headingIgnored(i)
	case role.order == 0:
		return !timewords.Date(text) || timewords.Repeats(text)
	case block.Timed && (l.isFirst() || !block.Written.Schedule.IsZero()):
		return false
	case runsDaily(role.options[0].Schedule): // In "Send the daily report", "daily" only repeats the schedule.
		return timewords.Any(strings.ReplaceAll(strings.ToLower(text), "daily", ""))
	}
	return true
}

func runsDaily(s when.Schedule) bool { return strings.HasPrefix(s.String(), "every day") }

func (r *Reading) headingIgnored(i int) bool {
	l := r.doc.lines[i]
	var content, orders, unscheduled, unwritten bool
	for j := i; j < l.end; j++ {
		role := r.roles[j]
		content = content || !r.doc.lines[j].isHeading()
		orders = orders || role.order > 0
		unwritten = unwritten || role.order > 0 && r.doc.lines[j].block.Written.Schedule.IsZero()
		unscheduled = unscheduled || role.order > 0 && role.options[0].Schedule.IsZero()
	}
	switch text := l.short(); {
	case l.block.Timed:
		return content && !orders
	case orders && !unwritten: // Each order has a written schedule, which wins.
		return false
	case orders && !unscheduled: // "Daily routine" only sums up the times below it.
		statesInterval := timewords.Repeats(text) && len(timewords.Numbers(text)) > 0
		return statesInterval || timewords.Clock(text) || timewords.Weekday(text)
	default:
		return content || timewords.Clock(text)
	}
}

// Changes says in a few lines how the reading differs from the literal one. It is empty if it does not.
func (r *Reading) Changes(mask func(string) string) (lines []string) {
	for _, b := range r.Batches {
		told := map[string]bool{}
		for _, order := range b.Orders {
			if quote := r.Quotes[order.Line]; quote != "" && !told[quote] {
				told[quote] = true
				runs := when.Options{Schedule: b.Schedule, Between: b.Between}
				shown := clip.Line(mask(quote), 60)
				lines = append(lines, fmt.Sprintf("Line %d: “%s” runs %s", order.Line, shown, runs))
			}
		}
	}
	if len(lines) > shownChange {
		lines = append(lines[:shownChange], fmt.Sprintf("%d more schedules", len(lines)-shownChange))
	}
	if promoted := r.ranges(r.isPromoted); promoted != "" {
		lines = append(lines, "Tasks, though in no list: "+promoted)
	}
	if untimed := r.ranges(r.isUntimed); untimed != "" {
		lines = append(lines, "Run at every heartbeat, though they mention a time: "+untimed)
	}
	if demoted := r.ranges(r.isDemoted); demoted != "" {
		lines = append(lines, "Notes, which do not run: "+demoted)
	}
	return lines
}

func (r *Reading) isPromoted(i int) bool {
	return r.doc.lines[i].block.Kind == file.NoteBlock && r.roles[i].order > 0
}

func (r *Reading) isDemoted(i int) bool {
	return r.doc.lines[i].block.Kind == file.OrderBlock && r.roles[i].order == 0
}

// isUntimed reports a line of an order in which the model saw no schedule, though it or its heading has words of time.
func (r *Reading) isUntimed(i int) bool {
	l := r.doc.lines[i]
	return r.roles[i].judged && r.isUnscheduled(i) &&
		(timewords.Any(l.short()) || l.parent >= 0 && timewords.Any(r.doc.lines[l.parent].short()))
}

// ranges lists the lines that pass a test, as in "lines 3-5, 9".
func (r *Reading) ranges(passes func(i int) bool) string {
	var all []string
	for i := 0; i < len(r.roles); i++ {
		from := i
		for i < len(r.roles) && passes(i) {
			i++
		}
		if i == from+1 {
			all = append(all, fmt.Sprint(r.doc.lines[from].number))
		} else if i > from {
			all = append(all, fmt.Sprintf("%d-%d", r.doc.lines[from].number, r.doc.lines[i-1].number))
		}
	}
	switch text := strings.Join(all, ", "); {
	case text == "":
		return ""
	case strings.ContainsAny(text, ",-"):
		return "lines " + clip.Line(text, 120)
	default:
		return "line " + text
	}
}

// Regrouped names the lines that Changes lists by number, but for the entries of a log.
func (r *Reading) Regrouped() (keys []string) {
	for i, l := range r.doc.lines {
		if r.isPromoted(i) || r.isUntimed(i) || r.isDemoted(i) && !r.isLogEntry(i) {
			keys = append(keys, l.key)
		}
	}
	return keys
}
