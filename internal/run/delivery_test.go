package run_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/vigil/vigil/internal/testkit/runstest"
	"github.com/vigil/vigil/pkg/llm"
)

// replies gives one for each step since the latest user message, and then stays with the last.
func replies(all ...reply) runstest.Script {
	return func(r request) reply {
		step := 0
		for _, m := range slices.Backward(r.Messages) {
			if m.Role == llm.User {
				break
			}
			if m.Role == llm.Assistant {
				step++
			}
		}
		return all[min(step, len(all)-1)]
	}
}

// busy does something new in each step, and answers only when it must.
func busy(answer string) runstest.Script {
	return func(r request) reply {
		if r.NoToolUse {
			return reply{Text: answer}
		}
		return reply{Calls: []llm.Call{call("write_file", "path", fmt.Sprint(len(r.Results())), "content", "x")}}
	}
}

func TestATurnSaysEverythingOnce(t *testing.T) {
	const beans, ferry = "Soak the beans for nine hours, then simmer them.", "The ferry leaves at six."
	const overdrawn = "Checking account is overdrawn by 300 euros."
	list, message := []llm.Call{call("list_dir", "path", ".")}, call("message", "content", ferry)
	for name, tc := range map[string]struct {
		script runstest.Script
		want   []string
	}{
		"an answer beside a call": {
			replies(reply{Text: beans, Calls: list}, reply{Text: "Reminder set."}),
			[]string{beans, "Reminder set."},
		},
		"news that begins like a preamble": {
			replies(reply{Text: overdrawn, Calls: list}, reply{Text: ferry}),
			[]string{overdrawn, ferry},
		},
		"a remark at every step": {
			replies(reply{Text: "Let me look.", Calls: list}, reply{Text: overdrawn, Calls: list},
				reply{Text: "One moment.", Calls: list}, reply{Text: ferry}),
			[]string{"Let me look.", overdrawn + "\n\nOne moment.\n\n" + ferry},
		},
		"said again": {replies(reply{Text: beans, Calls: list}, reply{Text: beans}), []string{beans}},
		"said again with more": {
			replies(reply{Text: beans, Calls: list}, reply{Text: beans + " " + ferry}),
			[]string{beans, ferry},
		},
		"and then nothing":       {replies(reply{Text: beans, Calls: list}, reply{}), []string{beans}},
		"and then a token":       {replies(reply{Text: beans, Calls: list}, reply{Text: "NO_REPLY"}), []string{beans}},
		"a message and the same": {replies(reply{Calls: []llm.Call{message}}, reply{Text: ferry}), []string{ferry}},
		"in every possible way": {
			replies(reply{Text: ferry, Calls: []llm.Call{message, message}}, reply{Calls: []llm.Call{message}},
				reply{Text: ferry}),
			[]string{ferry},
		},
		"two messages in a step": {replies(reply{Calls: []llm.Call{message, message}}, reply{}), []string{ferry}},
		"a message that failed": {
			replies(reply{
				Calls: []llm.Call{call("message", "content", ferry, "files", `["missing"]`)},
			}, reply{Text: ferry}),
			[]string{ferry},
		},
	} {
		bubble(t, "", tc.script, func(t *testing.T, h *host) {
			for range 2 { // Whoever asks again is answered again.
				h.tell("hi")
				pass(time.Minute)
				if got := h.Chat.Take(owner); !slices.Equal(got, tc.want) {
					t.Errorf("%s: got %q, want %q", name, got, tc.want)
				}
			}
		})
	}
}

func TestAnAsideIsSentAtOnceAndSurvivesARestart(t *testing.T) {
	const aside = "The kettle takes about four minutes."
	bubble(t, "", replies(reply{Text: aside, Calls: []llm.Call{call("exec", "command", "boil")}},
		reply{Text: aside + " Boiled."}), func(t *testing.T, h *host) {
		h.tell("tea")
		h.Expect(owner, aside)
		h.Restart()
		pass(time.Minute)
		if got := h.Chat.Take(owner); !slices.Equal(got, []string{"Boiled."}) {
			t.Errorf("got %q", got)
		}
	})
}

func TestAModelThatAlwaysSpawnsIsStopped(t *testing.T) {
	bubble(t, "", func(request) reply {
		return reply{Calls: []llm.Call{spawn("the same")}}
	}, func(t *testing.T, h *host) {
		h.tell("go")
		pass(time.Hour)
		if n := len(h.Requests("")); n > 30 {
			t.Errorf("%d requests", n)
		} else {
			t.Log(n, "requests")
		}
	})
}
