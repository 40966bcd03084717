package orders

import (
	"crypto/sha256"
	"fmt"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/api"
	"github.com/vigil/vigil/internal/schedule"
	"github.com/vigil/vigil/pkg/chat"
)

// PerformOnPage is Perform for the page. A press that comes again is answered again, and not carried out.
var PerformOnPage = api.Declare[Press, schedule.Answer]("order-on-page", api.PrivateOwner, api.Writes, nil)

// Press is a request from a button or a form.
type Press struct {
	// Key stays the same for as long as the page shows the same state.
	Key string `json:"key"`
	schedule.Request
}

// performOnce keeps a press among the keys that the store has seen, in the commit that carries it out.
// In place of a run it notes the outcome, which is all that a repeat is told.
func performOnce(scheduler *schedule.Scheduler, c api.Call, press Press) (schedule.Answer, error) {
	if press.Key == "" {
		return perform(scheduler, c, press.Request)
	}
	key := fmt.Sprintf("order-press:%x", sha256.Sum256(PerformOnPage.With(press).Args))
	first, err := c.Tx.MarkSeen(key)
	if err != nil {
		return schedule.Answer{}, err
	}
	if !first {
		outcome, err := c.Tx.SeenRun(key)
		return schedule.Answer{Outcome: outcome}, err
	}
	answer, err := perform(scheduler, c, press.Request)
	if err != nil {
		return answer, err // The key is undone with the rest.
	}
	return answer, c.Tx.SetSeenRun(key, answer.Outcome)
}

func perform(scheduler *schedule.Scheduler, c api.Call, r schedule.Request) (_ schedule.Answer, err error) {
	if r.Action == "add" {
		if c.Caller, err = reachableOwner(c); err != nil {
			return schedule.Answer{}, err
		}
	}
	return scheduler.Perform(schedule.Call(c), r)
}

// reachableOwner is whom a new order is for: the owner in their bot's chat, or with no bot, in the page's.
// The page itself calls as the terminal, where a reminder would not be seen.
func reachableOwner(c api.Call) (access.Identity, error) {
	owner, err := access.OwnerChat(c.Config, c.Tx.Reader)
	if err != nil {
		return access.Identity{}, err
	}
	if owner.IsLocal() {
		owner = chat.Web
	}
	return access.Of(c.Config, c.Tx.Reader, owner, owner, false)
}
