package orders

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/vigil/vigil/internal/api"
	"github.com/vigil/vigil/internal/schedule"
)

func commands() []api.Command {
	return []api.Command{
		{
			Usage: "tasks [change|skip|run|remove] [ID]", Help: "Show or change what is scheduled",
			Op: List.Info, Parse: parseTasks,
		},
		Perform.Slash("pause [ID] [from DATE] [until DATE]", "Pause everything, or one task", Pause),
		Perform.Slash("resume [ID] [from DATE]", "End a pause", Resume),
		{Usage: "order JSON", Op: Perform.Info, Parse: parseOrder},
		{Usage: "jobs [remove ID]", Op: ListJobs.Info, Parse: parseJobs},
		{Usage: "heartbeat [run [TASK]]", Op: RunNow.Info, Parse: parseHeartbeat},
		Done.Slash("done KEY", "", api.AnID),
		Snooze.Slash("snooze KEY [TIME]", "", func(args string) Delay {
			key, delay := api.Cut(args)
			return Delay{key, delay}
		}),
	}
}

func parseTasks(args string) (api.Request, error) {
	verb, rest := api.Cut(args)
	r := schedule.Request{Action: strings.ToLower(verb), ID: rest}
	var err error
	switch r.Action {
	case "":
		return List.With(api.None{}), nil
	case "pause":
		r = Pause(rest)
	case "resume":
		r = Resume(rest)
	case "run", "remove":
	case "delete", "cancel":
		r.Action = "remove"
	case "show", "list":
		r.Action = "list"
	case "skip":
		r = Skip(api.Cut(rest))
	case "change":
		id, change := api.Cut(rest)
		field, value := api.Cut(change)
		r, err = Change(id, field, value)
	default:
		r = schedule.Request{Action: "list", ID: args}
	}
	return Perform.With(r), err
}

var period = regexp.MustCompile(`(?is)^(.*?)(?: from (.+?))?(?: (?:until|till|to|for) (.+))?$`)

// Pause reads "[ID] [from DATE] [until DATE]".
func Pause(words string) schedule.Request {
	parts := period.FindStringSubmatch(" " + words)
	return schedule.Request{Action: "pause", ID: parts[1], At: parts[2], Until: parts[3]}
}

// Resume reads "[ID] [from DATE]". With a date, it takes back the pause or skip that is planned from then.
func Resume(words string) schedule.Request {
	r := Pause(words)
	r.Action = "resume"
	return r
}

// Skip reads the days that an order leaves out: none for its next time, one day, or "DAY to DAY".
func Skip(id, days string) schedule.Request {
	parts := period.FindStringSubmatch(" " + days)
	return schedule.Request{Action: "skip", ID: id, At: cmp.Or(parts[2], parts[1]), Until: parts[3]}
}

// Change gives one field of an order a new value.
func Change(id, field, value string) (schedule.Request, error) {
	r := schedule.Request{Action: "change", ID: id, Once: field == "once" && value == ""}
	fields := map[string]*string{
		"message": &r.Message, "prompt": &r.Prompt, "at": &r.At, "repeat": &r.Repeat, "timezone": &r.Timezone,
		"until": &r.Until, "watch": &r.Watch, "select": &r.Select, "on": &r.On, "model": &r.Model,
	}
	if target := fields[strings.ToLower(field)]; target != nil {
		*target = value
	} else if !r.Once {
		return r, errors.New(
			"after the id, name what to change and its new value, like: /tasks change 2 repeat weekdays at 8")
	}
	return r, nil
}

// parseOrder is for programs that can only reach a chat.
func parseOrder(args string) (api.Request, error) {
	r, err := api.Decode[schedule.Request]([]byte(args))
	if err != nil {
		return api.Request{}, fmt.Errorf("the argument must be a JSON object of cron's parameters: %w", err)
	}
	return Perform.With(r), nil
}

func parseJobs(args string) (api.Request, error) {
	switch word, id := api.Cut(args); word {
	case "":
		return ListJobs.With(api.None{}), nil
	case "remove":
		return RemoveJob.With(api.ByID{ID: id}), nil
	}
	return api.Request{}, errors.New("use /jobs, or /jobs remove ID")
}

func parseHeartbeat(args string) (api.Request, error) {
	switch word, choice := api.Cut(args); word {
	case "":
		return List.With(api.None{}), nil
	case "run":
		return RunNow.With(api.ByID{ID: choice}), nil
	}
	return api.Request{}, errors.New("use /heartbeat, or /heartbeat run and a task's number or words")
}
