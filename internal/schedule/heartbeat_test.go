package schedule

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/testkit/runstest"
	"github.com/vigil/vigil/pkg/chat"
	"github.com/vigil/vigil/pkg/llm"
	"github.com/vigil/vigil/workspace"
)

const withResearcher = `"agents": {"entries": [{"id": "main"}, ` +
	`{"id": "researcher", "model": "cheap", "tools": ["read_file", "message"]}]}`

func TestAnUntouchedInstallCostsNothing(t *testing.T) {
	bubble(t, "", answer("noise"), func(t *testing.T, h *host) {
		err := errors.Join(os.Remove(filepath.Join(h.Home.Workspace(), FileName)), workspace.Create(h.Home.Workspace()))
		if err != nil {
			t.Fatal(err)
		}
		h.Start()
		h.wait(2 * time.Hour)
		h.expectCalls("", 0)
		h.Expect(owner)
	})
}

func TestIdleTicksWriteNothing(t *testing.T) {
	bubble(t, "- Digest (daily at 11:00)\n- Bad (every 5)", answer("all well"), func(t *testing.T, h *host) {
		state := func() (all []byte) {
			logs, _ := filepath.Glob(filepath.Join(h.Home.State(), "*-wal"))
			all, err := os.ReadFile(logs[0])
			if err != nil {
				t.Fatal(err)
			}
			return all
		}
		h.Start()
		h.wait(time.Hour)
		before := state()
		h.wait(9 * time.Hour)
		if !slices.Equal(before, state()) {
			t.Error("the store was written to")
		}
		h.wait(time.Hour - time.Second)
		h.Expect(owner, "Line 2")
		h.wait(time.Second)
		h.expectCalls("Digest", 1)
		h.wait(13 * time.Hour)
		h.Expect(owner, "all well")
	})
}

func TestRunsSeeReportsButNoHistory(t *testing.T) {
	script := func(r request) reply { return r.Step("disk is full", runstest.Call("read_file", "path", "big.txt")) }
	bubble(t, "Be short.\n\n- Check the disk", script, func(t *testing.T, h *host) {
		h.Write("workspace/big.txt", strings.Repeat("words\n", 800))
		h.Start()
		h.wait(10 * time.Hour)
		calls := h.expectCalls("Check the disk", 42)
		first, last := calls[0], calls[40]
		hasGrown := last.EstimateTokens() > first.EstimateTokens()+100
		if !first.Asks("Be short.") || first.Asks("disk is full") || !last.Asks("disk is full") || hasGrown {
			t.Errorf("first: %q\nlast: %q", first.Prompt(), last.Prompt())
		}
	})
}

func TestALoopingRunStopsAndStaysOutOfTheChat(t *testing.T) {
	script := func(r request) reply {
		if strings.HasPrefix(r.Prompt(), "- Tidy") {
			return reply{Calls: []llm.Call{runstest.Call("list_dir", "path", ".")}}
		}
		return reply{Text: "hello"}
	}
	bubble(t, "- Tidy (daily at 1:00)", script, func(t *testing.T, h *host) {
		h.Start()
		h.say(owner, "marker", "hello")
		h.wait(2 * time.Hour)
		h.Expect(owner, "failed")
		h.say(owner, "again", "hello")
		calls := h.Requests("- Tidy")
		if len(calls) > 26 || calls[0].Holds("marker") || len(h.Requests("again")[0].Messages) > 5 {
			t.Errorf("%d calls; the chat's request has %d messages", len(calls), len(h.Requests("again")[0].Messages))
		}
	})
}

func TestResultsGoOnlyWhereTheyWereSent(t *testing.T) {
	script := func(r request) reply { return reply{Text: strings.Fields(strings.TrimPrefix(r.Prompt(), "- "))[0]} }
	const orders = "- private (daily at 1:00)\n- shared (daily at 2:00, to: telegram:-200)"
	bubble(t, orders, script, func(_ *testing.T, h *host) {
		h.Start()
		h.Receive(chat.Incoming{Address: group, Group: true, From: chat.User{ID: owner.Chat}, Text: "/help"})
		h.wait(3 * time.Hour)
		h.Expect(owner, "private")
		h.Expect(group, "Write to me", "shared")
		h.Config = `"heartbeat": {"deliver_to": "telegram:-200"}`
		h.down(0)
		h.wait(day)
		h.say(owner, "reply", "reply")
		h.Expect(group, "private", "shared")
	})
}

func TestAnEditSettlesAndResetsNothing(t *testing.T) {
	bubble(t, "- One (hourly)", answer("HEARTBEAT_OK"), func(_ *testing.T, h *host) {
		h.options.Poll = 0
		h.Start()
		for _, typed := range []string{"- Tw", "- Two (e", "- Two (every 1", "- Two (every 10m)"} {
			h.wait(2 * time.Second)
			h.edit("- One, reworded (every 60m)\n" + typed)
		}
		h.wait(2 * time.Second)
		h.expectCalls("", 1)
		h.wait(4 * time.Second)
		h.expectCalls("Two", 1)
		h.expectCalls("reworded", 0)
		h.wait(time.Hour)
		h.expectCalls("reworded", 1)
		h.Expect(owner)
	})
}

func TestABatchWaitsForItsChildren(t *testing.T) {
	script := func(r request) reply {
		if r.Asks("Slow") {
			return r.Step("HEARTBEAT_OK", runstest.Call("spawn", "prompt", "child"))
		}
		return reply{Text: "NO_REPLY", Delay: 10*time.Minute + time.Second}
	}
	bubble(t, "- Slow (every 1m)", script, func(_ *testing.T, h *host) {
		h.Start()
		h.wait(5 * time.Minute)
		h.down(0) // The child begins its call again.
		h.wait(9 * time.Minute)
		h.expectCalls("Slow", 2)
		h.wait(2 * time.Minute)
		h.expectCalls("Slow", 4)
	})
}

func TestOneNoticeThenBackoffThenRecovery(t *testing.T) {
	var healthy atomic.Bool
	script := func(request) reply {
		if healthy.Load() {
			return reply{Text: "HEARTBEAT_OK"}
		}
		return reply{Err: errors.New("no such model")}
	}
	bubble(t, "- Check (every 1m)", script, func(_ *testing.T, h *host) {
		h.Start()
		h.wait(time.Hour)
		h.down(0)
		h.expectCalls("Check", 4) // After 0, 5, 15 and 35 minutes.
		h.Expect(owner, "no such model")
		healthy.Store(true)
		h.wait(20 * time.Minute)
		h.Expect(owner, "works again")
		h.expectCalls("Check", 4+6)
	})
}

func TestProblemsAreToldOnce(t *testing.T) {
	file := "- A (hourly, agent: nobody)\n- B (to: discord:7)\n- C (watch: mail)\n" +
		"- D (agent: researcher, watch: `ls`)\n" +
		"- E (daily at 23:00)\n- F (urgent, every 5m)\n- Good (agent: Researcher)\n"
	bubble(t, file, answer("NO_REPLY"), func(t *testing.T, h *host) {
		h.Config = withResearcher + `, "heartbeat": {"active_hours": "00:00-22:00"}`
		h.Start()
		h.wait(time.Second)
		notice := h.Expect(owner, "does not run")[0]
		for _, want := range []string{
			"Line 1: refused",
			"Line 2: discord:7",
			"tools.mail",
			"Line 4: this watch needs the tool exec",
			"active_hours",
			"Line 6",
		} {
			if !strings.Contains(notice, want) {
				t.Errorf("%q lacks %q", notice, want)
			}
		}
		call := h.expectCalls("", 1)[0]
		if call.Model != "cheap" || !slices.Equal(call.ToolNames(), []string{"done", "message", "quiet", "read_file"}) {
			t.Errorf("ran on %s with %v", call.Model, call.ToolNames())
		}
		h.edit("# Moved down\n" + file)
		h.down(time.Minute)
		h.Expect(owner)
		h.edit(file + "- G (every 5)")
		h.wait(3 * time.Minute)
		h.Expect(owner, "run:\nLine 8")
	})
}

func TestWhatLeavesTheFileIsForgotten(t *testing.T) {
	bubble(t, "- Old (every 1m)", answer("news"), func(t *testing.T, h *host) {
		h.Start()
		h.wait(2 * time.Hour)
		origin := h.expectOrders(1)[0].Origin
		if firings, _ := h.Store.Firings(origin, 1000); len(firings) != store.FiringsKept {
			t.Errorf("the ledger has %d entries", len(firings))
		}
		err := h.Store.Write(func(tx *store.Tx) error { return store.MailCursors.Set(tx, origin, "7") })
		if err != nil {
			t.Fatal(err)
		}
		h.edit("")
		h.down(0)
		h.down(keptGone)
		h.expectOrders(0)
		firings, _ := h.Store.Firings(origin, 1)
		reports, _ := h.Store.Reports(origin)
		note, _ := store.MailCursors.Get(h.Store.Reader, origin)
		if labels, _ := h.Store.OriginLabels(); len(firings)+len(reports)+len(note) > 0 || labels[origin] != "Old" {
			t.Errorf("left: %v %v %q; labels: %v", firings, reports, note, labels)
		}
	})
}

func TestSeeingAndRunning(t *testing.T) {
	const orders = "- Read the news (daily at 8)\n- Water plants (daily at 8)\n- Stretch (daily at 9, remind)"
	bubble(t, orders, answer("done"), func(t *testing.T, h *host) {
		h.Start()
		h.wait(time.Second)
		for _, c := range [][2]string{{"2", "started as run"}, {"stretch", "sent"}, {"7", "no such task"}} {
			if got := h.command("heartbeat", "run "+c[0]).Text; !strings.Contains(got, c[1]) {
				t.Errorf("run %s: %q", c[0], got)
			}
			h.wait(time.Second)
		}
		h.Expect(owner, "done", "Stretch")
		h.expectCalls("news", 0)
		o := h.command("heartbeat", "").Data.(Listing).Overview
		e := o.Entries[0]
		next := e.Next.Format(time.DateTime)
		if o.CallsPerDay != 1 || e.Outcome != "done" || e.Tokens == 0 || next != "2000-01-01 08:00:00" {
			t.Errorf("got %+v", o)
		}
		h.say(owner, "/tasks", "3. Stretch")
		h.say(guest, "/tasks", "Nothing is scheduled")
		h.say(guest, "/heartbeat run", "owner")
	})
}

func TestCheckNeedsNoConfig(t *testing.T) {
	o := Check(nil, strings.NewReader("- A (agent: any)\n- B (every 5)"))
	if len(o.Entries) != 1 || len(o.Problems) != 1 || o.CallsPerDay != 48 {
		t.Errorf("got %+v", o)
	}
	o = Check(nil, strings.NewReader(strings.Repeat("- A\n", 1<<20)))
	if len(o.Entries) > 0 || !strings.Contains(o.String(), "256 KiB") {
		t.Errorf("got %v", o.Problems)
	}
}
