package agent_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/vigil/vigil/pkg/agent"
	"github.com/vigil/vigil/pkg/llm"
)

// script is a model that gives its replies in turn, and keeps the requests.
type script struct {
	replies  []llm.Message
	requests []llm.Request
}

func (s *script) Generate(_ context.Context, req llm.Request) (llm.Reply, error) {
	s.requests = append(s.requests, req)
	return llm.Reply{Message: s.replies[min(len(s.requests), len(s.replies))-1], Usage: llm.Usage{Output: 1}}, nil
}

func (s *script) lastResults() (results []string) {
	for _, m := range s.requests[len(s.requests)-1].Messages {
		if m.Role == llm.ToolResult {
			results = append(results, m.Text)
		}
	}
	return results
}

// calls takes pairs of a tool's name and its arguments.
func calls(pairs ...string) llm.Message {
	m := llm.Message{Role: llm.Assistant}
	for pair := range slices.Chunk(pairs, 2) {
		m.Calls = append(m.Calls, llm.Call{
			ID:   fmt.Sprint("c", len(m.Calls)),
			Name: pair[0],
			Args: json.RawMessage(pair[1]),
		})
	}
	return m
}

type napArgs struct {
	Seconds int      `json:"seconds" jsonschema:"how long"`
	Tags    []string `json:"tags,omitempty"`
}

func nap(name string) agent.Tool {
	start := time.Now()
	return agent.NewTool(name, "Sleep.", func(_ context.Context, args napArgs) (agent.Result, error) {
		if args.Seconds < 0 {
			panic("time runs forwards")
		}
		time.Sleep(time.Duration(args.Seconds) * time.Second)
		return agent.Text(fmt.Sprint("woke at ", time.Since(start).Round(time.Second))), nil
	})
}

func ask(t *testing.T, a agent.Agent) agent.Outcome {
	t.Helper()
	out, err := a.Ask(t.Context(), "go")
	if err != nil {
		t.Fatal(err)
	}
	return out
}

func expect(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.EqualFunc(got, want, strings.Contains) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestCallsRunSideBySideAndAnswerInOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		first := nap("first")
		first.Traits = agent.Always(agent.Traits{Blocks: true})
		model := &script{replies: []llm.Message{
			calls("nap", `{"seconds":9}`, "first", `{"seconds":1}`, "nap", `{"seconds":5}`, "nap", `{"seconds":2}`),
			{Text: " done\n"},
		}}
		out := ask(t, agent.Agent{Model: model, Tools: []agent.Tool{nap("nap"), first}})
		if out != (agent.Outcome{Text: "done", Steps: 2}) {
			t.Errorf("outcome is %+v", out)
		}
		expect(t, model.lastResults(), "woke at 9s", "woke at 1s", "woke at 6s", "woke at 3s")
	})
}

func TestEveryCallGetsAResult(t *testing.T) {
	step := calls("fly", `{}`, "nap", `{}`, "nap", `{"seconds":"long"}`, "nap", `{"seconds":0,"secs":1}`,
		"nap", `{"seconds":-1}`, "nap", `{}`, "nap", `{"seconds":0,"tags":null}`)
	step.Calls[5].Invalid = "the arguments were cut off"
	model := &script{replies: []llm.Message{step, {Text: "done"}}}
	ask(t, agent.Agent{Model: model, Tools: []agent.Tool{nap("nap")}})
	expect(t, model.lastResults(), `no tool "fly"; your tools are [nap]`, "seconds", "integer", "secs",
		"time runs forwards", "cut off", "woke")
}

func TestSchemaComesFromTheArguments(t *testing.T) {
	want := `{"type":"object","properties":{"seconds":{"type":"integer","description":"how long"},` +
		`"tags":{"type":"array","items":{"type":"string"}}},"required":["seconds"]}`
	if got := string(nap("nap").Schema); got != want {
		t.Errorf("schema is %s", got)
	}
}

func TestLastStepHasToolUseOff(t *testing.T) {
	stubborn := calls("nap", `{"seconds":0}`)
	stubborn.Text = "still going"
	model := &script{replies: []llm.Message{stubborn}}
	out := ask(t, agent.Agent{Model: model, Tools: []agent.Tool{nap("nap")}, MaxSteps: 3})
	if out != (agent.Outcome{Text: "still going", Steps: 3, OutOfSteps: true}) {
		t.Errorf("outcome is %+v", out)
	}
	for i, req := range model.requests {
		if req.NoToolUse != (i == 2) || len(req.Tools) != 1 {
			t.Errorf("request %d has NoToolUse %t and %d tools", i, req.NoToolUse, len(req.Tools))
		}
	}
}

func TestEmptyAnswerIsRetriedOnce(t *testing.T) {
	for want, replies := range map[string][]llm.Message{
		"late": {{Text: " "}, {Text: "late"}},
		"":     {{Reasoning: "hm"}, {}, {Text: "too late"}},
	} {
		model := &script{replies: replies}
		if out := ask(t, agent.Agent{Model: model}); out.Text != want || len(model.requests) != 2 {
			t.Errorf("got %q after %d requests, want %q after 2", out.Text, len(model.requests), want)
		}
	}
}

func TestPanicInTheModelFailsTheRun(t *testing.T) {
	model := llm.ModelFunc(func(context.Context, llm.Request) (llm.Reply, error) { panic("oh no") })
	_, err := (agent.Agent{Model: model}).Ask(t.Context(), "go")
	if err == nil || !strings.Contains(err.Error(), "oh no") {
		t.Errorf("error is %v", err)
	}
}

func TestMiddlewareAndEventsComeInOrder(t *testing.T) {
	var log []string
	layer := func(name string) agent.Middleware {
		return agent.Middleware{
			Model: func(next llm.Model) llm.Model {
				return llm.ModelFunc(func(ctx context.Context, req llm.Request) (llm.Reply, error) {
					log = append(log, name+" model")
					return next.Generate(ctx, req)
				})
			},
			Tool: func(next agent.ToolFunc) agent.ToolFunc {
				return func(ctx context.Context, call agent.Invocation) (agent.Result, error) {
					log = append(log, name+" "+call.RunID+" "+agent.InvocationFrom(ctx).Key())
					return next(ctx, call)
				}
			},
		}
	}
	run := agent.Run{ID: "r", ParentID: "p", Transcript: []llm.Message{{Role: llm.User, Text: "go"}},
		OnEvent: func(e agent.Event) { log = append(log, fmt.Sprint(e.Type, " ", e.ParentID, "/", e.ExecutionID)) },
		Agent: agent.Agent{Model: &script{replies: []llm.Message{calls("nap", `{"seconds":0}`), {Text: "done"}}},
			Tools: []agent.Tool{nap("nap")}, Middleware: []agent.Middleware{layer("outer"), layer("inner")}}}
	if _, err := run.Execute(t.Context()); err != nil {
		t.Fatal(err)
	}
	expect(t, log, "agent.created p/r", "outer model", "inner model", "tool.start p/r", "outer r 1.0", "inner r 1.0",
		"tool.end p/r",
		"outer model", "inner model", "agent.done p/r")
}

// journal has seen every call of "act" begin, as after a crash.
type journal struct {
	mu      sync.Mutex
	results int
	err     error
}

func (*journal) Input(context.Context) ([]llm.Message, error)  { return nil, nil }
func (*journal) Reply(context.Context, llm.Reply) error        { return nil }
func (*journal) Begin(context.Context, agent.Invocation) error { return nil }
func (*journal) Begun(_ context.Context, call agent.Invocation) (bool, error) {
	return call.Name == "act", nil
}
func (j *journal) Result(_ context.Context, _ agent.Invocation, r agent.Result) (agent.Result, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.results++
	return r, j.err
}

func interruptedRun(model llm.Model, j *journal) agent.Run {
	look := nap("look")
	look.Repeatable = true
	return agent.Run{
		Journal: j,
		Agent:   agent.Agent{Model: model, Tools: []agent.Tool{look, nap("act")}},
		Transcript: []llm.Message{
			{Role: llm.User, Text: "go"},
			calls("look", `{"seconds":0}`, "act", `{"seconds":0}`, "act", `{"seconds":0}`),
			{Role: llm.ToolResult, CallID: "c2", Text: "from before"},
		},
	}
}

func TestResumeRepeatsOnlyWhatIsSafe(t *testing.T) {
	model, j := &script{replies: []llm.Message{{Text: "done"}}}, &journal{}
	run := interruptedRun(model, j)
	if out, err := run.Execute(t.Context()); err != nil || out.Steps != 2 || j.results != 2 {
		t.Fatalf("outcome %+v, error %v, %d new results", out, err, j.results)
	}
	expect(t, model.lastResults(), "woke", "outcome is unknown", "from before")

	if out, err := run.Execute(t.Context()); err != nil || out.Text != "done" || len(model.requests) != 1 {
		t.Errorf("resumed after its answer: outcome %+v, error %v, %d requests", out, err, len(model.requests))
	}
}

func TestFailedJournalStopsTheRun(t *testing.T) {
	model, j := &script{}, &journal{err: errors.New("disk full")}
	run := interruptedRun(model, j)
	if _, err := run.Execute(t.Context()); !errors.Is(err, j.err) || len(model.requests) != 0 {
		t.Errorf("error %v after %d requests", err, len(model.requests))
	}
}

func TestMendPairsWhateverWasCutShort(t *testing.T) {
	var got []string
	for _, m := range agent.Mend([]llm.Message{
		{Role: llm.ToolResult, CallID: "orphan"},
		{Role: llm.User, Text: "one"},
		calls("a", `{}`, "b", `{}`),
		{Role: llm.ToolResult, CallID: "c1", Text: "b's"},
		{Role: llm.Assistant},
		{Role: llm.User, Text: "two"},
	}) {
		got = append(got, fmt.Sprint(m.Role, " ", m.CallID, " ", m.Text))
	}
	expect(t, got, "user  one", "assistant", "tool c0 Error: the run ended", "tool c1 b's", "user  two")
}

func TestACallThatHadBegunReachesNoMiddleware(t *testing.T) {
	model := &script{replies: []llm.Message{{Text: "done"}}}
	run := interruptedRun(model, &journal{})
	run.Agent.Middleware = []agent.Middleware{{Tool: func(agent.ToolFunc) agent.ToolFunc {
		return func(context.Context, agent.Invocation) (agent.Result, error) { return agent.Text("denied"), nil }
	}}}
	if _, err := run.Execute(t.Context()); err != nil {
		t.Fatal(err)
	}
	expect(t, model.lastResults(), "denied", "outcome is unknown", "from before")
}
