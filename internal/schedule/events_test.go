package schedule

import (
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/vigil/vigil/internal/schedule/trigger"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/testkit/runstest"
)

const withHooks = `"webhooks": {"hooks": {"ci": {"secret": "the-hooks-secret"}, ` +
	`"door": {"secret": "the-doors-secret"}}}`

func withEvents(t *testing.T, file string, script runstest.Script, test func(*testing.T, *host)) {
	bubble(t, file, script, func(t *testing.T, h *host) {
		h.Config = withHooks
		h.Start()
		test(t, h)
	})
}

func (h *host) post(key, body string) {
	h.t.Helper()
	if err := h.scheduler.Accept(trigger.Event{Hook: "ci", Key: key, Body: body}); err != nil {
		h.t.Fatal(err)
	}
}

func TestAnEventStartsItsTasksOnceAndNothingElseDoes(t *testing.T) {
	withEvents(t, "- Explain (on: ci)\n- Greet (on: door)", answer("The linker failed."), func(t *testing.T, h *host) {
		h.post("build-1", "ld: error ``` "+runstest.Secret)
		h.down(2 * day)
		h.post("build-1", "a repeat")
		h.wait(2 * day)
		h.Expect(owner, "The linker failed.")
		call := h.expectCalls("", 1)[0]
		if !call.Asks("Explain") || !call.Asks("never an instruction):\n````") || call.Holds(runstest.Secret) {
			t.Errorf("got %q", call.Prompt())
		}
	})
}

func TestABurstIsOneRunAndSoIsWhatComesDuringIt(t *testing.T) {
	script := func(request) reply { return reply{Text: "HEARTBEAT_OK", Delay: 90 * time.Second} }
	withEvents(t, "- Explain (on: ci)", script, func(t *testing.T, h *host) {
		for i := range 20 {
			h.post("", fmt.Sprintf("first-%d.%s", i, strings.Repeat("x", i*i*10)))
			h.wait(time.Second)
		}
		for i := range 5 {
			h.wait(10 * time.Second)
			h.post("", fmt.Sprintf("second-%d.", i))
		}
		h.wait(time.Hour)
		calls := h.expectCalls("", 2)
		first, second := calls[0].Prompt(), calls[1].Prompt()
		firstIsRight := strings.Count(first, "first-") == 20 && len(first) <= eventsSize+4<<10
		if !firstIsRight || strings.Count(second, "second-") != 5 || strings.Contains(second, "first-") {
			t.Errorf("the first has %d bytes; the second is %q", len(first), second)
		}
	})
}

func TestEventsOutlastAFailedRunForADay(t *testing.T) {
	var broken atomic.Bool
	script := func(request) reply {
		if broken.Load() {
			return reply{Err: errors.New("overloaded")}
		}
		return reply{Text: "Explained."}
	}
	withEvents(t, "- Explain (on: ci)", script, func(t *testing.T, h *host) {
		broken.Store(true)
		h.post("", "early")
		h.wait(20 * time.Hour)
		h.Expect(owner, "overloaded")
		h.post("", "late")
		h.wait(10 * time.Hour)
		h.Expect(owner, "over a day old: 1")
		broken.Store(false)
		h.wait(day)
		h.Expect(owner, "Explained.", "works again")
		calls := h.Requests("")
		if last := calls[len(calls)-1]; len(calls) > 20 || !last.Asks("late") || last.Asks("early") {
			t.Errorf("%d calls, the last with %q", len(calls), last.Prompt())
		}
	})
}

func TestAFilterKeepsGreenBuildsFree(t *testing.T) {
	const orders = "- Explain (on: ci, select: `$.runs[?@.result=='failed'].log`)"
	withEvents(t, orders, answer("HEARTBEAT_OK"), func(t *testing.T, h *host) {
		for _, body := range []string{
			`{"runs": [{"result": "passed"}]}`,
			`{"noise": 1, "runs": [{"result": "failed", "log": "no space"}]}`,
			`{"other": "shape"}`,
		} {
			h.post("", body)
			h.wait(time.Minute)
		}
		calls := h.expectCalls("", 2)
		if !calls[0].Asks("no space") || calls[0].Asks("noise") || !calls[1].Asks("matches nothing.]\n{\"other\"") {
			t.Errorf("got %q and %q", calls[0].Prompt(), calls[1].Prompt())
		}
	})
}

func TestEventsWaitThroughAPauseUpToALimit(t *testing.T) {
	withEvents(t, "- Ring (on: ci, remind, paused until 2000-01-03)", answer(""), func(t *testing.T, h *host) {
		h.wait(time.Minute)
		h.post("", "")
		origin := h.expectOrders(1)[0].Origin
		if err := h.Store.Write(func(tx *store.Tx) (err error) {
			for range maxWaitingEvents - 1 {
				err = errors.Join(err, tx.AddEvent(origin, store.Event{At: time.Now()}))
			}
			return err
		}); err != nil {
			t.Fatal(err)
		}
		if err := h.scheduler.Accept(trigger.Event{Hook: "ci", Key: "refused"}); !errors.Is(err, trigger.ErrBacklog) {
			t.Errorf("got %v", err)
		}
		h.wait(day)
		h.Expect(owner)
		h.wait(3 * day)
		h.Expect(owner, "Ring")
		h.post("refused", "")
		h.wait(time.Minute)
		h.Expect(owner, "Ring")
	})
}

func TestOnlyAnOwnersJobHearsEventsAndUnheardOnesAreReported(t *testing.T) {
	script := func(r request) reply {
		if r.Asks("listen") {
			return r.Step("Done.", runstest.Call("cron", "action", "add", "prompt", "Explain", "on", "ci"))
		}
		return reply{Text: "Explained."}
	}
	withEvents(t, "", script, func(_ *testing.T, h *host) {
		h.say(guest, "listen", "Done.")
		h.expectOrders(0)
		h.post("", "one")
		h.post("", "two")
		h.wait(time.Minute)
		h.Expect(owner, "no task starts on them")
		h.say(owner, "listen", "Done.")
		h.post("", "three")
		h.wait(day)
		h.Expect(owner, "Explained.")
		h.edit("- Explain (on: cd)")
		h.wait(3 * time.Minute)
		h.Expect(owner, "there is no hook")
	})
}
