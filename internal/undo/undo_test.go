package undo_test

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/memory/history"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/schedule"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/testkit/runstest"
	"github.com/vigil/vigil/internal/testkit/undotest"
	"github.com/vigil/vigil/internal/undo"
	"github.com/vigil/vigil/pkg/agent"
	"github.com/vigil/vigil/pkg/chat"
	"github.com/vigil/vigil/pkg/llm"
)

// A board is a daemon's core with orders, and with a kind of change of its own: named values outside the store.
type board struct {
	*runstest.Host
	t     *testing.T
	calls []llm.Call

	mu     sync.Mutex
	values map[string]string
	// hangsAt is the name whose change is made and never settled, as if the daemon died just then.
	hangsAt string
}

func set(name, value string) llm.Call { return runstest.Call("set", "name", name, "value", value) }

func onBoard(t *testing.T, test func(*board)) {
	synctest.Test(t, func(t *testing.T) {
		b := &board{t: t, values: map[string]string{"old": "the owner's"}}
		b.Host = runstest.Start(t, runstest.Options{Script: b.script, Wire: b.wire})
		test(b)
	})
}

// script makes the board's calls, one in each step. In a chat it answers with the last result, and else not at all.
func (b *board) script(r runstest.Request) runstest.Reply {
	results := r.Results()
	switch {
	case len(results) < len(b.calls):
		return runstest.Reply{Calls: b.calls[len(results):][:1]}
	case r.Asks("quietly"):
		return runstest.Reply{Text: "NO_REPLY"}
	}
	return runstest.Reply{Text: "Finished. " + results[len(results)-1]}
}

func (b *board) wire(h *runstest.Host) []func(context.Context) error {
	undoer, loops := undotest.Wire(h)
	ledger := undoer.Ledger
	ledger.Add(b.kind())
	ledger.Add(undo.Kind{Name: "shout", Describe: func(c store.Change) string { return "shouted " + c.Subject }})
	orders := schedule.New(schedule.Options{
		Engine: h.Engine, Store: h.Store, Outbox: h.Outbox, Secrets: h.Secrets, Log: h.Log, Setup: h.Engine.Setup,
		Ledger: ledger,
	})
	h.API.AddTraces()
	h.Setup.Features = append(h.Setup.Features, undoer.Feature, orders.Feature, history.Feature,
		func(_ context.Context, run *run.Builder) error {
			run.Offer(b.tool(ledger.For(run.Handle)))
			return nil
		})
	if err := ledger.Recover(b.t.Context()); err != nil {
		b.t.Fatal(err)
	}
	return append(loops, orders.Serve)
}

func state(value string) []byte {
	if value == "" {
		return nil
	}
	return undo.Encode(value)
}

func (b *board) tool(recorder undo.Recorder) agent.Tool {
	type args struct {
		Name  string `json:"name"`
		Value string `json:"value,omitempty"`
	}
	return agent.NewTool("set", "Set a value.", func(ctx context.Context, a args) (agent.Result, error) {
		c := store.Change{Kind: "value", Subject: a.Name, Before: state(b.get(a.Name)), After: state(a.Value)}
		c.Destroys = a.Value == ""
		if a.Name == "aloud" {
			c.Kind = "shout"
		}
		return agent.Text("set"), b.change(ctx, recorder, c)
	})
}

func (b *board) change(ctx context.Context, recorder undo.Recorder, c store.Change) error {
	begun, err := recorder.Begin(ctx, c)
	if err != nil {
		return err
	}
	_, after, _ := undo.Decode[string](c)
	b.put(c.Subject, after)
	b.mu.Lock()
	hangs := c.Subject == b.hangsAt
	b.mu.Unlock()
	if hangs {
		<-ctx.Done()
		return ctx.Err()
	}
	return recorder.Settle(begun, c)
}

func (b *board) kind() undo.Kind {
	holds := func(c store.Change) bool {
		_, after, _ := undo.Decode[string](c)
		return b.get(c.Subject) == after
	}
	return undo.Kind{
		Name:     "value",
		Describe: func(c store.Change) string { return "set " + c.Subject },
		Texts:    undo.Decode[string],
		Unsure:   func(c store.Change) bool { return c.Subject == "shared" && c.Reverts == 0 },
		Lost:     func(c store.Change) bool { return c.Subject == "film" },
		Settle: func(_ context.Context, c store.Change) (made []store.Change, _ error) {
			if holds(c) {
				made = append(made, c)
			}
			return made, nil
		},
		Restore: func(ctx context.Context, u *undo.Undoing, changes []store.Change) (err error) {
			for _, c := range changes {
				if !holds(c) {
					u.Leave(c, undo.ErrChangedSince)
				} else if !u.DryRun && err == nil {
					err = b.change(ctx, u.Recorder, c.Opposite())
				}
			}
			return err
		},
	}
}

func (b *board) get(name string) string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.values[name]
}

func (b *board) put(name, value string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.values[name] = value
	maps.DeleteFunc(b.values, func(_, value string) bool { return value == "" })
}

func (b *board) wantValues(want string) {
	b.t.Helper()
	if got := fmt.Sprint(b.values); got != "map["+want+"]" {
		b.t.Fatalf("the values are %s, want %s", got, want)
	}
}

// hears returns what a chat has got since it was last asked, and wants some parts in that.
func (b *board) hears(in chat.Address, parts ...string) string {
	b.t.Helper()
	time.Sleep(time.Minute)
	got := strings.ReplaceAll(strings.Join(b.Chat.Take(in), "\n"), `\`, "")
	for _, part := range parts {
		if !strings.Contains(got, part) {
			b.t.Fatalf("want %q in:\n%s", part, got)
		}
	}
	return got
}

func (b *board) say(text string, parts ...string) string {
	b.t.Helper()
	b.Say(runstest.Owner, text)
	return b.hears(runstest.Owner, parts...)
}

// turn has the owner's turn make some calls, and returns its id.
func (b *board) turn(calls ...llm.Call) string {
	b.t.Helper()
	b.calls = calls
	b.say("go", "Finished")
	latest, err := b.Store.LatestRoots(1)
	if err != nil {
		b.t.Fatal(err)
	}
	return latest[0].ID
}

var undoCommand = regexp.MustCompile(`/undo \w+`)

func TestEachUndoGoesFurtherBack(t *testing.T) {
	onBoard(t, func(b *board) {
		b.turn(set("a", "1"))
		b.turn(set("a", "2"), set("a", "3"), set("b", "1"))
		b.turn(set("aloud", "hello"))
		b.put("aloud", "")
		b.say("/undo", "Not undone", "shouted aloud: that cannot be put back")
		b.say("/undo", "Undone", "set b")
		b.wantValues("a:1 old:the owner's")
		b.say("/undo", "Undone")
		b.wantValues("old:the owner's")
		b.say("/undo", "nothing to undo in this chat")
	})
}

func TestAnUndoCanBeUndone(t *testing.T) {
	onBoard(t, func(b *board) {
		id := b.turn(set("old", "new"))
		redo := undoCommand.FindString(b.say("/undo " + strings.ToUpper(id)))
		b.say("/undo "+id, "undone already")
		b.say(redo, "Undone")
		b.wantValues("old:new")
		b.say("/undo", "Undone, from run "+id)
		b.wantValues("old:the owner's")
	})
}

func TestWhatHasChangedSinceIsLeftAndNamed(t *testing.T) {
	onBoard(t, func(b *board) {
		id := b.turn(set("a", "1"), set("b", "1"))
		b.put("a", "mine")
		b.say("/undo --dry-run", "Would be undone", "set a: it has changed since")
		b.wantValues("a:mine b:1 old:the owner's")
		b.say("/undo", "Undone", "set a: it has changed since")
		b.wantValues("a:mine old:the owner's")
		b.put("a", "1")
		b.say("/undo "+id, "Undone")
		b.wantValues("old:the owner's")
	})
}

func TestAChangeAndAnUndoSurviveACrash(t *testing.T) {
	onBoard(t, func(b *board) {
		b.turn(set("earlier", "1"))
		b.hangsAt, b.calls = "b", []llm.Call{set("a", "1"), set("b", "1")}
		b.say("go")
		b.Restart()
		b.hears(runstest.Owner, "Finished")
		b.say("/undo") // It puts b back, and hangs before a.
		b.Restart()
		b.hears(runstest.Owner, "Undone", "set a", "set b")
		b.wantValues("earlier:1 old:the owner's")
	})
}

func TestASilentRunTellsWhatItDestroyed(t *testing.T) {
	onBoard(t, func(b *board) {
		b.hangsAt, b.calls = "old", []llm.Call{set("own", "1"), set("own", ""), set("old", "")}
		err := b.Store.Write(func(tx *store.Tx) error {
			as, err := access.Heartbeat(b.CurrentConfig(), tx.Reader, runstest.Owner)
			if err == nil {
				_, err = b.Engine.Start(tx, run.Spec{Kind: store.Job, As: as, Input: chat.Incoming{Text: "quietly"}})
			}
			return err
		})
		if got := b.hears(runstest.Owner); err != nil || got != "" {
			b.t.Fatal(got, err)
		}
		b.mu.Lock()
		b.hangsAt = ""
		b.mu.Unlock()
		b.Restart()
		notice := b.hears(runstest.Owner, "“quietly” set old. To put it back")
		b.Restart()
		if again := b.hears(runstest.Owner); again != "" {
			b.t.Fatalf("it was told again: %s", again)
		}
		b.say(undoCommand.FindString(notice), "Undone")
		b.wantValues("old:the owner's")
	})
}

func TestOnlyWhoSeesARunCanUndoIt(t *testing.T) {
	onBoard(t, func(b *board) {
		id := b.turn(set("a", "1"))
		for _, command := range []string{"/undo", "/undo " + id, "/undo dry-run " + id} {
			b.Say(runstest.Guest, command)
			b.hears(runstest.Guest, "nothing to undo")
		}
		b.wantValues("a:1 old:the owner's")
	})
}

func TestTheModelCanUndo(t *testing.T) {
	onBoard(t, func(b *board) {
		b.turn(set("a", "1"))
		b.turn(runstest.Call("undo"), set("b", "1"))
		b.wantValues("b:1 old:the owner's")
		for _, tool := range b.Requests("go")[0].Tools {
			if tool.Name == "undo" || tool.Name == "find_tools" && !strings.Contains(tool.Description, "undo") {
				b.t.Errorf("undo is not offered on demand: %+v", tool)
			}
		}
	})
}

func TestATraceListsItsChangesWithSecretsMasked(t *testing.T) {
	onBoard(t, func(b *board) {
		b.put("key", runstest.Secret)
		id := b.turn(set("key", "gone"), set("aloud", "hello"))
		b.say("/trace "+id, "• set key\n", "shouted aloud (cannot be put back)", "/undo "+id)
		owner, _ := access.Of(b.CurrentConfig(), b.Store.Reader, runstest.Owner, runstest.Owner, false)
		list, err := b.API.Undoer.List(b.Store.Reader, owner, id, true)
		diff := list.Text()
		if err != nil || !strings.Contains(diff, "+gone") || strings.Contains(diff, runstest.Secret) {
			b.t.Errorf("%s, %v", diff, err)
		}
	})
}

func TestChangesOutliveTheirTraceAndThenAge(t *testing.T) {
	onBoard(t, func(b *board) {
		first, second := b.turn(set("a", "1")), b.turn(set("b", "1"))
		if found, err := b.Store.Prune(store.OldTraces, time.Now()); !found || err != nil {
			b.t.Fatal(found, err)
		}
		b.say("/undo "+second, "Undone")
		b.Stop()
		time.Sleep(31 * 24 * time.Hour)
		b.Start()
		time.Sleep(5 * 24 * time.Hour) // A leap is believed only after three days.
		b.say("/undo "+first, "too long ago")
	})
}

func TestOrdersArePutBack(t *testing.T) {
	onBoard(t, func(b *board) {
		cron := func(args ...any) llm.Call { return runstest.Call("cron", args...) }
		b.turn(cron("action", "add", "message", "ring", "repeat", "every 1h"))
		plans, _ := b.Store.Orders()
		id := plans[len(plans)-1].Origin
		b.turn(cron("action", "change", "id", id, "message", "knock"))
		b.turn(cron("action", "pause", "id", id))
		b.turn(cron("action", "remove", "id", id))
		for _, step := range []struct{ undone, next string }{
			{"removed “knock”", ""}, {"changed “knock”", "knock"}, {"changed “knock”", "ring"},
			{"scheduled “ring”", ""},
		} {
			b.say("/undo", "Undone", step.undone)
			time.Sleep(time.Hour)
			if got := b.hears(runstest.Owner, step.next); step.next == "" && got != "" {
				b.t.Fatalf("after undoing %s: %s", step.undone, got)
			}
		}
	})
}
