package schedule

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/schedule/when"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/secret"
	"github.com/vigil/vigil/pkg/agent"
)

// Request is one thing to do with the orders: cron's arguments, and what each command comes down to.
// A field that a model fills with nothing changes nothing.
type Request struct {
	Action   string `json:"action" jsonschema:"add list change remove pause resume skip run"`
	ID       string `json:"id,omitempty"`
	Message  string `json:"message,omitempty" jsonschema:"reminder text"`
	Prompt   string `json:"prompt,omitempty" jsonschema:"or task"`
	At       string `json:"at,omitempty" jsonschema:"20m, 15:00, YYYY-MM-DD 15:00; pause/skip from"`
	Repeat   string `json:"repeat,omitempty" jsonschema:"2h, weekdays at 9"`
	Until    string `json:"until,omitempty"`
	Timezone string `json:"timezone,omitempty"`
	Watch    string `json:"watch,omitempty" jsonschema:"free till news: URL, mail from X, command"`
	Select   string `json:"select,omitempty"`
	On       string `json:"on,omitempty" jsonschema:"hook"`
	To       string `json:"to,omitempty" jsonschema:"person"`
	Model    string `json:"model,omitempty"`
	Once     bool   `json:"once,omitempty" jsonschema:"one report only"`
}

var errResumeLater = errors.New(`resume acts at once; to resume later, pause with "until"`)

// tidy drops what models write for "none", and settles what an action without an id is about.
func (r Request) tidy() (Request, error) {
	r.Action, r.ID = strings.ToLower(strings.TrimSpace(r.Action)), strings.TrimSpace(r.ID)
	r.Message, r.Prompt = strings.TrimSpace(r.Message), strings.TrimSpace(r.Prompt)
	nothing := []string{"0", "0s", "0m", "none", "null", "false", "no", "once", "never"}
	fields := []*string{&r.At, &r.Repeat, &r.Until, &r.Timezone, &r.Watch, &r.Select, &r.On, &r.To, &r.Model}
	for _, field := range fields {
		*field = strings.TrimSpace(*field)
		if slices.Contains(nothing, strings.ToLower(*field)) {
			*field = ""
		}
	}
	if r.Action == "resume" && r.Until != "" {
		return r, errResumeLater
	}
	if name := strings.ToLower(r.ID); slices.Contains([]string{"", "*", "everything", allTasks}, name) {
		r.ID = ""
		if r.Action == "pause" || r.Action == "resume" {
			r.ID = allTasks
		}
	} else if name == allReminders {
		r.ID = name
	}
	switch {
	case !slices.Contains([]string{"add", "list", "change", "remove", "pause", "resume", "skip", "run"}, r.Action):
		return r, errors.New(`"action" must be add, list, change, remove, pause, resume, skip or run`)
	case r.Message != "" && r.Prompt != "":
		return r, errors.New(`give "message" for a plain reminder or "prompt" for a task, not both`)
	}
	return r, secret.RefusePlaceholder(r.Watch)
}

func (r Request) traits() agent.Traits {
	watch, _ := when.ParseWatch(strings.TrimSpace(r.Watch))
	// A watch's command can connect anywhere, with no run that could ask first.
	traits := agent.Traits{Lasting: r.Action != "list", Destination: watch.URL, Outward: watch.Command != ""}
	if tidy, err := r.tidy(); err == nil && tidy.Action == "add" && watch.Command == "" {
		traits.Keeps = tidy.Message + tidy.Prompt
		traits.Reminds = tidy.Message != "" && tidy.Repeat+tidy.Watch+tidy.On == ""
	}
	return traits
}

// Feature offers the cron tool, and quiet and done to the runs of orders.
// What cron does to the store is in its effect, so a call counts once whatever crashes.
// An edit to the file is made before the effect, since the guard writes to the store too.
// If a crash makes the edit happen twice, it either changes nothing more or finds no order.
func (s *Scheduler) Feature(_ context.Context, active *run.Builder) error {
	const description = "Reminders, tasks, HEARTBEAT.md, watches."
	tool := agent.NewTool("cron", description, func(ctx context.Context, r Request) (agent.Result, error) {
		by := actor{Identity: active.As, files: active.Files}
		by.Chat = active.Address
		act, err := s.prepare(active.DB, by, r, active.Depth)
		if err != nil {
			return agent.Result{}, err
		}
		return agent.Result{Effect: run.Effect(func(tx *store.Tx, result *agent.Result) error {
			if err := s.exposeByJobs(tx.Reader, active.Handle, r); err != nil {
				return err
			}
			answer, err := s.recordForRun(ctx, tx, active.Handle, marking(active.ExposedBy(), act))
			result.Text = answer.Text
			return err
		})}, nil
	})
	tool.Repeatable = true
	tool.Traits = agent.TraitsFrom(Request.traits)
	tool.Forms = cronForms
	active.Offer(tool)
	return s.offerEndings(active)
}
