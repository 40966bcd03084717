package schedule

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/testkit/runstest"
	"github.com/vigil/vigil/pkg/llm"
)

const (
	spanish = "## Riego (cada día a las 8:00)\n- Riega el limonero\n\n## Nunca\n- Podar\n\n" +
		"## Registro\n- 1999-12-31 regado\n"
	// numbered is in every request to interpret the file, and in no other.
	numbered = "1| "
)

func planning(r request) reply {
	if !slices.Equal(r.ToolNames(), []string{"plan"}) {
		return reply{Text: "HEARTBEAT_OK"}
	}
	return reply{Delay: 10 * time.Second, Calls: []llm.Call{runstest.Call("plan", "parts", []map[string]any{
		{"first": 1, "last": 2, "kind": "task", "quote": "cada día a las 8:00", "schedule": "daily at 08:00"},
		{"first": "4", "last": "8", "kind": "context"},
	})}}
}

func TestAFileIsInterpretedOnce(t *testing.T) {
	bubble(t, spanish, planning, func(t *testing.T, h *host) {
		h.interprets = true
		h.Start()
		h.wait(time.Minute)
		h.expectCalls("", 1)
		notice := h.Expect(owner, "runs every day at 08:00")[0]
		if !strings.Contains(notice, "do not run: lines 5, 8") {
			t.Errorf("got %q", notice)
		}
		h.edit(spanish + "- 2000-01-01 08:00 regado otra vez\n")
		h.down(time.Hour)
		h.wait(day)
		h.expectCalls(numbered, 1)
		h.expectCalls("- Riega el limonero\n\n## Nunca\n- Podar", 1)
		h.say(owner, "/tasks", "every day at 08:00 (interpreted from “cada día a las 8:00”)")
		in, _ := loadInterpretation(h.Store.Reader)
		sums, err := h.Store.SpendingSince("2000-01-01")
		isForeground := func(s store.Spending) bool { return !s.Background }
		if err != nil || in.Count != 1 || slices.ContainsFunc(sums, isForeground) {
			t.Errorf("spent %+v: %v", sums, err)
		}

		h.edit(strings.Replace(spanish, "limonero", "naranjo", 1))
		h.wait(5 * time.Minute)
		h.expectCalls(numbered, 2)
		h.Expect(owner) // Nothing new to tell.

		h.Config = `"heartbeat": {"interpret": false}`
		h.down(0)
		h.Expect(owner, "Line 1: “Riego (cada día a las 8:00)” seems to state a time")
		h.expectCalls(numbered, 2)
	})
}

func TestARestartDuringTheRequestLosesNothing(t *testing.T) {
	bubble(t, spanish, planning, func(_ *testing.T, h *host) {
		h.interprets = true
		h.Start()
		h.wait(5 * time.Second)
		h.down(0)
		h.wait(time.Hour)
		h.Expect(owner, "runs every day at 08:00")
		h.expectCalls("", 2)
	})
}

func TestAnUnclearTaskWaitsForAGoodAnswer(t *testing.T) {
	var asked atomic.Int32
	script := func(r request) reply {
		if r.Asks(numbered) && asked.Add(1) < maxAnswers {
			return reply{Text: "junk"}
		}
		return planning(r)
	}
	bubble(t, spanish, script, func(_ *testing.T, h *host) {
		h.interprets = true
		h.Start()
		h.wait(time.Minute)
		h.Expect(owner, "waits until the model has read it")
		h.say(owner, "/tasks", "waits until the model has read it")
		h.down(0)
		h.wait(33 * time.Minute)
		h.expectCalls(numbered, maxAnswers-1)
		h.expectCalls("", maxAnswers-1+2) // The tasks that state no time run meanwhile.
		h.wait(5 * time.Minute)
		h.Expect(owner, "runs every day at 08:00")
	})
}

func TestAskingHasItsBounds(t *testing.T) {
	bubble(t, spanish, answer("HEARTBEAT_OK"), func(_ *testing.T, h *host) {
		h.interprets = true
		h.Start()
		h.wait(5 * time.Hour)
		h.Expect(owner, "waits until the model has read it", "so its task runs every 1d")
		h.expectCalls(numbered, maxAnswers)
		for n := range 2 * interpretationsPerDay {
			h.edit(spanish + fmt.Sprint("- Tarea ", n))
			h.wait(3 * time.Minute)
		}
		h.expectCalls(numbered, interpretationsPerDay)
		h.wait(day)
		h.expectCalls(numbered, interpretationsPerDay+maxAnswers)
	})
}

func TestInterpretingIsTriedAgainAfterAFailure(t *testing.T) {
	var healthy atomic.Bool
	script := func(r request) reply {
		if r.Asks(numbered) && !healthy.Load() {
			return reply{Err: errors.New("down")}
		}
		return planning(r)
	}
	bubble(t, spanish, script, func(_ *testing.T, h *host) {
		h.interprets = true
		h.Start()
		h.wait(10 * time.Minute)
		h.expectCalls(numbered, 2)
		h.Expect(owner, "waits until the model has read it")
		healthy.Store(true)
		h.wait(10 * time.Minute)
		h.Expect(owner, "runs every day at 08:00")
	})
}

func TestInterpretingKeepsToTheBudget(t *testing.T) {
	bubble(t, spanish, planning, func(_ *testing.T, h *host) {
		h.interprets, h.Config = true, `"budget": {"background_tokens_per_day": 0}`
		h.Start()
		h.wait(time.Hour)
		h.expectCalls("", 0)
	})
}

func TestATimeThatIsNoScheduleDoesNotDelayTheFirstRun(t *testing.T) {
	script := func(r request) reply {
		if !slices.Equal(r.ToolNames(), []string{"plan"}) {
			return reply{Text: "HEARTBEAT_OK"}
		}
		return reply{Delay: 10 * time.Second, Calls: []llm.Call{runstest.Call("plan", "parts", []map[string]any{
			{"first": 1, "last": 1, "kind": "task"}, {"first": 2, "last": 2, "kind": "task"},
		})}}
	}
	bubble(t, "- Check the disk\n- Tell me if no backup has come by noon\n", script, func(t *testing.T, h *host) {
		h.interprets = true
		h.Start()
		h.wait(time.Minute)
		if first := h.expectCalls("Check the disk", 2)[1]; !first.Asks("by noon") {
			t.Errorf("the first run lacks a task: %q", first.Prompt())
		}
	})
}
