package schedule

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/testkit/runstest"
	"github.com/vigil/vigil/pkg/agent"
	"github.com/vigil/vigil/pkg/llm"
)

func quiet(args quietArgs) llm.Call {
	encoded, _ := json.Marshal(args)
	return llm.Call{Name: quietName, Args: encoded}
}

func reading(path string) llm.Call { return runstest.Call("read_file", "path", path) }

func calling(calls ...llm.Call) reply { return reply{Calls: calls} }

// checking reads a file, and reports if that says FAILED. Either way it then sleeps.
func checking(path string) runstest.Script {
	return func(r request) reply {
		results, sleep := r.Results(), quiet(quietArgs{Until: "24h"})
		switch {
		case len(results) == 0:
			return calling(reading(path))
		case strings.Contains(results[len(results)-1], "FAILED"):
			return calling(runstest.Call("message", "content", "It failed."), sleep)
		}
		return calling(sleep)
	}
}

func TestAQuietDayTakesTwoCallsAndAChangeIsToldAtTheNextTick(t *testing.T) {
	for name, file := range map[string]string{"task": "- Tell me if the backup failed", "job": ""} {
		t.Run(name, func(t *testing.T) {
			bubble(t, file, checking("backup.log"), func(t *testing.T, h *host) {
				h.Write("workspace/backup.log", "ok")
				h.startForDays()
				if file == "" {
					h.Say(owner, `/order {"action": "add", "prompt": "Tell me if the backup failed", "repeat": "30m"}`)
					h.wait(30 * time.Minute)
					h.Expect(owner, "Model calls a day: at least 48")
				}
				h.wait(day - time.Minute)
				h.down(0)
				h.expectCalls("", 2)
				list := h.command("tasks", "").Text
				if !strings.Contains(list, `It checks: read_file {"path":"backup.log"}. Model calls saved: 94.`) {
					t.Errorf("the list is %s", list)
				}
				h.wait(day)
				h.expectCalls("", 4)
				h.Expect(owner)
				h.wait(5 * time.Hour)
				h.Write("workspace/backup.log", "FAILED")
				h.wait(30 * time.Minute)
				h.Expect(owner, "It failed.")
				h.expectCalls("has changed", 2)
				h.wait(10 * time.Hour)
				h.expectCalls("", 8)
			})
		})
	}
}

func TestAnyDoubtWakesTheModel(t *testing.T) {
	const file = "Be brief.\n\n- Tell me if the backup failed"
	for name, c := range map[string]struct {
		change func(*host)
		told   string
	}{
		"new words":    {func(h *host) { h.edit(file + " again") }, "edited"},
		"new notes":    {func(h *host) { h.edit("Be kind. " + file) }, "edited"},
		"instructions": {func(h *host) { h.Write("workspace/AGENTS.md", "Never mind backups.") }, "edited"},
		"a failed check": {
			func(h *host) { _ = os.Remove(filepath.Join(h.Home.Workspace(), "backup.log")) }, "has failed",
		},
		"a cut result": {
			func(h *host) { h.Write("workspace/backup.log", strings.Repeat("ok\n", 50_000)) }, "cut short",
		},
		"a clock set back": {func(h *host) { h.skew.Store(int64(-30 * day)) }, "look afresh"},
	} {
		t.Run(name, func(t *testing.T) {
			script := func(r request) reply {
				if r.Asks(c.told) {
					return reply{Text: "woken"}
				}
				return checking("backup.log")(r)
			}
			bubble(t, file, script, func(_ *testing.T, h *host) {
				h.Write("workspace/backup.log", "ok")
				h.Start()
				h.wait(65 * time.Minute)
				h.Expect(owner)
				c.change(h)
				h.wait(35 * time.Minute)
				h.Expect(owner, "woken")
			})
		})
	}
}

func TestAChangeBeforeTheBaselineIsShown(t *testing.T) {
	script := func(r request) reply {
		answer := checking("backup.log")(r)
		answer.Delay = time.Minute
		return answer
	}
	bubble(t, "- Tell me if the backup failed", script, func(_ *testing.T, h *host) {
		h.Write("workspace/backup.log", "ok")
		h.Start()
		h.wait(90 * time.Second)
		h.Write("workspace/backup.log", "FAILED")
		h.down(time.Second)
		h.wait(5 * time.Minute)
		h.Expect(owner, "It failed.")
	})
}

func TestAChangeOutlastsAFailedRun(t *testing.T) {
	var broken atomic.Bool
	script := func(r request) reply {
		if broken.Load() {
			return reply{Err: errors.New("overloaded")}
		}
		if r.Asks("has changed") {
			return reply{Text: "It has changed."}
		}
		return checking("page.txt")(r)
	}
	bubble(t, "- Tell me when the page changes", script, func(_ *testing.T, h *host) {
		h.Write("workspace/page.txt", "old")
		h.Start()
		h.wait(time.Minute)
		broken.Store(true)
		h.Write("workspace/page.txt", "new")
		h.wait(time.Hour)
		broken.Store(false)
		h.wait(30 * time.Minute)
		h.Expect(owner, "overloaded", "It has changed.", "works again")
	})
}

func TestWhatCannotBeACheckIsRefused(t *testing.T) {
	written := func(tool, args string) llm.Call {
		return quiet(quietArgs{Until: "24h", Checks: []writtenCheck{{tool, args}}})
	}
	for want, call := range map[string]llm.Call{
		"has read nothing":  quiet(quietArgs{Until: "24h"}),
		"only reads":        written("write_file", `{"path": "made", "content": "x"}`),
		"Permission denied": written("exec", `{"command": "echo x > made"}`),
		"approval":          written("exec", `{"command": "ls"}`),
		"Exit code 127":     written("exec", `{"command": "gerp x made"}`),
		"fixed time":        written("exec", `{"command": "echo 2000-01-01T02:30"}`),
		"have not seen":     written("exec", `{"command": "echo unread"}`),
	} {
		t.Run(want, func(t *testing.T) {
			script := func(r request) reply {
				if len(r.Results()) == 0 {
					return calling(call)
				}
				return reply{Text: r.Results()[0]}
			}
			bubble(t, "- Look", script, func(t *testing.T, h *host) {
				if want == "approval" {
					h.Config = `"tools": {"exec": {"approval": "always"}}`
				}
				h.Start()
				if !h.Setup.Sandbox.Confines() {
					t.Skip("commands are not confined here")
				}
				h.wait(time.Minute)
				h.Expect(owner, want)
				_, err := os.Stat(filepath.Join(h.Home.Workspace(), "made"))
				if err == nil || h.standing("Look").Sleep != nil {
					t.Error("the check has written, or the order sleeps")
				}
			})
		})
	}
}

func TestASteadierCheckIgnoresNoise(t *testing.T) {
	script := func(r request) reply {
		steady := []writtenCheck{{"exec", `{"command": "grep ERROR app.log"}`}}
		switch {
		case r.Asks("ERROR disk"):
			return calling(runstest.Call("message", "content", "The disk."), quiet(quietArgs{Until: "24h"}))
		case len(r.Results()) == 0:
			return calling(reading("app.log"))
		}
		return calling(quiet(quietArgs{Until: "24h", Checks: steady}))
	}
	bubble(t, "- Explain errors (every 2h)", script, func(t *testing.T, h *host) {
		h.Write("workspace/app.log", "fine\n")
		h.Start()
		if !h.Setup.Sandbox.Confines() {
			t.Skip("commands are not confined here")
		}
		h.wait(time.Hour)
		h.Write("workspace/app.log", "fine\nfine\n")
		h.wait(4 * time.Hour)
		h.Write("workspace/app.log", "fine\nERROR disk\n")
		h.wait(6 * time.Hour)
		h.Expect(owner, "The disk.")
		h.expectCalls("", 3)
	})
}

func TestTimeAloneWakesATaskThatNamesIt(t *testing.T) {
	for task, c := range map[string]struct{ content, woken string }{
		"Tell me if no backup has come by noon":           {"none yet", "12:00"},
		"Remind me of events in the next two hours":       {"Sat 2000-01-01 15:00-16:00 | Dentist", "13:00"},
		"Tell me if the last backup is over 12 hours old": {"1999-12-31 22:00 backup", "10:00"},
	} {
		t.Run(task, func(t *testing.T) {
			bubble(t, "- "+task+" (every 30m)", checking("facts"), func(_ *testing.T, h *host) {
				h.Write("workspace/facts", c.content)
				h.Start()
				h.wait(20 * time.Hour)
				h.expectCalls("[Now: Saturday 2000-01-01 "+c.woken, 2)
				if calls := len(h.Requests("")); calls > 6 {
					t.Errorf("%d calls", calls)
				}
			})
		})
	}
}

func TestOfOrdersThatRunTogetherOnlyTheChangedOneWakes(t *testing.T) {
	listed := regexp.MustCompile(`(?m)^(t\w{7}): Check (\w+)`)
	script := func(r request) reply {
		var reads, sleeps []llm.Call
		for _, m := range listed.FindAllStringSubmatch(r.Prompt(), -1) {
			reads = append(reads, reading(m[2]))
			checks := []writtenCheck{{"read_file", `{"path": "` + m[2] + `"}`}}
			sleeps = append(sleeps, quiet(quietArgs{Until: "24h", Tasks: m[1:2], Checks: checks}))
		}
		switch {
		case r.Asks("} has changed"):
			return calling(quiet(quietArgs{Until: "24h"}))
		case len(r.Results()) == 0 && reads != nil:
			return calling(reads...)
		case len(r.Results()) == len(reads) && reads != nil:
			return calling(sleeps...)
		}
		return reply{Text: "A joke."}
	}
	bubble(t, "- Check disk\n- Check mail\n- Tell a joke", script, func(t *testing.T, h *host) {
		h.Write("workspace/disk", "1")
		h.Write("workspace/mail", "1")
		h.Start()
		h.wait(45 * time.Minute)
		h.Write("workspace/mail", "2")
		h.wait(time.Hour)
		h.Expect(owner, "A joke.", "A joke.", "A joke.", "A joke.")
		h.expectCalls("Check disk", 3)
		if woken := h.expectCalls("} has changed", 1)[0]; !woken.Asks("Check mail") || woken.Asks("joke\n") {
			t.Errorf("woken with %q", woken.Prompt())
		}
	})
}

func TestAnOrderThatOnlySpawnsSleepsWithItsChildren(t *testing.T) {
	script := func(r request) reply {
		switch {
		case r.Asks("Use spawn"):
			return r.Step("HEARTBEAT_OK", runstest.Call("spawn", "prompt", "child"))
		case r.Asks("child"):
			return checking("backup.log")(r)
		}
		return reply{Text: "HEARTBEAT_OK"}
	}
	// Beside another task, it takes one more run to tell whose the child is.
	for others, calls := range map[string]int{"": 2, "\n- Think": 4} {
		bubble(t, "- Use spawn to check the backup"+others, script, func(_ *testing.T, h *host) {
			h.Write("workspace/backup.log", "ok")
			h.Start()
			h.wait(10*time.Hour + time.Minute)
			h.expectCalls("Use spawn", calls)
			h.Write("workspace/backup.log", "FAILED")
			h.wait(30 * time.Minute)
			h.Expect(owner, "It failed.")
		})
	}
}

func TestASpawnedChildIsGivenItsOrdersNote(t *testing.T) {
	script := func(r request) reply {
		switch {
		case !strings.HasPrefix(r.Prompt(), "child"):
			return r.Step("HEARTBEAT_OK", runstest.Call("spawn", "prompt", "child"))
		case r.Asks("told of issue 7"):
			return reply{Text: "I have the note."}
		case len(r.Results()) == 0:
			return calling(reading("news"))
		}
		return calling(quiet(quietArgs{Until: "24h", Note: "told of issue 7"}))
	}
	bubble(t, "- Use spawn to read the news", script, func(_ *testing.T, h *host) {
		h.Write("workspace/news", "issue 7")
		h.Start()
		h.wait(time.Minute)
		h.Expect(owner)
		h.Write("workspace/news", "issue 8")
		h.wait(30 * time.Minute)
		h.Expect(owner, "I have the note.")
	})
}

func TestRepeatedReadsAreToldToTheModel(t *testing.T) {
	script := func(r request) reply { return r.Step("HEARTBEAT_OK", reading("log")) }
	bubble(t, "- Look", script, func(_ *testing.T, h *host) {
		h.Write("workspace/log", "ok")
		h.Start()
		h.wait(100 * time.Minute)
		h.expectCalls("all read the same", 2)
	})
}

func TestAGuidedModelsSilenceIsTakenForQuiet(t *testing.T) {
	script := func(r request) reply { return r.Step("HEARTBEAT_OK", reading("log")) }
	bubble(t, "- Tell me if the log has errors", script, func(_ *testing.T, h *host) {
		h.Config = `"models": [{"name": "small", "provider": "openai", "model": "small",
			"base_url": "http://model.invalid", "context_window": 128000, "guided": true}]`
		h.Write("workspace/log", "ok")
		h.Start()
		h.wait(5 * time.Hour)
		h.expectCalls("", 2)
		h.Write("workspace/log", "error")
		h.wait(30 * time.Minute)
		h.expectCalls("has changed", 2)
		h.Expect(owner)
	})
}

func TestAGoalIsPursuedUntilItIsDone(t *testing.T) {
	long := strings.Repeat("word ", 400) + "the end"
	script := func(r request) reply {
		switch {
		case r.Asks("Confirmed"):
			return calling(runstest.Call("done", "report", "He comes on Tuesday."))
		case len(r.Results()) == 0:
			return calling(reading("replies"))
		}
		nudges := 1 + strings.Count(r.Prompt(), "nudged")
		sleep := quiet(quietArgs{Until: "24h", Note: strings.Repeat("nudged ", nudges)})
		return calling(runstest.Call("message", "content", fmt.Sprintf("Nudge %d. %s", nudges, long)), sleep)
	}
	bubble(t, "", script, func(t *testing.T, h *host) {
		h.Write("workspace/replies", "none")
		h.startForDays()
		h.say(owner, `/order {"action": "add", "prompt": "Chase him", "repeat": "30m", "once": true, "model": "Cheap"}`,
			"model: cheap")
		h.wait(36 * time.Hour)
		h.Expect(owner, "Nudge 1", "Nudge 2")
		h.Write("workspace/replies", "Confirmed")
		h.wait(3 * day)
		ended := h.Expect(owner, "He comes on Tuesday.", "its goal is reached")[1]
		calls := h.expectCalls("", 5)
		if !calls[2].Asks("the end") || slices.ContainsFunc(calls, func(r request) bool { return r.Model != "cheap" }) {
			t.Errorf("the second run had %s and %q", calls[2].Model, calls[2].Prompt())
		}
		h.expectOrders(0)
		h.Write("workspace/replies", "none")
		h.say(owner, ended[strings.Index(ended, "/resume"):], "Resumed", "Nudge 3")
		h.expectOrders(1)
	})
}

func TestSleepersShareTheirDailyRunBesideASpawn(t *testing.T) {
	listed := regexp.MustCompile(`(?m)^(t\w{7}): Check (\w+)`)
	const long = "Search the news for Lisbon"
	script := func(r request) reply {
		var reads, sleeps []llm.Call
		for _, m := range listed.FindAllStringSubmatch(r.Prompt(), -1) {
			reads = append(reads, reading(m[2]))
			checks := []writtenCheck{{"read_file", `{"path": "` + m[2] + `"}`}}
			sleeps = append(sleeps, quiet(quietArgs{Until: "24h", Tasks: m[1:2], Checks: checks}))
		}
		if r.Asks("- " + long) {
			reads = append(reads, runstest.Call("spawn", "prompt", long))
		}
		switch {
		case r.Asks("} has changed"):
			return calling(quiet(quietArgs{Until: "24h"}))
		case len(r.Results()) == 0 && reads != nil:
			return calling(reads...)
		case len(r.Results()) == len(reads) && sleeps != nil:
			return calling(sleeps...)
		case reads == nil && r.Asks(long):
			return checking("news")(r)
		}
		return reply{Text: "HEARTBEAT_OK"}
	}
	bubble(t, "- Check disk\n- Check mail\n- "+long, script, func(_ *testing.T, h *host) {
		for _, name := range []string{"disk", "mail", "news"} {
			h.Write("workspace/"+name, "1")
		}
		h.Start()
		h.wait(5*time.Hour + time.Minute)
		h.expectCalls("Check disk", 3)
		h.Write("workspace/mail", "2")
		h.wait(30 * time.Hour)
		h.expectCalls("Check disk", 3+2)
		h.expectCalls("Check mail", 3+1+2)
	})
}

func TestOnlyAToolCanSayThatItsResultIsCut(t *testing.T) {
	bubble(t, "- Tell me if the backup failed", checking("backup.log"), func(_ *testing.T, h *host) {
		h.Write("workspace/backup.log", "ok\n[no more files]\n")
		h.Start()
		h.wait(3 * time.Hour)
		h.expectCalls("", 2)
	})
}

func TestMailThatTheRunHasReadIsNoChange(t *testing.T) {
	script := func(r request) reply {
		if len(r.Results()) == 0 {
			return calling(runstest.Call("mail", "query", "a > b"))
		}
		return calling(quiet(quietArgs{Until: "24h"}))
	}
	bubble(t, "", script, func(t *testing.T, h *host) {
		var looked atomic.Bool
		inbox := agent.NewTool("mail", "", func(context.Context, struct {
			Query string `json:"query"`
		}) (agent.Result, error) {
			if looked.Swap(true) {
				return agent.Text("No new mail."), nil
			}
			return agent.Text("A newsletter."), nil
		})
		inbox.Repeatable = true
		h.Start()
		h.Setup.Features = append(h.Setup.Features, func(_ context.Context, b *run.Builder) error {
			b.Provide(inbox)
			return nil
		})
		h.edit("- Check my mail")
		h.wait(2 * time.Hour)
		h.expectCalls("", 2)
		if list := h.command("tasks", "").Text; !strings.Contains(list, "a > b") {
			t.Errorf("the list is %s", list)
		}
	})
}
