package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/internal/api/command"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/schedule"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/pkg/chat"
)

const (
	// tryTimeout is less than the page waits for an answer.
	tryTimeout = 25 * time.Second
	// tasksWithButtons is how many tasks of a batch get their own.
	tasksWithButtons = 3
)

// needs is all that waits for an owner: the data of the page's first view.
type needs struct {
	run.Requests
	Troubles []trouble `json:"troubles"`
}

// trouble is something that is failing now. It goes away by itself once that works again.
type trouble struct {
	Key    string `json:"key"`
	Title  string `json:"title"`
	Detail string `json:"detail"`
	// Run is the run that shows it, and Scheduled marks a standing order's.
	Run       string `json:"run,omitempty"`
	Scheduled bool   `json:"scheduled,omitempty"`
	// Buttons hold commands, as those of a request do.
	Buttons []chat.Button `json:"buttons,omitempty"`
}

func (d *Daemon) needsCommands() command.Table {
	return command.Table{
		command.New("needs", "", "List what waits for you, and what is failing", d.needs).ReadOnly().ForOwners().Hidden(),
		command.New("trymodel", "NAME", "Ask a model whether it answers again", d.tryModel).ReadOnly().ForOwners().Hidden(),
	}
}

func (d *Daemon) needs(c command.Call) (command.Answer, error) {
	if c.Caller.Group {
		return command.Answer{}, errors.New("ask me that in a private chat")
	}
	requests, requestsErr := d.engine.Requests(c.Tx.Reader)
	status, statusErr := d.gatherStatus(c)
	faults, faultsErr := c.Tx.Faults()
	tasks, tasksErr := d.failingTasks(c, faults)
	all := needs{Requests: requests, Troubles: append(status.troubles(), tasks...)}
	for _, fault := range faults {
		if strings.HasPrefix(fault.Origin, "disk:") {
			all.Troubles = append(all.Troubles, trouble{Key: fault.Origin, Title: "The disk is nearly full", Detail: fault.Notice})
		}
	}
	return command.Answer{Data: all}, errors.Join(requestsErr, statusErr, faultsErr, tasksErr)
}

func (s Status) troubles() []trouble {
	found := []trouble{}
	for _, model := range s.FailingModels {
		found = append(found, trouble{Key: "model:" + model.Name, Title: "Model " + model.Name + " is failing", Detail: model.Problem,
			Buttons: []chat.Button{{Label: "Try it now", Data: "/trymodel " + model.Name}}})
	}
	for _, part := range s.Parts {
		if part.Problem == "" {
			continue
		}
		title := part.Name + " is down"
		if part.Name == "config" {
			title = "config.json does not load, so the old config is in force"
		}
		found = append(found, trouble{Key: "part:" + part.Name, Title: title, Detail: part.Problem})
	}
	for _, to := range s.Suspended {
		found = append(found, trouble{Key: "chat:" + to.Name, Title: "Messages for " + to.Name + " cannot be delivered", Detail: to.Problem,
			Buttons: []chat.Button{{Label: "Discard them", Data: "/outbox drop " + to.Name}}})
	}
	return found
}

// failingTasks goes by the schedule, since the fault of a task that has been removed or paused stays in the store.
func (d *Daemon) failingTasks(c command.Call, faults []store.Fault) (found []trouble, _ error) {
	answer, err := d.inbox.Run(c.Tx, c.Caller, "tasks", "")
	overview, _ := answer.Data.(schedule.Overview)
	if len(overview.Problems) > 0 {
		found = append(found, trouble{Key: schedule.FileName, Title: schedule.FileName + " has lines that cannot run", Detail: strings.Join(overview.Problems, "\n"), Scheduled: true})
	}
	for _, entry := range overview.Entries {
		i := slices.IndexFunc(faults, func(f store.Fault) bool { return strings.HasPrefix(f.Origin+"/", entry.Origin+"/") })
		active := slices.DeleteFunc(entry.Orders, func(o schedule.Order) bool { return o.Paused || o.Ended })
		if i < 0 || len(active) == 0 {
			continue
		}
		last, lastErr := c.Tx.Firings(entry.Origin, 1)
		err = errors.Join(err, lastErr)
		found = append(found, trouble{Key: entry.Origin, Title: fmt.Sprintf("“%s” is failing", entry.Label), Detail: faults[i].Notice,
			Run: cmp.Or(last...).Run, Scheduled: true, Buttons: taskButtons(active)})
	}
	return found, err
}

func taskButtons(orders []schedule.Order) (buttons []chat.Button) {
	for _, order := range orders[:min(len(orders), tasksWithButtons)] {
		which := ""
		if len(orders) > 1 {
			which = ": " + clip.Line(order.Text, 30)
		}
		buttons = append(buttons, chat.Button{Label: "Run now" + which, Data: "/tasks run " + order.ID}, chat.Button{Label: "Pause" + which, Data: "/pause " + order.ID})
	}
	return buttons
}

func (d *Daemon) tryModel(c command.Call) (command.Answer, error) {
	ctx, cancel := context.WithTimeoutCause(context.Background(), tryTimeout, fmt.Errorf("model %q did not answer within %s", c.Args, tryTimeout))
	defer cancel()
	if err := d.parts.Load().models.Try(ctx, c.Args); err != nil {
		return command.Answer{}, errors.New(d.secrets.Mask(cmp.Or(context.Cause(ctx), err).Error()))
	}
	return command.Say("Model %s answers again.", c.Args)
}
