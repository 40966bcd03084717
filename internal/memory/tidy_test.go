package memory

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/vigil/vigil/internal/testkit/runstest"
)

const (
	facts = "# Pets\r\n- Has a cat\r\n- The cat is called Max\r\n- Flies on 3 May 1999\r\n- Likes tea\r\n" +
		"- Likes green tea\r\n- Key " + runstest.Secret + "\r\n"
	// Only the first three of these are valid.
	suggestions = "Here you are:\n2 3: Has a cat, Max\n4:\n5, 6: Likes green tea\n" +
		"1:\n7:\n2: Used twice\n99999:\n8: " + "Longer than the line that it replaces\n"
)

var filler = strings.Repeat("- Some other fact\r\n", tidyAt/19+1)

// full returns a host whose MEMORY.md nears its limit, and a function that counts the requests for a tidier one.
func full(t *testing.T) (h *host, asked func() int) {
	h = start(t, "")
	h.Write("workspace/"+factsFile, bom+facts+filler)
	isTidy := func(r runstest.Request) bool { return strings.HasPrefix(r.System, mergePrompt[:30]) }
	h.script = func(r runstest.Request) runstest.Reply {
		if !isTidy(r) {
			return runstest.Reply{Text: "ok"}
		}
		if r.Holds(runstest.Secret) {
			t.Error("the model was sent a secret")
		}
		return runstest.Reply{Text: suggestions}
	}
	return h, func() int { return len(h.Requests("Some other fact")) }
}

func (h *host) proposal() string {
	h.t.Helper()
	open, err := h.Store.OpenRequests()
	if len(open) != 1 {
		h.t.Fatalf("open: %+v, %v", open, err)
	}
	return open[0].ID
}

func TestATidierMemoryWaitsForTheOwner(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h, _ := full(t)
		h.say(owner, "hi")
		h.Expect(owner, "ok", "- Has a cat\n- The cat is called Max\n+ Has a cat, Max\n\n- Flies on 3 May 1999\n\n"+
			"- Likes tea\n- Likes green tea\n+ Likes green tea\n\nEach line")
		h.holds(factsFile, bom+facts+filler)

		h.Restart()
		h.say(guest, "/accept "+h.proposal())
		h.Expect(guest, "only an owner")
		edited := strings.Replace(facts, "Likes tea", "Likes tea, but not at night", 1)
		h.Write("workspace/"+factsFile, bom+edited+filler+"- Is new\r\n")
		h.say(owner, "/accept "+h.proposal())
		h.Expect(owner, "left out 1 of the 3")
		h.holds(factsFile, bom+"# Pets\r\n- Has a cat, Max\r\n- Likes tea, but not at night\r\n"+
			"- Likes green tea\r\n- Key "+
			runstest.Secret+"\r\n"+filler+"- Is new\r\n")
		h.holds(archiveFile, "- Has a cat\n- The cat is called Max\n- Flies on 3 May 1999\n")
		h.expect(h.recall(owner, "query", "1999"), []string{"archive.md:3: - Flies on 3 May 1999"}, nil)
	})
}

func TestTidyingDoesNotNag(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h, asked := full(t)
		expectAsked := func(want int, when string) {
			t.Helper()
			h.say(owner, "hi")
			if asked() != want {
				t.Fatalf("%s: the model was asked %d times, want %d", when, asked(), want)
			}
		}
		h.Write("guests/telegram-1002/"+factsFile, facts+filler)
		h.say(guest, "hi")
		h.Write("workspace/"+factsFile, facts)
		expectAsked(0, "with a short file")
		h.Write("workspace/"+factsFile, facts+filler)
		expectAsked(1, "with a long one")
		time.Sleep(2 * repeatTidy)
		h.Write("workspace/"+factsFile, facts+filler+"- More\n")
		expectAsked(1, "while a proposal waits")
		h.say(owner, "/reject "+h.proposal())
		h.holds(factsFile, facts+filler+"- More\n")
		expectAsked(2, "weeks later, with a changed file")
		h.say(owner, "/reject "+h.proposal())
		h.Write("workspace/"+factsFile, facts+filler)
		expectAsked(2, "just after a rejection")
		time.Sleep(2 * repeatTidy)
		h.Write("workspace/"+factsFile, facts+filler+"- More\n")
		expectAsked(2, "with the same file")
	})
}

func TestTheOwnerHearsOnceThatMemoryIsTooLong(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := start(t, "")
		h.Write("workspace/"+factsFile, filler+filler)
		h.say(owner, "hi")
		h.say(owner, "again")
		h.Expect(owner, "ok", "is over 32 KiB", "ok")
	})
}

func TestNoLineGoesUnlessItIsArchived(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h, _ := full(t)
		h.say(owner, "hi")
		h.Write("workspace/"+archiveFile+"/in the way", "")
		h.say(owner, "/accept "+h.proposal())
		h.Expect(owner, "ok", "Has a cat", "nothing was changed")
		h.holds(factsFile, bom+facts+filler)
		h.proposal()
	})
}
