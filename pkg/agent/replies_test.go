package agent_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/vigil/vigil/pkg/agent"
	"github.com/vigil/vigil/pkg/llm"
)

func echoTool(schema string) agent.Tool {
	return agent.Tool{Tool: llm.Tool{Name: "echo", Schema: json.RawMessage(schema)},
		Run: func(_ context.Context, args json.RawMessage) (agent.Result, error) {
			return agent.Text(string(args)), nil
		}}
}

func TestArgumentsAreConvertedByTheSchema(t *testing.T) {
	const texts = `{"type":"array","items":{"type":"string"}}`
	for _, tc := range [][3]string{
		{`{"type":"integer"}`, `" 3"`, `3`},
		{`{"type":"integer"}`, `3.0`, `3`},
		{`{"type":"integer"}`, `"12345678901234567890"`, `12345678901234567890`},
		{`{"type":["number","null"]}`, `"-2.5"`, `-2.5`},
		{`{"type":"boolean"}`, `"True"`, `true`},
		{`{"type":"string"}`, `1.10`, `"1.10"`},
		{texts, `"[\"a\", 2]"`, `["a","2"]`},
		{texts, `"['a']"`, `["a"]`},
		{texts, `"a b.txt"`, `["a b.txt"]`},
		{`{"anyOf":[{"type":"integer"},{"type":"null"}]}`, `"3"`, `3`},
		{`{"type":"object","additionalProperties":{"type":"integer"}}`, `"{\"k\":\"1\"}"`, `{"k":1}`},
		{
			`{"type":"array","items":{"type":"object","properties":{"n":{"type":"integer"}}}}`,
			`[{"n":"1"},{"n":""}]`,
			`[{"n":1},{}]`,
		},
		// These could mean several things, or are right as they are.
		{`{"type":"integer"}`, `"3.5"`},
		{`{"type":"integer"}`, `"010"`},
		{`{"type":"integer"}`, `"1,000"`},
		{`{"type":"boolean"}`, `"maybe"`},
		{`{"type":"string"}`, `"[1]"`},
		{`{"type":"string"}`, `"null"`},
		{`{"type":"string"}`, `null`},
		{`{"type":"string"}`, `{"a":1}`},
		{texts, `"a, b"`},
		{texts, `"[a"`},
		{`{}`, `"3"`},
		{`true`, `"3"`},
		{`{"type":["string","integer"]}`, `"3"`},
		{`{"anyOf":[{"type":"integer"},` + texts + `]}`, `"3"`},
	} {
		schema, value, want := tc[0], tc[1], tc[2]
		if want == "" {
			want = value
		}
		model := &script{replies: []llm.Message{calls("echo", `{"v":`+value+`}`), {Text: "done"}}}
		ask(t, agent.Agent{
			Model: model,
			Tools: []agent.Tool{echoTool(`{"type":"object","properties":{"v":` + schema + `}}`)},
		})
		if got := model.lastResults()[0]; got != `{"v":`+want+`}` {
			t.Errorf("%s as %s: got %s, want %s", value, schema, got, want)
		}
	}
}

func TestModelThatRepeatsItselfIsToldAndThenStopped(t *testing.T) {
	for name, tc := range map[string]struct {
		args          func(step int) int
		result        func(step int) (string, error)
		told, stopped int
	}{
		"one call": {func(int) int { return 0 }, func(int) (string, error) { return "same", nil }, 4, 6},
		"two in turn": {
			func(step int) int { return step % 2 },
			func(int) (string, error) { return "same", nil },
			5,
			7,
		},
		"one error": {
			func(step int) int { return step },
			func(int) (string, error) { return "", errors.New("no") },
			4,
			6,
		},
		"a changing result": {
			func(int) int { return 0 },
			func(step int) (string, error) { return fmt.Sprint(step), nil },
			8,
			14,
		},
		"new work": {
			func(step int) int { return step % 2 * step },
			func(int) (string, error) { return "same", nil },
			0,
			25,
		},
	} {
		step, told := 0, 0
		tool := agent.Tool{
			Tool: llm.Tool{Name: "try"},
			Run: func(context.Context, json.RawMessage) (agent.Result, error) {
				text, err := tc.result(step)
				return agent.Text(text), err
			},
		}
		out := ask(t, agent.Agent{
			Tools: []agent.Tool{tool},
			Model: llm.ModelFunc(func(_ context.Context, req llm.Request) (llm.Reply, error) {
				latest := req.Messages[len(req.Messages)-1].Text
				step++
				if told == 0 && strings.Contains(latest, "repeating yourself") {
					told = step
				}
				if req.NoToolUse != strings.Contains(latest, "your last step") {
					t.Errorf("%s: step %d has NoToolUse %t and ends in %q", name, step, req.NoToolUse, latest)
				}
				if req.NoToolUse {
					return llm.Reply{Message: llm.Message{Text: "so far"}}, nil
				}
				return llm.Reply{Message: calls("try", fmt.Sprintf(`{"n":%d}`, tc.args(step)))}, nil
			}),
		})
		want := agent.Outcome{Text: "so far", Steps: tc.stopped, Repeating: tc.told > 0, OutOfSteps: tc.told == 0}
		if out != want || told != tc.told {
			t.Errorf("%s: told in step %d, outcome %+v", name, told, out)
		}
	}
}
