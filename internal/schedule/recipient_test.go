package schedule

import (
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/internal/testkit/runstest"
)

const namedPeople = `"people": [{"name": "Pat", "user": "telegram:1001"}, {"name": "Anna", "user": "telegram:1002"`

func TestAReminderGoesToAnotherPersonUnderItsSendersName(t *testing.T) {
	bubble(t, "", obedient, func(_ *testing.T, h *host) {
		pat, anna := runstest.Owner, runstest.Guest
		h.Config = namedPeople + `}]`
		h.Start()
		h.say(pat, `{"action": "add", "message": "Bins", "at": "1h", "to": "anna"}`, "for Anna")
		h.say(pat, `{"action": "add", "message": "Bins", "at": "2h", "to": "me"}`, "Scheduled")
		h.say(pat, `{"action": "add", "message": "Bins", "at": "1h", "to": "Carl"}`, "nobody who is let in")
		h.say(pat, `{"action": "add", "prompt": "Read my mail", "at": "1h", "to": "Anna"}`, "goes with a plain")
		h.say(anna, `{"action": "add", "message": "Bins", "at": "1h", "to": "Pat"}`, "may not message")
		h.say(anna, `{"action": "list"}`, "no jobs")
		h.expectOrders(2)
		h.down(time.Minute)
		h.wait(time.Hour)
		h.Expect(anna, "From Pat:\n\nBins")
		h.Expect(pat)
		h.wait(time.Hour)
		h.Expect(pat, "Bins")
	})
}

func TestAReminderStopsWhenItsSenderLosesTheRight(t *testing.T) {
	bubble(t, "", obedient, func(_ *testing.T, h *host) {
		pat, anna := runstest.Owner, runstest.Guest
		h.Config = namedPeople + `, "may_message": ["owners"]}]`
		h.Start()
		added := h.say(anna, `{"action": "add", "message": "Call me", "repeat": "every 1h", "to": "Pat"}`, "for Pat")[0]
		h.say(pat, "/tasks change "+added[strings.LastIndex(added, " ")+1:]+" message I owe Pat a cake",
			"somebody else's name")
		h.wait(time.Hour + time.Minute)
		h.Expect(pat, "From Anna")
		h.Config = namedPeople + `}]`
		h.down(time.Minute)
		h.wait(3 * time.Hour)
		h.Expect(anna, "was not sent")
		h.Expect(pat)
	})
}
