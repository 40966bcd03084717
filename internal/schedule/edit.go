package schedule

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/vigil/vigil/internal/schedule/file"
	"github.com/vigil/vigil/internal/schedule/when"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/timewords"
	"github.com/vigil/vigil/pkg/chat"
)

// errEntangled is for an order whose own lines cannot say what was asked, without changing what others mean.
var errEntangled = errors.New("that cannot be written on this task's own lines, " +
	"as it depends on a heading or the lines around it; edit " + FileName + " itself")

// fileEdit is a change that was made to the file. after is nil for an order that was removed.
type fileEdit struct{ before, after *Order }

// editFile carries out a request that changes an order of the file, and returns nil for any other.
// It finds the order in the bytes that it replaces, so a newer edit is built upon and never lost.
func (s *Scheduler) editFile(db *store.Reader, by actor, r Request) (made *fileEdit, err error) {
	isEdit := slices.Contains([]string{"change", "pause", "resume", "remove"}, r.Action)
	if !isEdit || r.ID == allTasks || r.ID == allReminders {
		return nil, nil
	}
	_, orders, err := s.visible(db, by)
	if err != nil {
		return nil, err
	}
	o, _ := findOrder(orders, by, r.ID) // If there is none, the rest of the action says so.
	if o == nil || !o.InFile() || !s.changesLine(o, r) {
		return nil, nil
	}
	if other, err := s.recipient(db, by, r); err != nil || other != (chat.Address{}) {
		const refusal = `"to" is for a job's reminder; have this task's words say whom to message`
		return nil, cmp.Or(err, errors.New(refusal))
	}
	read := func(data []byte) (*agenda, error) { return s.agendaOf(db, version{text: string(data)}.parse()) }
	mayWrite := by.isPerson || by.Grant.Tools.Has("edit_file") || by.Grant.Tools.Has("write_file")
	err = errors.New("changing " + FileName + " takes edit_file or write_file, which this run lacks")
	if mayWrite {
		var refusal error // It is kept apart, because Edit would put the path in front of it.
		err = by.files.Edit(filePath(s.Setup().Config), maxRead, func(old []byte) (data []byte, _ error) {
			data, made, refusal = s.rewrite(old, read, o.ID, r)
			return data, refusal
		})
		err = cmp.Or(refusal, err)
	}
	if r.Action == "pause" && (!mayWrite || errors.Is(err, errEntangled)) { // The pause is stored instead.
		return nil, nil
	}
	return made, err
}

// changesLine reports whether a request is carried out on a task's line. That holds one pause, so a second is stored.
func (s *Scheduler) changesLine(o *Order, r Request) bool {
	written := cmp.Or(o.writtenPauses()...)
	switch r.Action {
	case "resume":
		return o.Pause.Paused && s.takesBack(r, written)
	case "pause":
		start, until, _ := s.pauseTimes(r) // The rest of the action reports its error.
		return !written.Until.After(s.now()) || corrects(store.Pause{Start: start, Until: until}, written, s.now())
	}
	return true
}

// rewrite tries the smallest edit first, and takes the first after which the file reads as was asked.
func (s *Scheduler) rewrite(
	old []byte, read func([]byte) (*agenda, error), id string, r Request,
) ([]byte, *fileEdit, error) {
	f, err := read(old)
	if err != nil {
		return nil, nil, err
	}
	o, err := findOrder(f.orders, actor{}, id)
	if err != nil {
		return nil, nil, err
	}
	source := o.source
	last, isWhole := f.reading.LastLine(source.Line)
	if !isWhole {
		return nil, nil, errEntangled
	}
	want, text := o.Options, source.Text
	edits := []file.Edit{{Remove: true}, {Tick: true}}
	if r.Action != "remove" {
		if want, err = s.wanted(o, f.orders, r); err != nil {
			return nil, nil, err
		}
		edit := file.Edit{Options: changedOptions(o.Options, want, f.reading.Quotes[source.Line] != "")}
		if given := r.Message + r.Prompt; given != "" && r.Action == "change" {
			if text, err = s.Secrets.Restore(text, given); err != nil {
				return nil, nil, err
			}
			edit.Text = text
		}
		// New words may lose a schedule that the old ones stated, so the second edit writes the schedule out.
		// Lines that a model grouped need a list item to hold them together, which the third edit makes.
		edits = []file.Edit{edit, {Text: edit.Text, Options: changedOptions(o.Options, want, true)}}
		if r.Action == "change" {
			edits = append(edits, file.Edit{Text: text, Options: edits[1].Options, AsItem: true})
		}
	}
	failure, rest := errEntangled, meanings(f, source.Line)
	for _, edit := range edits {
		edit.Line, edit.Last = source.Line, last
		data, err := edit.Apply(old)
		if err != nil {
			return nil, nil, err
		}
		result, err := read(data)
		if err != nil {
			return nil, nil, err
		}
		if r.Action == "remove" {
			if slices.Equal(rest, meanings(result, 0)) {
				return data, &fileEdit{before: o}, nil
			}
			continue
		}
		isElsewhere := func(o *Order) bool { return o.source.Line != source.Line }
		found := slices.DeleteFunc(slices.Clone(result.orders), isElsewhere)
		isAsAsked := len(found) == 1 && found[0].Key() == want.Key() &&
			letters(found[0].source.Text) == letters(text)
		if isAsAsked && slices.Equal(rest, meanings(result, source.Line)) {
			return data, &fileEdit{o, found[0]}, nil
		}
		i := slices.IndexFunc(result.problems, func(p file.Problem) bool { return p.Line == source.Line })
		if i >= 0 && r.Action == "change" {
			failure = errors.New(result.problems[i].Text)
		}
	}
	return nil, nil, failure
}

// wanted is the options that an order should have after a request.
func (s *Scheduler) wanted(o *Order, orders []*Order, r Request) (want when.Options, err error) {
	if hasSeveralSchedules(orders, o) && r.Repeat == "" {
		return want, fmt.Errorf(`this task has several schedules, so give "repeat" too, or else: %w`, errEntangled)
	}
	want = o.Options
	switch r.Action {
	case "resume":
		want.Pause = when.Pause{}
		return want, nil
	case "pause":
		start, until, err := s.pauseTimes(r)
		want.Pause = when.Pause{Paused: true}
		if start.After(s.now()) {
			want.Pause.From = s.dateOf(start)
		}
		if until.Before(never) {
			want.Pause.Until = s.dateOf(until)
		}
		return want, err
	}
	if err := r.needsChange(); err != nil {
		return want, err
	}
	if r.At != "" && r.Repeat == "" && o.On == "" && !o.oneOff() {
		if _, isMove := o.timing.Schedule.MovedTo(r.At); !isMove {
			return want, fmt.Errorf(`this task repeats (%s); give "repeat" with its new time`, o.timing.Schedule)
		}
		want.Schedule = o.timing.Schedule // It knows which weeks "every other tuesday" means.
	}
	v, err := s.revise(want, r)
	if err == nil && v.Schedule.IsZero() && !v.due.IsZero() {
		roundedUp := v.due.Add(time.Minute - 1).In(s.zone())
		v.Schedule, err = when.ParseSchedule(roundedUp.Format("on 2 January 2006 at 15:04"))
	}
	return v.Options, err
}

// dateOf rounds up to the minute, which is as fine as the file gets.
func (s *Scheduler) dateOf(t time.Time) when.Date {
	text := t.Add(time.Minute - 1).In(s.zone()).Format("2006-01-02 15:04")
	date, _ := when.ParseDate(strings.TrimSuffix(text, " 00:00"), time.Time{})
	return date
}

// changedOptions spells the options that differ, by their names.
// If withTime is set, the schedule and the hours are included even when they are the same.
func changedOptions(old, want when.Options, withTime bool) map[string]string {
	changed := map[string]string{}
	for name, only := range map[string]func(when.Options) when.Options{
		"schedule": func(o when.Options) when.Options { return when.Options{Schedule: o.Schedule} },
		"between":  func(o when.Options) when.Options { return when.Options{Between: o.Between} },
		"watch":    func(o when.Options) when.Options { return when.Options{Watch: o.Watch} },
		"select":   func(o when.Options) when.Options { return when.Options{Select: o.Select} },
		"on":       func(o when.Options) when.Options { return when.Options{On: o.On} },
		"model":    func(o when.Options) when.Options { return when.Options{Model: o.Model} },
		"remind":   func(o when.Options) when.Options { return when.Options{Remind: o.Remind} },
		"once":     func(o when.Options) when.Options { return when.Options{Once: o.Once} },
		"until":    func(o when.Options) when.Options { return when.Options{Until: o.Until} },
		"paused":   func(o when.Options) when.Options { return when.Options{Pause: o.Pause} },
	} {
		isTime := name == "schedule" || name == "between"
		if text := only(want).String(); text != only(old).String() || withTime && isTime {
			changed[name] = text
		}
	}
	return changed
}

// meanings lists what each order does and when, but for the one at a line.
func meanings(a *agenda, except int) (all []string) {
	for _, b := range a.reading.Batches {
		for _, order := range b.Orders {
			if order.Line != except {
				all = append(all, b.Key+"\n"+order.Text)
			}
		}
	}
	slices.Sort(all)
	return all
}

// letters is a text without the spaces and bullets that Markdown may move.
func letters(text string) string {
	isMark := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	return strings.Join(strings.FieldsFunc(text, isMark), " ")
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
