package setup

import (
	"context"
	"net/http"
	"strings"
	"testing"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/testkit/fakellm"
)

func TestAModelIsReplacedOnlyByOneThatAnswers(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "from-the-environment")
	server := fakellm.Start(t, func(req fakellm.Request) fakellm.Reply {
		if req.Model == "refused" {
			return fakellm.Reply{Status: http.StatusUnauthorized, Text: "bad " + req.Header.Get("Authorization")}
		}
		return fakellm.Reply{Text: "ok"}
	})
	home := config.Home(t.TempDir())
	client := Client(home, func(context.Context) error { return nil })
	for _, step := range []struct{ model, key, want string }{
		{"first", "", "first"},
		{"refused", "a-typed-secret", "first"},
		{"second", "${OPENAI_API_KEY}", "second"},
	} {
		answers := Model{
			Provider: "openai", Model: step.model, BaseURL: server.URL, Key: step.key, Timezone: "Asia/Tokyo",
		}
		_, err := SaveModel.Call(t.Context(), client, answers)
		if (err == nil) != (step.model == step.want) || err != nil && strings.Contains(err.Error(), step.key) {
			t.Errorf("%s: %v", step.model, err)
		}
		if err != nil && !strings.Contains(err.Error(), "refused its key; copy it again") {
			t.Errorf("the advice is not for a key that was just typed: %v", err)
		}
		cfg, err := config.Load(home)
		if err != nil || len(cfg.Models) != 1 || cfg.Models[0].Model != step.want || cfg.Timezone != "Asia/Tokyo" {
			t.Fatalf("after %s the config is %+v (%v)", step.model, cfg, err)
		}
	}
	for _, req := range server.Requests() {
		if strings.Contains(req.Header.Get("Authorization"), "from-the-environment") {
			t.Error("a variable's value went to a server that the page chose")
		}
	}
}
