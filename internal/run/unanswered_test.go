package run_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/pkg/chat"
	"github.com/vigil/vigil/pkg/llm"
)

func slowly(request) reply { return reply{Text: "done", Delay: time.Minute} }

func TestSteeringIsLimitedAndAFullQueueStillPassesOn(t *testing.T) {
	bubble(t, "", slowly, func(t *testing.T, h *host) {
		h.tell("first")
		turns, _ := h.Store.OpenTurns(owner)
		h.Say(guest, "hello")
		for range 201 {
			h.Say(owner, "/steer "+turns[0].ID+" faster")
		}
		pass(time.Second)
		if got := h.Chat.Take(owner); !strings.Contains(got[len(got)-1], "200 messages are waiting") {
			t.Errorf("the last steer got %q", got[len(got)-1])
		}
		pass(time.Hour)
		h.Expect(owner, "done", "done")
	})
}

func TestTurnThatSomebodyElseStopsIsReported(t *testing.T) {
	bubble(t, "", slowly, func(_ *testing.T, h *host) {
		h.Say(guest, "hello")
		h.tell("hello")
		h.tell("/stop all")
		pass(time.Hour)
		h.Expect(owner, "Stopped 2 runs")
		h.Expect(guest, "stopped before I could answer")
	})
}

func TestTurnThatSpawnsAndSaysNothingDoesNotAskForARepeat(t *testing.T) {
	bubble(t, "", func(r request) reply {
		if r.Asks("child") {
			return slowly(r)
		}
		return r.Step("", spawn("child"))
	}, func(_ *testing.T, h *host) {
		h.tell("go")
		pass(time.Hour)
		h.Expect(owner, "in the background", "done")
	})
}

func TestFailuresOverBudgetHideNoOther(t *testing.T) {
	calls := []llm.Call{spawn("broken")}
	for i := range 3 {
		calls = append(calls, spawn(fmt.Sprint("costly ", i)))
	}
	bubble(t, `"budget": {"background_tokens_per_day": 100000}`, delegating(func(r request) reply {
		if r.Asks("broken") {
			return reply{Err: errors.New("it broke"), Delay: time.Minute}
		}
		return reply{
			Calls: []llm.Call{call("list_dir", "path", ".")},
			Usage: llm.Usage{Input: 100000},
			Delay: 10 * time.Second,
		}
	}, calls...), func(_ *testing.T, h *host) {
		h.tell("go")
		pass(time.Hour)
		h.Expect(owner, "started", "budget", "it broke")
	})
}

func TestLateMessageKeepsItsPlaceAmongItsSenders(t *testing.T) {
	bubble(t, "", slowly, func(t *testing.T, h *host) {
		for i, from := range []string{"1001", "1001", "1002", "1001"} {
			h.Receive(chat.Incoming{
				Address: chat.Address{Channel: "telegram", Chat: "-200"},
				Group:   true,
				From:    chat.User{ID: from},
				Text:    fmt.Sprint("note ", i),
			})
			pass(time.Second)
		}
		pass(time.Hour)
		if got := h.last(t, "note 3").Prompt(); !strings.HasPrefix(got, "1001: note 1\n\n1001: note 3") {
			t.Errorf("the model got %q", got)
		}
	})
}
