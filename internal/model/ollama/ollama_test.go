package ollama

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"github.com/vigil/vigil/internal/testkit/fakellm"
	"github.com/vigil/vigil/pkg/llm"
)

var hello = llm.Request{Messages: []llm.Message{{Role: llm.User, Text: "hi"}}}

func answering(t *testing.T, reply fakellm.Reply) *fakellm.Server {
	return fakellm.Start(t, func(fakellm.Request) fakellm.Reply { return reply })
}

func TestSettings(t *testing.T) {
	for want, endpoint := range map[string]llm.Endpoint{
		`"hi"}],"options":{"num_ctx":9000},"truncate":false`: {},
		`"think":false,"options":{"num_ctx":9000,"num_predict":99,"temperature":0}`: {
			BaseURL: "/v1/", MaxOutputTokens: 99, Temperature: new(0.0), ReasoningEffort: "none",
		},
		`"think":"low"`: {BaseURL: "/api", ReasoningEffort: "minimal"},
	} {
		server := answering(t, fakellm.Reply{Text: "ok"})
		endpoint.Model, endpoint.BaseURL = "m", server.URL+endpoint.BaseURL
		if _, err := New(endpoint, 9000).Generate(t.Context(), hello); err != nil {
			t.Fatal(err)
		}
		if sent := server.Requests()[0].Raw; !strings.Contains(sent, want) {
			t.Errorf("sent %s, want %s in it", sent, want)
		}
	}
}

func TestThinkingCallsAndImagesGoBack(t *testing.T) {
	server := answering(t,
		fakellm.Reply{
			Reasoning: "hmm", Calls: []fakellm.Call{{Tool: "look", Args: `{"at":"sky"}`}},
			Usage: &fakellm.Usage{Input: 7, Output: 3},
		})
	model := New(llm.Endpoint{Model: "m", BaseURL: server.URL}, 9000)
	req := llm.Request{Tools: []llm.Tool{{Name: "look"}}, Messages: []llm.Message{
		{Role: llm.User, Text: "hi", Images: []llm.Image{{MIME: "image/png", Data: []byte("png")}}},
		{Role: llm.Assistant, Text: "hello", Reasoning: "another model's"},
		{Role: llm.User, Text: "look"},
	}}
	reply, err := model.Generate(t.Context(), req)
	if err != nil || len(reply.Message.Calls) != 1 || reply.Usage != (llm.Usage{Input: 7, Output: 3}) {
		t.Fatalf("reply = %+v, %v", reply, err)
	}
	req.Messages = append(req.Messages, reply.Message,
		llm.Message{Role: llm.ToolResult, CallID: reply.Message.Calls[0].ID, Text: "blue"})
	req.NoToolUse, req.Format = true, json.RawMessage(`{"type":"object"}`)
	if _, err := model.Generate(t.Context(), req); err != nil {
		t.Fatal(err)
	}
	sent := server.Requests()[1].Raw
	for part, want := range map[string]bool{
		`"thinking":"hmm"`: true, `"arguments":{"at":"sky"}`: true, `"tool_name":"look"`: true,
		`"images":["cG5n"]`: true, `"format":{"type"`: true,
		"another model's": false, `"tools"`: false,
	} {
		if strings.Contains(sent, part) != want {
			t.Errorf("want %s to be sent: %t, in %s", part, want, sent)
		}
	}
}

func TestFailures(t *testing.T) {
	for _, c := range []struct {
		reply fakellm.Reply
		want  llm.Cause
	}{
		{fakellm.Reply{Status: 404, Body: `{"error":"model 'm' not found"}`}, llm.UnknownModel},
		{
			fakellm.Reply{Status: 400, Body: `{"error":"registry.ollama.ai/library/m:latest does not support tools"}`},
			llm.NoTools,
		},
		{fakellm.Reply{Status: 400, Body: `{"error":"the input length exceeds the context length"}`}, llm.Overflow},
		{
			fakellm.Reply{
				Events: []string{
					`{"message":{"content":"Hal"}}`, `{"error":"an error was encountered while running the model"}`,
				},
			}, llm.Unavailable,
		},
		{fakellm.Reply{Text: "Half", Broken: true}, llm.Unavailable},
	} {
		server := answering(t, c.reply)
		_, err := New(llm.Endpoint{Model: "m", BaseURL: server.URL}, 9000).Generate(t.Context(), hello)
		if llm.CauseOf(err) != c.want || len(server.Requests()) != 1 {
			t.Errorf("%v after %d requests, want %s after one", err, len(server.Requests()), c.want)
		}
	}
}

func TestEffortIsDroppedForAModelThatCannotThink(t *testing.T) {
	server := fakellm.Start(t, func(r fakellm.Request) fakellm.Reply {
		if strings.Contains(r.Raw, `"think"`) {
			return fakellm.Reply{Status: 400, Body: `{"error":"\"m\" does not support thinking"}`}
		}
		return fakellm.Reply{Text: "ok"}
	})
	model := New(llm.Endpoint{Model: "m", BaseURL: server.URL, ReasoningEffort: "high"}, 9000)
	if _, err := model.Generate(t.Context(), hello); err != nil {
		t.Error(err)
	}
}

func TestProxyThatPassesOnlyChatCompletions(t *testing.T) {
	target, _ := url.Parse(answering(t, fakellm.Reply{Text: "ok"}).URL)
	routes := http.NewServeMux()
	routes.Handle("/v1/", httputil.NewSingleHostReverseProxy(target))
	proxy := httptest.NewServer(routes)
	defer proxy.Close()
	reply, err := New(llm.Endpoint{Model: "m", BaseURL: proxy.URL + "/v1"}, 9000).Generate(t.Context(), hello)
	if err != nil || reply.Message.Text != "ok" {
		t.Errorf("reply = %+v, %v", reply, err)
	}
}
