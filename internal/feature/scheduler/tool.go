package scheduler

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/runs"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/pkg/agent"
	"github.com/vigil/vigil/pkg/sandbox"
)

// cronArgs has only strings, so that a field which a model fills with nothing changes nothing.
type cronArgs struct {
	Action   string `json:"action" jsonschema:"add, list, change or remove"`
	ID       string `json:"id,omitempty"`
	Message  string `json:"message,omitempty" jsonschema:"reminder to send as is"`
	Prompt   string `json:"prompt,omitempty" jsonschema:"or a task to do then"`
	At       string `json:"at,omitempty" jsonschema:"once: 20m, 15:00 or YYYY-MM-DD 15:00"`
	Repeat   string `json:"repeat,omitempty" jsonschema:"every 2h, weekdays at 9am, cron: 0 9 * * 1"`
	Timezone string `json:"timezone,omitempty" jsonschema:"if not the user's"`
}

// Feature offers the cron tool. All its work is in its effect, so a call counts once whatever crashes.
func (s *Scheduler) Feature(_ context.Context, run *runs.Active) error {
	tool := agent.NewTool("cron", "Schedule reminders and tasks.", func(_ context.Context, args cronArgs) (agent.Result, error) {
		return agent.Result{Effect: runs.Effect(func(tx *store.Tx, result *agent.Result) (err error) {
			result.Text, err = s.cron(tx, run, args)
			return err
		})}, nil
	})
	tool.Repeatable, tool.Ordered = true, true
	tool.Forms = cronForms
	tool.Traits = agent.TraitsFrom(func(args cronArgs) agent.Traits { return agent.Traits{Lasting: args.Action != "list"} })
	run.Offer(tool)
	return nil
}

func (s *Scheduler) cron(tx *store.Tx, run *runs.Active, args cronArgs) (string, error) {
	rights := run.As.Rights
	rights.Grant.MaxDepth = max(0, rights.Grant.MaxDepth-run.Depth) // A job starts a tree of its own.
	message, task := strings.TrimSpace(args.Message), strings.TrimSpace(args.Prompt)
	if message != "" && task != "" {
		return "", errors.New(`give "message" for a plain reminder or "prompt" for a task, not both`)
	}
	job := store.JobSpec{Text: message + task, Remind: message != "", To: run.Address, Rights: rights}
	asked := when{given(args.At), given(args.Repeat), given(args.Timezone)}
	action := strings.ToLower(strings.TrimSpace(args.Action))
	if action == "add" {
		p, _, err := s.addJob(tx, job, asked)
		if err != nil {
			return "", err
		}
		return "Scheduled. " + s.describeJob(p), nil
	}
	jobs, err := s.jobsFor(tx.Reader, func(job access.Identity) bool { return run.As.Controls(job.Chat, job.Grant) })
	switch {
	case err != nil:
		return "", err
	case action == "list":
		return s.describeJobs(jobs), nil
	case action != "change" && action != "remove":
		return "", errors.New(`"action" must be add, list, change or remove`)
	}
	p, err := findJob(jobs, strings.TrimSpace(args.ID))
	if err != nil {
		return "", err
	}
	if action == "remove" {
		return "Removed.", forget(tx, p.Origin)
	}
	if err := s.change(&p, job, asked); err != nil {
		return "", err
	}
	return "Changed. " + s.describeJob(p), s.saveJob(tx, p)
}

// given drops what models write for "none".
func given(field string) string {
	field = strings.TrimSpace(field)
	if slices.Contains([]string{"0", "0s", "0m", "none", "null", "false", "no", "once", "never"}, strings.ToLower(field)) {
		return ""
	}
	return field
}

// change keeps what was not given, and leaves the job no right that its editor lacks.
func (s *Scheduler) change(p *store.Plan, edit store.JobSpec, asked when) error {
	p.Job.Rights.Grant = sandbox.Narrow(p.Job.Rights.Grant, edit.Rights.Grant)
	if edit.Text != "" {
		p.Job.Name, p.Job.Text, p.Job.Remind = "", edit.Text, edit.Remind
	}
	switch {
	case asked == when{} && edit.Text == "":
		return errors.New("nothing to change; give a new message, prompt, at, repeat or timezone")
	case asked.at == "" && asked.repeat == "" && (asked.zone == "" || edit.Text != "" && p.Job.Repeat == ""):
		return nil
	case asked.at == "":
		asked.repeat = cmp.Or(asked.repeat, p.Job.Repeat)
	case asked.repeat == "" && p.Job.Repeat != "":
		return fmt.Errorf(`this job repeats (%s); give "repeat" with its new time, or remove it and add one that runs once`, p.Job.Repeat)
	}
	return s.setTime(p, asked)
}

func (s *Scheduler) describeJob(p store.Plan) string {
	next := "next " + s.local(p.Wake)
	if p.Run != "" && p.Job.Repeat == "" {
		next = "running"
	} else if channel := missingChannel(s.Setup().Config, p.Job); channel != "" {
		next = describeSuspension(channel)
	}
	return fmt.Sprintf("Job %s (%s, %s): %s", jobID(p), describeOptions(jobWork(p, s.zone())), next, clip.Line(p.Job.Text, 120))
}

func (s *Scheduler) describeJobs(jobs []store.Plan) string {
	var lines []string
	for _, p := range jobs {
		lines = append(lines, s.describeJob(p))
	}
	return cmp.Or(strings.Join(lines, "\n"), "There are no jobs.")
}
