package memory

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/testkit/runstest"
	"github.com/vigil/vigil/pkg/chat"
)

// recall asks a question that holds none of the call's words, so that no later search finds it.
func (h *host) recall(in chat.Address, pairs ...any) string {
	h.next = runstest.Call("recall", pairs...)
	return h.say(in, "CALL").Results()[0]
}

func (h *host) expect(got string, want, unwanted []string) {
	h.t.Helper()
	for _, text := range want {
		if !strings.Contains(got, text) {
			h.t.Errorf("%q is missing from:\n%s", text, got)
		}
	}
	for _, text := range unwanted {
		if strings.Contains(got, text) {
			h.t.Errorf("%q is in:\n%s", text, got)
		}
	}
}

func (h *host) deliver(to chat.Address, exposure string, texts ...string) {
	h.t.Helper()
	for _, text := range texts {
		if err := h.Store.Write(func(tx *store.Tx) error {
			return tx.AddToHistory(to, text, exposure)
		}); err != nil {
			h.t.Fatal(err)
		}
	}
}

// exposure is the mark of the latest thing that was said in a chat.
func (h *host) exposure(in chat.Address) string {
	past, _ := h.Store.Past(store.Run{ID: "none", Root: "none"}, []chat.Address{in}, time.Time{}, time.Time{})
	ids, _ := past.Latest(1)
	u, err := h.Store.Utterance(ids[0])
	if err != nil {
		h.t.Fatal(err)
	}
	return u.Details.Exposure
}

func TestRecallShowsTheConversationAroundAMatch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := start(t, "")
		h.deliver(owner, "", "Yesterday's business")
		time.Sleep(24 * time.Hour)
		h.deliver(owner, "", "Which dentist was it?")
		h.deliver(guest, "", "Another chat")
		h.deliver(owner, "", "Dr Weiss.", "one", "two", "three")
		want := "2000-01-02 00:00\nassistant: Which dentist was it?\nassistant: Dr Weiss.\nassistant: one\n" +
			"assistant: two"
		if got := h.recall(owner, "query", "who is my dentist"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

func TestRecallKeepsToItsRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := start(t, "")
		h.deliver(owner, "", "The zebra has a rare okapi for a friend")
		long := strings.Repeat("зебра zebra ", 100)
		for range 80 {
			h.deliver(owner, "", long)
		}
		h.Write("workspace/memory/zoo.md", strings.Repeat(long+"\n", 80))
		got := h.recall(owner, "query", "zebra okapi")
		h.expect(got, []string{"rare okapi", "zoo.md:80: "}, nil)
		if len(got) > maxResult {
			t.Errorf("it has %d bytes", len(got))
		}
	})
}

func TestRecallTakesDates(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := start(t, `"timezone": "Asia/Tokyo"`)
		time.Sleep(14*time.Hour + 59*time.Minute) // 23:59 there
		for day := 1; day <= 3; day++ {
			h.deliver(owner, "", fmt.Sprint("late run ", day))
			time.Sleep(time.Minute)
			h.deliver(owner, "", fmt.Sprint("early run ", day+1))
			h.Write(fmt.Sprintf("workspace/memory/2000-01-0%d.md", day), fmt.Sprint("noted run ", day))
			time.Sleep(24*time.Hour - time.Minute)
		}
		h.Write("workspace/memory/undated.md", "some run")
		second, others := []string{"early run 2", "late run 2", "noted run 2"}, []string{"run 1", "run 3"}
		got := h.recall(owner, "query", "running", "from", "2000-01-02", "to", "2000-01-02T10:00")
		h.expect(got, append(second, "some run"), others)
		h.expect(h.recall(owner, "from", "2000-1-2", "to", "2000-01-02"), second, append(others, "some run"))
		h.Write("workspace/memory/199912/19991205.md", "imported")
		h.expect(h.recall(owner, "from", "1999-12", "to", "1999-12"), []string{"imported"}, second)
		h.expect(h.recall(owner, "query", "run", "from", "2000-01-03"), []string{"early run 3", "early run 4"}, second)
		h.expect(h.recall(owner, "query", "run", "to", "2000-01"), []string{"late run 1", "early run 4"}, nil)
		h.call(owner, "leave out the query", "recall", "query", "noted", "to", "1999")
		h.call(owner, "give a date such as", "recall", "query", "run", "from", "last week")
		h.call(owner, "earlier date first", "recall", "from", "2000-01-03", "to", "2000-01-02")
		h.call(owner, "no words", "recall")
	})
}

func TestWhoSharesAPast(t *testing.T) {
	const discord = `"channels": {"telegram": {"token": "123456789:AAFakeFakeFakeFakeFakeFakeFakeFake0", ` +
		`"allow_from": ["1001", "1002"]},
		"discord": {"token": "fake-discord-token", "allow_from": ["7"]}}`
	chats := map[string]chat.Address{
		"terminal": chat.Terminal,
		"first":    owner,
		"topic":    {Channel: "telegram", Chat: "1001", Thread: "5"},
		"second":   guest,
		"discord":  {Channel: "discord", Chat: "7"},
		"group":    {Channel: "telegram", Chat: "-5"},
	}
	for _, c := range []struct{ name, config, asker, sees string }{
		{"an owner", "", "first", "terminal first topic discord"},
		{"the terminal", "", "terminal", "terminal first topic discord"},
		{"a guest", "", "second", "second"},
		{"an owner in a group", "", "group", "group"},
		{
			"a group with full rights",
			`, "routes": [{"channel": "telegram", "chat": "-5", "agent": "main"}]`,
			"group",
			"group",
		},
		{
			"a user with full rights",
			`, "routes": [{"channel": "telegram", "user": "1002", "agent": "main"}]`,
			"second",
			"second",
		},
		{
			"the first of two owners",
			`, "owners": ["telegram:1001", "telegram:1002", "discord:7"]`,
			"first",
			"terminal first topic",
		},
		{"the second of two owners", `, "owners": ["telegram:1001", "telegram:1002"]`, "second", "second"},
		{
			"another person",
			`, "owners": ["telegram:1001", "discord:7"], "people": [{"name": "Ben", "user": "discord:7"}]`,
			"discord",
			"discord",
		},
		{
			"another agent",
			`, "agents": {"entries": [{"id": "main"}, {"id": "work"}]}, ` +
				`"routes": [{"channel": "discord", "agent": "work"}]`,
			"discord",
			"discord",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				h := start(t, discord+c.config)
				for name, in := range chats {
					h.deliver(in, "", "zebra of "+name)
				}
				h.next = runstest.Call("recall", "query", "zebra")
				m := chat.Incoming{Address: chats[c.asker], From: chat.User{ID: chats[c.asker].Chat}, Text: "CALL"}
				if m.Group = c.asker == "group"; m.Group {
					m.From.ID = owner.Chat
				}
				h.Receive(m)
				time.Sleep(time.Minute)
				got := h.Requests("CALL")[1].Results()[0]
				for name := range chats {
					if strings.Contains(got, "zebra of "+name) != strings.Contains(c.sees, name) {
						t.Errorf("want %s, got:\n%s", c.sees, got)
					}
				}
			})
		})
	}
}

func TestRecallFindsReportsWithTheirSourcesAndMarks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := start(t, "")
		h.Write("workspace/rooms.txt", "three")
		h.script = func(r runstest.Request) runstest.Reply {
			switch {
			case r.Asks("RESEARCH"):
				return r.Step("The Vaillant is the quietest.",
					runstest.Call("read_file", "path", "rooms.txt"),
					runstest.Call("read_file", "path", "missing.txt"),
					runstest.Call("subagent", "prompt", "LOOK"))
			case r.Asks("LOOK"):
				return r.Step("Seen.", runstest.Call("web_fetch", "url", "https://heatpumps.test/review"))
			}
			return r.Step("Started.", runstest.Call("spawn", "prompt", "RESEARCH"))
		}
		h.say(owner, "Compare them")
		time.Sleep(40 * 24 * time.Hour)
		for _, old := range []store.Aging{store.OldTraces, store.OldToolTraffic} {
			if _, err := h.Store.Prune(old, time.Now()); err != nil {
				t.Fatal(err)
			}
		}
		h.deliver(chat.Terminal, "", "a zebra")
		h.deliver(chat.Terminal, "a forwarded message", "its neighbour")
		h.expect(h.recall(chat.Terminal, "query", "zebra"), []string{"a zebra"}, []string{"neighbour"})
		if mark := h.exposure(chat.Terminal); mark != "" {
			t.Errorf("a neighbour marked the run: %s", mark)
		}
		found := h.recall(chat.Terminal, "query", "heatpumps")
		h.expect(found, []string{" in telegram\n"}, []string{"Vaillant", "heatpumps"})
		if mark := h.exposure(chat.Terminal); mark != "" {
			t.Errorf("a stub marked the run: %s", mark)
		}
		h.expect(h.recall(chat.Terminal, "query", regexp.MustCompile(`#\d+`).FindString(found)),
			[]string{"The Vaillant is the quietest.", "\nrooms.txt", "\nhttps://heatpumps.test/review"},
			[]string{"missing.txt"}) // The calls ran together, so their order is open.
		if mark := h.exposure(chat.Terminal); mark != "web_fetch of heatpumps.test" {
			t.Errorf("the mark is %q", mark)
		}
	})
}
