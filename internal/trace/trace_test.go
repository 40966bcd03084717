package trace_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/api"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/store"
	. "github.com/vigil/vigil/internal/testkit/runstest" //nolint:revive,staticcheck // Scripts read better without the prefix.
	"github.com/vigil/vigil/internal/tool/shell"
	"github.com/vigil/vigil/internal/trace"
	"github.com/vigil/vigil/pkg/chat"
	"github.com/vigil/vigil/pkg/llm"
)

const team = `"agents": {"defaults": {"subagents": {"allowlist": ["default", "researcher"]}},
	"entries": [{"id": "main", "default": true}, {"id": "researcher"}, {"id": "admin"}]}`

// family has a heartbeat start a child and two grandchildren, with two refusals and a failure on the way.
func family(r Request) (reply Reply) {
	switch {
	case r.Asks("Check the news"):
		reply = r.Step("HEARTBEAT_OK", Call("list_dir", "path", "."), Call("list_dir", "path", "."),
			Call("spawn", "prompt", "Wipe it", "target_agent_id", "admin"),
			Call("spawn", "prompt", "Find AI news, private detail", "label", "News", "target_agent_id", "researcher"))
	case r.Asks("Find AI news"):
		reply = r.Step("Three stories.",
			Call("subagent", "prompt", "Read one"),
			Call("subagent", "prompt", "Nope", "subagent_type", "admin"),
			Call("task", "description", "Break"))
	case r.Asks("Read one"):
		reply = r.Step("It says little.", Call("read_file", "path", "story.md"))
	case r.Asks("Break"):
		return Reply{Err: errors.New("the model is down")}
	default:
		reply = Reply{Text: "Hello."}
	}
	reply.Usage = llm.Usage{Input: 100, CacheRead: 40, CacheWrite: 5, Output: 10}
	return reply.After(time.Second)
}

func start(t testing.TB, config string, script Script) *Host {
	h := Start(t, Options{Config: config, Script: script, Wire: func(h *Host) []func(context.Context) error {
		keeper := trace.New(trace.Options{Store: h.Store, Log: h.Log, Config: h.CurrentConfig})
		h.Engine.OnTreeEnd(keeper.TreeEnded)
		h.Engine.OnSpeechEnd(keeper.SpeechEnded)
		h.API.AddTraces()
		return []func(context.Context) error{keeper.Serve}
	}})
	h.Write("workspace/story.md", "A short story.")
	return h
}

func write(t testing.TB, h *Host, f func(*store.Tx) error) {
	t.Helper()
	if err := h.Store.Write(f); err != nil {
		t.Fatal(err)
	}
}

func heartbeat(t testing.TB, h *Host, to chat.Address, text string) (root store.Run) {
	write(t, h, func(tx *store.Tx) error {
		as, err := access.Heartbeat(h.Setup.Config, tx.Reader, to)
		if err == nil {
			root, err = h.Engine.Start(tx, run.Spec{
				Kind:   store.Heartbeat,
				As:     as,
				Origin: "news-batch",
				Input:  chat.Incoming{Text: text},
			})
		}
		return err
	})
	return root
}

// try runs a command line, such as "trace ID", for a user in a chat.
func try(h *Host, user, in chat.Address, line string) (answer api.Answer, err error) {
	err = h.Store.Write(func(tx *store.Tx) error {
		caller, err := access.Of(h.Setup.Config, tx.Reader, user, in, user != in)
		if err == nil {
			answer, err = runLine(h, tx, caller, line)
		}
		return err
	})
	return answer, err
}

// runLine also takes "spans ID", for the operation that only the page calls.
func runLine(h *Host, tx *store.Tx, caller access.Identity, line string) (api.Answer, error) {
	if id, ok := strings.CutPrefix(line, "spans "); ok {
		return h.API.Run(tx, caller, api.ShowSpans.With(api.ByID{ID: id}))
	}
	return h.API.RunSlash(tx, caller, "/"+line)
}

func ask(t testing.TB, h *Host, user chat.Address, line string) api.Answer {
	t.Helper()
	answer, err := try(h, user, user, line)
	if err != nil {
		t.Fatalf("%s: %v", line, err)
	}
	return answer
}

func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func wantAll(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func TestTreeFromHeartbeatToGrandchild(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := start(t, team, family)
		root := heartbeat(t, h, Owner, "Check the news")
		pass(time.Minute)
		tree, _ := h.Store.Tree(root.ID)
		var names []string
		for _, run := range tree {
			names = append(names, run.ID, "ID")
		}
		want := `ID heartbeat main: done
│ “Check the news”
│ 2s, 2 steps, 310 tokens
├ list_dir ×2
├ spawn: refused by subagents.allowlist
└ ID spawn researcher: done
  │ “News”
  │ 4s, 2 steps, 310 tokens
  ├ ID subagent researcher: done
  │ │ “Read one”
  │ │ 2s, 2 steps, 310 tokens
  │ └ read_file
  ├ subagent: refused by subagents.allowlist
  └ ID task researcher: failed
      “Break”
      0s, 0 steps, 0 tokens
      the model is down`
		for _, run := range tree {
			text := ask(t, h, Owner, "trace "+strings.ToUpper(run.ID)).Text
			if got := strings.NewReplacer(names...).Replace(text); got != want {
				t.Fatalf("by the id of the %s:\n%s\nwant:\n%s", run.Kind, got, want)
			}
		}
		for _, flag := range []string{"full", "--full", "—Full"} {
			text := ask(t, h, Owner, "trace "+root.ID+" "+flag).Text
			wantAll(t, text, "> Find AI news, private detail", "< Three stories.",
				`> {"path":"story.md"}`, "A short story.", `agent "main" may not start "admin"`)
		}
		if _, err := try(h, Owner, Owner, "trace "+root.ID+" all"); err == nil {
			t.Error("an unknown option was accepted")
		}
		wantAll(t, ask(t, h, Owner, "trace").Text, root.ID+": Check the news", "done (1 failed), 5s, 930 tokens")
		wantAll(t, ask(t, h, chat.Terminal, "trace").Text, "STATUS", root.ID)
	})
}

func TestOpenTree(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := start(t, team, family)
		root := heartbeat(t, h, Owner, "Check the news")
		pass(2500 * time.Millisecond)
		text := ask(t, h, Owner, "trace "+root.ID).Text
		wantAll(t, text, "heartbeat main: done", "spawn researcher: running", "1.5s, 1 step,")
		listed := ask(t, h, Owner, "trace").Data.([]trace.Summary)[0]
		if listed.Status != store.Running || !listed.End.IsZero() {
			t.Errorf("a tree that outlives its root is listed as %+v", listed)
		}
	})
}

func TestFindingNothingIsNoFailure(t *testing.T) {
	for want, calls := range map[store.Status][]llm.Call{
		store.Done:   {Call("grep", "pattern", "dragon"), Call("exec", "command", "grep dragon story.md")},
		store.Failed: {Call("exec", "command", "false")},
	} {
		synctest.Test(t, func(t *testing.T) {
			h := start(t, "", func(r Request) Reply { return r.Step("HEARTBEAT_OK", calls...) })
			h.Setup.Features = append(h.Setup.Features,
				shell.Feature(func(*run.Handle) shell.Network { return shell.Network{} }))
			root := heartbeat(t, h, Owner, "Look")
			pass(time.Minute)
			if sums, err := h.Store.TreeSums(root.ID); err != nil || sums.Outcome() != want {
				t.Errorf("want %s, got %+v, %v:\n%s", want, sums, err, ask(t, h, Owner, "trace "+root.ID).Text)
			}
		})
	}
}

func TestOneRefusedExplorerAmongSeveral(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := start(t, `"agents": {"defaults": {"subagents": {"max_per_tree": 2}}}`, func(r Request) Reply {
			if r.Asks("Explore") {
				return r.Step("HEARTBEAT_OK", Call("task", "descriptions", []string{"a", "b", "c"}))
			}
			return Reply{Text: strings.Repeat("long ", 500)}
		})
		root := heartbeat(t, h, Owner, "Explore")
		pass(time.Minute)
		text := ask(t, h, Owner, "trace "+root.ID).Text
		wantAll(t, text, "task: refused by subagents.max_per_tree")
		if strings.Count(text, "task main: done") != 2 {
			t.Errorf("want two explorers in:\n%s", text)
		}
	})
}

func TestWhoSeesWhat(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		agents := `"agents": {"entries": [{"id": "main", "default": true}, {"id": "researcher"}, {"id": "admin"}]}`
		h := start(t, agents, family)
		group := chat.Address{Channel: "telegram", Chat: "-100"}
		owners, toGuest := heartbeat(t, h, Owner, "Check the news"), heartbeat(t, h, Guest, "Check the news")
		h.Say(Guest, "A guest's question")
		pass(time.Minute)

		guests := ask(t, h, Guest, "trace").Data.([]trace.Summary)
		if len(guests) != 1 || guests[0].Label != "A guest's question" {
			t.Fatalf("the guest's list is %+v", guests)
		}
		wantAll(t, ask(t, h, Guest, "trace "+guests[0].ID+" full").Text, "Hello.")
		wantAll(t, ask(t, h, Owner, "trace "+guests[0].ID).Text, "A guest's question")
		for _, c := range []struct {
			user, in chat.Address
			line     string
		}{
			{Guest, Guest, "trace " + owners.ID},
			{Guest, Guest, "trace " + toGuest.ID},
			{Guest, Guest, "spans " + guests[0].ID},
			{Owner, group, "trace " + owners.ID},
			{Owner, group, "spans " + owners.ID},
		} {
			if answer, err := try(h, c.user, c.in, c.line); err == nil {
				t.Errorf("%+v was answered: %+v", c, answer)
			}
		}
		if answer, _ := try(h, Owner, group, "trace"); answer.Text != "There are no traces yet." {
			t.Errorf("a group was shown %s", answer.Text)
		}
		for _, c := range []struct {
			user, in chat.Address
			tokens   int64
		}{{Guest, Guest, 155}, {Owner, group, 0}} {
			answer, err := try(h, c.user, c.in, "usage")
			u, _ := answer.Data.(trace.Usage)
			if err != nil || u.Total.Usage.Total() != c.tokens || u.Tasks != nil || u.Budget != nil {
				t.Errorf("usage in %s: %v\n%s", c.in, err, answer.Text)
			}
		}
	})
}

func TestLargeTreeIsCutButShowsTheWantedRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := start(t, "", family)
		write(t, h, func(tx *store.Tx) (err error) {
			err = addEnded(tx, "root", "", "")
			for i := range 400 {
				err = errors.Join(err, addEnded(tx, fmt.Sprint("child", i), "root", fmt.Sprint("text ", i)))
			}
			return err
		})
		answer := ask(t, h, chat.Terminal, "trace child399 full")
		wantAll(t, answer.Text, "child399 spawn", "text 399", "too large")
		if len(answer.Data.(api.Tree).Spans[0].Spans) > 302 {
			t.Error("the tree was not cut")
		}
		text := ask(t, h, Owner, "trace root").Text
		if len(text) > 12_100 || !strings.HasSuffix(text, "vigil trace view root") {
			t.Errorf("a chat was sent %d bytes", len(text))
		}
	})
}

// addEnded stores a finished run of one step, as a root or as a root's child.
func addEnded(tx *store.Tx, id, parent, text string) error {
	run := store.Run{ID: id, Parent: parent, Root: parent, Kind: store.Spawn, Agent: "main", Address: Owner}
	if parent == "" {
		run.Root = id
	}
	err := errors.Join(tx.AddRun(run), tx.AddStep(run, llm.Message{Role: llm.User, Text: text}, store.StepDetails{}))
	_, endErr := tx.EndRun(id, store.Done, "", "")
	return errors.Join(err, endErr)
}

func TestUsage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := start(t, team+`, "budget": {"background_tokens_per_day": 50000, "background_cost_per_day": 5},
			"models": [{"name": "main", "provider": "openai", "model": "m", "base_url": "http://model.invalid",
			"context_window": 128000,
				"price": {"input": 1000, "output": 5000, "cache_read": 100, "cache_write": 1200}}]`, family)
		heartbeat(t, h, Owner, "Check the news")
		pass(24 * time.Hour)
		heartbeat(t, h, Owner, "Check the news")
		h.Say(Owner, "Hi")
		pass(time.Minute)

		want := `Tokens since 1999-12-27

DAY         IN    CACHED  OUT  COST
2000-01-01  600   270     60   0.9600
2000-01-02  700   315     70   1.12
total       1300  585     130  2.08

AGENT       IN   CACHED  OUT  COST
researcher  800  360     80   1.28
main        500  225     50   0.8000

TASK        IN    CACHED  OUT  COST
news-batch  1200  540     120  1.92
(chat)      100   45      10   0.1600

Background today: 930 of 50.0k tokens, cost 0.9600 of 5.00`
		if got := ask(t, h, Owner, "usage").Text; got != want {
			t.Errorf("got:\n%s\nwant:\n%s", got, want)
		}
		u := ask(t, h, chat.Terminal, "usage 1").Data.(trace.Usage)
		if u.Total.Calls != 7 || u.Total.Usage.CacheWrite != 35 || u.Total.Background != 930 {
			t.Errorf("today is %+v", u.Total)
		}
		for _, days := range []string{"0", "-1", "401", "week"} {
			if _, err := try(h, Owner, Owner, "usage "+days); err == nil {
				t.Errorf("%q days were accepted", days)
			}
		}
	})
}
