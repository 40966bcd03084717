package schedule

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/sandbox"
	"github.com/vigil/vigil/internal/schedule/file"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/clip"
)

// Order describes one order, whether it stands in the file or is a job made in a chat.
type Order struct {
	// ID is stored with a job. In the file it follows from the words, so it outlasts a change of options or line.
	ID   string `json:"id"`
	Text string `json:"text"`
	// Line is where an order starts in the file, and 0 for a job.
	Line int `json:"line,omitempty"`
	// When holds all its options.
	When string    `json:"when"`
	Next time.Time `json:"next,omitzero"`
	// Paused and Ended are about the present. Notes say in words what holds it back, now or later.
	Paused bool     `json:"paused,omitempty"`
	Ended  bool     `json:"ended,omitempty"`
	Notes  []string `json:"notes,omitempty"`
}

// String is a line of the list that the model gets.
func (o Order) String() string { return o.heading() + o.shortText() }

func (o Order) shortText() string { return clip.Line(o.Text, 120) }

func (o Order) heading() string {
	kind, parts := "Job", slices.Concat([]string{o.When}, o.Notes)
	if o.Line > 0 {
		kind = "Task"
	}
	if !o.Next.IsZero() {
		parts = append(parts, "next "+o.Next.Format(localLayout))
	}
	return fmt.Sprintf("%s %s (%s): ", kind, o.ID, strings.Join(parts, ", "))
}

// order is what an Order is made from: its batch, narrowed to the one order.
type order struct {
	batch
	// whole is the batch before it was narrowed. others are its further batches, if it has several schedules.
	whole  batch
	others []batch
}

func (o order) source() file.Order { return o.Orders[0] }

func (o order) id() string { return o.ids[o.source().Line] }

// orderIDs names the file's orders, by their lines.
// Orders with the same words are told apart by their options and their position.
func orderIDs(batches []file.Batch) map[int]string {
	lines, ids, seen := map[string]map[int]bool{}, map[int]string{}, map[string]int{}
	for _, b := range batches {
		for _, order := range b.Orders {
			if lines[order.Text] == nil {
				lines[order.Text] = map[int]bool{}
			}
			lines[order.Text][order.Line] = true
		}
	}
	for _, b := range batches {
		for _, order := range b.Orders {
			name := order.Text
			if len(lines[name]) > 1 {
				seen[b.Key+name]++
				name += fmt.Sprint(b.Key, len(lines[name]), seen[b.Key+name])
			}
			ids[order.Line] = cmp.Or(ids[order.Line], "t"+digest(name)[:7])
		}
	}
	return ids
}

// ordersOf lists the orders of some batches. One with several schedules is there once for each, as in the overview.
func ordersOf(batches ...batch) (orders []order) {
	byID := map[string][]batch{}
	for _, b := range batches {
		for _, source := range b.Orders {
			o := order{batch: b, whole: b}
			o.Orders = []file.Order{source}
			if b.job == nil {
				o.label = labelOf(o.Orders)
			}
			orders = append(orders, o)
			byID[o.id()] = append(byID[o.id()], b)
		}
	}
	for i, o := range orders {
		isOwnBatch := func(b batch) bool { return b.origin == o.origin }
		orders[i].others = slices.DeleteFunc(slices.Clone(byID[o.id()]), isOwnBatch)
	}
	return orders
}

// actor is whoever reads or changes orders: a run through cron, or a person through a command.
type actor struct {
	access.Identity
	// files is how the file is read and written, so that a run's rights and the guard hold.
	files    *sandbox.Files
	isPerson bool
}

func (by actor) controls(job access.Identity) bool {
	if by.isPerson {
		return by.UserControls(job.Chat, job.Grant)
	}
	return by.Controls(job.Chat, job.Grant)
}

func (s *Scheduler) filePath() string {
	return filepath.Join(s.Setup().Config.DefaultAgent().Workspace, FileName)
}

// seesFile holds for an owner, where nobody else is reading.
func (s *Scheduler) seesFile(by actor) bool {
	if !by.Owner || by.Group {
		return false
	}
	_, err := by.files.Resolve(s.filePath())
	return by.isPerson || err == nil
}

// controlsFile reports whether the actor has all the rights of the file's orders, and so may start or pause them.
func (s *Scheduler) controlsFile(by actor) bool {
	cfg := s.Setup().Config
	return s.seesFile(by) && (by.isPerson || by.Grant.Covers(cfg.Grant(cfg.DefaultAgent())))
}

// visible returns the file and the jobs, as far as they are the actor's business.
func (s *Scheduler) visible(db *store.Reader, by actor) (a *agenda, jobs []batch, err error) {
	a = &agenda{}
	if s.seesFile(by) {
		if a, err = s.freshAgenda(db); err != nil {
			return nil, nil, err
		}
	}
	plans, err := s.jobsFor(db, by.controls)
	for _, p := range plans {
		jobs = append(jobs, jobBatch(p, s.zone()))
	}
	return a, jobs, err
}

// findOrder takes an id. From a person it also takes an order's number in the list, or words that only one order has.
func findOrder(orders []order, by actor, name string) (order, error) {
	hasID := func(o order) bool { return strings.EqualFold(o.id(), strings.TrimPrefix(name, jobPrefix)) }
	if i := slices.IndexFunc(orders, hasID); i >= 0 {
		return orders[i], nil
	}
	var found []order
	if n, err := strconv.Atoi(name); by.isPerson && err == nil && n >= 1 && n <= len(orders) && orders[n-1].job == nil {
		return orders[n-1], nil
	} else if by.isPerson && err != nil && name != "" {
		found = slices.DeleteFunc(slices.Clone(orders), func(o order) bool { return !hasWords(o.source().Text, name) })
	}
	switch {
	case len(found) == 0:
		return order{}, fmt.Errorf("there is no job or task %q; list them for their ids", name)
	case slices.ContainsFunc(found, func(o order) bool { return o.id() != found[0].id() }):
		return order{}, fmt.Errorf("%q fits %d orders; name one by its id in /tasks", name, len(found))
	}
	return found[0], nil
}

func hasWords(text, words string) bool {
	isMissing := func(word string) bool { return !strings.Contains(strings.ToLower(text), word) }
	return !slices.ContainsFunc(strings.Fields(strings.ToLower(words)), isMissing)
}

// planOf is the plan as the daemon will have it once it has looked, with the batch as that plan settles it.
func (s *Scheduler) planOf(db *store.Reader, b batch) (store.Plan, batch, error) {
	p, err := db.Plan(b.origin)
	if p.Origin == "" {
		p = store.Plan{Origin: b.origin, Gone: true}
	}
	b = b.since(&p, s.now())
	replan(&p, b, s.now())
	return p, b, err
}

// describe says where one order, or a whole batch, stands.
func (s *Scheduler) describe(db *store.Reader, b batch) (Order, error) {
	p, b, err := s.planOf(db, b)
	if err != nil {
		return Order{}, err
	}
	all, err := s.pausesOf(db, b)
	now, source := s.now(), b.Orders[0]
	o := Order{
		ID:     b.ids[source.Line],
		Text:   s.Secrets.Mask(source.Text),
		Line:   source.Line,
		When:   s.Secrets.Mask(describeOptions(b)),
		Paused: all.cover(now),
	}
	o.Notes = s.recipientNote(db, b)
	next := all.next(p, now)
	isHeldBack := o.Paused || p.Due.Before(never) && all.cover(p.Due)
	hasRunOut := b.On == "" && !next.Before(never) && !isHeldBack
	switch channel := missingChannel(s.Setup().Config, b.job); {
	case channel != "":
		o.Notes = append(o.Notes, describeSuspension(channel))
	case p.Run != "" && b.once():
		o.Notes = append(o.Notes, running)
	case p.Ended || b.isOver(now) || hasRunOut:
		o.Ended, o.Paused, o.Notes = true, false, []string{"ended"}
		return o, err
	case b.On == "" && next.Before(never):
		o.Next = next.In(s.zone())
	}
	shown := all.common
	if len(b.Orders) == 1 {
		shown = slices.Concat(shown, all.own[source.Line])
	}
	for _, pause := range shown {
		if pause.Subject != "" && pause.Until.After(now) { // A pause that is written in the file is among the options.
			o.Notes = append(o.Notes, s.describePause(pause))
		}
	}
	return o, err
}

func (s *Scheduler) describePause(p store.Pause) string {
	text := "paused"
	if p.Skip {
		text = "skipped"
	}
	if first, end := dayAround(p.Start, s.zone()); p.Skip && p.Start.Equal(first) && p.Until.Equal(end) {
		return text + first.Format(" on Mon 2006-01-02")
	}
	if p.Start.After(s.now()) {
		text += " from " + s.local(p.Start)
	}
	if p.Until.Before(never) {
		return text + " until " + s.local(p.Until)
	}
	return text + " until it is resumed"
}

// describeAllPaused says whether everything is paused, and whether reminders go on. It is empty if nothing is.
func (s *Scheduler) describeAllPaused(db *store.Reader) (string, error) {
	times := map[string][]string{}
	stored, err := db.Pauses()
	for _, p := range stored {
		if p.Until.After(s.now()) {
			times[p.Subject] = append(times[p.Subject], s.describePause(p))
		}
	}
	var tasks, reminders string
	if times[allTasks] != nil {
		tasks, reminders = "Every task and watch is "+strings.Join(times[allTasks], ", and ")+". ", "Reminders go on."
	}
	if times[allReminders] != nil {
		reminders = "Every reminder is " + strings.Join(times[allReminders], ", and ") + "."
	}
	return tasks + reminders, err
}
