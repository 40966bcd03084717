package guided

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/vigil/vigil/internal/channel/markup"
	"github.com/vigil/vigil/pkg/llm"
)

func receipt(lines ...string) string {
	for i, line := range lines {
		lines[i] = "> " + markup.Escape(line)
	}
	return strings.Join(lines, "\n")
}

// wantTurn plays a whole turn. A call that acts and succeeds enters the ledger, under its tool's name and its file.
func (s *server) wantTurn(request, want string, wantCalls ...string) {
	s.Helper()
	messages := []llm.Message{user(request)}
	var calls []string
	for {
		m := s.step(messages...).Message
		if m.Calls == nil {
			if m.Text != want || s.shown != want || !slices.Equal(calls, wantCalls) {
				s.Errorf("answer %q, shown %q, after %q\nwant %q after %q", m.Text, s.shown, calls, want, wantCalls)
			}
			return
		}
		messages = append(messages, m)
		for _, call := range m.Calls {
			calls = append(calls, call.Name+" "+string(call.Args))
			result := llm.Message{Role: llm.ToolResult, CallID: call.ID, Text: "ok"}
			for start, text := range s.results {
				if strings.HasPrefix(calls[len(calls)-1], start) {
					result.Text, result.IsError = text, strings.HasPrefix(text, "Error")
				}
			}
			a, _ := recognise(actionsOf(tools), call)
			if r := (record{action: a, call: call}); r.changes() && result.Text == "ok" {
				s.changes = append(s.changes, job{Action: call.Name, File: r.path()}.String())
			}
			messages = append(messages, result)
		}
	}
}

const (
	sumUp     = "Sum up notes.txt in out.txt"
	readNotes = `read_file {"path":"notes.txt"}`
	writeOut  = `write_file {"content":"sum","path":"out.txt"}`
	uses      = `{"notes.txt":"read","out.txt":"create"}`
	sum       = `{"content":"sum"}`
)

func TestNeitherTheReadingNorTheSavingIsLeftOut(t *testing.T) {
	runaway := []string{"remind", "create_file", "change_file", "create_file", "read_file"}
	plans := [][]string{{"read_file", "create_file"}, {"read_file"}, {"create_file"}, {"answer"}, runaway}
	for _, plan := range plans {
		serve(t, choice(plan...), uses, always, sum, afterward("Done.", "no")).
			wantTurn(sumUp, "Done.\n\n"+receipt("write_file out.txt"), readNotes, writeOut)
	}
}

func TestSourceIsNotTakenForATarget(t *testing.T) {
	for _, use := range []string{toEdit, toRemove, toCreate} {
		mistaken := strings.Replace(uses, toRead, use, 1)
		serve(t, choice("read_file", "create_file"), mistaken, always, sum, afterward("Done.", "no")).
			wantTurn(sumUp, "Done.\n\n"+receipt("write_file out.txt"), readNotes, writeOut)
	}
}

func TestModelHasNoSayAboutWhatFailed(t *testing.T) {
	s := serve(t, choice("read_file", "create_file"), uses, always, sum, `{"content":"again"}`)
	s.results = map[string]string{"write_file": "Error: full"}
	s.wantTurn(sumUp, receipt("❌ create_file out.txt: Error: full", noChange),
		readNotes, writeOut, `write_file {"content":"again","path":"out.txt"}`)

	s = serve(t, choice("read_file", "create_file"), `{"lost.txt":"read","out.txt":"create"}`)
	s.results = map[string]string{"read_file": "Error: gone"}
	s.wantTurn("Sum up lost.txt in out.txt",
		receipt("❌ read_file lost.txt: Error: gone", "⬜ create_file out.txt", noChange),
		`read_file {"path":"lost.txt"}`)

	s = serve(t, choice("read_file", "create_file"), uses, always, sum)
	s.results = map[string]string{"write_file": "It waits for an owner"}
	s.wantTurn(sumUp, receipt("It waits for an owner", noChange), readNotes, writeOut)
}

func TestStepsBeyondTheLimitAreNamed(t *testing.T) {
	s := serve(t, choice("read_file", "create_file"), uses)
	first := s.step(user(sumUp)).Message
	result := llm.Message{Role: llm.ToolResult, CallID: first.Calls[0].ID, Text: "x"}
	req := llm.Request{Messages: []llm.Message{user(sumUp), first, result}, NoToolUse: true}
	got, err := newStep(s, req, s.setting).take(t.Context())
	if want := receipt("⬜ create_file out.txt", noChange); err != nil || got.Text != want {
		t.Errorf("answer = %q, %v; want %q", got.Text, err, want)
	}
}

func TestClaimWithoutAChangeIsContradicted(t *testing.T) {
	serve(t, choice("read_file"), afterward("Gespeichert.", "no")).
		wantTurn("Ändere notes.txt", "Gespeichert.\n\n"+receipt(noChange), readNotes)
	const claim = `{"reply":"Vale.","i_did":"set a reminder"}`
	serve(t, choice("answer"), claim, choice("answer")).wantTurn("Avísame", "Vale.\n\n"+receipt(noChange))
	serve(t, choice("answer"), claim, choice("remind"), `{"at":"in 2 hours"}`, afterward("Hecho.", "no")).
		wantTurn("Avísame", "Hecho.\n\n"+receipt("cron"), `cron {"action":"add","at":"in 2 hours"}`)
}

func TestModelNeverSeesAReceipt(t *testing.T) {
	s := serve(t, choice("answer"), reply("Hi."))
	s.step(user("Save it"), llm.Message{Role: llm.Assistant, Text: "Done.\n\n" + receipt("➕ a.txt")}, user("Hello"))
	if got := s.requests[0].Messages[1].Text; got != "Done." {
		t.Errorf("the model read %q", got)
	}
}

func TestStepWhoseConditionFailsIsSkipped(t *testing.T) {
	const rule = `{"if":"notes.txt says so","then":"do it","else":"skip"}`
	serve(t, choice("read_file", "remind"), rule, no).
		wantTurn("Remind me if notes.txt says so", receipt("⏭️ remind: f", noChange), readNotes)
	// The condition has no word of the request, so the model has made it up.
	serve(t, choice("read_file", "remind"), strings.Replace(rule, "notes.txt says so", "it rains", 1),
		`{"at":"in 2 hours"}`, afterward("Set.", "no")).
		wantTurn("Remind me of notes.txt", "Set.\n\n"+receipt("cron"),
			readNotes, `cron {"action":"add","at":"in 2 hours"}`)
}

func TestEditSpreadsOverAFolder(t *testing.T) {
	s := serve(t, choice("change_file"), `{"path":"conf/a","old":"host=x","new":"host=y"}`,
		answer("yes"), `{"old":"host: x","new":"host: y"}`, afterward("Done.", "no"))
	s.setting.Files = fstest.MapFS{"conf/a": {}, "conf/b": {}, "conf/c": {}}
	s.results = map[string]string{
		`read_file {"path":"conf/a"`: "host=x", `read_file {"path":"conf/b"`: "level=2",
		`read_file {"path":"conf/c"`: "host: x",
	}
	s.wantTurn("Set the host to y in each file of conf/", "Done.\n\n"+receipt("edit_file conf/a", "edit_file conf/c"),
		`read_file {"path":"conf/a"}`, `read_file {"path":"conf/b"}`, `read_file {"path":"conf/c"}`,
		`edit_file {"new":"host=y","old":"host=x","path":"conf/a"}`,
		`edit_file {"new":"host: y","old":"host: x","path":"conf/c"}`)
}

func TestLookupInANamedFileOnlyReadsIt(t *testing.T) {
	serve(t, choice("new_mail"), afterward("One line.", "no")).
		wantTurn("How long is notes.txt?", "One line.\n\n"+receipt(noChange), readNotes)
}

func TestLongFileIsReadOnOrMarked(t *testing.T) {
	pages := map[string]string{`read_file {"path"`: "start [offset=9]"}
	s := serve(t, choice("read_file", "create_file"), uses, always, sum, afterward("Done.", "no"))
	s.results = pages
	s.wantTurn(sumUp, "Done.\n\n"+receipt("write_file out.txt"),
		readNotes, `read_file {"offset":9,"path":"notes.txt"}`, writeOut)

	s = serve(t, choice("read_file"), answer("no"), afterward("It starts.", "no"))
	s.results = pages
	s.wantTurn("How does notes.txt begin?", "It starts.\n\n"+receipt("✂️ read_file notes.txt", noChange), readNotes)
}

func TestThirteenMailsAndAReportTakeSixRequests(t *testing.T) {
	s := serve(t, choice("new_mail", "read_mail", "create_file"), `{"out.txt":"create"}`, `{"which":["all"]}`,
		always, sum, afterward("Done.", "no"))
	calls, listing := []string{"mail {}"}, ""
	for id := range 13 {
		listing += fmt.Sprintln("id", id)
		calls = append(calls, fmt.Sprintf(`mail {"id":"%d"}`, id))
	}
	s.results = map[string]string{"mail {}": listing}
	s.wantTurn("Report on my mail in out.txt", "Done.\n\n"+receipt("write_file out.txt"), append(calls, writeOut)...)
}
