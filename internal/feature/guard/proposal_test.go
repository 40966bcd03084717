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

// propose has the helper replace a file.
func (h *host) propose(name, text string) {
	h.must(h.guard.Around(h.helper(), func() error { h.put(name, text); return nil }))
}

func TestOnlyAnOwnerAcceptsWhatTheMessageShows(t *testing.T) {
	h := start(t, twoAgents)
	text := "```\nhidden\u202e\x00 " + runstest.Secret + "\n"
	h.contains(h.call(h.helper(), "edit_file", "path", "USER.md", "old_text", "trusted\n", "new_text", text), "USER.md is held")
	p := h.pending(1)[0]
	h.contains(h.told("agent helper (run " + p.Authors[0].Run + ") changed USER.md")[0], "-trusted\n+```\n+hidden\\u202e\\x00 [secret]")
	h.contains(h.command("changes", ""), p.ID)
	accept := h.Chat.All("send")[0].Buttons[0].Data
	for _, press := range []struct {
		user chat.Address
		want string
	}{{runstest.Guest, "only an owner"}, {runstest.Owner, "Applied"}, {runstest.Owner, "no change with that id"}} {
		answer, _, err := h.Inbox.Press(t.Context(), chat.Press{Address: press.user, From: chat.User{ID: press.user.Chat}, Data: accept})
		h.must(err)
		h.contains(answer, press.want)
	}
	h.contains(h.call(h.owner(), "exec", "command", "cat USER.md"), "hidden")
}

func TestAcceptMergesAddedLinesAndRefusesTheRest(t *testing.T) {
	h := start(t, twoAgents)
	h.propose(memoryFile, "trusted\n- a\n")
	h.propose(memoryFile, "trusted\n- b\n")
	h.propose(memoryFile, "rewritten\n")
	waiting := h.pending(3)
	h.put(memoryFile, "by hand")
	for i, want := range []string{"Applied", "Applied", "not applied: memory/MEMORY.md changed after"} {
		h.contains(h.command("accept", waiting[i].ID), want)
	}
	h.has(memoryFile, "by hand\n- a\n- b\n")

	h.exec("rm -r skills/tea")
	h.put("skills/tea/notes", "by hand")
	h.contains(h.command("accept", h.pending(2)[1].ID), "skills/tea/notes changed after")
	h.has("skills/tea/SKILL.md", "trusted\n")
}

func TestAcceptingDuringACallTakesEffectAfterIt(t *testing.T) {
	h := start(t, twoAgents)
	h.propose("USER.md", "new\n")
	finish := h.pause("a", "true")
	h.contains(h.command("accept", h.pending(1)[0].ID), "once the calls")
	finish()
	h.has("USER.md", "new\n")
	h.told("Held", "Applied")
}

func TestRepeatsDoNotFloodTheChatOrTheStore(t *testing.T) {
	h := start(t, twoAgents)
	h.propose("USER.md", "first\n")
	h.propose("USER.md", "first\n")
	first := h.pending(1)[0]
	h.contains(h.command("reject", first.ID), "Rejected")
	h.propose("USER.md", "first\n")
	h.pending(0)
	h.told("first")

	for i := range maxProposals + 1 {
		h.propose("USER.md", fmt.Sprintln("version", i))
	}
	h.told("version 0", "version 1", "only listed in /changes")
	h.contains(h.command("changes", h.pending(maxProposals)[0].ID), "+version 1\n")
	if _, err := h.Store.Content(first.Changes[0].To.Hash); !errors.Is(err, store.ErrNotFound) {
		t.Fatalf("a dropped proposal's content gave %v", err)
	}
}

func TestALongChangeCanBeReadInFull(t *testing.T) {
	h := start(t, twoAgents)
	h.propose("USER.md", strings.Repeat("ü", pageSize)+"\n"+strings.Repeat("üü\n", 1000))
	id := h.pending(1)[0].ID
	if message := h.told("See all of it with /changes " + id)[0]; len(message) > 2000 {
		t.Fatalf("the message has %d bytes", len(message))
	}
	var all string
	for page := 1; !strings.Contains(all, "That is all") && page < 9; page++ {
		all += h.command("changes", fmt.Sprint(id, " ", page))
	}
	if got := strings.Count(all, "ü"); got != pageSize+2000 {
		t.Fatalf("the pages hold %d letters", got)
	}
	h.contains(h.command("changes", id+" x"), "pages count from 1")

	h.propose("SOUL.md", strings.Repeat("line\n", maxCompared/4))
	h.contains(h.command("changes", h.pending(2)[1].ID), "Too large to compare", "+line\n", "Read on")
}
