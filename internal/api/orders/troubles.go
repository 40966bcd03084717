package orders

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/api"
	"github.com/vigil/vigil/internal/schedule"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/clip"
)

// tasksWithActions is how many tasks that fail together get buttons of their own.
const tasksWithActions = 3

// Failing returns the troubles of standing orders. It goes by the schedule,
// since the fault of a task that has been removed or paused stays in the store.
func Failing(scheduler *schedule.Scheduler, c api.Call, faults []store.Fault) (found []api.Trouble, _ error) {
	list, err := scheduler.List(schedule.Call(c))
	if len(list.Problems) > 0 {
		found = append(found, api.Trouble{
			Key: schedule.FileName, Title: schedule.FileName + " has lines that cannot run",
			Detail: strings.Join(list.Problems, "\n"), Scheduled: true,
		})
	}
	named := map[string]bool{}
	for _, fault := range faults {
		isUnder := func(origin string) bool { return strings.HasPrefix(fault.Origin+"/", origin+"/") }
		var failing []schedule.Summary
		for _, entry := range list.Entries {
			for _, o := range entry.Orders {
				if !o.Paused && !o.Ended && !named[o.ID] && slices.ContainsFunc(o.Origins, isUnder) {
					failing, named[o.ID] = append(failing, o), true
				}
			}
		}
		if len(failing) == 0 {
			continue
		}
		origin, label := failing[0].Origins[0], clip.Line(failing[0].Text, 60)
		if len(failing) > 1 {
			label = fmt.Sprintf("%d tasks: %s", len(failing), label)
		}
		last, lastErr := c.Tx.Firings(origin, 1)
		err = errors.Join(err, lastErr)
		found = append(found, api.Trouble{
			Key: origin, Title: fmt.Sprintf("“%s” is failing", label), Detail: fault.Notice,
			Run: cmp.Or(last...).Run, Scheduled: true, Actions: actionsFor(failing),
		})
	}
	return found, err
}

func actionsFor(orders []schedule.Summary) (actions []api.Action) {
	for _, order := range orders[:min(len(orders), tasksWithActions)] {
		which := ""
		if len(orders) > 1 {
			which = ": " + clip.Line(order.Text, 30)
		}
		actions = append(actions,
			api.Action{Label: "Run now" + which, Request: Perform.With(schedule.Request{Action: "run", ID: order.ID})},
			api.Action{Label: "Pause" + which, Request: Perform.With(schedule.Request{Action: "pause", ID: order.ID})})
	}
	return actions
}
