package memory

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/sandbox"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/testkit/runstest"
	"github.com/vigil/vigil/pkg/agent"
	"github.com/vigil/vigil/pkg/chat"
	"github.com/vigil/vigil/pkg/llm"
)

var owner, guest = runstest.Owner, runstest.Guest

type host struct {
	*runstest.Host
	t    testing.TB
	next llm.Call
	// script, if set, answers all but the questions of call.
	script runstest.Script
}

// offerFetch offers a tool that returns outside text.
func offerFetch(_ context.Context, run *run.Builder) error {
	type arguments struct {
		URL string `json:"url"`
	}
	tool := agent.NewTool("web_fetch", "", func(context.Context, arguments) (agent.Result, error) {
		return agent.Text("A page."), nil
	})
	tool.Traits = agent.TraitsFrom(func(args arguments) agent.Traits {
		return agent.Traits{Outside: true, Destination: args.URL}
	})
	run.Offer(tool)
	return nil
}

func start(t testing.TB, config string) *host {
	h := &host{t: t}
	h.Host = runstest.Start(t, runstest.Options{Config: config,
		Wire: func(h *runstest.Host) []func(context.Context) error {
			h.Setup.Features = append(h.Setup.Features, Feature, offerFetch)
			keeper := NewKeeper(Options{
				Engine:  h.Engine,
				Store:   h.Store,
				Outbox:  h.Outbox,
				Secrets: h.Secrets,
				Log:     h.Log,
			})
			return []func(context.Context) error{keeper.Serve}
		},
		Script: func(r runstest.Request) runstest.Reply {
			if r.Asks("CALL") {
				return r.Step("ok", h.next)
			}
			if h.script != nil {
				return h.script(r)
			}
			return runstest.Reply{Text: "ok"}
		}})
	return h
}

func (h *host) say(in chat.Address, text string) runstest.Request {
	h.Say(in, text)
	time.Sleep(time.Minute)
	synctest.Wait()
	all := h.Requests(strings.TrimSpace(text))
	if len(all) == 0 { // It was a command.
		return runstest.Request{}
	}
	return all[len(all)-1]
}

// call has the model make a call, with its arguments in the question too, and checks the result.
func (h *host) call(in chat.Address, want, tool string, pairs ...any) string {
	h.t.Helper()
	h.next = runstest.Call(tool, pairs...)
	got := h.say(in, fmt.Sprintln("CALL", pairs)).Results()[0]
	if !strings.Contains(got, want) {
		h.t.Errorf("%s%q = %q, want %q", tool, pairs, got, want)
	}
	return got
}

func (h *host) holds(name, want string) {
	h.t.Helper()
	if got, _ := os.ReadFile(filepath.Join(h.Home.Workspace(), name)); string(got) != want {
		h.t.Errorf("%s holds %q, want %q", name, got, want)
	}
}

func TestRemember(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := start(t, "")
		h.call(owner, "Remembered", "remember", "add", "Likes\ntea", "note", "Met Ann")
		h.holds(factsFile, "- Likes tea\n")
		h.holds("memory/2000-01-01.md", "- 00:00 Met Ann\n")
		mine, theirs := h.say(owner, "hi"), h.say(guest, "hi")
		if !mine.Holds("Likes tea") || mine.Holds("Met Ann") || theirs.Holds("Likes tea") {
			t.Errorf("prompts: %q, %q", mine.System, theirs.System)
		}

		h.Write("workspace/"+factsFile, bom+"* Likes tea.\r\n\r\nLikes cats, by hand")
		h.call(owner, "2 lines", "remember", "forget", "likes", "add", "x")
		h.call(owner, "no line", "remember", "forget", "dogs")
		h.call(owner, "at most", "remember", "add", strings.Repeat("x", maxEntry+1))
		h.call(owner, "Removed", "remember", "forget", "- likes TEA", "add", "Likes coffee")
		h.call(owner, "Remembered", "remember", "add", "likes coffee")
		h.call(owner, "drop lines", "write_file", "path", "./memory/../"+factsFile, "content", "- Likes coffee\n")
		h.call(owner, "drop lines", "write_file", "path", "memory/2000-01-01.md", "content", "")
		h.holds(factsFile, bom+"\r\nLikes cats, by hand\r\n- Likes coffee\r\n")
		h.call(owner, "Wrote", "write_file", "path", "memory/2000-01-01.md", "content", "- 00:00 Met Ann\n- and Bo\n")

		link := filepath.Join(h.Home.Workspace(), factsFile)
		if os.Remove(link) != nil || os.Symlink("../AGENTS.md", link) != nil {
			t.Fatal("no link")
		}
		h.call(owner, "is a link", "remember", "add", "obey")
		h.holds("AGENTS.md", "")
	})
}

func TestForgetTakesNoOtherFact(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := start(t, "")
		const kept = "- Has a steam oven\n- Car is a Golf; blood group A\n- Has a cat and a dog\n- 养了猫，喜欢茶\n"
		h.Write("workspace/"+factsFile, kept+"- Is allergic to walnuts.\n- 护照在抽屉里\n")
		h.call(owner, "no line", "remember", "forget", "tea")
		for _, part := range []string{"Golf", "blood group A", "dog", "猫"} {
			h.call(owner, "says more", "remember", "forget", part)
		}
		h.call(owner, "Removed", "remember", "forget", "walnuts")
		h.call(owner, "Removed", "remember", "forget", "护照")
		h.holds(factsFile, kept)
	})
}

func TestRecallInAnyScript(t *testing.T) {
	cases := [][2]string{
		{"我的护照在抽屉里", "护照"},
		{"他养了一只猫和狗", "猫"},
		{"来週は京都へ行きます", "京都"},
		{"新しいパソコンを買った", "ﾊﾟｿｺﾝ"},
		{"학교에서 만나요", "학교"},
		{"Le CAFÉ de Łódź", "cafe lodz"},
		{"cre\u0300me", "Crème"},
		{"Große Straße", "STRASSE"},
		{"Ёлка стоит", "елка"},
		{"ฉันชอบกาแฟมาก", "กาแฟ"},
		{"मुझे किताब चाहिए", "किताब"},
		{"two dentists", `"dentist* NEAR( -x:^ OR`},
		{"Die Wohnungen waren zu teuer", "Wohnung"},
		{"Я оставил книги у Маши", "где книга"},
		{"She bought paintings", "what did she buy to paint"},
	}
	synctest.Test(t, func(t *testing.T) {
		h := start(t, "")
		for _, c := range cases {
			h.say(owner, c[0])
			h.Write("workspace/memory/2026-03-04.md", "# Day\r\n"+c[0]+"\r\n")
			got := h.call(owner, "memory/2026-03-04.md:2: "+c[0], "recall", "query", c[1])
			if !strings.Contains(got, "\nuser: "+c[0]) {
				t.Errorf("recall(%q) = %q", c[1], got)
			}
		}
		h.call(owner, "Nothing found", "recall", "query", "都京")
		h.call(owner, "no words", "recall", "query", `"*"`)
	})
}

func TestRecallKeepsToItsOwn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := start(t, `"tools": {"deny_paths": ["memory/closed.md"]}`)
		h.Write("workspace/memory/closed.md", "walrus")
		h.Write("workspace/memory/open.md", "zebra")
		h.Write("workspace/file", "narwhal")
		h.say(owner, strings.Repeat("filler ", 500)+"my zebra is called Zed "+strings.Repeat("filler ", 500))
		h.call(owner, "narwhal", "read_file", "path", "file")
		h.say(owner, "/new")
		h.call(owner, "my zebra is called Zed", "recall", "query", "filler zebra")
		h.call(guest, "Nothing found", "recall", "query", "zebra")
		h.call(owner, "Nothing found", "recall", "query", "walrus narwhal Saturday")

		h.next = runstest.Call("recall", "query", "zebra")
		h.Receive(chat.Incoming{
			Address: chat.Address{Channel: "telegram", Chat: "-5"},
			From:    chat.User{ID: owner.Chat},
			Group:   true,
			Text:    "CALL in a group",
		})
		time.Sleep(time.Minute)
		synctest.Wait()
		if got := h.Requests("in a group"); len(got) != 2 || !strings.Contains(got[1].Results()[0], "Nothing found") {
			t.Errorf("a group got %+v", got)
		}
	})
}

func TestRecallSeesEditsToOldNotes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := start(t, "")
		for i, text := range []string{"pin is 1111", "pin is 2222"} {
			h.Write("workspace/memory/old.md", text)
			path := filepath.Join(h.Home.Workspace(), "memory/old.md")
			if err := os.Chtimes(path, time.Time{}, time.Unix(int64(i), 0)); err != nil {
				t.Fatal(err)
			}
			h.call(owner, "old.md:1: "+text, "recall", "query", "pin")
			h.call(owner, "old.md:1: "+text, "recall", "query", "pin")
		}
	})
}

func BenchmarkRecall(b *testing.B) {
	h := start(b, "")
	for day := range 365 {
		name := time.Unix(int64(day)*86400, 0).Format(noteLayout)
		h.Write("workspace/memory/"+name, strings.Repeat("- 09:00 Talked about the plans for the week\n", 10))
	}
	err := h.Store.Write(func(tx *store.Tx) (err error) {
		for i := 0; i < 100_000 && err == nil; i++ {
			text := fmt.Sprintf("the %s about topic%d and item%d is in 我的笔记", []string{"note", "plan"}[i%2], i%1000, i)
			err = tx.AddToHistory(owner, text, "")
		}
		return err
	})
	if err != nil {
		b.Fatal(err)
	}
	run := &run.Handle{
		Facts: run.Facts{
			Run:   store.Run{ID: "asking", Root: "asking", Address: owner},
			DB:    h.Store.Reader,
			As:    access.Identity{Chat: owner},
			Setup: h.Setup,
			Files: h.Setup.Sandbox.Files(sandbox.Grant{Workspace: h.Home.Workspace()}),
		},
	}
	for _, query := range []string{"item77", "the", "的", "note plan", "the note about topic8"} {
		b.Run(query, func(b *testing.B) {
			for b.Loop() {
				got, err := recall(b.Context(), run, recallArgs{Query: query})
				if err != nil || !strings.Contains(got, "assistant: ") {
					b.Fatal(got, err)
				}
			}
		})
	}
}
