package mail

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/emersion/go-imap/v2"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/testkit/runstest"
	"github.com/vigil/vigil/internal/testkit/servers"
	"github.com/vigil/vigil/internal/testkit/undotest"
	"github.com/vigil/vigil/internal/undo"
	"github.com/vigil/vigil/pkg/llm"
)

// A sorter is a daemon's core with one account, whose inbox has three letters. Two are twins with no Message-ID.
type sorter struct {
	*runstest.Host
	t     *testing.T
	imap  dovecot
	box   config.Mailbox
	ids   []string
	calls []llm.Call
	// dies is "before" or "after" the server's work, if a change is to stay begun as a crash leaves it.
	dies string
}

type mortal struct {
	undo.Recorder
	*sorter
}

func (m mortal) Begin(ctx context.Context, changes ...store.Change) ([]store.Change, error) {
	begun, err := m.Recorder.Begin(ctx, changes...)
	if m.dies == "before" {
		err = errors.New("died")
	}
	return begun, err
}

func (m mortal) Settle(begun []store.Change, made ...store.Change) error {
	if m.dies == "after" {
		return nil
	}
	return m.Recorder.Settle(begun, made...)
}

func newSorter(t *testing.T, d dovecot, name string) *sorter {
	s := &sorter{t: t, imap: d, box: d.box(name)}
	s.box.Write, s.box.From = true, "me@example.com"
	for _, raw := range []string{letter("Twin"), letter("Twin"), "Message-ID: <3@example.com>\n" + letter("Bill")} {
		d.Deliver(name, "INBOX", raw)
	}
	d.Deliver(name, "Trash", letter("Old"))
	s.ids = regexp.MustCompile(`\b1\.\d+\.\d+`).FindAllString(newHost(t, s.box).call(arguments{Action: "search"}), -1)
	client := New([]config.Mailbox{s.box})
	s.Host = runstest.Start(t, runstest.Options{
		Script: func(r runstest.Request) runstest.Reply {
			if results := r.Results(); len(results) == len(s.calls) {
				return runstest.Reply{Text: "Finished. " + strings.Join(results, " ")}
			}
			return runstest.Reply{Calls: s.calls}
		},
		Wire: func(h *runstest.Host) []func(context.Context) error {
			undoer, loops := undotest.Wire(h)
			undoer.Ledger.Add(Kind(func() *Client { return client }))
			h.Setup.Features = append(h.Setup.Features, func(_ context.Context, run *run.Builder) error {
				run.Offer(client.Actions(run.Files, h.Secrets, nil, mortal{undoer.Ledger.For(run.Handle), s})...)
				return nil
			})
			check(undoer.Ledger.Recover(t.Context()))
			return loops
		},
	})
	return s
}

// say sends a message, and returns all that has come once each of the wanted texts has.
func (s *sorter) say(text string, wants ...string) (heard string) {
	s.t.Helper()
	s.Say(runstest.Owner, text)
	deadline := time.Now().Add(30 * time.Second)
	for _, want := range wants {
		for !strings.Contains(heard, want) {
			if time.Now().After(deadline) {
				s.t.Fatalf("after %q came %q, want %q", text, heard, want)
			}
			time.Sleep(5 * time.Millisecond)
			heard += strings.Join(s.Chat.Take(runstest.Owner), "\n")
		}
	}
	return heard
}

// want checks the subjects in a folder, each followed by a star if it has been read.
func (s *sorter) want(folder string, want ...string) {
	s.t.Helper()
	var got []string
	for _, m := range s.imap.Folder(s.box.Username, folder) {
		subject := regexp.MustCompile(`Subject: (\w+)`).FindStringSubmatch(m)[1]
		if strings.Contains(m, `\Seen`) {
			subject += "*"
		}
		if !strings.Contains(m, `\Deleted`) {
			got = append(got, subject)
		}
	}
	slices.Sort(got)
	if !slices.Equal(got, want) {
		s.t.Fatalf("%s holds %q, want %q", folder, got, want)
	}
}

func (s *sorter) trashAll() llm.Call {
	return runstest.Call("mail_sort", "action", "move", "folder", "Trash", "ids", s.ids)
}

func TestUndoAgainstDovecot(t *testing.T) {
	// The last server has neither MOVE nor UIDPLUS, so it promises no new UIDs.
	for i, settings := range []string{"", "imap_capability = IMAP4rev1 UIDPLUS", "imap_capability = IMAP4rev1"} {
		d := dovecot{servers.StartDovecot(t, settings)}
		for name, test := range map[string]func(*sorter){
			"sorted": testUndoSorting, "since": testUndoLeavesLaterWork, "draft": testUndoDraft, "crash": testUndoCrash,
		} {
			t.Run(fmt.Sprint(name, i), func(t *testing.T) { test(newSorter(t, d, name)) })
		}
	}
}

func testUndoSorting(s *sorter) {
	s.calls = []llm.Call{runstest.Call("mail_sort", "action", "read", "ids", s.ids[:1])}
	s.say("read the latest", "Finished")
	s.calls = []llm.Call{runstest.Call("mail_sort", "action", "read", "ids", s.ids), s.trashAll()}
	s.say("clear up", "Finished", "moved a mail from INBOX to Trash")
	s.want("INBOX")

	answer := s.say("/undo", "To take this back")
	s.want("INBOX", "Bill*", "Twin", "Twin")
	s.want("Trash", "Old")

	s.say(answer[strings.LastIndex(answer, "/undo"):], "To take this back")
	s.want("INBOX")
	s.want("Trash", "Bill*", "Old", "Twin*", "Twin*")
}

func testUndoLeavesLaterWork(s *sorter) {
	s.calls = []llm.Call{s.trashAll()}
	s.say("clear up", "Finished")
	owner := s.imap.postman(s.t, s.box)
	must(owner.Select("Trash", nil).Wait())
	deleted := &imap.StoreFlags{Op: imap.StoreFlagsAdd, Flags: []imap.Flag{imap.FlagDeleted}}
	check(owner.Store(imap.SeqSetNum(4), deleted, nil).Close())
	check(owner.Expunge().Close())
	s.say("/undo", "it has changed since")
	s.want("INBOX", "Twin", "Twin")
}

func testUndoDraft(s *sorter) {
	s.calls = []llm.Call{runstest.Call("mail_draft", "to", []string{"a@example.com"}, "subject", "Plan", "text", "Hi")}
	s.say("draft", "Saved")
	answer := s.say("/undo", "saved a draft in Drafts")
	s.want("Drafts")
	s.want("Trash", "Old", "Plan*")
	s.say(answer[strings.LastIndex(answer, "/undo"):], "To take this back")
	s.want("Drafts", "Plan*")
}

func testUndoCrash(s *sorter) {
	s.calls, s.dies = []llm.Call{s.trashAll()}, "before"
	s.say("clear up", "died")
	s.Restart()
	s.say("/undo", "nothing to undo")

	s.dies = "after"
	s.say("clear up", "Finished")
	s.want("INBOX")
	s.Restart()
	s.say("/undo", "To take this back")
	s.want("INBOX", "Bill", "Twin", "Twin")
}
