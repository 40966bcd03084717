package schedule

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/store"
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
	planned = slices.DeleteFunc(slices.Clone(planned), func(p Planned) bool { return p.Lasts })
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

func (a action) run(o *Order) (Answer, error) {
	if a.agenda.Load() == nil {
		return Answer{}, errors.New("no daemon is running; start one with `vigil run`")
	}
	outcome, ids, err := a.runNow([]*Order{o})
	return Answer{Text: fmt.Sprintf("“%s”: %s%s.", a.label(o), outcome, ids), Outcome: outcome}, err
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
