package model

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httptrace"
	"os"
	"strings"
	"testing"

	"go.uber.org/zap"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/testkit/fakellm"
	"github.com/vigil/vigil/pkg/llm"
)

func TestNewNamesWhatIsWrong(t *testing.T) {
	for want, cfgs := range map[string][]config.Model{
		"use one of anthropic": {{Provider: "acme"}},
		"base_url must be":     {{Provider: "openai", BaseURL: "localhost:11434"}},
		"use chat":             {{Provider: "openai", API: "rest"}},
		`falls back on "b"`:    {{Name: "a", Provider: "openai", Fallbacks: []string{"b"}}},
		"two models":           {{Name: "a", Provider: "openai"}, {Name: "a", Provider: "groq"}},
	} {
		if _, err := New(cfgs, nil, zap.NewNop()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error = %v, want %q", err, want)
		}
	}
}

func TestWhatOpenAIMeans(t *testing.T) {
	for baseURL, want := range map[string]string{
		"":                              "openai responses",
		"https://api.openai.com/v1":     "openai chat",
		"https://models.test/v1":        "openai chat",
		"https://api.deepseek.com/v1":   "deepseek chat",
		"https://api.mistral.ai.test/v": "openai chat",
	} {
		p, _ := presetFor(config.Model{Provider: "openai", BaseURL: baseURL})
		equal(t, baseURL, p.Name+" "+p.API, want)
	}
}

func TestCost(t *testing.T) {
	set, _ := New([]config.Model{
		{Name: "paid", Provider: "openai", Price: &config.Price{Input: 2, Output: 10, CacheRead: new(0.5)}},
		{Name: "free", Provider: "ollama"},
	}, nil, zap.NewNop())
	u := llm.Usage{Input: 1e6, CacheRead: 2e6, CacheWrite: 3e6, Output: 4e6}
	equal(t, "costs", []float64{set.Cost("paid", u), set.Cost("free", u), set.Cost("gone", u)},
		[]float64{2 + 1 + 6 + 40, 0, 0})
	equal(t, "names", set.Names(), []string{"paid", "free"})
}

func TestFallbackToAnotherProviderThatCannotSee(t *testing.T) {
	server := fakellm.Start(t, func(r fakellm.Request) fakellm.Reply {
		if r.Model == "big" {
			return fakellm.Reply{Text: "Half", Broken: true}
		}
		return fakellm.Reply{Text: r.Prompt()}
	})
	set, err := New([]config.Model{
		{Name: "main", Provider: "anthropic", Model: "big", BaseURL: server.URL, Fallbacks: []string{"main", "local"}},
		{Name: "local", Provider: "ollama", Model: "small", BaseURL: server.URL, Fallbacks: []string{"main"}},
	}, nil, zap.NewNop())
	if err != nil {
		t.Fatal(err)
	}
	model, _ := set.Get("main")
	photo := llm.Message{Role: llm.User, Text: "Look", Images: []llm.Image{{MIME: "image/png", Data: []byte("png")}}}
	reply, err := model.Generate(t.Context(), llm.Request{Messages: []llm.Message{photo}})
	equal(t, "reply", []any{err, reply.Model, reply.Message.Text}, []any{nil, "local", "Look" + imageNote})
}

func TestConnectionsAreReused(t *testing.T) {
	eachFormat(t, func(b *bench) {
		reused := false
		ctx := httptrace.WithClientTrace(b.Context(), &httptrace.ClientTrace{GotConn: func(c httptrace.GotConnInfo) {
			reused = reused || c.Reused
		}})
		for range 20 {
			if _, err := b.try(ctx, fakellm.Reply{Text: "ok"}, hello()); err != nil {
				b.Fatal(err)
			}
		}
		equal(b.T, "reused", reused, true)
	})
}

func TestCheck(t *testing.T) {
	server := fakellm.Start(t, func(r fakellm.Request) fakellm.Reply {
		if r.Model == "toolless" && len(r.Tools) > 0 {
			return fakellm.Reply{Status: 500, Text: "tools param requires --jinja flag"}
		}
		return fakellm.Reply{Truncated: true}
	})
	for _, provider := range config.Providers() {
		needsGuidance, err := Check(t.Context(), config.Model{Provider: provider, Model: "m", BaseURL: server.URL})
		equal(t, provider, []any{needsGuidance, err}, []any{false, nil})
	}
	_, err := Check(t.Context(), config.Model{Provider: "groq", Model: "toolless", BaseURL: server.URL})
	equal(t, "cause and requests", []any{llm.CauseOf(err), len(server.Requests())},
		[]any{llm.NoTools, len(config.Providers()) + 1})
}

func TestTrialOfALocalModel(t *testing.T) {
	const args = `{"path":"notes.txt"}`
	for name, c := range map[string]struct {
		native, underSchema fakellm.Reply
		guided              bool
		want                string
	}{
		"calls": {
			native: fakellm.Reply{Calls: []fakellm.Call{{Tool: "read_file", Args: args}}}, want: "false  1",
		},
		"writes its call": {
			native: fakellm.Reply{Text: `<tool_call>{"name":"read_file","arguments":` + args + `}</tool_call>`},
			want:   "true  1",
		},
		"has no tools": {
			native: fakellm.Reply{Status: 400, Text: "m does not support tools"}, want: "true  1",
		},
		"makes it up": {
			native: fakellm.Reply{Text: "It says hi."}, underSchema: fakellm.Reply{Text: args}, want: "true  2",
		},
		"cannot be guided": {
			native: fakellm.Reply{Text: "Hi."}, underSchema: fakellm.Reply{Text: "Hi."}, want: "false  2",
		},
		"is guided":             {guided: true, underSchema: fakellm.Reply{Text: args}, want: "false  1"},
		"is guided, and cannot": {guided: true, underSchema: fakellm.Reply{Text: "Hi."}, want: "false rejected 1"},
	} {
		for _, provider := range []string{"ollama", "llama.cpp", "openai"} {
			server := fakellm.Start(t, func(r fakellm.Request) fakellm.Reply {
				if r.Format != nil {
					return c.underSchema
				}
				return c.native
			})
			needsGuidance, err := Check(t.Context(),
				config.Model{Provider: provider, Model: "m", BaseURL: server.URL, Guided: c.guided})
			equal(t, provider+" "+name,
				fmt.Sprintf("%t %s %d", needsGuidance, llm.CauseOf(err), len(server.Requests())), c.want)
		}
	}
}

// serve answers each "path body" of the table with its text, and anything else with a 404.
func serve(t *testing.T, table map[string]string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		answer, ok := table[strings.TrimSpace(r.URL.Path+" "+string(body))]
		if !ok {
			w.WriteHeader(http.StatusNotFound)
		}
		fmt.Fprint(w, answer)
	}))
	t.Cleanup(server.Close)
	return server.URL + "/v1"
}

func TestDiscover(t *testing.T) {
	stranger := serve(t, map[string]string{"/props": `{}`, "/v1/models": `{"data":[{"id":"x"}]}`})
	ollama := serve(t, map[string]string{
		"/api/tags":                   `{"models":[{"name":"embed"},{"name":"qwen3"}]}`,
		`/api/show {"model":"embed"}`: `{"capabilities":["embedding"]}`,
		`/api/show {"model":"qwen3"}`: `{"capabilities":["completion","tools"],"parameters":"top_k 20\n` +
			`num_ctx      16384\n"}`,
	})
	llamaCPP := serve(t, map[string]string{
		"/props":     `{"default_generation_settings":{"n_ctx":9000},"modalities":{"vision":true}}`,
		"/v1/models": `{"data":[{"id":"a.gguf"}]}`,
	})
	find := func(env map[string]string, ollamaURL, llamaCPPURL string) string {
		m, ok := discover(t.Context(), func(name string) string { return env[name] }, ollamaURL, llamaCPPURL)
		return fmt.Sprintln(ok, m.Provider, m.Model, m.APIKey, m.ContextWindow, m.Vision != nil && *m.Vision)
	}
	equal(t, "a key", find(map[string]string{"OPENAI_API_KEY": " ", "GEMINI_API_KEY": "k"}, ollama, llamaCPP),
		"true gemini gemini-flash-latest ${GEMINI_API_KEY} 0 false\n")
	equal(t, "ollama", find(nil, ollama, llamaCPP), "true ollama qwen3  16384 false\n")
	equal(t, "llama.cpp", find(nil, stranger, llamaCPP), "true llama.cpp a.gguf  9000 true\n")
	equal(t, "nothing", find(nil, stranger, stranger), "false    0 false\n")
}

func TestTranscribe(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		file, header, err := r.FormFile("file")
		if err != nil || r.URL.Path != "/v1/audio/transcriptions" ||
			r.Header.Get("Authorization") != "Bearer "+testKey {
			http.Error(w, `{"error":"no"}`, http.StatusUnauthorized)
			return
		}
		audio, _ := io.ReadAll(file)
		fmt.Fprintf(w, `{"text":" %s %s %s"}`, r.FormValue("model"), header.Filename, audio)
	}))
	defer server.Close()
	cfg := config.Transcription{BaseURL: server.URL + "/v1", APIKey: testKey}
	for name, want := range map[string]string{"voice/1.OGA": "ogg", "": "ogg", `a "b".mp3`: "mp3"} {
		text, err := Transcribe(t.Context(), cfg, name, strings.NewReader("sound"))
		equal(t, name, []any{text, err}, []any{"whisper-1 audio." + want + " sound", nil})
	}
	_, err := Transcribe(t.Context(), cfg, "a.wav", bytes.NewReader(make([]byte, maxAudioBytes+1)))
	equal(t, "too long", fmt.Sprint(err), "the recording is over 25 MB; send it in shorter parts")
	cfg.APIKey = "wrong"
	_, err = Transcribe(t.Context(), cfg, "a.wav", strings.NewReader("sound"))
	equal(t, "cause", llm.CauseOf(err), llm.BadKey)
}

func TestTheManualListsThePresets(t *testing.T) {
	page, err := os.ReadFile("../../docs/models.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range config.Providers() {
		p, _ := config.PresetOf(name)
		_, row, _ := strings.Cut(string(page), "| `"+name+"` |")
		row, _, _ = strings.Cut(row, "\n")
		for _, fact := range []string{p.KeyEnv, p.DefaultModel, p.CheapModel, fmt.Sprint(p.Window)} {
			if !strings.Contains(row, fact) {
				t.Errorf("the row of %s lacks %s", name, fact)
			}
		}
	}
}

func BenchmarkGenerate(b *testing.B) {
	for _, api := range formats {
		b.Run(api, func(b *testing.B) {
			server := fakellm.Start(b, func(fakellm.Request) fakellm.Reply { return fakellm.Reply{Text: "ok"} })
			model, _ := connect(config.Model{Provider: "openai", API: api, Model: "m", BaseURL: server.URL})
			for b.Loop() {
				if _, err := model.Generate(b.Context(), hello()); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
