package model

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/testkit/fakellm"
	"github.com/vigil/vigil/pkg/llm"
)

func delta(fields string) string { return `{"choices":[{"delta":{` + fields + `}}]}` }
func calls(list string) string   { return delta(`"tool_calls":[` + list + `]`) }

const (
	stop    = `{"choices":[{"delta":{},"finish_reason":"stop"}]}`
	oneCall = `{"id":"c1","function":{"name":"read_file","arguments":"{}"}}`
)

func lacks(text string) func(fakellm.Request) bool {
	return func(r fakellm.Request) bool { return !strings.Contains(r.Raw, text) }
}

func has(text string) func(fakellm.Request) bool {
	return func(r fakellm.Request) bool { return strings.Contains(r.Raw, text) }
}

func userOutOfTurn(r fakellm.Request) bool {
	for i, m := range r.Messages[1:] {
		if m.Role == "user" && r.Messages[i].Role != "assistant" {
			return true
		}
	}
	return false
}

// Each service continues a conversation that another model began, makes a call of its own,
// and gets its result after a restart.
func TestServicesAcceptTheirRequests(t *testing.T) {
	for name, tc := range map[string]struct {
		cfg     config.Model
		refuses func(fakellm.Request) bool
		refusal fakellm.Reply
		// learns says that the first request is refused. No later one may be.
		learns bool
		// call is the service's first reply, and wantsBack what the next request must hold of it.
		call      []string
		wantsBack string
	}{
		"deepseek wants reasoning_content on every reply": {
			cfg: config.Model{Provider: "deepseek"},
			refuses: func(r fakellm.Request) bool {
				return strings.Count(r.Raw, `"reasoning_content"`) != strings.Count(r.Raw, `"assistant"`)
			},
			call:      []string{delta(`"reasoning_content":" why\n"`), calls(oneCall), stop},
			wantsBack: `"reasoning_content":" why\n"`,
		},
		"empty reasoning_content goes back": {
			cfg:  config.Model{Provider: "openai"},
			call: []string{delta(`"reasoning_content":""`), calls(oneCall), stop}, wantsBack: `"reasoning_content":""`,
		},
		"groq refuses reasoning": {
			cfg: config.Model{Provider: "groq"}, refuses: has("reasoning"),
			call: []string{delta(`"reasoning":"a","reasoning_content":"a"`), calls(oneCall), stop},
		},
		"ollama wants its reasoning back": {
			cfg:  config.Model{Provider: "ollama", API: "chat"},
			call: []string{delta(`"reasoning":"why"`), calls(oneCall), stop}, wantsBack: `"reasoning":"why"`,
		},
		"mistral wants its thinking back": {
			cfg: config.Model{Provider: "mistral"},
			call: []string{
				delta(`"content":[{"type":"thinking","thinking":[{"type":"text","text":"why"}]}]`), calls(oneCall),
				stop,
			},
			wantsBack: `"content":[{"type":"thinking","thinking":[{"type":"text","text":"why"}]}]`,
		},
		"gemini wants signatures": {
			cfg: config.Model{Provider: "gemini"},
			refuses: func(r fakellm.Request) bool {
				return strings.Count(r.Raw, `"thought_signature"`) != strings.Count(r.Raw, `"tool_calls"`)
			},
			call: []string{
				calls(oneCall), calls(`{"extra_content":{"google":{"thought_signature":"sig1"}}}`), stop,
			},
			wantsBack: `"extra_content":{"google":{"thought_signature":"sig1"}}`,
		},
		"openrouter wants reasoning_details": {
			cfg: config.Model{Provider: "openrouter"},
			call: []string{
				delta(`"reasoning_details":[{"type":"reasoning.text","index":0,"text":"a","format":"f"}]`),
				delta(`"reasoning_details":[{"type":"reasoning.text","index":0,"text":"b"},{"type":"reasoning.text",` +
					`"index":0,"signature":"s"}]`),
				delta(`"reasoning_details":[{"type":"reasoning.encrypted","data":"x"}]`), calls(oneCall), stop,
			},
			wantsBack: `[{"format":"f","index":0,"signature":"s","text":"ab","type":"reasoning.text"},{"data":"x",` +
				`"type":"reasoning.encrypted"}]`,
		},
		"claude at openrouter caches only up to a mark": {
			cfg: config.Model{Provider: "openrouter", Model: "anthropic/claude-sonnet-4.5"},
			refuses: func(r fakellm.Request) bool {
				last := r.Raw[strings.LastIndex(r.Raw, `"role"`):]
				return !strings.Contains(last, `"cache_control":{"type":"ephemeral"}`) ||
					strings.Count(r.Raw, "cache_control") > 4
			},
		},
		"other models there get none": {cfg: config.Model{Provider: "openrouter"}, refuses: has("cache_control")},
		"mistral wants short ids, turns and no unknown fields": {
			cfg: config.Model{Provider: "mistral"},
			refuses: func(r fakellm.Request) bool {
				return userOutOfTurn(r) || has("stream_options")(r) ||
					slices.ContainsFunc(r.Messages, func(m fakellm.Message) bool {
						return m.Role == "tool" && !regexp.MustCompile(`^[A-Za-z0-9]{9}$`).MatchString(m.CallID)
					})
			},
		},
		"ollama takes max_tokens": {
			cfg: config.Model{Provider: "ollama", API: "chat", MaxOutputTokens: 99}, refuses: lacks(`"max_tokens":99`),
		},
		"a template wants turns": {
			cfg: config.Model{Provider: "llama.cpp"}, refuses: userOutOfTurn, learns: true,
			refusal: fakellm.Reply{
				Status: 500, Text: "Conversation roles must alternate user/assistant/user/assistant/...",
			},
		},
		"a server refuses stream_options": {
			cfg: config.Model{Provider: "openai"}, refuses: has("stream_options"), learns: true,
			refusal: fakellm.Reply{
				Status: 422, Body: `{"detail":[{"loc":["body","stream_options"],"msg":"Extra inputs are not ` +
					`permitted"}]}`,
			},
		},
		"openai wants max_completion_tokens": {
			cfg: config.Model{Provider: "openai", MaxOutputTokens: 99}, refuses: has(`"max_tokens"`), learns: true,
			wantsBack: `"max_completion_tokens":99`,
			refusal: fakellm.Reply{
				Status: 400, Text: "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.",
			},
		},
		"openai takes tools in chat only without reasoning": {
			cfg: config.Model{Provider: "openai"}, refuses: lacks(`"reasoning_effort":"none"`), learns: true,
			refusal: fakellm.Reply{
				Status: 400, Body: `{"error":{"message":"Function tools are not supported ` +
					`here.","param":"reasoning_effort","code":null}}`,
			},
		},
		"responses are not stored and tools not strict": {
			cfg: config.Model{Provider: "openai", API: "responses"}, refuses: lacks(`"store":false`),
			wantsBack: `"strict":false`,
		},
		"a model without reasoning refuses to encrypt it": {
			cfg: config.Model{Provider: "openai", API: "responses"}, refuses: has("encrypted_content"), learns: true,
			refusal: fakellm.Reply{Status: 400, Text: "Encrypted content is not supported with this model."},
		},
		"anthropic caches and thinks adaptively": {
			cfg: config.Model{Provider: "anthropic", ReasoningEffort: "low"},
			refuses: lacks(`"thinking":{"type":"adaptive"},"output_config":{"effort":"low"},` +
				`"cache_control":{"type":"ephemeral"}`),
		},
	} {
		t.Run(name, func(t *testing.T) {
			server := fakellm.Start(t, func(r fakellm.Request) fakellm.Reply {
				switch {
				case tc.refuses == nil || !tc.refuses(r):
					return fakellm.Reply{Events: tc.call, Calls: []fakellm.Call{{Tool: "read_file"}}}
				case tc.learns:
					return tc.refusal
				}
				return fakellm.Reply{Status: 400, Text: r.Raw}
			})
			tc.cfg.Model, tc.cfg.BaseURL = cmp.Or(tc.cfg.Model, "m"), server.URL
			model, err := connect(tc.cfg)
			if err != nil {
				t.Fatal(err)
			}
			foreign := llm.Message{
				Role: llm.Assistant, Reasoning: "r",
				Calls: []llm.Call{{ID: "toolu_01", Name: "read_file", Args: json.RawMessage("{}")}},
			}
			history := slices.Concat([]llm.Message{assistant("news"), user("a"), user("b")}, answered(foreign),
				[]llm.Message{user("c")})
			for range 2 {
				reply, err := model.Generate(t.Context(), llm.Request{Messages: stored(t, history), Tools: readFile})
				if err != nil {
					t.Fatal(err)
				}
				history = append(history, answered(reply.Message)...)
			}
			requests := server.Requests()
			if tc.learns {
				requests = requests[1:]
			}
			if len(requests) != 2 || !strings.Contains(requests[1].Raw, tc.wantsBack) {
				t.Errorf("%d requests, the last being %s", len(requests), requests[len(requests)-1].Raw)
			}
		})
	}
}

func TestChatStreams(t *testing.T) {
	a, b := `"function":{"name":"a","arguments":"{\"n\":1}"}`, `"function":{"name":"a","arguments":"{\"n\":2}"}`
	const both = `a{"n":1}a{"n":2}`
	for name, tc := range map[string]struct {
		events []string
		want   string
	}{
		"no index": {[]string{calls(`{"id":"x",` + a + `}`), calls(`{"id":"y",` + b + `}`), stop}, both},
		"one index, two ids": {
			[]string{calls(`{"index":0,"id":"x",` + a + `},{"index":0,"id":"y",` + b + `}`), stop}, both,
		},
		"no index and no ids": {[]string{calls(`{` + a + `},{"id":"",` + b + `}`), stop}, both},
		"one id, two calls":   {[]string{calls(`{"id":"x",` + a + `},{"id":"x",` + b + `}`), "[DONE]"}, both},
		"arguments as objects": {
			[]string{calls(`{"function":{"name":"a","arguments":{"n":"` + "\xff" + `"}}}`), stop},
			"a{\"n\":\"\uFFFD\"}",
		},
		"interleaved": {[]string{
			calls(`{"index":0,"id":"x","function":{"name":"a","arguments":"{\"n\":"}},{"index":1,"id":"y",` + b + `}`),
			calls(`{"index":0,"id":"x","function":{"name":"a","arguments":"1}"}}`), stop,
		}, both},
		"content in parts": {
			[]string{
				delta(`"content":[{"type":"thinking","thinking":[{"text":"hm"}]},{"type":"text","text":"Hi"}]`), stop,
			}, "Hi",
		},
		"invalid UTF-8": {[]string{delta(`"content":"a` + "\xff" + `"`), stop}, "a\uFFFD"},
		"unknown finish": {
			[]string{`{"choices":[{"delta":{"content":"Hi"},"finish_reason":"eos"}],"error":null}`}, "Hi",
		},
		"a refusal": {[]string{delta(`"refusal":"No."`), stop}, "No."},
	} {
		t.Run(name, func(t *testing.T) {
			got := newBench(t, "chat").ask(fakellm.Reply{Events: tc.events}, user("hi")).Message
			text, ids := got.Text, map[string]bool{"": true}
			for _, call := range got.Calls {
				text, ids[call.ID] = text+call.Name+string(call.Args), true
			}
			equal(t, "reply and distinct ids", []any{text, len(ids) - 1}, []any{tc.want, len(got.Calls)})
		})
	}
}

func TestChatUsage(t *testing.T) {
	for _, usage := range []string{
		`"usage":{"prompt_tokens":10,"prompt_cache_hit_tokens":7,"completion_tokens":5}`,
		`"usage":{"prompt_tokens":10,"prompt_tokens_details":{"cached_tokens":7},"completion_tokens":1,` +
			`"total_tokens":15}`,
		`"usage":null,"x_groq":{"usage":{"prompt_tokens":10,"prompt_tokens_details":{"cached_tokens":7},` +
			`"completion_tokens":5}}`,
	} {
		got := newBench(t, "chat").ask(fakellm.Reply{Events: []string{stop, `{"choices":[],` + usage + `}`}},
			user("hi"))
		equal(t, usage, got.Usage, llm.Usage{Input: 3, CacheRead: 7, Output: 5})
	}
}

func TestChatServerThatDoesNotStream(t *testing.T) {
	reply := fakellm.Reply{Status: 200, Body: `{"choices":[{"message":{"content":"Hi"},"finish_reason":"stop"}]}`}
	equal(t, "text", newBench(t, "chat").ask(reply, user("hi")).Message.Text, "Hi")
}

func TestAnthropicGetsItsBlocksBackInOrder(t *testing.T) {
	b := newBench(t, "messages")
	start := func(index, block string) string {
		return `{"type":"content_block_start","index":` + index + `,"content_block":` + block + `}`
	}
	got := b.ask(fakellm.Reply{Events: []string{
		`{"type":"message_start","message":{"usage":{"input_tokens":1,"cache_creation_input_tokens":8,` +
			`"output_tokens":1}}}`,
		start("0", `{"type":"thinking","thinking":"","signature":""}`),
		`{"type":"content_block_delta","index":0,"delta":{"type":"signature_delta","signature":"s"}}`,
		start("1", `{"type":"tool_use","id":"t","name":"read_file","input":{}}`),
		start("2", `{"type":"redacted_thinking","data":"d"}`), start("3", `{"type":"text","text":""}`),
		`{"type":"yet_to_be_invented"}`, `{"type":"message_stop"}`,
	}}, user("hi"))
	equal(t, "usage", got.Usage, llm.Usage{Input: 1, CacheWrite: 8, Output: 1})
	b.ask(fakellm.Reply{Text: "ok"}, stored(t, append([]llm.Message{user("hi")}, answered(got.Message)...))...)
	want := `[{"type":"thinking","thinking":"","signature":"s"},{"type":"tool_use","id":"t","name":"read_file",` +
		`"input":{}},{"type":"redacted_thinking","data":"d"}]`
	if raw := b.Requests()[1].Raw; !strings.Contains(raw, want) {
		t.Errorf("request = %s", raw)
	}
}

func TestAnthropicTakesNothingFromTheEnvironment(t *testing.T) {
	b := newBench(t, "messages")
	t.Setenv("ANTHROPIC_API_KEY", "ambient")
	t.Setenv("ANTHROPIC_AUTH_TOKEN", "ambient")
	t.Setenv("ANTHROPIC_CUSTOM_HEADERS", "X-Extra: ambient")
	t.Setenv("ANTHROPIC_BASE_URL", b.URL+"/ambient")
	b.cfg.APIKey, b.cfg.Headers = "", map[string]string{"X-Team": "blue"}
	b.ask(fakellm.Reply{Text: "ok"}, user("hi"))
	for name, values := range b.last().Header {
		if strings.Contains(values[0], "ambient") {
			t.Errorf("%s: %s", name, values)
		}
	}
	equal(t, "configured header", b.last().Header.Get("X-Team"), "blue")
}
