// Package orders holds the operations on standing orders: the tasks of HEARTBEAT.md, jobs and reminders.
package orders

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/vigil/vigil/internal/api"
	"github.com/vigil/vigil/internal/schedule"
)

// The operations.
var (
	List     = api.Declare[api.None]("tasks", api.Anyone, api.Reads, listInWords)
	ListJobs = api.Declare[api.None]("jobs", api.Anyone, api.Reads, jobsInWords)
	// Perform does what the cron tool does.
	Perform   = api.Declare[schedule.Request]("order", api.Anyone, api.Writes, said)
	RemoveJob = api.Declare[api.ByID]("remove-job", api.Anyone, api.Writes, said)
	// RunNow takes an id, a task's number or words, or nothing for all tasks.
	RunNow = api.Declare[api.ByID]("run-tasks", api.PrivateOwner, api.Writes, said)
	// Done and Snooze take the key of a reminder that was sent.
	Done   = api.Declare[api.ByID]("done", api.Anyone, api.Writes, api.Said)
	Snooze = api.Declare[Delay]("snooze", api.Anyone, api.Writes, said)
	Import = api.Declare[[]schedule.Imported]("import-jobs", api.Owner, api.Writes, importInWords)

	ShowWeek  = api.Declare[api.None, schedule.Week]("orders", api.PrivateOwner, api.Reads, nil)
	ReadDraft = api.Declare[Draft, schedule.Draft]("draft", api.PrivateOwner, api.Reads, nil)
)

// Delay says when to send a reminder again.
type Delay struct {
	Key string `json:"key"`
	At  string `json:"at,omitempty"`
}

// Draft is a text that may become HEARTBEAT.md.
type Draft struct {
	Text string `json:"text"`
}

// Add adds the operations and their commands.
func Add(s *api.Service, scheduler *schedule.Scheduler) {
	api.Handle(s, List, func(c api.Call, _ api.None) (schedule.Listing, error) {
		return scheduler.List(schedule.Call(c))
	})
	api.Handle(s, ListJobs, func(c api.Call, _ api.None) ([]schedule.Entry, error) {
		return scheduler.Jobs(schedule.Call(c))
	})
	api.Handle(s, Perform, func(c api.Call, r schedule.Request) (schedule.Answer, error) {
		return scheduler.Perform(schedule.Call(c), r)
	})
	api.Handle(s, PerformOnPage, func(c api.Call, press Press) (schedule.Answer, error) {
		return performOnce(scheduler, c, press)
	})
	api.Handle(s, RemoveJob, func(c api.Call, r api.ByID) (schedule.Answer, error) {
		return scheduler.RemoveJob(schedule.Call(c), r.ID)
	})
	api.Handle(s, RunNow, func(c api.Call, r api.ByID) (schedule.Answer, error) {
		return scheduler.RunNow(schedule.Call(c), r.ID)
	})
	api.Handle(s, Done, func(c api.Call, r api.ByID) (api.Message, error) {
		return api.Say("Done.", scheduler.Done(schedule.Call(c), r.ID))
	})
	api.Handle(s, Snooze, func(c api.Call, r Delay) (schedule.Answer, error) {
		return scheduler.Snooze(schedule.Call(c), r.Key, r.At)
	})
	api.Handle(s, Import, func(c api.Call, jobs []schedule.Imported) (schedule.ImportReport, error) {
		return scheduler.Import(schedule.Call(c), jobs), nil
	})
	api.Handle(s, ShowWeek, func(c api.Call, _ api.None) (schedule.Week, error) {
		return scheduler.Week(schedule.Call(c))
	})
	api.Handle(s, ReadDraft, func(c api.Call, r Draft) (schedule.Draft, error) {
		return scheduler.ReadDraft(schedule.Call(c), r.Text)
	})
	s.AddCommands(commands()...)
}

func said(_ api.Call, answer schedule.Answer) api.Words { return api.Words{Text: answer.Text} }

func listInWords(_ api.Call, list schedule.Listing) api.Words {
	text := list.String()
	if list.FileOff {
		text += "\n\n" + schedule.FileName + " is off (heartbeat.enabled)."
	} else if list.Interpreting {
		text += "\n\nThe model is reading " + schedule.FileName + ", so this may change in a moment."
	}
	return api.Words{Text: text}
}

func jobsInWords(_ api.Call, jobs []schedule.Entry) api.Words {
	var lines []string
	for _, job := range jobs {
		lines = append(lines, job.Orders[0].String())
	}
	return api.Words{Text: cmp.Or(strings.Join(lines, "\n"), "There are no jobs.")}
}

func importInWords(_ api.Call, report schedule.ImportReport) api.Words {
	lines := []string{fmt.Sprintf("Jobs added: %d. Already there: %d.", report.Added, report.AlreadyThere)}
	for _, job := range report.LeftOut {
		lines = append(lines, fmt.Sprintf("Left out “%s”: %s", job.Label, job.Reason))
	}
	return api.Words{Text: strings.Join(lines, "\n")}
}
