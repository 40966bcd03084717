package interpret

import (
	"cmp"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/schedule/file"
	"github.com/vigil/vigil/internal/schedule/when"
)

// Reading is what a Document says once a Plan has been applied to it.
type Reading struct {
	Batches  []file.Batch
	Problems []file.Problem
	// Warnings name the lines that seem to state a time which no order follows.
	Warnings []Warning
	// Quotes has the words from which an order's schedule was interpreted, by the order's line.
	Quotes map[int]string
	// Stale is set if the file has changed in a way that the plan does not cover.
	Stale bool

	doc   *Document
	roles []role
}

// role is what one line is taken for.
type role struct {
	// part is its number in the plan, or 0 for the literal reading.
	part int
	// order is the first line of its order, or 0 for context. options has one entry for each schedule.
	order   int
	options []when.Options
	// quoted holds the words in it that gave some order its schedule.
	quoted []string
	// unread is set if the plan's model has not seen the line, and it is no entry of a log.
	unread bool
	// doubted is set if the model saw a schedule in it that could not be confirmed.
	doubted bool
	// judged is set if the model has read it and was believed.
	judged bool
}

// Read lays a plan over the literal reading.
func (d *Document) Read(plan Plan) *Reading {
	r := &Reading{Quotes: map[int]string{}, doc: d, roles: make([]role, len(d.lines))}
	plan = r.followEdits(plan)
	r.assignParts(plan)
	r.assignOrders(plan)
	r.Problems = slices.DeleteFunc(slices.Clone(d.file.Problems), r.isSolved)
	r.warn()
	r.restrain(plan.Unclear)
	r.keepQuietHours(plan)
	r.Batches = d.file.Batches
	if len(plan.Parts) > 0 || plan.Unclear != RunAsUsual {
		r.gatherBatches()
	}
	return r
}

// Unread reports whether any of the orders would be read differently once a model has seen it.
func (r *Reading) Unread(orders []file.Order) bool {
	due := firstLines(orders)
	for i, role := range r.roles {
		if l := r.doc.lines[i]; due[role.order] && role.unread && !l.isWritten() && !l.block.Timed {
			return true
		}
	}
	return false
}

// assignOrders gives each line its order and options.
func (r *Reading) assignOrders(plan Plan) {
	d := r.doc
	literal := map[string][]file.Order{}
	for _, b := range d.file.Batches {
		literal[b.Key] = b.Orders
	}
	type group struct {
		part    int
		options *when.Options
	}
	starts := map[group]int{}
	for i, l := range d.lines {
		role, block := &r.roles[i], l.block
		isWritten := block.Kind == file.OrderBlock && l.isWritten()
		var times []Time
		if role.part > 0 {
			times = plan.Parts[role.part-1].Times
		}
		if l.isHeading() || block.Fixed || block.Kind == file.BrokenBlock {
			continue
		}
		options, quote := r.interpreted(i, times)
		switch {
		case !l.isFirst() && (role.part == 0 || isWritten): // It goes with the rest of its item.
			above := r.roles[i-1]
			role.part, role.order, role.options = above.part, above.order, above.options
			continue
		case block.Kind == file.OrderBlock && (role.part == 0 || isWritten):
			role.part, role.order, role.options = 0, literalStart(literal[block.Options.Key()], block.Line), options
		case role.part == 0, !plan.Parts[role.part-1].IsOrder, block.Kind == file.UnclearBlock && quote == "":
			continue
		default:
			g := group{role.part, block.Options}
			if starts[g] == 0 {
				starts[g] = l.number
			}
			role.order, role.options = starts[g], options
		}
		if quote != "" {
			r.Quotes[role.order] = quote
		}
	}
}

// interpreted returns line i's options under its part's times, and the words that decided, if any did.
func (r *Reading) interpreted(i int, times []Time) (all []when.Options, quote string) {
	d, block := r.doc, r.doc.lines[i].block
	for _, t := range times {
		at, found := d.byKey[t.Line]
		if !found || !strings.Contains(fold(d.lines[at].short()), fold(t.Quote)) {
			r.Stale, r.roles[i].unread = true, true
			continue
		}
		// A written schedule always wins. So does one in plain words, unless the order states another further down.
		if !block.Written.Schedule.IsZero() || !block.Options.Schedule.IsZero() && (block.Timed || at <= d.timedBy(i)) {
			continue
		}
		options := *block.Options
		options.Schedule, _ = when.ParseSchedule(t.Schedule) // Both are stored in the spelling that parses.
		if options.Between.IsZero() {
			options.Between, _ = when.ParseWindow(t.Between)
		}
		if !slices.Contains(r.roles[at].quoted, t.Quote) {
			r.roles[at].quoted = append(r.roles[at].quoted, t.Quote)
		}
		all = append(all, options)
		quote = t.Quote
	}
	if all == nil {
		all = append(all, *block.Options)
	}
	return all, quote
}

// keepQuietHours gives its part's hours to each order that runs at an interval and has no written options.
// A time of day is more particular than a rule for all, so it stays.
func (r *Reading) keepQuietHours(plan Plan) {
	for i, role := range r.roles {
		if role.part == 0 || role.order == 0 {
			continue
		}
		hours := plan.Parts[role.part-1].Hours
		if !r.doc.has(hours.Line) {
			r.Stale = r.Stale || hours.Line != ""
			continue
		}
		for j, o := range role.options {
			if o.Between.IsZero() && (o.Schedule.IsZero() || o.Schedule.Interval() > 0) {
				r.roles[i].options[j].Between, _ = when.ParseWindow(hours.Between) // It is stored as it parses.
				r.Quotes[role.order] = cmp.Or(r.Quotes[role.order], hours.Quote)
			}
		}
	}
}

// literalStart is the first line of the literal order that holds a block. Paragraphs of prose share one.
func literalStart(orders []file.Order, line int) int {
	for _, order := range slices.Backward(orders) {
		if order.Line <= line {
			return order.Line
		}
	}
	return 0
}

func (r *Reading) gatherBatches() {
	literal, texts := map[int]file.Order{}, map[int][]string{}
	for _, b := range r.doc.file.Batches {
		for _, order := range b.Orders {
			literal[order.Line] = order
		}
	}
	for i, role := range r.roles {
		texts[role.order] = append(texts[role.order], r.doc.lines[i].text)
	}
	r.Batches = nil
	for i, role := range r.roles {
		l, lines := r.doc.lines[i], texts[role.order]
		if role.order == 0 || lines == nil {
			continue
		}
		delete(texts, role.order)
		order, isLiteral := literal[role.order]
		if !isLiteral || role.part > 0 && len(lines) != countLines(order.Text) {
			order = file.Order{Line: role.order, Text: strings.Join(lines, "\n")}
			if l.parent >= 0 {
				order.Heading = strings.TrimLeft(r.doc.lines[l.parent].text, "# ")
			}
			// The first line may be a mere field, such as "Time: 17:00", so the heading is put before it.
			if len(lines) > 1 && order.Heading != "" && l.parent == i-1 {
				order.Text = order.Heading + "\n" + order.Text
			}
		}
		for _, options := range role.options {
			r.addOrder(options, order)
		}
	}
}

func (r *Reading) addOrder(options when.Options, order file.Order) {
	key := options.Key()
	i := slices.IndexFunc(r.Batches, func(b file.Batch) bool { return b.Key == key })
	if i < 0 {
		i = len(r.Batches)
		r.Batches = append(r.Batches, file.Batch{Key: key, Options: options})
	}
	if !slices.Contains(r.Batches[i].Orders, order) {
		r.Batches[i].Orders = append(r.Batches[i].Orders, order)
	}
}

// isSolved reports whether the plan has made sense of a line that the literal reading could not use.
func (r *Reading) isSolved(p file.Problem) bool {
	i, found := r.doc.indexOf(p.Line)
	if !found {
		return false
	}
	l := r.doc.lines[i]
	if l.isHeading() {
		under := r.roles[i:l.end]
		for j, role := range under {
			kind := r.doc.lines[i+j].block.Kind
			stillUnclear := kind == file.UnclearBlock && role.order == 0 && r.roles[i].quoted == nil
			if kind == file.BrokenBlock || stillUnclear {
				return false
			}
		}
		hasOrders := slices.ContainsFunc(under, func(role role) bool { return role.order > 0 })
		return hasOrders && (l.block.Timed || r.roles[i].quoted != nil)
	}
	return l.block.Kind == file.UnclearBlock && r.roles[i].order > 0 && r.roles[i].quoted != nil
}

func countLines(text string) (n int) {
	for line := range strings.Lines(text) {
		if strings.TrimSpace(line) != "" {
			n++
		}
	}
	return n
}

func firstLines(orders []file.Order) map[int]bool {
	set := map[int]bool{}
	for _, order := range orders {
		set[order.Line] = true
	}
	return set
}
