package orders

import (
	"slices"
	"sync"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/api"
	"github.com/vigil/vigil/internal/schedule"
	"github.com/vigil/vigil/pkg/chat"
)

// pressesKept is far more than a person makes between a press and its repeat.
const pressesKept = 64

// PerformOnPage is Perform for the page. A press that comes again is answered again, and not carried out.
var PerformOnPage = api.Declare[Press, schedule.Answer]("order-on-page", api.PrivateOwner, api.Writes, nil)

// Press is a request from a button or a form.
type Press struct {
	// Key stays the same for as long as the page shows the same state.
	Key string `json:"key"`
	schedule.Request
}

type answeredPress struct {
	Press
	answer schedule.Answer
}

// presses remembers the latest that were carried out.
type presses struct {
	scheduler *schedule.Scheduler
	mu        sync.Mutex
	latest    []answeredPress
}

func (p *presses) perform(c api.Call, press Press) (_ schedule.Answer, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if i := slices.IndexFunc(p.latest, func(old answeredPress) bool { return old.Press == press }); i >= 0 {
		return p.latest[i].answer, nil
	}
	if press.Action == "add" {
		if c.Caller, err = reachableOwner(c); err != nil {
			return schedule.Answer{}, err
		}
	}
	answer, err := p.scheduler.Perform(schedule.Call(c), press.Request)
	if err == nil && press.Key != "" {
		p.latest = append(p.latest[max(0, len(p.latest)+1-pressesKept):], answeredPress{press, answer})
	}
	return answer, err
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
