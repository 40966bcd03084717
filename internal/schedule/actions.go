package schedule

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/internal/schedule/when"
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
	Order  *Summary  `json:"order,omitempty"`
	Orders []Summary `json:"orders,omitempty"`
	// Outcome says what came of a request to run an order, without the ids that Text has.
	Outcome string `json:"outcome,omitempty"`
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
		return action{s.newPass(tx), r, by, edited}.do(depth)
	}, err
}

func (a action) do(depth int) (Answer, error) {
	if a.Action == "add" {
		return a.add(depth)
	}
	if a.edited != nil {
		return a.followEdit()
	}
	file, orders, err := a.visible(a.tx.Reader, a.by)
	if err != nil {
		return Answer{}, err
	}
	switch {
	case a.Action == "list" && a.ID == "":
		return a.list(file, orders)
	case (a.Action == "pause" || a.Action == "resume") && (a.ID == allTasks || a.ID == allReminders):
		return a.pauseMany(orders)
	}
	o, err := a.find(orders)
	switch {
	case err != nil:
		return Answer{}, err
	case a.Action == "list":
		return a.show(o)
	case o.InFile() && !a.controlsFile(a.by):
		return Answer{}, errors.New("that task has rights which this run lacks; the owner can do it with /tasks")
	}
	if o.InFile() { // What is stored under its id needs its row.
		if err := a.recordFresh(a.tx, file); err != nil {
			return Answer{}, err
		}
	}
	switch a.Action {
	case "pause":
		return a.answer("Paused.", o, errors.Join(a.pause(o.ID), a.pausesChanged()))
	case "resume":
		return a.answer("Resumed.", o, a.resume(o))
	case "skip":
		return a.answer("Skipped.", o, a.skip(o, orders))
	case "run":
		return a.run(o)
	}
	switch {
	case o.InFile(): // It came into the file while this request was under way.
		return Answer{}, errors.New(FileName + " has just changed; try again")
	case a.Action == "remove":
		return Answer{Text: "Removed “" + a.label(o) + "”."}, forget(a.tx, o.Order)
	}
	return a.answer("Changed.", o, a.changeJob(o))
}

// answer shows how an order stands after an action that has not failed.
func (a action) answer(done string, o *Order, err error) (Answer, error) {
	if err != nil {
		return Answer{}, err
	}
	described, err := a.describe(a.tx.Reader, o)
	text := done + " " + described.String()
	if a.Action == "add" || a.Action == "change" {
		text += costInWords(o)
	}
	switch {
	case a.Action == "resume" && described.Paused && a.At == "":
		text = "It is still paused, along with all the others; resume everything to end that. " + described.String()
	case a.Action == "resume":
		text += a.plannedHelp(described.Planned)
	case a.Watch != "" && o.Watch.URL != "" && o.Select == "" && !a.by.isPerson:
		text += "\n" + selectHelp
	}
	return Answer{Text: text, Order: &described}, err
}

// plannedHelp says how to take back what resuming has left planned.
func (a action) plannedHelp(planned []Planned) string {
	switch {
	case len(planned) == 0:
		return ""
	case a.by.isPerson:
		return "\nTo take that back: /resume " + planned[0].ID + planned[0].Start.Format(" from 2006-01-02 15:04")
	}
	return "\n" + `To take back a planned pause or skip, resume with its start as "at".`
}

func (a action) list(file *agenda, orders []*Order) (Answer, error) {
	var lines []string
	all := []Summary{}
	for _, o := range orders {
		described, err := a.describe(a.tx.Reader, o)
		if err != nil {
			return Answer{}, err
		}
		all = append(all, described)
		lines = append(lines, described.String())
	}
	if len(lines) == 0 {
		lines = append(lines, "There are no jobs or tasks.")
	} else if !a.by.isPerson && slices.ContainsFunc(all, func(o Summary) bool { return o.shortText() != o.Text }) {
		lines = append(lines, listHelp)
	}
	for _, problem := range file.problems {
		lines = append(lines, FileName+" has a task that does not run. "+a.Secrets.Mask(describeProblem(problem)))
	}
	return Answer{Text: strings.Join(lines, "\n"), Orders: all}, nil
}

// show has the whole text, and the whole address of a watch.
func (a action) show(o *Order) (Answer, error) {
	described, err := a.describe(a.tx.Reader, o)
	if err != nil {
		return Answer{}, err
	}
	text := strings.TrimSpace(described.heading()) + "\n" + described.Text
	if o.Watch.URL != "" {
		text += "\n\nIt watches " + a.Secrets.Mask(o.Watch.URL)
	}
	if o.InFile() {
		text += fmt.Sprintf("\n\nIt stands on line %d of %s.", described.Line, FileName)
	}
	if sleep := described.sleepInWords(); sleep != "" && a.by.isPerson {
		text += "\n\n" + sleep
	}
	last, err := a.tx.Firings(o.Origin, 1)
	if len(last) > 0 {
		text += fmt.Sprintf("\n\nLast: %s, %s.", a.local(last[0].At), last[0].Outcome)
	}
	return Answer{Text: text, Order: &described}, err
}

// pauseMany pauses or resumes many orders at once. For an owner it stores one pause, which covers later orders too.
// For anybody else it pauses each of their jobs.
func (a action) pauseMany(orders []*Order) (_ Answer, err error) {
	isOwner := a.controlsFile(a.by) && a.by.User != (chat.Address{})
	subjects := []string{a.ID}
	if a.Action == "resume" && a.ID == allTasks {
		subjects = append(subjects, allReminders)
	}
	if !isOwner {
		subjects = nil
		for _, o := range orders {
			isMeant := o.Remind == (a.ID == allReminders) || a.Action == "resume" && a.ID == allTasks
			if isMeant && !o.InFile() && o.To == a.by.Chat {
				subjects = append(subjects, o.ID)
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
			text = strings.TrimSpace("Resumed. "+text) + a.plannedHelp(a.planned(stored, allTasks, allReminders))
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
func (a action) withExceptions(text string, orders []*Order, err error) (Answer, error) {
	all := []Summary{}
	var others bool
	for _, o := range orders {
		described, describeErr := a.describe(a.tx.Reader, o)
		isOwners, ownersErr := a.isOwners(a.tx.Reader, o)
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

// resume ends pauses and skips, and gives an order that has ended by itself another go.
func (a action) resume(o *Order) (err error) {
	if o.Ended && !o.oneOff() && !o.isOver(a.now) {
		o.revive()
		o.moveOn(a.now, o.timing.First(a.now))
		err = errors.Join(o.awaitEvents(a.tx.Reader, a.now), a.tx.SaveOrder(o.Order))
	}
	return errors.Join(err, a.endPauses(o.ID), a.pausesChanged())
}

// skip leaves out the days that were named, or else the next time.
func (a action) skip(o *Order, orders []*Order) error {
	if o.oneOff() {
		return errors.New("it runs only once; remove it, or change its time")
	}
	all, err := a.pausesOf(a.tx.Reader, o)
	if err != nil {
		return err
	}
	skip := store.Pause{Subject: o.ID, Skip: true}
	// A request that names the very instant, as the page's does, skips nothing more if it comes twice.
	instant, _ := time.Parse(time.RFC3339, a.At)
	switch {
	case a.Until != "":
		skip.Start, skip.Until, err = a.skipDays(a.Request)
	case !instant.IsZero() && all.cover(instant):
		return nil
	case !instant.IsZero() && instant.Before(a.now):
		return fmt.Errorf("%s has passed, so nothing was skipped", a.local(instant))
	case a.At != "" && !instant.Equal(o.next(all, a.now)):
		skip.Start, skip.Until, err = a.skipTimes(a.Request, o)
	default:
		skip.Start = o.next(all, a.now)
		if o.On != "" || !skip.Start.Before(never) {
			return errors.New("it has no next time to skip; it is paused, has ended, or waits for an event")
		}
		skip.Start, skip.Until = a.spanOfRun(o, skip.Start)
		if hasSeveralSchedules(orders, o) { // Another of them may fall due soon after.
			skip.Start = o.next(all, a.now)
			skip.Until = skip.Start.Add(time.Second)
		}
	}
	if err != nil {
		return err
	}
	return errors.Join(a.tx.AddPause(skip), a.pausesChanged())
}

// spanOfRun is the time that a skip must cover to leave out the run at one instant, and no other.
func (a action) spanOfRun(o *Order, at time.Time) (start, until time.Time) {
	next := o.timing.Next(at)
	if o.timing.Schedule.Interval() > 0 {
		return at, next
	}
	// The only run of a day stays skipped if it is moved to another hour.
	first, end := when.DayAround(at, a.zone())
	if !next.Before(end) && !o.timing.Next(first.Add(-time.Millisecond)).Before(at) {
		return first, end
	}
	return at, next
}

func (a action) run(o *Order) (Answer, error) {
	if a.agenda.Load() == nil {
		return Answer{}, errors.New("no daemon is running; start one with `vigil run`")
	}
	outcome, ids, err := a.runNow([]*Order{o})
	return Answer{Text: fmt.Sprintf("“%s”: %s%s.", a.label(o), outcome, ids), Outcome: outcome}, err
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

// followEdit stores the task as the edit has left it, so that it stays the same order whatever has changed.
func (a action) followEdit() (Answer, error) {
	before, after := a.edited.before, a.edited.after
	row, err := a.tx.Order(before.Origin)
	if row.Spec.ID == "" { // The daemon has not seen its line yet.
		row = before.Order
	}
	if after != nil {
		row.Spec.Text = a.Secrets.Mask(after.Text)
	}
	switch a.Action {
	case "resume":
		err = errors.Join(err, a.endPauses(before.ID))
	case "remove":
		err = errors.Join(err, a.tx.RemovePauses(before.ID))
	}
	if err = errors.Join(err, a.tx.SaveOrder(row)); err != nil {
		return Answer{}, err
	}
	file, err := a.recordFile(a.tx)
	if err != nil || after == nil {
		return Answer{Text: "Removed “" + a.label(before) + "” from " + FileName + "."}, err
	}
	done := map[string]string{"change": "Changed", "pause": "Paused", "resume": "Resumed"}[a.Action] + " in " + FileName
	now := file.byOrigin[before.Origin]
	if now == nil { // Another edit has come between.
		return Answer{Text: done + "."}, nil
	}
	answer, err := a.answer(done+".", now, a.pausesChanged())
	if a.At+a.Repeat != "" && a.Action == "change" && a.Message+a.Prompt == "" && timewords.Clock(now.Text) {
		answer.Text += "\nIts words still name a time. " +
			"The new schedule wins; change the words too if they are now wrong."
	}
	return answer, err
}

// find looks an order up by the request's id. A job that has lately ended can still be resumed.
func (a action) find(orders []*Order) (*Order, error) {
	o, err := findOrder(orders, a.by, a.ID)
	if err != nil && a.Action == "resume" {
		jobs, _ := a.jobsFor(a.tx.Reader, a.by.controls) // Without them, the first error stands.
		if ended, notFound := findOrder(jobs, actor{}, a.ID); notFound == nil {
			return ended, nil
		}
	}
	return o, err
}

// costInWords says what an order costs, so that the model can choose a cheaper way.
func costInWords(o *Order) string {
	switch perDay := o.timing.PerDay(); {
	case o.Remind || o.oneOff():
		return ""
	case o.On != "" || !o.Watch.IsZero():
		return "\nModel calls a day: none while nothing comes or changes."
	case perDay > 4:
		return fmt.Sprintf("\nModel calls a day: at least %.0f, unless it only checks and its runs end with quiet. "+
			`With "watch" or "on" it makes none until there is news.`, perDay)
	default:
		return fmt.Sprintf("\nModel calls a day: at least %.2g.", perDay)
	}
}
