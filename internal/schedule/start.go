package schedule

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/prompt"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/schedule/file"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/pkg/llm"
)

const (
	// sharedKept is how many of the origins under which it has run with others an order remembers, for its costs.
	sharedKept = 16
	// dueAmongNotes introduces orders that come with notes from HEARTBEAT.md.
	dueAmongNotes = "These tasks are due. " +
		"They stand among the user's notes and rules, which are to be heeded, not carried out."
)

func ordersOf(firings []*firing) (orders []*Order) {
	for _, f := range firings {
		orders = append(orders, f.Order)
	}
	return orders
}

// start sends one reminder or stores one run for some orders, enters that in their ledgers, and saves them.
func (ps pass) start(firings []*firing) (outcome string, err error) {
	first, orders := firings[0], ordersOf(firings)
	as, err := first.identity(ps.Setup().Config, ps.tx.Reader)
	if err != nil {
		return "", err
	}
	var late string
	if ps.now.Sub(first.since) > lateAfter {
		late = "it was due " + ps.local(first.since)
	}
	var exposure string
	for _, f := range firings {
		exposure = cmp.Or(f.exposure, exposure, f.Spec.Exposure, f.NoteExposure)
	}
	if first.Remind {
		outcome, err = ps.sendReminder(orders, as, late)
	} else {
		outcome, err = ps.startRun(orders, as, briefFor(orders, first.text, late), exposure)
	}
	// Nobody waits for one round of a short interval, and after a failure or a pause the chat knows why.
	if err == nil && outcome == running && late != "" && !first.frequent() && first.Failures == 0 && !first.Held {
		notice := fmt.Sprintf("⏰ “%s” runs late: %s.", ps.label(orders...), late)
		err = ps.Outbox.Tell(ps.tx, store.Outgoing{To: as.Chat, Text: notice, Exposure: exposure})
	}
	for _, f := range firings {
		err = errors.Join(err, ps.enter(f, outcome))
	}
	return outcome, err
}

func (ps pass) startRun(
	orders []*Order, as access.Identity, brief llm.Brief, exposure string,
) (outcome string, err error) {
	if ok, err := ps.Engine.WithinBudget(ps.tx, as); err != nil || !ok {
		return overBudget, err
	}
	first := orders[0]
	spec := run.Spec{Kind: first.runKind(), As: as, Label: titleOf(orders...), Brief: brief, Model: first.Model}
	spec.Exposure = exposure
	spec.Input.Text = brief.Request + adviceOnQuiet(orders)
	if run.PropsOf(spec.Kind).SeveralTasks {
		spec.Input.Text += "\n\n" + prompt.SpawnAdvice
	}
	if len(orders) > 1 {
		if spec.Origin, err = ps.share(orders); err != nil {
			return "", err
		}
	} else if !first.oneOff() {
		spec.Origin = first.Origin
	}
	started, err := ps.Engine.Start(ps.tx, spec)
	if full, ok := errors.AsType[*access.RefusalError](err); ok {
		for _, o := range orders {
			o.backOff(ps.now)
		}
		notice := fmt.Sprintf("⚠️ “%s” could not start: %v", ps.label(orders...), full)
		m := store.Outgoing{To: as.Chat, Text: notice, Exposure: exposure}
		return failed, ps.Outbox.TellFault(ps.tx, full.Rule, first.Origin, m)
	}
	for _, o := range orders {
		o.Run, o.Wording = started.ID, o.wording()
	}
	return running, err
}

// share returns the origin of a run for several orders, which for that one run holds their reports and mail cursor.
func (ps pass) share(orders []*Order) (origin string, err error) {
	var reports []store.Report
	for _, o := range orders {
		own, readErr := ps.tx.Reports(o.Origin)
		reports, err = append(reports, own...), errors.Join(err, readErr)
		origin += o.Origin
	}
	origin = taskPrefix + file.Digest(origin)
	slices.SortStableFunc(reports, func(x, y store.Report) int { return x.At.Compare(y.At) })
	for _, report := range reports {
		err = errors.Join(err, ps.tx.CopyReport(origin, report))
	}
	for _, o := range orders {
		if !slices.Contains(o.SharedAs, origin) {
			o.SharedAs = append(slices.Clone(o.SharedAs[max(0, len(o.SharedAs)+1-sharedKept):]), origin)
		}
	}
	label := ps.label(orders...)
	return origin, errors.Join(err, ps.tx.CopyMailCursor(orders[0].Origin, origin), ps.tx.SetOriginLabel(origin, label))
}

// unshare hands each order what their shared run has reported, and how far it has read the mail.
func (ps pass) unshare(orders []*Order, root store.Run) error {
	reports, err := ps.tx.Reports(root.Origin)
	isOwn := false
	for _, o := range orders {
		if o.Origin == root.Origin { // The run began before an upgrade, as a batch that this order has taken over.
			isOwn = true
			continue
		}
		for _, report := range reports {
			if !report.At.Before(root.Created) {
				err = errors.Join(err, ps.tx.CopyReport(o.Origin, report))
			}
		}
		err = errors.Join(err, ps.tx.CopyMailCursor(root.Origin, o.Origin))
	}
	if isOwn {
		return err
	}
	return errors.Join(err, ps.tx.ForgetOrigin(root.Origin))
}

func (o *Order) runKind() store.Kind {
	switch {
	case !o.InFile():
		return store.Job
	case o.Agent != "":
		return store.Spawn
	}
	return store.Heartbeat
}

// silentAnswer is the word for "nothing to tell" that the system prompt of the order's runs names.
func (o *Order) silentAnswer() string { return run.PropsOf(o.runKind()).Silence }

// excerpt is some orders in their own words, with the notes that the file has for them.
func excerpt(orders ...*Order) llm.Brief {
	if o := orders[0]; !o.InFile() {
		return llm.Brief{Request: o.Text, Tasks: []llm.Task{{Text: o.Text}}}
	}
	var sources []file.Order
	for _, o := range orders {
		sources = append(sources, o.source)
	}
	return orders[0].reading.Excerpt(sources)
}

// briefFor is what a run is asked to do, in the one user message of its fresh context.
func briefFor(orders []*Order, found, late string) llm.Brief {
	brief := excerpt(orders...)
	if brief.Notes != "" {
		brief.Request = dueAmongNotes + "\n\n" + brief.Request
		brief.Notes = dueAmongNotes + "\n" + brief.Notes
	}
	add := func(note string) {
		if note != "" {
			brief.Request += "\n\n" + note
			brief.Notes = strings.TrimSpace(brief.Notes + "\n" + note)
		}
	}
	for _, o := range orders {
		add(quote("Your note from the last run of “"+clip.Line(o.Text, labelLength)+"”", o.Note))
	}
	add(found)
	if o := orders[0]; o.Once && !o.oneOff() {
		add("This order ends with your first report. " +
			"Until there is what it waits for, answer just " + o.silentAnswer() + ".")
	}
	if late != "" {
		add("This run is late: " + late + ".")
	}
	return brief
}

// runNow starts some orders with the same options, even if they sleep. It leaves their schedule as it is, except
// that a watch's next look is brought forward. ids goes on from outcome, and names the run.
func (ps pass) runNow(orders []*Order) (outcome, ids string, err error) {
	ps.tx.After(ps.nudge)
	var firings []*firing
	for _, o := range orders {
		all, err := ps.pausesOf(ps.tx.Reader, o)
		switch {
		case err != nil || o.Run != "":
			return "it is still running", ", as run " + o.Run, err
		case o.Watch.IsZero():
			firings = append(firings, &firing{Order: o, instant: ps.now, since: ps.now})
		case o.Ended || o.isOver(ps.now) || all.cover(ps.now):
			return "this watch is paused or has ended, so resume it first", "", nil
		default:
			o.Due, o.Wake = ps.now, ps.now
			if err := ps.tx.SaveOrder(o.Order); err != nil {
				return "", "", err
			}
		}
	}
	if len(firings) == 0 {
		return "looking for a change", "", nil
	}
	if outcome, err = ps.start(firings); outcome != running || err != nil {
		return outcome, "", err
	}
	to, err := ps.chatOf(orders[0])
	return "started", fmt.Sprintf(" as run %s, which reports to %s", orders[0].Run, to), err
}
