package importer

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/schedule"
	"github.com/vigil/vigil/internal/schedule/when"
	"github.com/vigil/vigil/pkg/chat"
)

// sourceJob covers the jobs of both sources, which have a common ancestor.
type sourceJob struct {
	ID, JobID, Name, AgentID string
	Enabled                  *bool
	Schedule                 sourceSchedule
	Payload                  struct {
		Kind, Message, Text, Command, Channel, To string
		Deliver                                   bool
	}
	Delivery struct{ Mode, Channel, To, ThreadID string }
}

type sourceSchedule struct {
	Kind, At, Expr, Cron, TZ string
	AtMs, EveryMs, AnchorMs  int64
}

// readJobs reads a jobs.json, if there is one. A job that cannot be read is listed, and costs no other.
func (p *Plan) readJobs(name string) (jobs []sourceJob) {
	var file struct{ Jobs []any }
	if err := readOptional(name, &file); err != nil {
		p.leave("jobs", "%v", err)
	}
	for i, value := range file.Jobs {
		var job sourceJob
		if _, err := decode(value, &job); err != nil {
			p.leave("job "+cmp.Or(job.Name, job.ID, fmt.Sprint("number ", i+1)), "%v", err)
		} else {
			jobs = append(jobs, job)
		}
	}
	return jobs
}

func (p *Plan) addJob(source sourceJob, remind bool) {
	job := schedule.Imported{
		Name: cmp.Or(source.Name, source.ID, source.JobID), Text: cmp.Or(source.Payload.Message, source.Payload.Text),
		Timezone: source.Schedule.TZ, Remind: remind,
	}
	if source.AgentID != "" {
		job.Agent = agentID(source.AgentID)
	}
	var err error
	what := "job " + job.Name
	switch job.When, err = source.Schedule.when(); {
	case !on(source.Enabled):
		p.leave(what, "it was switched off")
	case source.Payload.Command != "" || job.Text == "":
		p.leave(what, "a job in Vigil is a prompt or a reminder; for a command, add a task with watch: to HEARTBEAT.md")
	case source.Delivery.Mode == "webhook":
		p.leave(what, "Vigil delivers to chats, not to webhooks")
	case job.Agent != "" &&
		!slices.ContainsFunc(p.Config.Agents.Entries, func(a config.Agent) bool { return a.ID == job.Agent }):
		p.leave(what, "its agent %s does not exist", job.Agent)
	case err != nil:
		p.leave(what, "%v", err)
	default:
		job.To = p.jobAddress(what, source)
		p.Jobs = append(p.Jobs, job)
		if source.Schedule.Kind == "every" && source.Schedule.AnchorMs != 0 {
			p.leave(what+"'s starting point",
				"it counted from %s, and now counts from the import; ask in the chat to move it",
				time.UnixMilli(source.Schedule.AnchorMs).UTC().Format("Mon 2006-01-02 15:04 MST"))
		}
	}
}

func (p *Plan) jobAddress(what string, source sourceJob) chat.Address {
	target := cmp.Or(source.Delivery.To, source.Payload.To)
	to, ok := p.address(cmp.Or(source.Delivery.Channel, source.Payload.Channel), target)
	switch {
	case source.Delivery.Mode == "none":
		p.leave(what+"'s silence", "what it has to say now goes to the owner")
		return chat.Address{}
	case ok:
		to.Thread = cmp.Or(to.Thread, source.Delivery.ThreadID)
	case target != "":
		p.leave(what+"'s chat", "it is not on a carried channel, so the job reports to the owner")
	}
	return to
}

func (s sourceSchedule) when() (w string, err error) {
	if _, err := time.LoadLocation(s.TZ); err != nil {
		return "", fmt.Errorf("its time zone %q is unknown", s.TZ)
	}
	switch s.Kind {
	case "at":
		return s.instant()
	case "every":
		w = fmt.Sprintf("every %ds", s.EveryMs/1000)
		if s.EveryMs%time.Hour.Milliseconds() == 0 {
			w = fmt.Sprintf("every %dh", s.EveryMs/time.Hour.Milliseconds())
		} else if s.EveryMs%time.Minute.Milliseconds() == 0 {
			w = fmt.Sprintf("every %dm", s.EveryMs/time.Minute.Milliseconds())
		}
	case "cron":
		fields := strings.Fields(cmp.Or(s.Expr, s.Cron))
		if len(fields) == 6 && fields[0] == "0" { // The seconds.
			fields = fields[1:]
		}
		w = "cron: " + strings.Join(fields, " ")
	default:
		return "", fmt.Errorf("there is no schedule of the kind %q in Vigil", s.Kind)
	}
	_, err = when.ParseSchedule(w)
	return w, err
}

func (s sourceSchedule) instant() (string, error) {
	at := time.UnixMilli(s.AtMs)
	if s.At != "" {
		var err error
		if at, err = time.Parse(time.RFC3339, s.At); err != nil {
			if at, err = time.Parse(time.RFC3339, s.At+"Z"); err != nil { // with no zone, OpenClaw means UTC
				return "", fmt.Errorf("its time %q cannot be read", s.At)
			}
		}
	}
	if at.Before(time.Now()) {
		return "", errors.New("its time has passed")
	}
	return at.UTC().Format(time.RFC3339), nil
}
