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

// tasksWithActions is how many tasks of a batch get buttons of their own.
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
	for _, entry := range list.Entries {
		i := slices.IndexFunc(faults, func(f store.Fault) bool {
			return strings.HasPrefix(f.Origin+"/", entry.Origin+"/")
		})
		active := slices.DeleteFunc(entry.Orders, func(o schedule.Order) bool { return o.Paused || o.Ended })
		if i < 0 || len(active) == 0 {
			continue
		}
		last, lastErr := c.Tx.Firings(entry.Origin, 1)
		err = errors.Join(err, lastErr)
		found = append(found, api.Trouble{
			Key: entry.Origin, Title: fmt.Sprintf("“%s” is failing", entry.Label), Detail: faults[i].Notice,
			Run: cmp.Or(last...).Run, Scheduled: true, Actions: actionsFor(active),
		})
	}
	return found, err
}

func actionsFor(orders []schedule.Order) (actions []api.Action) {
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
