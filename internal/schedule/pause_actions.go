// This file carries out the requests to pause, resume and skip.

package schedule

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/internal/schedule/when"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/chat"
)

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
	if o.canRevive(a.now) {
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
	stop, err := a.budgetStop(a.tx.Reader, o)
	if err != nil {
		return err
	}
	next := o.firstAfter(stop, all, o.next(all, a.now))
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
	case a.At != "" && !instant.Equal(next):
		skip.Start, skip.Until, err = a.skipTimes(a.Request, o)
	default:
		if o.On != "" || !next.Before(never) {
			return errors.New("it has no next time to skip; it is paused, has ended, or waits for an event or a budget")
		}
		skip.Start, skip.Until = a.spanOfRun(o, next)
		if hasSeveralSchedules(orders, o) { // Another of them may fall due soon after.
			skip.Start, skip.Until = next, next.Add(time.Second)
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

// endPauses removes those pauses of the subjects that the request takes back.
func (a action) endPauses(subjects ...string) error {
	stored, err := a.tx.Pauses()
	stored = slices.DeleteFunc(stored, func(p store.Pause) bool {
		return !slices.Contains(subjects, p.Subject) || !a.takesBack(a.Request, p)
	})
	if err == nil && len(stored) == 0 && a.At != "" && a.edited == nil {
		return fmt.Errorf("no planned pause or skip begins %q, and %w", a.At, errResumeLater)
	}
	paused, _ := pauses(stored).split()
	if a.At == "" && (paused.cover(a.Scheduler.now()) || a.edited != nil) { // The end of a pause leaves today's skip.
		stored = paused
	}
	for _, p := range stored {
		err = errors.Join(err, a.tx.RemovePause(p))
	}
	return err
}
