package model

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/zap"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/testkit/fakellm"
	"github.com/vigil/vigil/internal/testkit/porttest"
	"github.com/vigil/vigil/pkg/llm"
)

// askTwice has a model answer twice, on a server that refuses a field, and returns the requests that arrived.
func askTwice(t *testing.T, cfg config.Model, refusedField string) []fakellm.Request {
	t.Helper()
	server := fakellm.Start(t, func(r fakellm.Request) fakellm.Reply {
		if strings.Contains(r.Raw, `"`+refusedField+`"`) {
			return fakellm.Reply{Status: 400, Text: "Unsupported parameter: '" + refusedField + "'"}
		}
		return fakellm.Reply{Text: "ok"}
	})
	cfg.BaseURL = server.URL + "/v1"
	model, err := connect(cfg)
	if err != nil {
		t.Fatal(err)
	}
	for range 2 {
		_, err := model.Generate(t.Context(), llm.Request{System: "Be brief.", Messages: []llm.Message{user("hi")}})
		if err != nil {
			t.Fatalf("%s: %v", cfg.API, err)
		}
	}
	return server.Requests()
}

func TestARefusedTemperatureIsLeftOut(t *testing.T) {
	for _, api := range append([]string{"ollama"}, formats...) {
		cfg := config.Model{Provider: "openai", API: api, Model: "m", Temperature: new(0.3)}
		equal(t, api+" requests", len(askTwice(t, cfg, "temperature")), 3)
	}
	cfg := config.Model{Provider: "anthropic", Model: "m", Temperature: new(0.3)}
	equal(t, "requests to Anthropic", len(askTwice(t, cfg, "temperature")), 2)
}

func TestARefusedEffortOrLimitIsLeftOut(t *testing.T) {
	for api, field := range map[string]string{"chat": "reasoning_effort", "responses": "effort", "messages": "effort"} {
		cfg := config.Model{Provider: "openai", API: api, Model: "m", ReasoningEffort: "high"}
		equal(t, api+" requests", len(askTwice(t, cfg, field)), 3)
	}
	for api, field := range map[string]string{
		"chat": "max_tokens", "responses": "max_output_tokens", "ollama": "num_predict",
	} {
		cfg := config.Model{Provider: "openai", API: api, Model: "m", MaxOutputTokens: 999_999}
		equal(t, api+" requests", len(askTwice(t, cfg, field)), 3)
	}
}

func TestNewerOpenAIModelsCacheTheSystemPrompt(t *testing.T) {
	for _, api := range []string{"chat", "responses"} {
		for name, want := range map[string]bool{
			"gpt-5.6": true, "gpt-5.10-mini": true, "gpt-6-luna": true,
			"gpt-5.5": false, "gpt-5-mini": false, "gpt-4o": false, "gpt-35-turbo": false, "gpt-oss-20b": false,
		} {
			sent := askTwice(t, config.Model{Provider: "openai", API: api, Model: name}, "nothing")[0]
			equal(t, api+" "+name, []any{sent.System, sent.SystemCached}, []any{"Be brief.", want})
		}
		sent := askTwice(t, config.Model{Provider: "openai", API: api, Model: "gpt-6"}, "prompt_cache_breakpoint")
		equal(t, api+" behind a gateway", []any{len(sent), sent[1].System}, []any{3, "Be brief."})
	}
}

func chatDeltas(deltas ...string) (reply fakellm.Reply) {
	for _, delta := range deltas {
		reply.Events = append(reply.Events, `{"choices":[{"delta":`+delta+`}]}`)
	}
	reply.Events = append(reply.Events, `{"choices":[{"delta":{},"finish_reason":"stop"}]}`, "[DONE]")
	return reply
}

func TestReasoningOfAnyShapeLeavesTheAnswer(t *testing.T) {
	for delta, want := range map[string]string{
		`{"reasoning_content":[{"type":"thinking","content":"hmm"}]}`: "hmm",
		`{"reasoning_content":["h",{"text":"mm"}]}`:                   "hmm",
		`{"reasoning":{"thinking":"hmm"}}`:                            "hmm",
		`{"content":[{"type":"thinking","thinking":"hmm"}]}`:          "hmm",
		`{"reasoning_content":7}`:                                     "",
	} {
		got := newBench(t, "chat").ask(chatDeltas(delta, `{"content":"Answer B"}`), user("hi")).Message
		equal(t, delta, []string{got.Text, got.Reasoning}, []string{"Answer B", want})
	}
}

func TestARefusalIsMarkedAsOne(t *testing.T) {
	for api, reply := range map[string]fakellm.Reply{
		"chat": chatDeltas(`{"refusal":"No."}`),
		"responses": {Events: []string{
			`{"type":"response.refusal.delta","delta":"No."}`, `{"type":"response.completed"}`,
		}},
	} {
		got := newBench(t, api).ask(reply, user("hi"))
		equal(t, api, []any{got.Message.Text, got.Refused}, []any{"No.", true})
	}
}

func TestAPersonHearsSoonOfAClosedPort(t *testing.T) {
	model, _ := connect(config.Model{Provider: "llama.cpp", BaseURL: "http://" + porttest.Reserve(t)})
	_, closed := model.Generate(t.Context(), hello())
	synctest.Test(t, func(t *testing.T) {
		waited := func(ctx context.Context) time.Duration {
			down := llm.ModelFunc(func(context.Context, llm.Request) (llm.Reply, error) { return llm.Reply{}, closed })
			start := time.Now()
			_, err := chain{{log: zap.NewNop(), Model: Model{Model: down}}}.Generate(ctx, hello())
			equal(t, "the cause", llm.CauseOf(err), llm.Unavailable)
			return time.Since(start)
		}
		person, job := waited(Attended(t.Context())), waited(t.Context())
		if person > 12*time.Second || job < patience {
			t.Errorf("a person waited %s, and a job %s", person, job)
		}
	})
}
