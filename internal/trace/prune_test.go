package trace_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/vigil/vigil/internal/store"
	. "github.com/vigil/vigil/internal/testkit/runstest" //nolint:revive,staticcheck // Scripts read better without the prefix.
	"github.com/vigil/vigil/pkg/llm"
)

const day = 24 * time.Hour

// history describes all that is stored of the owner's chat.
func history(t *testing.T, h *Host) (parts []string) {
	steps, err := h.Store.History(store.Run{ID: "none", Address: Owner, Turn: 1000}, store.Chat{}, 1000)
	if err != nil {
		t.Fatal(err)
	}
	for _, m := range store.Messages(steps) {
		part, _, _ := strings.Cut(m.Text, "\n")
		if m.Role == llm.ToolResult {
			part = "result"
		}
		if len(m.Calls) > 0 {
			part += "(call)"
		}
		parts = append(parts, part)
	}
	return parts
}

func wantHistory(t *testing.T, h *Host, want ...string) {
	t.Helper()
	if got := history(t, h); !slices.Equal(got, want) {
		t.Fatalf("the history is %q, want %q", got, want)
	}
}

func TestTreeIsPrunedWholeOnceAllOfItIsOld(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := start(t, `"retention": {"traces": "8s"}`, func(r Request) Reply {
			if r.Asks("Start") {
				return r.Step("HEARTBEAT_OK", Call("spawn", "prompt", "Slow"))
			}
			return Reply{Text: "Late."}.After(time.Minute)
		})
		root := heartbeat(t, h, Owner, "Start")
		pass(67 * time.Second)
		tree, _ := h.Store.Tree(root.ID)
		if len(tree) != 2 {
			t.Fatalf("7s after the child ended, %d runs are left", len(tree))
		}
		pass(4 * time.Second)
		for _, run := range tree {
			steps, _ := h.Store.Steps(run.ID)
			if _, err := h.Store.Run(run.ID); !errors.Is(err, store.ErrNotFound) || len(steps) > 0 {
				t.Errorf("the %s is still there, with %d steps", run.Kind, len(steps))
			}
		}
		wantHistory(t, h, "Late.")
		if spent, _ := h.Store.SpendingSince(""); len(spent) == 0 {
			t.Error("the usage went with the trace")
		}
	})
}

func lookAround(r Request) Reply {
	switch len(r.Results()) {
	case 0:
		return Reply{Text: "Looking.", Calls: []llm.Call{Call("list_dir", "path", ".")}}
	case 1:
		return Reply{Calls: []llm.Call{Call("list_dir", "path", ".")}}.After(20 * time.Second)
	}
	return Reply{Text: "Seen."}
}

func TestToolTrafficGoesOnceTheModelCannotSeeIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := start(t, `"retention": {"traces": "1m"}`, lookAround)
		h.Say(Owner, "One")
		pass(3 * time.Minute)
		whole := []string{"Looking.(call)", "result", "(call)", "result", "Seen."}
		wantHistory(t, h, append([]string{"One"}, whole...)...)

		h.Say(Owner, "Two")
		pass(30 * time.Second)
		ask(t, h, Owner, "new")
		pass(45 * time.Second)
		wantHistory(t, h, append([]string{"One", "Looking.", "Seen.", "Two"}, whole...)...) // Two still has its trace.
		pass(3 * time.Minute)
		wantHistory(t, h, "One", "Looking.", "Seen.", "Two", "Looking.", "Seen.")
	})
}

func TestWhatTheMessageToolSentStays(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := start(t, `"retention": {"traces": "1m"}`, func(r Request) Reply {
			return r.Step("Done.", Call("list_dir", "path", "."), Call("message", "content", "On my way."))
		})
		h.Say(Owner, "One")
		pass(time.Second)
		ask(t, h, Owner, "new")
		pass(3 * time.Minute)
		wantHistory(t, h, "One", "On my way.", "Done.")
		steps, _ := h.Store.History(store.Run{Address: Owner, Turn: 1}, store.Chat{}, 10)
		if m := steps[1].Message; len(m.Calls) != 0 || m.Role != llm.Assistant || steps[1].Said() != "On my way." {
			t.Errorf("what is left is %+v", m)
		}
	})
}

func TestSummaryGoesWithWhatItSumsUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := start(t, `"retention": {"history": "8s"}`, family)
		h.Say(Owner, "One")
		pass(2 * time.Second)
		steps, _ := h.Store.History(store.Run{Address: Owner, Turn: 1}, store.Chat{}, 10)
		write(t, h, func(tx *store.Tx) error { return tx.SumUp(Owner, store.Chat{}, steps[1], "We met.", "") })
		for _, want := range []string{"We met.", ""} {
			pass(6 * time.Second)
			if state, _ := h.Store.Chat(Owner); state.Summary != want {
				t.Errorf("the summary is %q, want %q", state.Summary, want)
			}
		}
	})
}

func TestHistoryIsPrunedByWholeTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := start(t, `"retention": {"history": "8s"}`, lookAround)
		write(t, h, func(tx *store.Tx) error { return tx.AddToHistory(Owner, "A report.", "") })
		h.Say(Owner, "One")
		pass(15 * time.Second)
		wantHistory(t, h, "One", "Looking.(call)", "result")
		pass(12 * time.Second)
		wantHistory(t, h, "One", "Looking.(call)", "result", "(call)", "result", "Seen.")
		pass(4 * time.Second)
		wantHistory(t, h)
	})
}

func TestSmallRecordsAge(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := start(t, "", family)
		write(t, h, func(tx *store.Tx) error {
			_, seenErr := tx.MarkSeen("key")
			_, faultErr := tx.RaiseFault(Owner, "cause", "gone")
			return errors.Join(seenErr, faultErr, tx.AddReport("gone", "text", ""), tx.Charge("", store.Spending{
				Day:   "2000-01-01",
				Calls: 1,
				Usage: llm.Usage{Input: 1},
			}),
				tx.AddPairingCode(store.PairingCode{Code: "code", Expires: time.Now().Add(2 * day)}))
		})
		undo := errors.New("only looking")
		left := func() (names []string) {
			_ = h.Store.Write(func(tx *store.Tx) error {
				_, unseen := tx.SeenRun("key")
				told, _ := tx.ClearFaults("gone")
				reports, _ := tx.Reports("gone")
				spent, _ := tx.SpendingSince("")
				for name, there := range map[string]bool{
					"code":   tx.AddPairingCode(store.PairingCode{Code: "code"}) != nil,
					"key":    unseen == nil,
					"fault":  told,
					"report": len(reports) > 0,
					"usage":  len(spent) > 0,
				} {
					if there {
						names = append(names, name)
					}
				}
				return undo
			})
			return slices.Sorted(slices.Values(names))
		}
		begun := time.Now()
		for _, c := range []struct {
			days time.Duration
			want string
		}{
			{1, "code fault key report usage"}, {29, "fault key report usage"}, {31, "fault report usage"},
			{91, "report usage"}, {399, "report usage"}, {402, ""},
		} {
			h.Stop()
			time.Sleep(time.Until(begun.Add((c.days - 4) * day))) // A leap is believed only after three days.
			h.Start()
			time.Sleep(time.Until(begun.Add(c.days * day)))
			pass(15 * time.Second)
			if strings.Join(left(), " ") != c.want {
				t.Errorf("after %d days %q are left, want %s", c.days, left(), c.want)
			}
		}
	})
}

func TestFileStaysBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := start(t, `"retention": {"traces": "1m"}`, family)
		var sizes []int64
		for round := range 8 {
			write(t, h, func(tx *store.Tx) (err error) {
				for i := range 100 {
					err = errors.Join(err, addEnded(tx, fmt.Sprint(round, "-", i), "", strings.Repeat("x", 10_000)))
				}
				return err
			})
			pass(2 * time.Minute)
			h.Restart() // Closing moves the write-ahead log into the file.
			file, err := os.Stat(filepath.Join(h.Home.State(), store.FileName))
			if err != nil {
				t.Fatal(err)
			}
			sizes = append(sizes, file.Size())
		}
		if sizes[0] < 1e6 || slices.Max(sizes) > sizes[0]*11/10 {
			t.Errorf("after each megabyte of traces the file had %d bytes", sizes)
		}
	})
}

func TestALeapOfTheClockPrunesNothingUntilItHasLasted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := start(t, `"retention": {"traces": "30d"}`, func(Request) Reply { return Reply{Text: "Hello."} })
		root := heartbeat(t, h, Owner, "Greet")
		time.Sleep(time.Hour)
		h.Stop()
		time.Sleep(365 * day)
		h.Start()
		for _, want := range []int{1, 0} {
			time.Sleep(2 * day)
			if tree, _ := h.Store.Tree(root.ID); len(tree) != want {
				t.Errorf("%d runs are kept, want %d", len(tree), want)
			}
		}
	})
}
