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

// Order is one job, or one task of the file.
type Order struct {
	// ID is a job's own. A task's follows from its words, so it outlasts a change of options or line.
	ID   string `json:"id"`
	Text string `json:"text"`
	// Line is where a task starts in the file, and 0 for a job.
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

// order is what an Order is made from: its batch or job, narrowed to the one task.
type order struct {
	work
	// batch is the whole. others are the batches of a task that was interpreted to have several schedules.
	batch  work
	others []work
}

func (o order) task() file.Task { return o.Tasks[0] }

func (o order) id() string { return o.ids[o.task().Line] }

// taskIDs names the file's tasks, by their lines. Tasks with the same words are told apart by their options and order.
func taskIDs(batches []file.Batch) map[int]string {
	lines, ids, seen := map[string]map[int]bool{}, map[int]string{}, map[string]int{}
	for _, b := range batches {
		for _, task := range b.Tasks {
			if lines[task.Text] == nil {
				lines[task.Text] = map[int]bool{}
			}
			lines[task.Text][task.Line] = true
		}
	}
	for _, b := range batches {
		for _, task := range b.Tasks {
			name := task.Text
			if len(lines[name]) > 1 {
				seen[b.Key+name]++
				name += fmt.Sprint(b.Key, len(lines[name]), seen[b.Key+name])
			}
			ids[task.Line] = cmp.Or(ids[task.Line], "t"+digest(name)[:7])
		}
	}
	return ids
}

// ordersOf lists the orders of some batches. One with several schedules is there once for each, as in the overview.
func ordersOf(works ...work) (orders []order) {
	byID := map[string][]work{}
	for _, w := range works {
		for _, task := range w.Tasks {
			o := order{work: w, batch: w}
			o.Tasks = []file.Task{task}
			if w.job == nil {
				o.label = labelOf(o.Tasks)
			}
			orders = append(orders, o)
			byID[o.id()] = append(byID[o.id()], w)
		}
	}
	for i, o := range orders {
		isOwnBatch := func(w work) bool { return w.origin == o.origin }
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
func (s *Scheduler) visible(db *store.Reader, by actor) (a *agenda, jobs []work, err error) {
	a = &agenda{}
	if s.seesFile(by) {
		if a, err = s.freshAgenda(db); err != nil {
			return nil, nil, err
		}
	}
	plans, err := s.jobsFor(db, by.controls)
	for _, p := range plans {
		jobs = append(jobs, jobWork(p, s.zone()))
	}
	return a, jobs, err
}

// findOrder takes an id. From a person it also takes a task's number in the list, or words that only one order has.
func findOrder(orders []order, by actor, name string) (order, error) {
	hasID := func(o order) bool { return strings.EqualFold(o.id(), strings.TrimPrefix(name, jobPrefix)) }
	if i := slices.IndexFunc(orders, hasID); i >= 0 {
		return orders[i], nil
	}
	var found []order
	if n, err := strconv.Atoi(name); by.isPerson && err == nil && n >= 1 && n <= len(orders) && orders[n-1].job == nil {
		return orders[n-1], nil
	} else if by.isPerson && err != nil && name != "" {
		found = slices.DeleteFunc(slices.Clone(orders), func(o order) bool { return !hasWords(o.task().Text, name) })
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

// planOf is the plan as the daemon will have it once it has looked, with the work as that plan settles it.
func (s *Scheduler) planOf(db *store.Reader, w work) (store.Plan, work, error) {
	p, err := db.Plan(w.origin)
	if p.Origin == "" {
		p = store.Plan{Origin: w.origin, Gone: true}
	}
	w = w.since(&p, s.now())
	replan(&p, w, s.now())
	return p, w, err
}

// describe says where one task, or a whole batch, stands.
func (s *Scheduler) describe(db *store.Reader, w work) (Order, error) {
	p, w, err := s.planOf(db, w)
	if err != nil {
		return Order{}, err
	}
	all, err := s.pausesOf(db, w)
	now, task := s.now(), w.Tasks[0]
	o := Order{
		ID:     w.ids[task.Line],
		Text:   s.Secrets.Mask(task.Text),
		Line:   task.Line,
		When:   s.Secrets.Mask(describeOptions(w)),
		Paused: all.cover(now),
	}
	o.Notes = s.recipientNote(db, w)
	next := all.next(p, now)
	isHeldBack := o.Paused || p.Due.Before(never) && all.cover(p.Due)
	hasRunOut := w.On == "" && !next.Before(never) && !isHeldBack
	switch channel := missingChannel(s.Setup().Config, w.job); {
	case channel != "":
		o.Notes = append(o.Notes, describeSuspension(channel))
	case p.Run != "" && w.once():
		o.Notes = append(o.Notes, running)
	case p.Ended || w.isOver(now) || hasRunOut:
		o.Ended, o.Paused, o.Notes = true, false, []string{"ended"}
		return o, err
	case w.On == "" && next.Before(never):
		o.Next = next.In(s.zone())
	}
	shown := all.common
	if len(w.Tasks) == 1 {
		shown = slices.Concat(shown, all.own[task.Line])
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
