package endpoint

import (
	"fmt"
	"strings"
	"testing"

	"github.com/vigil/vigil/internal/store"
)

func TestABranchKeepsTheExposureOfWhatVigilKnows(t *testing.T) {
	inBubble(t, "", echo, func(r *rig) {
		r.ask(talk("boats"))
		r.ask(talk("boats", "Re boats", "<context>\na document\n</context>\nships"))
		r.ask(talk("boats", "Re boats", "ships", "Re ships", "sails"))
		original := r.turnOf(talk("boats"))
		for _, c := range []struct {
			name         string
			body         object
			messages     int
			exposed      bool
			holds, lacks string
		}{
			{"edited", talk("boats", "Re boats", "rafts"), 3, false, "Re boats", "ships"},
			{"regenerated", talk("boats", "Re boats", "rafts"), 3, false, "Re boats", "Re rafts"},
			{"gone on with", talk("boats", "Re boats", "rafts", "Re rafts", "oars"), 5, false, "Re rafts", "ships"},
			{"branched again", talk("boats", "Re boats", "rafts", "Re rafts", "logs"), 5, false, "Re boats", "oars"},
			{"after a file", talk("boats", "Re boats", "ships", "Re ships", "masts"), 5, true, "a document", "sails"},
			{"altered late", talk("boats", "Re boats", "ships", "Odd", "keels"), 3, true, "Odd", "user: boats"},
			{"altered early", talk("boats", "Altered", "hulls"), 1, true, "user: boats", "Re boats"},
		} {
			r.ask(c.body)
			turn, got := r.turnOf(c.body), r.latest("")
			if turn.Address == original.Address || (turn.Exposure != "") != c.exposed ||
				len(got.Messages) != c.messages || !got.Holds(c.holds) || got.Holds(c.lacks) {
				r.t.Errorf("%s: exposed by %q, with %v", c.name, turn.Exposure, got.Messages)
			}
		}
		branch := r.turnOf(talk("boats", "Re boats", "rafts"))
		typed, err := r.Store.Typed(branch.Address, 0, "boats")
		r.equal(fmt.Sprint(strings.Join(typed, ""), err), "boats\n<nil>")
		steps, err := r.Store.Steps(original.ID)
		r.equal(fmt.Sprint(len(store.Messages(steps)), err), "2 <nil>")
		r.ownerGets()
	})
}
