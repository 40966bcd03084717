package guided

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/vigil/vigil/pkg/agent"
	"github.com/vigil/vigil/pkg/llm"
)

type pathArgs struct {
	Path string `json:"path"`
}

func newTool(name, schema string, traits func(json.RawMessage) agent.Traits, forms ...llm.Form) agent.Tool {
	return agent.Tool{
		Tool:   llm.Tool{Name: name, Description: "Does " + name + ".", Schema: json.RawMessage(schema), Forms: forms},
		Traits: traits,
	}
}

var tools = []agent.Tool{
	newTool("read_file", `{"type":"object"}`, agent.TraitsFrom(func(a pathArgs) agent.Traits {
		return agent.Traits{Path: a.Path}
	}),
		llm.Form{
			Name: "read_file", Effect: llm.Reads, Fields: []llm.Field{{Name: "path", File: true}},
			ReadOn: llm.Field{Name: "offset", Listed: `offset=(\d+)`},
		}),
	newTool("edit_file", `{"type":"object"}`, agent.TraitsFrom(func(a pathArgs) agent.Traits {
		return agent.Traits{Path: a.Path, Writes: true}
	}),
		llm.Form{
			Name: "change_file", Effect: llm.Saves, Needs: "read_file",
			Fields: []llm.Field{{Name: "path", File: true}, {Name: "old", Quoted: true}, {Name: "new"}},
		}),
	newTool("mail", `{"type":"object"}`, nil,
		llm.Form{Name: "new_mail", Effect: llm.Reads},
		llm.Form{Name: "read_mail", Effect: llm.Reads, Fields: []llm.Field{{Name: "id", Listed: `id (\d+)`}}}),
	newTool("write_file", `{"type":"object"}`, agent.TraitsFrom(func(a pathArgs) agent.Traits {
		return agent.Traits{Path: a.Path, Writes: true, Replaces: true}
	}),
		llm.Form{
			Name: "create_file", Effect: llm.Saves,
			Fields: []llm.Field{{Name: "path", NewFile: true}, {Name: "content"}},
		}),
	newTool("cron", `{"type":"object","properties":{"action":{"type":"string"},"id":{"type":"integer"}}}`,
		agent.Always(agent.Traits{Lasting: true}),
		llm.Form{
			Name: "remind", Effect: llm.Schedules, Fixed: map[string]string{"action": "add"},
			Fields: []llm.Field{{Name: "at", Pattern: `^in \d+ hours$`}},
		},
		llm.Form{
			Name: "remind", Recurs: true, Fixed: map[string]string{"action": "add"},
			Fields: []llm.Field{{Name: "repeat"}},
		},
		llm.Form{Name: "list", Effect: llm.Reads, Fixed: map[string]string{"action": "list"}},
		llm.Form{
			Name: "cancel", Effect: llm.Schedules, Needs: "list", Fixed: map[string]string{"action": "remove"},
			Fields: []llm.Field{{Name: "id"}},
		}),
	newTool("home_lamp", `{"type":"object","properties":{"on":{"type":"boolean"}},"required":["on"]}`, nil),
	newTool("spawn", `{"type":"object"}`, nil,
		llm.Form{
			Name: "spawn", Effect: llm.Delegates, Cues: []string{"spawn"},
			Fields: []llm.Field{{Name: "prompt", Task: true}},
		}),
}

// server gives its replies in turn, a byte at a time.
// Like a real one, it can give only what the request's schema allows.
type server struct {
	*testing.T
	replies  []string
	requests []llm.Request
	setting  Setting
	// results are those of the calls that begin with a key, and changes is the ledger.
	results map[string]string
	changes []string
	// shown is the preview, and everShown all that it ever held.
	shown, everShown string
}

func serve(t *testing.T, replies ...string) *server {
	files := fstest.MapFS{"notes.txt": {Data: []byte("x")}, "todo.txt": {Data: []byte("x")}}
	s := &server{T: t, replies: replies, setting: Setting{Tools: tools, Files: files}}
	t.Cleanup(func() {
		if len(s.replies) > 0 {
			t.Errorf("replies are left: %q", s.replies)
		}
	})
	return s
}

func allows(t *testing.T, format json.RawMessage, reply string) bool {
	var schema jsonschema.Schema
	var value any
	if err := json.Unmarshal(format, &schema); err != nil {
		t.Fatalf("schema %s: %v", format, err)
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	return json.Unmarshal([]byte(unfenced(reply)), &value) == nil && resolved.Validate(value) == nil
}

func (s *server) Generate(_ context.Context, req llm.Request) (llm.Reply, error) {
	s.requests = append(s.requests, req)
	if len(s.replies) == 0 {
		s.Fatalf("one request too many: %s", req.Messages[len(req.Messages)-1].Text)
	}
	text := s.replies[0]
	s.replies = s.replies[1:]
	if len(req.Tools) > 0 || req.Format != nil && !allows(s.T, req.Format, text) {
		s.Fatalf("the request offers tools, or %s does not allow %s", req.Format, text)
	}
	for _, r := range text {
		if req.OnDelta != nil {
			req.OnDelta(llm.Delta{Text: string(r)})
		}
	}
	return llm.Reply{Message: llm.Message{Text: text}, Usage: llm.Usage{Input: 100, Output: 10}}, nil
}

func (s *server) step(messages ...llm.Message) llm.Reply {
	s.Helper()
	show := func(d llm.Delta) {
		if d.Reset {
			s.shown = ""
		}
		s.shown += d.Text
		s.everShown += d.Text
	}
	ctx := With(s.Context(), func() Setting { return s.setting })
	ctx = WithChanges(ctx, func() ([]string, error) { return s.changes, nil })
	reply, err := New(s).Generate(ctx, llm.Request{Tools: []llm.Tool{tools[0].Tool}, Messages: messages, OnDelta: show})
	if err != nil {
		s.Fatal(err)
	}
	return reply
}

func (s *server) wantCall(want string, messages ...llm.Message) {
	s.Helper()
	calls := s.step(messages...).Message.Calls
	if len(calls) != 1 || calls[0].Name+" "+string(calls[0].Args)+calls[0].Invalid != want || s.everShown != "" {
		s.Errorf("calls = %s, shown %q; want %s", calls, s.everShown, want)
	}
}

func (s *server) wantAnswer(want string, messages ...llm.Message) {
	s.Helper()
	if got := s.step(messages...).Message.Text; got != want || s.shown != want {
		s.Errorf("answer = %q, shown %q; want %q", got, s.shown, want)
	}
}

func choice(steps ...string) string { return string(encode(map[string]any{"steps": steps})) }
func second(action string) string   { return `{"action":"` + action + `"}` }
func answer(word string) string     { return `{"answer":"` + word + `"}` }
func reply(text string) string      { return `{"reply":` + string(encode(text)) + `,"i_did":"only talk"}` }

// The replies about a condition.
const (
	always  = `{"if":"none"}`
	doIf    = `{"if":"notes.txt says so","then":"tell","else":"quiet"}`
	doNotIf = `{"if":"notes.txt says so","then":"quiet","else":"tell"}`
	no      = `{"condition":"c","facts":"f","answer":"no"}`
	yes     = `{"condition":"c","facts":"f","answer":"yes"}`
)

func afterward(text, more string) string {
	return `{"reply":` + string(encode(text)) + `,"more_to_do":"` + more + `"}`
}

func user(text string) llm.Message {
	brief := &llm.Brief{Request: text, Now: "Monday 2030-01-07 09:00 UTC"}
	return llm.Message{Role: llm.User, Text: text + "\n\n[Now: " + brief.Now + ", UTC+00:00]", Brief: brief}
}

// after returns a request followed by a call and its result.
func after(request, tool, args, result string) []llm.Message {
	return []llm.Message{
		user(request),
		{Role: llm.Assistant, Calls: []llm.Call{{ID: "1", Name: tool, Args: json.RawMessage(args)}}},
		{Role: llm.ToolResult, CallID: "1", Text: result, IsError: strings.HasPrefix(result, "Error")},
	}
}

func TestFormBecomesACallOfItsTool(t *testing.T) {
	serve(t, choice("remind"), `{"at":"in 2 hours"}`).
		wantCall(`cron {"action":"add","at":"in 2 hours"}`, user("remind me"))
	serve(t, choice("remind"), "```json\n{\"repeat\":\"daily\"}\n```").
		wantCall(`cron {"action":"add","repeat":"daily"}`, user("remind me"))
}

func TestWhatIsToRecurIsNotSetOnce(t *testing.T) {
	const once, weekly = `{"at":"in 2 hours"}`, `{"repeat":"every Monday"}`
	for _, when := range []string{"on Mondays", "daily at 9pm", "at 7:30 each morning"} {
		serve(t, choice("remind"), once, weekly).
			wantCall(`cron {"action":"add","repeat":"every Monday"}`, user("remind me "+when))
	}
	serve(t, choice("remind"), weekly).
		wantCall(`cron {"action":"add","repeat":"every Monday"}`, user("remind me on Mondays"))
	serve(t, choice("remind"), once).
		wantCall(`cron {"action":"add","at":"in 2 hours"}`, user("remind me of Monday's weekly report"))
}

func TestADueTaskIsNotPutOff(t *testing.T) {
	s := serve(t, choice("remind"))
	s.setting.Silence = "NO_REPLY"
	s.wantCall(`read_file {"path":"notes.txt"}`, user("Have somebody sum up notes.txt"))
}

func TestNeededCallComesFirst(t *testing.T) {
	history := after("cancel it", "cron", `{"action":"list"}`, "Job 7")
	serve(t, choice("cancel")).wantCall(`cron {"action":"list"}`, history[0])
	history[1].Opaque = serve(t, choice("cancel")).step(history[0]).Message.Opaque
	serve(t, `{"id":7}`).wantCall(`cron {"action":"remove","id":7}`, history...)
}

func TestOutcomeOfASpawnIsNotMadeUp(t *testing.T) {
	const request = "Study notes.txt, and spawn for it"
	serve(t, choice("read_file")).wantCall(`spawn {"prompt":"`+request+`"}`, user(request))
	got := serve(t).step(after(request, "spawn", `{"prompt":"x"}`, "Spawned.")...).Message.Text
	if !strings.Contains(got, "background") {
		t.Errorf("answer = %q", got)
	}
}

func TestUnattendedRun(t *testing.T) {
	unattended := func(replies ...string) *server {
		s := serve(t, replies...)
		s.setting.Silence = "QUIET"
		return s
	}
	wantQuiet := func(s *server, messages []llm.Message) {
		t.Helper()
		if got := s.step(messages...).Message.Text; got != "QUIET" {
			t.Errorf("answer = %q, want silence", got)
		}
	}
	checked := after("- Warn me if notes.txt says so", "read_file", `{"path":"notes.txt"}`, "x")
	wantQuiet(unattended(doIf, no), checked)
	wantQuiet(unattended(doNotIf, yes), checked)
	unattended(doIf, yes, afterward("It does.", "no")).wantAnswer("It does.", checked...)
	unattended(doNotIf, no, afterward("It does.", "no")).wantAnswer("It does.", checked...)
	unattended(`{"if":"notes.txt is not empty","then":"tell","else":"quiet"}`, afterward("It does.", "no")).
		wantAnswer("It does.", checked...)
	unattended().wantAnswer(receipt("❌ read_file notes.txt: Error: locked", noChange),
		after("- Warn me if notes.txt says so", "read_file", `{"path":"notes.txt"}`, "Error: locked")...)
	unattended(doIf, no, always, afterward("Hello.", "no")).
		wantAnswer("Hello.",
			after("* Warn me if notes.txt says so\n* Say hello", "read_file", `{"path":"notes.txt"}`, "x")...)

	const long = "## Long\n- Study\n  with care"
	reported := user(long)
	reported.Brief.Remarks = "Earlier:\n- a report"
	unattended(choice("spawn")).wantCall(`spawn {"prompt":"Study\n  with care"}`, reported)
	unattended().wantCall(`spawn {"prompt":"Study"}`, user("## Quick\n- Greet\n## Long (use spawn)\n- Study"))
	wantQuiet(unattended(), after(long, "spawn", `{"prompt":"Study\n  with care"}`, "Spawned."))
}

func TestOnlyTheTasksOfABriefAreHandedOn(t *testing.T) {
	s := serve(t)
	s.setting.Silence = "QUIET"
	due := llm.Message{Role: llm.User, Text: "The wording does not matter.", Brief: &llm.Brief{
		Request: "- Never pay\n## Long (use spawn)\n- Study\n\n- a line that a watch found",
		Tasks:   []llm.Task{{Heading: "## Long (use spawn)", Text: "- Study"}},
		Notes:   "- Never pay\n- a line that a watch found",
		Remarks: "- an earlier report, which says spawn",
	}}
	const args = `{"prompt":"Study\n- Never pay\n- a line that a watch found"}`
	s.wantCall("spawn "+args, due)

	spawned := after("", "spawn", args, "Spawned.")
	if got := s.step(due, spawned[1], spawned[2]).Message; got.Text != "QUIET" {
		t.Errorf("after its one task was handed on, the run went on with %+v", got)
	}
}

func TestRequestIsWrittenFromTheBrief(t *testing.T) {
	m := user("Hello")
	m.Brief.Remarks = "[Something waits.]"
	m.AddRemark("[This is your last step.]")
	s := serve(t, choice("answer"), reply("Hi."))
	s.wantAnswer("Hi.", m)
	const want = "Request: Hello\n\n[Something waits.]\n\n[This is your last step.]\n\n" +
		"It is now Monday 2030-01-07 09:00 UTC.\n"
	if got := s.requests[1].Messages[0].Text; !strings.HasPrefix(got, want) {
		t.Errorf("the model read %q, want it to begin with %q", got, want)
	}
}

func TestEveryToolIsReachableWhole(t *testing.T) {
	serve(t, choice("home_lamp"), `{"on":true}`).wantCall(`home_lamp {"on":true}`, user("Lamps on, please"))
	serve(t, choice("other"), second("cron"), `{"action":"pause"}`).wantCall(`cron {"action":"pause"}`, user("hold it"))
	serve(t, choice("other"), second("read_file_with_options"), `{"offset":9}`).
		wantCall(`read_file {"offset":9}`, user("go on"))

	s := serve(t, choice("other"), second("tool299"), `{}`)
	for i := range 300 {
		s.setting.Tools = append(slices.Clip(s.setting.Tools), newTool(fmt.Sprint("tool", i), `{"type":"object"}`, nil))
	}
	s.wantCall("tool299 {}", user("hm"))
	if first := s.requests[0]; strings.Contains(first.System+first.Messages[0].Text+string(first.Format), "tool2") {
		t.Error("the first request grows with the tools")
	}
}

func TestNamedFileComesBeforeTheAnswer(t *testing.T) {
	serve(t, choice("answer")).wantCall(`read_file {"path":"notes.txt"}`, user("What is in `notes.txt`?"))
}

func TestUnreadFileIsNotOverwritten(t *testing.T) {
	const args = `{"content":"milk","path":"todo.txt"}`
	serve(t, choice("create_file"), args).
		wantCall("write_file {}todo.txt exists, and this would erase what it holds; add to it, or read it first",
			user("add milk"))
	serve(t, afterward("", "yes"), choice("create_file"), always, args).
		wantCall("write_file "+args, after("start afresh", "read_file", `{"path":"./todo.txt"}`, "x")...)
}

func TestRepeatedCallIsNotMade(t *testing.T) {
	const at = `{"at":"in 2 hours"}`
	serve(t, choice("remind", "remind"), at, at, afterward("Set.", "no")).
		wantTurn("remind me", "Set.\n\n"+receipt("cron"), `cron {"action":"add","at":"in 2 hours"}`)
}

func TestPreviewHoldsTheAnswerAlone(t *testing.T) {
	const text = "Say \"hi\" 😀.\nThen C:\\x is 1.5 <b>"
	s := serve(t, choice("answer"), "```json\n"+strings.Replace(reply(text), "😀", `\ud83d\ude00`, 1)+"\n```")
	got := s.step(user("hello"))
	if got.Message.Text != text || s.everShown != text || got.Usage != (llm.Usage{Input: 100, Output: 20}) {
		t.Errorf("reply = %+v, shown %q", got, s.everShown)
	}
}

func TestRequestsOutsideARun(t *testing.T) {
	s := serve(t, "A summary.", `{"on":true}`)
	summary, err := New(s).Generate(t.Context(), llm.Request{Messages: []llm.Message{user("Sum up.")}})
	if err != nil || summary.Message.Text != "A summary." || s.requests[0].Format != nil {
		t.Errorf("without tools: %+v, %v", summary, err)
	}
	only, err := New(s).Generate(t.Context(),
		llm.Request{Messages: []llm.Message{user("Plan.")}, Tools: []llm.Tool{tools[5].Tool}})
	if err != nil || len(only.Message.Calls) != 1 || string(only.Message.Calls[0].Args) != `{"on":true}` {
		t.Errorf("with one tool: %+v, %v", only, err)
	}
}

func TestServerThatIgnoresSchemas(t *testing.T) {
	model := New(llm.ModelFunc(func(context.Context, llm.Request) (llm.Reply, error) {
		return llm.Reply{Message: llm.Message{Text: `{"tool": "read_file"}`}}, nil
	}))
	_, err := model.Generate(t.Context(),
		llm.Request{Tools: []llm.Tool{tools[0].Tool, tools[1].Tool}, Messages: []llm.Message{user("hi")}})
	if llm.CauseOf(err) != llm.Rejected || !strings.Contains(err.Error(), "does not enforce JSON schemas") {
		t.Errorf("error = %v", err)
	}
}
