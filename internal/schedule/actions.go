package schedule

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/timewords"
	"github.com/vigil/vigil/pkg/chat"
)

// Advice to the model stands on a line of its own, since a receipt shows the user an answer's first line.
const (
	listHelp = `To read one in full, list it by its id; ` +
		`do that before you change its prompt, which is replaced whole.`
	remindersHelp = `Tell the user that reminders go on; to stop them too, pause id "reminders" in the same way.`
	selectHelp    = `Unless that is a feed, any change on the page, even a visitor counter, costs a model call. ` +
		`If only a part matters, find its selector with web_fetch and select "?", and change this order's "select".`
)

// Answer is what came of a Request.
type Answer struct {
	// Text says it in the words that both a person and a model are told.
	Text string `json:"-"`
	// Order is how the order stands that the request was about, and Orders is for a request about many.
	Order  *Order  `json:"order,omitempty"`
	Orders []Order `json:"orders,omitempty"`
}

// action is a Request within the write that carries it out.
type action struct {
	pass
	Request
	by actor
	// edited is set if the request has changed the file.
	edited *fileEdit
}

// prepare makes the edit to the file that a request calls for, if any, and returns the rest of the work.
// depth is that of the run that asks.
func (s *Scheduler) prepare(db *store.Reader, by actor, r Request, depth int) (func(*store.Tx) (Answer, error), error) {
	r, err := r.tidy()
	if err != nil {
		return nil, err
	}
	edited, err := s.editFile(db, by, r)
	return func(tx *store.Tx) (Answer, error) {
		return action{pass{Scheduler: s, tx: tx, now: s.now()}, r, by, edited}.do(depth)
	}, err
}

func (a action) do(depth int) (Answer, error) {
	if a.Action == "add" {
		return a.add(depth)
	}
	if a.edited != nil {
		return a.followEdit()
	}
	file, jobs, err := a.visible(a.tx.Reader, a.by)
	if err != nil {
		return Answer{}, err
	}
	orders := ordersOf(slices.Concat(file.batches, jobs)...)
	switch {
	case a.Action == "list" && a.ID == "":
		return a.list(file, orders)
	case (a.Action == "pause" || a.Action == "resume") && (a.ID == allTasks || a.ID == allReminders):
		return a.pauseMany(orders)
	}
	o, err := findOrder(orders, a.by, a.ID)
	switch {
	case err != nil:
		return Answer{}, err
	case a.Action == "list":
		return a.show(o)
	case o.job == nil && !a.controlsFile(a.by):
		return Answer{}, errors.New("that task has rights which this run lacks; the owner can do it with /tasks")
	}
	switch a.Action {
	case "pause":
		return a.answer("Paused.", o.batch, errors.Join(a.pause(o.id()), a.pausesChanged()))
	case "resume":
		return a.answer("Resumed.", o.batch, a.resume(o))
	case "skip":
		return a.answer("Skipped.", o.batch, a.skip(o))
	case "run":
		return a.run(file, o)
	}
	p, err := a.tx.Plan(o.origin)
	switch {
	case err != nil:
		return Answer{}, err
	case o.job == nil: // It came into the file while this request was under way.
		return Answer{}, errors.New(FileName + " has just changed; try again")
	case a.Action == "remove":
		return Answer{Text: "Removed “" + a.label(o.batch) + "”."}, finish(a.tx, p)
	}
	err = a.changeJob(&p)
	return a.answer("Changed.", jobBatch(p, a.zone()), err)
}

// answer shows how an order stands after an action that has not failed.
func (a action) answer(done string, b batch, err error) (Answer, error) {
	if err != nil {
		return Answer{}, err
	}
	o, err := a.describe(a.tx.Reader, b)
	text := done + " " + o.String()
	switch {
	case a.Action == "resume" && o.Paused:
		text = "It is still paused, along with all the others; resume everything to end that. " + o.String()
	case a.Watch != "" && b.Watch.URL != "" && b.Select == "" && !a.by.isPerson:
		text += "\n" + selectHelp
	}
	return Answer{Text: text, Order: &o}, err
}

func (a action) list(file *agenda, orders []order) (Answer, error) {
	var lines []string
	all := []Order{}
	for _, o := range orders {
		described, err := a.describe(a.tx.Reader, o.batch)
		if err != nil {
			return Answer{}, err
		}
		all = append(all, described)
		lines = append(lines, described.String())
	}
	if len(lines) == 0 {
		lines = append(lines, "There are no jobs or tasks.")
	} else if !a.by.isPerson && slices.ContainsFunc(all, func(o Order) bool { return o.shortText() != o.Text }) {
		lines = append(lines, listHelp)
	}
	for _, problem := range file.problems {
		lines = append(lines, FileName+" has a task that does not run. "+a.Secrets.Mask(describeProblem(problem)))
	}
	return Answer{Text: strings.Join(lines, "\n"), Orders: all}, nil
}

// show has the whole text, and the whole address of a watch.
func (a action) show(o order) (Answer, error) {
	described, err := a.describe(a.tx.Reader, o.batch)
	if err != nil {
		return Answer{}, err
	}
	text := strings.TrimSpace(described.heading()) + "\n" + described.Text
	if o.Watch.URL != "" {
		text += "\n\nIt watches " + a.Secrets.Mask(o.Watch.URL)
	}
	if o.job == nil {
		text += fmt.Sprintf("\n\nIt stands on line %d of %s.", described.Line, FileName)
	}
	last, err := a.tx.Firings(o.origin, 1)
	if len(last) > 0 {
		text += fmt.Sprintf("\n\nLast: %s, %s.", a.local(last[0].At), last[0].Outcome)
	}
	return Answer{Text: text, Order: &described}, err
}

// pauseMany pauses or resumes many orders at once. For an owner it stores one pause, which covers later orders too.
// For anybody else it pauses each of their jobs.
func (a action) pauseMany(orders []order) (_ Answer, err error) {
	isOwner := a.controlsFile(a.by) && a.by.User != (chat.Address{})
	subjects := []string{a.ID}
	if a.Action == "resume" && a.ID == allTasks {
		subjects = append(subjects, allReminders)
	}
	if !isOwner {
		subjects = nil
		for _, o := range orders {
			isMeant := o.Remind == (a.ID == allReminders) || a.Action == "resume" && a.ID == allTasks
			if isMeant && o.job != nil && o.To == a.by.Chat {
				subjects = append(subjects, o.id())
			}
		}
	}
	if a.Action == "resume" {
		err = a.endPauses(subjects...)
	}
	for _, subject := range subjects {
		if err == nil && a.Action == "pause" {
			err = a.pause(subject)
		}
	}
	if err = errors.Join(err, a.pausesChanged()); err != nil {
		return Answer{}, err
	}
	text := fmt.Sprintf("Jobs of this chat %sd: %d.", a.Action, len(subjects))
	remindersGoOn := a.Action == "pause" && a.ID == allTasks
	if isOwner {
		stored, readErr := a.tx.Pauses()
		if readErr != nil {
			return Answer{}, readErr
		}
		remindersGoOn = remindersGoOn && !slices.ContainsFunc(stored, func(p store.Pause) bool {
			return p.Subject == allReminders && p.Until.After(a.now)
		})
		text, err = a.describeAllPaused(a.tx.Reader)
		if a.Action == "resume" {
			text = strings.TrimSpace("Resumed. " + text)
		}
	} else if remindersGoOn {
		text += " Reminders go on."
	}
	if remindersGoOn && a.by.isPerson {
		text += " /pause reminders stops them too."
	}
	answer, err := a.withExceptions(text, orders, err)
	if remindersGoOn && !a.by.isPerson {
		answer.Text += "\n" + remindersHelp
	}
	return answer, err
}

// withExceptions names what a pause or resumption of everything has left as it was.
func (a action) withExceptions(text string, orders []order, err error) (Answer, error) {
	all := []Order{}
	var others bool
	for _, o := range orders {
		described, describeErr := a.describe(a.tx.Reader, o.batch)
		isOwners, ownersErr := a.isOwners(a.tx.Reader, o.batch)
		all = append(all, described)
		others = others || !isOwners && o.To != a.by.Chat
		err = errors.Join(err, describeErr, ownersErr)
		if a.Action == "resume" && a.ID == allTasks && described.Paused {
			text += "\nStill paused by itself: " + described.String()
		}
	}
	if others && a.Action == "pause" {
		text += " Other people's jobs go on."
	}
	return Answer{Text: text, Orders: all}, err
}

func (a action) pause(subject string) error {
	start, until, err := a.pauseTimes(a.Request)
	if err != nil {
		return err
	}
	return a.addPause(store.Pause{Subject: subject, Start: start, Until: until})
}

// resume takes back pauses and skips, and gives an order that has ended after its report another go.
func (a action) resume(o order) error {
	p, b, err := a.planOf(a.tx.Reader, o.whole)
	if err == nil && p.Ended && !b.once() && !b.isOver(a.now) {
		p.Ended = false
		moveOn(&p, b, a.now, b.timing.First(a.now))
		err = a.tx.SavePlan(p)
	}
	return errors.Join(err, a.endPauses(o.id()), a.pausesChanged())
}

// skip leaves out the days that were named, or else the next time.
func (a action) skip(o order) error {
	p, b, err := a.planOf(a.tx.Reader, o.batch)
	if err != nil {
		return err
	}
	if b.once() {
		return errors.New("it runs only once; remove it, or change its time")
	}
	all, err := a.pausesOf(a.tx.Reader, b)
	if err != nil {
		return err
	}
	skip := store.Pause{Subject: o.id(), Skip: true}
	switch {
	case a.Until != "":
		skip.Start, skip.Until, err = a.skipDays(a.Request)
	case a.At != "":
		skip.Start, skip.Until, err = a.skipTimes(a.Request, b)
	default:
		skip.Start = all.next(p, a.now)
		if b.On != "" || !skip.Start.Before(never) {
			return errors.New("it has no next time to skip; it is paused, has ended, or waits for an event")
		}
		skip.Start, skip.Until = a.spanOfRun(o, b, skip.Start)
	}
	if err != nil {
		return err
	}
	return errors.Join(a.tx.AddPause(skip), a.pausesChanged())
}

// spanOfRun is the time that a skip must cover to leave out the run at one instant, and no other.
func (a action) spanOfRun(o order, b batch, at time.Time) (start, until time.Time) {
	if len(o.others) > 0 { // Another of its schedules may fall due soon after.
		return at, at.Add(time.Second)
	}
	next := b.timing.Next(at)
	if b.timing.Schedule.Interval() > 0 {
		return at, next

	}
	// The only run of a day stays skipped if it is moved to another hour.
	first, end := dayAround(at, a.zone())
	if !next.Before(end) && !b.timing.Next(first.Add(-time.Millisecond)).Before(at) {
		return first, end
	}
	return at, next
}

func (a action) run(file *agenda, o order) (Answer, error) {
	if a.agenda.Load() == nil {
		return Answer{}, errors.New("no daemon is running; start one with `vigil run`")
	}
	a.tx.After(a.nudge)
	if o.job == nil {
		if err := a.adopt(a.tx, file, a.now); err != nil {
			return Answer{}, err
		}
	}
	outcome, err := a.runNow(o.batch)
	return Answer{Text: fmt.Sprintf("“%s”: %s.", a.label(o.batch), outcome)}, err
}

// runNow leaves the schedule as it is, except that a watch's next look is brought forward.
func (ps pass) runNow(b batch) (outcome string, err error) {
	p, err := ps.tx.Plan(b.origin)
	if err != nil || p.Run != "" {
		return "it is still running, as run " + p.Run, err
	}
	if !b.Watch.IsZero() {
		if resting, err := ps.isResting(p, b); err != nil || resting {
			return "this watch is paused or has ended, so resume it first", err
		}
		p.Due, p.Wake = ps.now, ps.now
		return "looking for a change", ps.tx.SavePlan(p)
	}
	as, err := b.identity(ps.Setup().Config, ps.tx.Reader)
	if err != nil {
		return "", err
	}
	if outcome, err = ps.start(&p, b, as, occasion{instant: ps.now, since: ps.now, asked: true}); outcome == running {
		outcome = fmt.Sprintf("started as run %s, which reports to %s", p.Run, as.Chat)
	}
	return outcome, errors.Join(err, ps.tx.SavePlan(p))
}

// followEdit has the daemon read the file at once.
// The order keeps its place in time, its memory and its skips under its new options.
func (a action) followEdit() (Answer, error) {
	before, now := a.edited.before, a.edited.after
	a.tx.After(a.Reread)
	if a.Action == "remove" {
		text := "Removed “" + a.label(before.batch) + "” from " + FileName + "."
		return Answer{Text: text}, a.tx.RemovePauses(before.id())
	}
	err := errors.Join(a.tx.MovePauses(before.id(), now.id()), a.carryOver(before.whole, now.whole))
	if a.Action == "resume" {
		err = errors.Join(err, a.tx.RemovePauses(now.id()))
	}
	done := map[string]string{"change": "Changed", "pause": "Paused", "resume": "Resumed"}[a.Action]
	answer, err := a.answer(done+" in "+FileName+".", now.batch, errors.Join(err, a.pausesChanged()))
	if old := before.Pause; a.Action == "pause" && old != now.Pause && old.From.Start(a.zone()).After(a.now) {
		answer.Text += "\nA line holds one pause, so this replaces “" + old.String() + "”."
	}
	if a.At+a.Repeat != "" && a.Action == "change" && a.Message+a.Prompt == "" && timewords.Clock(now.source().Text) {
		answer.Text += "\nIts words still name a time. " +
			"The new schedule wins; change the words too if they are now wrong."
	}
	return answer, err
}

func (a action) carryOver(from, to batch) error {
	p, _, err := a.planOf(a.tx.Reader, from)
	existing, existingErr := a.tx.Plan(to.origin)
	isTaken := existing.Origin != "" && (!existing.Gone || existing.Run != "")
	if err = errors.Join(err, existingErr); err != nil || isTaken {
		return err
	}
	p.Origin, p.Run, p.Failures = to.origin, "", 0
	if p.Ended && a.Action == "pause" {
		return a.tx.SavePlan(p)
	}
	if from.basis() != to.basis() || p.Ended {
		// A plan that is gone is planned anew, from its last run, when the file is next read.
		p.PlanState = store.PlanState{}
		p.Gone = true
		p.Wake = a.now.Add(keptGone)
	}
	if from.On == to.On {
		if err := a.tx.MoveEvents(from.origin, to.origin); err != nil {
			return err
		}
	}
	watchesSame := from.Watch == to.Watch && from.Select == to.Select
	return errors.Join(a.tx.SavePlan(p), a.tx.CopyMemory(from.origin, to.origin, watchesSame))
}
