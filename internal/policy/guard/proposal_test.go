package guard

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/testkit/runstest"
	"github.com/vigil/vigil/pkg/chat"
)

func TestOnlyAnOwnerAcceptsWhatTheMessageShows(t *testing.T) {
	h := start(t, twoAgents)
	text := "```\nhidden\u202e\x00 " + runstest.Secret + "\n"
	h.contains(h.write("USER.md", text), "USER.md is held")
	p := h.pending(1)[0]
	h.has("USER.md", "trusted\n")
	h.contains(h.command("approvals", ""), "/accept "+p.ID)
	h.contains(h.told(") wants to change USER.md")[0], "-trusted\n+```\n+hidden\\u202e\\x00 [secret]")
	h.Restart()
	h.contains(h.command("changes", ""), p.ID)
	accept := h.Chat.All("send")[0].Buttons[0].Data
	for _, press := range []struct {
		user chat.Address
		want string
	}{{runstest.Guest, "only an owner"}, {runstest.Owner, "Applied"}, {runstest.Owner, "no longer open"}} {
		answer, _, err := h.Inbox.Press(t.Context(), chat.Press{
			Address: press.user,
			From:    chat.User{ID: press.user.Chat},
			Data:    accept,
		})
		h.must(err)
		h.contains(answer, press.want)
	}
	h.contains(h.call(h.owner(), "exec", "command", "cat USER.md"), "hidden")
}

func TestAcceptMergesAddedLinesAndRefusesTheRest(t *testing.T) {
	h := start(t, twoAgents)
	h.write(memoryFile, "trusted\n- a\n")
	h.write(memoryFile, "trusted\n- b\n")
	h.write(memoryFile, "rewritten\n")
	waiting := h.pending(3)
	h.put(memoryFile, "by hand")
	for i, want := range []string{"Applied", "Applied", "not applied: memory/MEMORY.md changed after"} {
		h.contains(h.command("accept", waiting[i].ID), want)
	}
	h.has(memoryFile, "by hand\n- a\n- b\n")

	h.contains(h.write("skills/new/deep/SKILL.md", "new\n"), "is held")
	h.contains(h.write("skills/tea", "new\n"), "is a directory")
	h.contains(h.command("accept", h.pending(2)[1].ID), "Applied")
	h.has("skills/new/deep/SKILL.md", "new\n")
}

func TestRepeatsDoNotFloodTheChatOrTheStore(t *testing.T) {
	h := start(t, twoAgents)
	h.write("USER.md", "first\n")
	h.write("USER.md", "first\n")
	first := h.pending(1)[0]
	h.contains(h.command("reject", first.ID), "Rejected", "/accept "+first.ID)
	h.contains(h.write("USER.md", "first\n"), "has rejected")
	h.pending(0)
	h.told("first")

	for i := range maxProposals {
		h.write("USER.md", fmt.Sprintln("version", i))
	}
	h.contains(h.write("USER.md", "one too many"), "wait already")
	h.told("version 0", "version 1", "only listed in /approvals")
	h.contains(h.command("changes", h.pending(maxProposals)[0].ID), "+version 0\n")
	if _, err := h.Store.Content(hash([]byte("first\n"))); !errors.Is(err, store.ErrNotFound) {
		t.Fatalf("a dropped proposal's content gave %v", err)
	}
}

func TestALongChangeCanBeReadInFull(t *testing.T) {
	h := start(t, twoAgents)
	h.write("USER.md", strings.Repeat("ü", PageSize)+"\n"+strings.Repeat("üü\n", 1000))
	id := h.pending(1)[0].ID
	if message := h.told("See all of it with /changes " + id)[0]; len(message) > 2000 {
		t.Fatalf("the message has %d bytes", len(message))
	}
	var all string
	for page := 1; !strings.Contains(all, "That is all") && page < 9; page++ {
		all += h.command("changes", fmt.Sprint(id, " ", page))
	}
	if got := strings.Count(all, "ü"); got != PageSize+2000 {
		t.Fatalf("the pages hold %d letters", got)
	}
	h.contains(h.command("changes", id+" x"), "pages count from 1")

	h.write("SOUL.md", strings.Repeat("line\n", maxCompared/4))
	h.contains(h.command("changes", h.pending(2)[1].ID), "Too large to compare", "+line\n", "Read on")
}
