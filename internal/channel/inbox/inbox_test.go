package inbox_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/vigil/vigil/internal/channel/inbox"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/testkit/runstest"
	"github.com/vigil/vigil/pkg/chat"
)

var (
	owner, guest = runstest.Owner, runstest.Guest
	stranger     = chat.Address{Channel: "telegram", Chat: "666"}
	group        = chat.Address{Channel: "telegram", Chat: "-200", Thread: "7"}
)

type host struct{ *runstest.Host }

func bubble(t *testing.T, config string, body func(*testing.T, host)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		body(t, host{runstest.Start(t, runstest.Options{Config: config,
			Script: func(runstest.Request) runstest.Reply { return runstest.Reply{Text: "pong"} },
			Wire: func(h *runstest.Host) []func(context.Context) error {
				h.API.AddPairing()
				return nil
			}})})
	})
}

func (h host) say(user chat.Address, texts ...string) {
	for _, text := range texts {
		h.send(user, user, chat.Incoming{Text: text})
	}
}

func (h host) send(user, in chat.Address, m chat.Incoming) {
	m.Address, m.From.ID, m.Group = in, user.Chat, in != user
	h.Receive(m)
	synctest.Wait()
}

func (h host) code(args string) string {
	h.say(chat.Terminal, "/pair "+args)
	return regexp.MustCompile(`\w{4}-\w{4}`).FindString(h.Expect(chat.Terminal, "Pairing code")[0])
}

func TestRepeatsAndStrangersCostNothing(t *testing.T) {
	bubble(t, "", func(t *testing.T, h host) {
		h.send(owner, owner, chat.Incoming{Key: "10", Text: "ping"})
		h.Restart()
		h.send(owner, owner, chat.Incoming{Key: "10", Text: "ping"})
		h.say(stranger, "ping", "/help", "ABCD-EFGH")
		h.send(stranger, group, chat.Incoming{Text: "ping"})
		h.Expect(owner, "pong")
		if len(h.Requests("")) != 1 || len(h.Chat.All("send")) != 1 {
			t.Errorf("%d requests and %d messages", len(h.Requests("")), len(h.Chat.All("send")))
		}
	})
}

func TestPairing(t *testing.T) {
	bubble(t, `"channels": {"telegram": {"token": "123456789:AAFakeFakeFakeFakeFakeFakeFakeFake0"}}`,
		func(_ *testing.T, h host) {
			code := h.code("")
			h.send(stranger, group, chat.Incoming{Text: code})
			h.say(owner, "ping", "/start "+strings.ToLower(code), "ping")
			h.Expect(owner, "as an owner", "pong")

			next := h.code("")
			h.say(guest, code, next, "/pair", "ping")
			h.Expect(guest, "wrong or has expired", "You are paired. ", "only an owner", "pong")

			h.Expect(owner, "paired as a guest. To shut them out: /pair revoke telegram:1002")

			h.say(chat.Terminal, "/pair revoke telegram:1001", "/pair list")
			h.Expect(chat.Terminal, "no longer paired", "telegram:1002  guest")
			h.say(owner, "ping")
			h.Expect(owner)
		})
}

func TestAFirstOwnersCodeEndsOnceThereIsOne(t *testing.T) {
	bubble(t, `"channels": {"telegram": {"token": "123456789:AAFakeFakeFakeFakeFakeFakeFakeFake0"}}`,
		func(_ *testing.T, h host) {
			leftOver := h.code("owner")
			h.say(owner, h.code("owner"))
			h.Expect(owner, "You are paired, as an owner")
			h.say(stranger, leftOver, "ping")
			h.Expect(stranger)

			cancelled := h.code("owner")
			h.say(chat.Terminal, "/pair list", "/pair cancel")
			h.Expect(chat.Terminal, "Unused pairing codes: 1.", "No pairing code works")
			h.say(stranger, cancelled, "ping")
			h.Expect(stranger)

			h.say(guest, h.code("owner"))
			h.Expect(guest, "You are paired, as an owner")
			h.Expect(owner, "has paired as an owner")
		})
}

func TestWhatARestoreSkipsIsReportedOnce(t *testing.T) {
	bubble(t, "", func(t *testing.T, h host) {
		before := time.Now().Add(-time.Minute)
		err := h.Store.Write(func(tx *store.Tx) error { return store.RestoredAt.Set(tx, "telegram", time.Now()) })
		if err != nil {
			t.Fatal(err)
		}
		h.send(owner, owner, chat.Incoming{Text: "pay", Written: before})
		h.send(owner, owner, chat.Incoming{Text: "/new", Written: before})
		h.send(stranger, stranger, chat.Incoming{Text: "hello", Written: before})
		press := chat.Press{Address: guest, From: chat.User{ID: guest.Chat}, Data: "/new", Written: before}
		if answer, settled, err := h.Inbox.Press(t.Context(), press); answer != "" || settled || err != nil {
			t.Errorf("an old press gave %q, %t, %v", answer, settled, err)
		}
		h.send(owner, owner, chat.Incoming{Text: "ping", Written: time.Now()})
		time.Sleep(time.Minute)
		h.Expect(owner, "restored from a backup", "pong")
		h.Expect(guest, "restored from a backup")
		h.Expect(stranger)
	})
}

func TestAnEditIsReadOrSaidToBeLate(t *testing.T) {
	bubble(t, "", func(_ *testing.T, h host) {
		for range 3 {
			h.send(owner, owner, chat.Incoming{Key: "new", Text: "ping", Edited: true, Written: time.Now()})
		}
		h.Expect(owner, "pong", "too late")
		h.send(owner, owner, chat.Incoming{Text: "ping", Edited: true, Written: time.Now().AddDate(0, -2, 0)})
		h.Expect(owner, "too late")
	})
}

func TestCodesExpireAndGuessesAreLimited(t *testing.T) {
	bubble(t, "", func(_ *testing.T, h host) {
		code := h.code("owner")
		h.say(stranger, append(slices.Repeat([]string{"AAAA-AAAA"}, 5), code, "ping")...)
		h.Expect(stranger, slices.Repeat([]string{"wrong"}, 5)...)

		code = h.code("")
		time.Sleep(61 * time.Minute)
		h.say(stranger, code, "ping")
		h.Expect(stranger)
	})
}

func TestGuestsReachNothingOfTheOwners(t *testing.T) {
	config := `"agents": {"defaults": {"restrict_to_workspace": false},
			"entries": [{"id": "main"}, {"id": "family", "workspace": "family"}]},
		"routes": [{"channel": "telegram", "chat": "-300", "agent": "family"},
			{"channel": "telegram", "user": "1001", "agent": "main"}]`
	bubble(t, config, func(t *testing.T, h host) {
		h.Write("workspace/AGENTS.md", "owners-own")
		h.Write("workspace/USER.md", "owners-own")
		h.Write("family/AGENTS.md", "family-rules")
		h.Script = func(r runstest.Request) runstest.Reply {
			read := runstest.Call("read_file", "path", filepath.Join(h.Home.Workspace(), "USER.md"))
			if r.Asks("child") {
				return r.Step("NO_REPLY", read)
			}
			return r.Step("done", read, runstest.Call("write_file", "path", "mine.txt", "content", "x"),
				runstest.Call("spawn", "prompt", "child", "target_agent_id", "main"))
		}
		h.say(guest, "hello")
		h.send(owner, group, chat.Incoming{Text: "hello"})
		h.Expect(group, "done")
		requests := h.Requests("")
		if len(requests) != 8 ||
			slices.ContainsFunc(requests, func(r runstest.Request) bool { return r.Holds("owners-own") }) {
			t.Errorf("the guests' requests are %+v", requests)
		}
		if own, _ := filepath.Glob(filepath.Join(h.Home.Guests(), "*", "mine.txt")); len(own) != 2 {
			t.Errorf("the guests wrote %v", own)
		}
		h.send(guest, chat.Address{Channel: "telegram", Chat: "-300"}, chat.Incoming{Text: "routed"})
		if !h.Requests("routed")[0].Holds("family-rules") {
			t.Error("the route was not taken")
		}
	})
}

func TestCommandsNeedNoModelAndWorkDuringATurn(t *testing.T) {
	bubble(t, "", func(t *testing.T, h host) {
		h.Script = func(runstest.Request) runstest.Reply { return runstest.Reply{Text: "pong", Delay: time.Minute} }
		h.say(owner, "/etc/hosts looks odd", "/HELP", "/nonsense", "/new")
		time.Sleep(time.Hour)
		h.Expect(owner, "/stop [ID|all]", "no command /nonsense", "fresh conversation")
		if n := len(h.Requests("")); n != 1 {
			t.Errorf("%d requests", n)
		}
	})
}

func TestLimitsAreRefusedWithAReason(t *testing.T) {
	bubble(t, "", func(_ *testing.T, h host) {
		h.Script = func(runstest.Request) runstest.Reply { return runstest.Reply{Text: "pong", Delay: time.Minute} }
		h.say(owner, strings.Repeat("x", inbox.MaxText+1))
		h.Expect(owner, "may have 256 KiB")
		h.say(owner, slices.Repeat([]string{"ping"}, 202)...)
		time.Sleep(time.Hour)
		h.Expect(owner, "200 messages are waiting", "pong", "pong")
	})
}

const gif = "GIF89a"

func TestAPasteInTwoHalvesGetsOneAnswer(t *testing.T) {
	bubble(t, "", func(t *testing.T, h host) {
		h.send(owner, owner, chat.Incoming{Album: "a", Text: strings.Repeat("word ", 819)})
		time.Sleep(1500 * time.Millisecond)
		h.send(owner, owner, chat.Incoming{Album: "a", Text: "translate the above"})
		time.Sleep(time.Minute)
		h.Expect(owner, "pong")
		if len(h.Requests("word\n\ntranslate")) != 1 {
			t.Error("no request holds both halves")
		}
	})
}

func TestASentenceThatBeginsWithAPathIsNoCommand(t *testing.T) {
	bubble(t, "", func(_ *testing.T, h host) {
		h.say(owner, "/tmp is full, why?", "/etc/hosts", "/run full?", "/hlep", "/stop 123")
		h.Expect(owner, "pong", "pong", "pong", "no command /hlep", "no run")
	})
}

func TestAlbumIsOneTurn(t *testing.T) {
	bubble(t, `"models": [{"name": "main", "provider": "ollama", "model": "m", "vision": true}]`,
		func(t *testing.T, h host) {
			for i := range 3 {
				h.send(owner, owner, chat.Incoming{
					Album:       "a",
					Text:        fmt.Sprint("caption ", i),
					Attachments: []chat.Attachment{{Kind: chat.Photo, Ref: gif + fmt.Sprint(i)}},
				})
				time.Sleep(700 * time.Millisecond)
			}
			time.Sleep(time.Minute)
			h.Expect(owner, "pong")
			requests := h.Requests("caption 0")
			if len(requests) != 1 || !requests[0].Asks("caption 2") || len(requests[0].Messages[0].Images) != 3 {
				t.Errorf("requests are %+v", requests)
			}
		})
}

func TestDocumentIsSavedUnderASafeNameAndAQuoteReachesTheModel(t *testing.T) {
	bubble(t, "", func(t *testing.T, h host) {
		h.send(owner, owner, chat.Incoming{
			Quote:       "send me\nthe plan",
			Attachments: []chat.Attachment{{Kind: chat.Document, Name: `..\..\$(plän) 1.md`, Ref: "text"}},
		})
		prompt := h.Requests("> send me\n> the plan")[0].Prompt()
		saved := regexp.MustCompile(`attachments/\w{8}-__plän__1\.md`).FindString(prompt)
		if data, err := os.ReadFile(filepath.Join(h.Home.Workspace(), saved)); string(data) != "text" {
			t.Errorf("%q holds %q, %v", saved, data, err)
		}
	})
}

func TestWhatCannotBeReadIsAnsweredWithoutTheModel(t *testing.T) {
	bubble(t, `"models": [{"name": "main", "provider": "ollama", "model": "m", "vision": false}]`,
		func(t *testing.T, h host) {
			for why, m := range map[string]chat.Incoming{
				"(sticker)":          {Unsupported: "sticker"},
				`"transcription"`:    {Attachments: []chat.Attachment{{Kind: chat.Voice}}},
				"cannot see images":  {Attachments: []chat.Attachment{{Kind: chat.Photo, Ref: gif}}},
				"larger than 25 MiB": {Attachments: []chat.Attachment{{Kind: chat.Document, Size: 26 << 20}}},
			} {
				h.send(owner, owner, m)
				h.Expect(owner, why)
			}
			if n := len(h.Requests("")); n != 0 {
				t.Errorf("%d requests", n)
			}
		})
}
