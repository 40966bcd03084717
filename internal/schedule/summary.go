package schedule

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/internal/schedule/when"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/clip"
)

// Summary describes one order, whether it stands in the file or is a job made in a chat.
type Summary struct {
	// ID outlasts any change of its words, options or place.
	ID   string `json:"id"`
	Text string `json:"text"`
	// Line is where an order starts in the file, and 0 for a job.
	Line int `json:"line,omitempty"`
	// When holds all its options.
	When string    `json:"when"`
	Next time.Time `json:"next,omitzero"`
	// Paused, Ended and OverBudget are about the present. Skipped is set if a skip covers that, or its coming time.
	Paused     bool `json:"paused,omitempty"`
	Skipped    bool `json:"skipped,omitempty"`
	Ended      bool `json:"ended,omitempty"`
	OverBudget bool `json:"over_budget,omitempty"`
	// Notes say in words what holds it back, now or later.
	Notes []string `json:"notes,omitempty"`
	// Planned are its own pauses and skips that are not over.
	Planned []Planned `json:"planned,omitempty"`
	// Sleep is set while its ticks only make checks. CallsSaved estimates the model calls that sleeping has saved.
	Sleep      *Sleep `json:"sleep,omitempty"`
	CallsSaved int    `json:"calls_saved,omitempty"`
	// Origins has the order's own origin, and then that of a shared run whose failure it was charged with.
	Origins []string `json:"-"`
	// pauseNotes counts the last Notes, which are about pauses and skips.
	pauseNotes int
}

// withoutPauseNotes is for the page, which writes times in its own way.
func (o Summary) withoutPauseNotes() Summary {
	o.Notes, o.pauseNotes = o.Notes[:len(o.Notes)-o.pauseNotes], 0
	return o
}

// Planned is a pause or skip that is not over. To resume ID at Start takes it back, unless it Lasts.
type Planned struct {
	ID    string    `json:"id"`
	Start time.Time `json:"start"`
	// Until is zero for a pause without an end.
	Until time.Time `json:"until,omitzero"`
	Skip  bool      `json:"skip,omitempty"`
	// Lasts is set for a pause that has begun, which resuming ends.
	Lasts bool `json:"lasts,omitempty"`
}

// Sleep describes the sleep of an order.
type Sleep struct {
	Until  time.Time `json:"until"`
	Checks []string  `json:"checks"`
}

// String is a line of the list that the model gets.
func (o Summary) String() string { return o.heading() + o.shortText() }

func (o Summary) shortText() string { return clip.Line(o.Text, 120) }

func (o Summary) heading() string {
	kind := "Job"
	if o.Line > 0 {
		kind = "Task"
	}
	return fmt.Sprintf("%s %s (%s): ", kind, o.ID, o.state())
}

func (o Summary) state() string {
	parts := slices.Concat([]string{o.When}, o.Notes)
	if !o.Next.IsZero() {
		parts = append(parts, "next "+o.Next.Format(localLayout))
	}
	return strings.Join(parts, ", ")
}

// sleepInWords is for people only, as a model that has read a stranger's text may have written the checks.
func (o Summary) sleepInWords() string {
	var text string
	if o.Sleep != nil {
		text = "Asleep until " + o.Sleep.Until.Format(localLayout) + ". "
	}
	if o.Sleep != nil && len(o.Sleep.Checks) > 0 {
		text += "It checks: " + strings.Join(o.Sleep.Checks, "; ") + ". "
	}
	if o.Sleep != nil || o.CallsSaved > 0 {
		text += fmt.Sprintf("Model calls saved: %d.", o.CallsSaved)
	}
	return text
}

// describe says where an order stands.
func (s *Scheduler) describe(db *store.Reader, o *Order) (Summary, error) {
	all, err := s.pausesOf(db, o)
	stop, stopErr := s.budgetStop(db, o)
	err = cmp.Or(err, stopErr)
	now := s.now()
	paused, skipped := all.split()
	d := Summary{
		ID:         o.ID,
		Text:       s.Secrets.Mask(o.Text),
		Line:       o.source.Line,
		When:       s.Secrets.Mask(describeOptions(o)),
		Paused:     paused.cover(now),
		Skipped:    skipped.cover(now) || skipped.cover(o.Due),
		Notes:      s.recipientNote(db, o),
		CallsSaved: o.Saved,
		Origins:    []string{o.Origin, cmp.Or(o.FailedAs, o.Origin)},
	}
	next := o.next(all, now)
	isHeldBack := all.cover(now) || o.Due.Before(never) && all.cover(o.Due)
	hasRunOut := o.On == "" && !next.Before(never) && !isHeldBack
	next = o.firstAfter(stop, all, next)
	switch channel := missingChannel(s.Setup().Config, o); {
	case channel != "":
		d.Notes = append(d.Notes, describeSuspension(channel))
	case o.Run != "" && o.oneOff():
		d.Notes = append(d.Notes, running)
	case o.Ended || o.isOver(now) || hasRunOut:
		d.Ended, d.Notes = true, []string{"ended"}
		d.Paused, d.Skipped = false, false
		return d, err
	case o.On == "" && next.Before(never):
		d.Next = next.In(s.zone())
	}
	if stop.Stopped {
		d.OverBudget, d.Notes = true, append(d.Notes, overBudget)
	}
	for _, pause := range all {
		if pause.Subject != "" && pause.Until.After(now) { // A pause that is written in the file is among the options.
			d.Notes = append(d.Notes, s.describePause(pause))
			d.pauseNotes++
		}
	}
	d.Planned = s.planned(all, o.ID, "")
	if o.isAsleep() && o.Run == "" {
		d.Sleep = &Sleep{Until: o.Asleep.Until.In(s.zone()), Checks: append([]string{}, o.Asleep.Checks...)}
	}
	return d, err
}

// planned describes those pauses of some subjects that are not over. One with no subject is the first subject's.
func (s *Scheduler) planned(all pauses, subjects ...string) (list []Planned) {
	for _, p := range all {
		if !p.Until.After(s.now()) || !slices.Contains(subjects, p.Subject) {
			continue
		}
		planned := Planned{ID: cmp.Or(p.Subject, subjects[0]), Start: p.Start.In(s.zone()), Skip: p.Skip}
		planned.Lasts = !p.Skip && !p.Start.After(s.now())
		if p.Until.Before(never) {
			planned.Until = p.Until.In(s.zone())
		}
		list = append(list, planned)
	}
	return list
}

func (s *Scheduler) describePause(p store.Pause) string {
	text := "paused"
	if p.Skip {
		text = "skipped"
	}
	if first, end := when.DayAround(p.Start, s.zone()); p.Skip && p.Start.Equal(first) && p.Until.Equal(end) {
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
