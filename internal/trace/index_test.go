package trace_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/testkit/runstest"
	"github.com/vigil/vigil/pkg/chat"
)

func TestATraceIsFoundByItsRequestAndNotByTheTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := start(t, "", func(runstest.Request) runstest.Reply { return runstest.Reply{Text: "Done."} })
		// The last word is beyond the run's label, which is indexed too.
		heartbeat(t, h, chat.Address{}, "Go through every room of the house, and then the shed, and water the hibiscus")
		pass(time.Minute)
		for word, want := range map[string]int{"hibiscus": 1, time.Now().UTC().Weekday().String(): 0} {
			found, err := h.Store.EndedRoots(store.TraceFilter{Text: word}, 10)
			if err != nil || len(found) != want {
				t.Errorf("%q finds %d traces, want %d (%v)", word, len(found), want, err)
			}
		}
	})
}
