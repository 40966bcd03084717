package model

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"go.uber.org/zap"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/model/meter"
	"github.com/vigil/vigil/internal/signin"
	"github.com/vigil/vigil/internal/testkit/fakeidentity"
	"github.com/vigil/vigil/pkg/llm"
)

// planAPI refuses what OpenAI's "Preview limitations" forbids. It calls the first tool, and answers its result.
func planAPI(t *testing.T, identity *fakeidentity.Server) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		user, _ := identity.Lookup(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
		raw, _ := io.ReadAll(r.Body)
		has := func(text string) bool { return strings.Contains(string(raw), text) }
		item := `{"type":"function_call","call_id":"c1","name":"read_file","namespace":"vigil","arguments":"{}"}`
		switch {
		case user == "":
			http.Error(w, `{"detail":"Unauthorized"}`, http.StatusUnauthorized)
		case r.URL.Path == "/models":
			fmt.Fprint(w, `{"models":[{"slug":"a","visibility":"hide"},{"slug":"b","visibility":"list"}]}`)
		case !has(`"stream":true,"store":false`) || has("max_output_tokens") || has(`"role":"system"`) ||
			has(`"tools"`) && !has(`"tools":[{"type":"namespace","name":"vigil"`) ||
			has(`"function_call"`) && !has(`"namespace":"vigil"`):
			http.Error(w, `{"error":{"code":"subscription_sharing_unsupported_capability"}}`, http.StatusBadRequest)
		case has("too much"):
			http.Error(w, `{"error":{"code":"subscription_sharing_usage_limit_exceeded"}}`, http.StatusTooManyRequests)
		default:
			w.Header().Set("Content-Type", "text/event-stream")
			if has("function_call_output") || !has(`"tools"`) {
				fmt.Fprint(w, `data: {"type":"response.output_text.delta","delta":"from the plan"}`+"\n\n")
			} else {
				fmt.Fprint(w, `data: {"type":"response.output_item.done","item":`+item+"}\n\n")
			}
			fmt.Fprint(w, `data: {"type":"response.completed"}`+"\n\n")
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func signInToPlan(t *testing.T, identity *fakeidentity.Server, store signin.Store, api string) error {
	attempt, err := store.BeginChatGPT(t.Context(), identity.URL, api)
	if err != nil {
		return err
	}
	defer attempt.Close()
	if err := attempt.Paste(fakeidentity.Consent(t, attempt.URL)); err != nil {
		return err
	}
	login, err := attempt.Wait(t.Context())
	if err != nil {
		return err
	}
	return login.Save(t.Context(), store)
}

func TestAChatGPTPlan(t *testing.T) {
	identity, store := fakeidentity.New(t, config.ChatGPT), signin.Store{Home: config.Home(t.TempDir())}
	api := planAPI(t, identity)
	cfg := config.Model{Name: "plan", Provider: config.ChatGPT, Model: "b", BaseURL: api, Home: store.Home}
	says := func(what string, got any, want string) {
		t.Helper()
		if !strings.Contains(fmt.Sprint(got), want) {
			t.Errorf("%s: got %v, want %s", what, got, want)
		}
	}
	_, err := Check(t.Context(), cfg)
	says("before a sign-in", err, "not signed in; run `vigil connect chatgpt`")
	identity.Set(func(b *fakeidentity.Behaviour) { b.Unticked = "chatgpt.tokens.use.direct" })
	says("without the plan", signInToPlan(t, identity, store, api), "the use of the plan")
	identity.Set(func(b *fakeidentity.Behaviour) { b.Unticked, b.SignsInAs = "", "ann" })
	says("signing in", signInToPlan(t, identity, store, api), "<nil>")
	says("the models", fmt.Sprint(PlanModels(t.Context(), store, api)), "[{b  list}] <nil>")
	identity.Expire()
	_, err = Check(t.Context(), cfg)
	says("a check with an expired token", err, "<nil>")

	cfg.Fallbacks = []string{"paid"}
	paid := llm.ModelFunc(func(context.Context, llm.Request) (llm.Reply, error) {
		return llm.Reply{Message: llm.Message{Text: "from the key"}}, nil
	})
	set, err := New([]config.Model{cfg, {Name: "paid", Provider: "openai"}}, map[string]llm.Model{"paid": paid},
		zap.NewNop())
	if err != nil {
		t.Fatal(err)
	}
	model, _ := set.WithSignIns(store).Get("plan")
	req := llm.Request{Tools: []llm.Tool{trialTool}, Messages: []llm.Message{
		{Role: llm.User, Text: "Read it."},
		{Role: llm.Assistant, Calls: []llm.Call{{ID: "c1", Name: "read_file", Args: json.RawMessage(`{}`)}}},
		{Role: llm.ToolResult, CallID: "c1", Text: "done"},
	}}
	ask := func(ctx context.Context) string { return fmt.Sprint(model.Generate(ctx, req)) }
	says("another user's run", ask(meter.With(t.Context(), &meter.Payer{
		MayUsePlan: func() error { return errors.New("not theirs") },
	})), "from the key")
	says("work with no rule", ask(meter.With(t.Context(), &meter.Payer{})), "from the key")
	says("the subscriber, at once after that", ask(t.Context()), "from the plan")
	req.Messages[0].Text = "too much"
	says("over the limit", ask(t.Context()), "from the key")
	says("the fault", model.Fault(), "chatgpt.com/settings/usage")

	identity.Revoke()
	says("once revoked", set.Try(t.Context(), "plan"), "lapsed; run `vigil connect chatgpt`")
	identity.Set(func(b *fakeidentity.Behaviour) { b.SignsInAs = "bo" })
	says("as another", signInToPlan(t, identity, store, api), "not the account")
	identity.Set(func(b *fakeidentity.Behaviour) { b.SignsInAs = "ann" })
	says("signing in again", signInToPlan(t, identity, store, api), "<nil>")
	says("afterwards", set.Try(t.Context(), "plan"), "<nil>")
}
