package model

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/testkit/fakellm"
	"github.com/vigil/vigil/pkg/llm"
)

func finish(reason string) string {
	return `{"choices":[{"delta":{},"finish_reason":"` + reason + `"}]}`
}

func TestACallWrittenAsTextGoesBackAsACall(t *testing.T) {
	eachFormat(t, func(b *bench) {
		got := b.ask(fakellm.Reply{
			Text: "Checking.\n<tool_call><function=read_file><parameter=path>a</parameter></function></tool_call>",
		}, user("hi")).Message
		equal(b.T, "text and preview", []string{got.Text, strings.TrimSpace(b.shown)},
			[]string{"Checking.", "Checking."})
		b.ask(fakellm.Reply{Text: "ok"}, append([]llm.Message{user("hi")}, answered(got)...)...)
		equal(b.T, "results", b.last().Results(), []string{"result"})
	})
}

func TestFaultyCallsAreMendedOrExplained(t *testing.T) {
	groq := func(fields string) fakellm.Reply {
		return fakellm.Reply{
			Status: 400, Body: `{"error":{"code":"tool_use_failed","message":"expected integer"` + fields + `}}`,
		}
	}
	native := func(name, args string) fakellm.Reply {
		return fakellm.Reply{Calls: []fakellm.Call{{Tool: name, Args: args}}}
	}
	for _, tc := range []struct {
		reply fakellm.Reply
		want  string
	}{
		{groq(`,"failed_generation":"<function=read_file>{\"limit\":\"1\"}</function>"`), `read_file{"limit":"1"}`},
		{groq(`,"failed_generation":"<function=read_file>{\"limit"`), "expected integer"},
		{groq(""), "expected integer"},
		{fakellm.Reply{Events: []string{`{"error":{"message":"Failed.","code":"tool_use_failed"}}`}}, "Failed."},
		{fakellm.Reply{Events: []string{finish("function_call_filter: MALFORMED_FUNCTION_CALL")}}, "malformed"},
		{fakellm.Reply{Events: []string{finish("MALFORMED_FUNCTION_CALL")}}, "malformed"},
		{native("read_file", `{'path': 'a'}`), `read_file{"path":"a"}`},
		{native("read_file", `"{\"path\":\"a\"}"`), `read_file{"path":"a"}`},
		{native("functions.read_file<|channel|>commentary", `{}`), `read_file{}`},
	} {
		got := newBench(t, "chat").ask(tc.reply, user("hi")).Message.Calls
		if len(got) != 1 || !strings.Contains(got[0].Name+string(got[0].Args)+got[0].Invalid, tc.want) {
			t.Errorf("%+v gave %+v, want %s", tc.reply, got, tc.want)
		}
	}
}

func TestGroqGetsASecondChance(t *testing.T) {
	b := newBench(t, "chat")
	b.ask(fakellm.Reply{
		Events: []string{delta(`"content":"x"`), `{"error":{"message":"Failed.","code":"output_parse_failed"}}`},
	}, user("hi"))
	equal(t, "shown", b.shown, "ok")

	req := hello()
	req.Tools = []llm.Tool{
		{
			Name: "a", Schema: json.RawMessage(`{"properties":{"m":{"type":"string"},"o":{"type":"string"}},` +
				`"required":["m"]}`),
		},
	}
	_, err := b.try(t.Context(),
		fakellm.Reply{
			Status: 400, Body: `{"error":{"message":"expected string, but got null","code":"tool_use_failed"}}`,
		}, req)
	want := `{"m":{"type":"string"},"o":{"anyOf":[{"type":"string"},{"type":"null"}]}}`
	if err != nil || !strings.Contains(b.last().Raw, want) {
		t.Errorf("error %v after %s", err, b.last().Raw)
	}
}

func TestAFilteredReplyIsWithdrawn(t *testing.T) {
	b := newBench(t, "chat")
	_, err := b.try(t.Context(), fakellm.Reply{Events: []string{delta(`"content":"Half a"`), finish("content_filter")}},
		hello())
	if llm.CauseOf(err) != llm.Rejected || !strings.Contains(err.Error(), "content filter") || b.shown != "" {
		t.Errorf("error %v, shown %q", err, b.shown)
	}
}

func TestRefusedReasoningIsLeftOutOnceAndForAll(t *testing.T) {
	for status, text := range map[int]string{404: "This encrypted reasoning was produced under a different model",
		400: "Invalid `signature` in `thinking` block"} {
		server := fakellm.Start(t, func(r fakellm.Request) fakellm.Reply {
			switch {
			case strings.Contains(r.Raw, "stale"):
				return fakellm.Reply{Status: status, Text: text}
			case len(r.Messages) == 1:
				return fakellm.Reply{
					Events: []string{
						delta(`"content":"a","reasoning_details":[{"type":"reasoning.encrypted","data":"stale"}]`),
						stop,
					},
				}
			}
			return fakellm.Reply{Text: "ok"}
		})
		model, _ := connect(config.Model{Provider: "openrouter", BaseURL: server.URL})
		var history []llm.Message
		for range 3 {
			history = append(history, user("hi"))
			reply, err := model.Generate(t.Context(), llm.Request{Messages: stored(t, history)})
			if err != nil {
				t.Fatal(err)
			}
			history = append(history, reply.Message)
		}
		equal(t, "requests", len(server.Requests()), 4)
	}
}
