package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/vigil/vigil/internal/testkit/fakellm"
)

// maxFirstRequest is the size in bytes of an owner's first request to a hosted model, in an empty workspace.
const maxFirstRequest = 5900

func TestFirstRequestStaysSmall(t *testing.T) {
	t.Parallel()
	tg := newTelegram(t)
	v := install(t, echo, tg)
	v.start()
	v.roundTrip(tg, "What is the weather like in Berlin today?")
	first := v.llm.Requests()[0]
	t.Logf("%d bytes, %d tools", len(first.Raw), len(first.Tools))
	if len(first.Raw) > maxFirstRequest {
		t.Errorf("it is over %d bytes; shorten a description, or offer a tool on demand:\n%s",
			maxFirstRequest, first.Raw)
	}
	wantIn(t, "the request", first.Raw, "HEARTBEAT.md", "manual", "settings", "an owner")
}

func TestAnEditThatBreaksSomethingSaysSo(t *testing.T) {
	t.Parallel()
	tg := newTelegram(t)
	v := install(t, obey(map[string]fakellm.Reply{
		"first": call("write_file", object{
			"path":    "HEARTBEAT.md",
			"content": "- Water the fern (every 2h, agent: nobody)\n",
		}),
		"second": call("exec", object{"command": "mkdir -p skills/fern && echo '---' > skills/fern/SKILL.md"}),
		"third":  call("edit_file", object{"path": "./HEARTBEAT.md", "old_text": ", agent: nobody", "new_text": ""}),
	}), tg)
	v.start()
	result := func(word string) string {
		say(tg, word)
		return v.awaitText(tg, word+" gave").text
	}
	wantIn(t, "the result", result("first"), "Problems after", "Line 1", "nobody")
	second := result("second")
	wantIn(t, "the result", second, "Problems after", "skills/fern")
	wantNotIn(t, "the result", second, "nobody")
	wantNotIn(t, "the result", result("third"), "Problems after")
}

func TestATaskIsToldWhenOthersReadItsReport(t *testing.T) {
	t.Parallel()
	v := install(t, echo, newTelegram(t))
	v.write("HEARTBEAT.md", "- List the week (to: telegram:-100123)\n- Check my mail\n")
	v.start()
	wantIn(t, "the group's task", v.awaitAsked("List the week").System, "Other people read")
	wantNotIn(t, "the owner's task", v.awaitAsked("Check my mail").System, "Other people read")
}

func TestASharedRouteHasTheWorkspaceAndCalendarAlone(t *testing.T) {
	t.Parallel()
	tg := newTelegram(t)
	calls := map[string]fakellm.Reply{
		"try-list":     call("read_file", object{"path": "shopping.txt"}),
		"try-calendar": call("calendar", object{"from": "2031-03-01", "to": "2031-03-03"}),
		"try-user":     call("read_file", object{"path": "user.md"}),
		"try-link":     call("read_file", object{"path": "link.md"}),
		"try-grep":     call("grep", object{"pattern": "canary", "path": "."}),
		"try-recall":   call("recall", object{"query": "canary"}),
		"try-remember": call("remember", object{"forget": "canary"}),
		"try-exec":     call("exec", object{"command": "cat USER.md"}),
		"try-send":     call("message", object{"content": "", "files": []string{"memory/MEMORY.md"}}),
		"try-edit":     call("edit_file", object{"path": "USER.md", "old_text": "canary", "new_text": "x"}),
		"try-child":    call("subagent", object{"prompt": "try-user"}),
		"try-settings": call("settings", object{}),
	}
	v := install(t, obey(calls), tg)
	v.write("shopping.txt", "bread")
	for _, name := range []string{"USER.md", "memory/MEMORY.md", "memory/2026-01-01.md"} {
		v.write(name, "- canary OWNERS-OWN\n")
	}
	must(t, os.Symlink("USER.md", filepath.Join(v.home.Workspace(), "link.md")))
	var calendars []object
	for summary, private := range map[string]bool{"Picnic": false, "OWNERS-OWN": true} {
		path := filepath.Join(v.dir, fmt.Sprint(private, ".ics"))
		event := "BEGIN:VCALENDAR\r\nVERSION:2.0\r\nBEGIN:VEVENT\r\nUID:1\r\nDTSTART:20310302T100000Z\r\n" +
			"SUMMARY:" + summary + "\r\nEND:VEVENT\r\nEND:VCALENDAR\r\n"
		must(t, os.WriteFile(path, []byte(event), 0o600))
		calendars = append(calendars, object{"path": path, "private": private})
	}
	anna := tg.owner() + 1
	v.channel(tg)["allow_from"] = []int64{tg.owner(), anna}
	v.config["tools"] = object{"calendars": calendars}
	v.config["routes"] = []object{{"channel": "telegram", "user": anna, "agent": "main", "shared": true}}
	v.start()
	for word := range calls {
		tg.post(message{from: anna, text: word})
		v.await("the answer to "+word, func() bool { // A child's result names its own word too.
			return slices.ContainsFunc(showing(tg, word), func(m sent) bool {
				return strings.HasPrefix(m.text, word+" gave")
			})
		})
	}
	wantIn(t, "the chat", transcript(tg), "bread", "Picnic")
	for _, req := range v.llm.Requests() {
		wantNotIn(t, "a request", req.Raw, "OWNERS-OWN", "could not be read")
	}
	wantNotIn(t, "the chat", transcript(tg), "OWNERS-OWN")
	wantIn(t, "the prompt", v.llm.Requests()[0].System, "not an owner", "commands", "USER.md and memory")
	wantIn(t, "the files", v.read("USER.md")+v.read("memory/MEMORY.md"), "canary OWNERS-OWN\n- canary")
}
