package app_test

import (
	"context"
	"os"
	"strings"
	"testing"

	"github.com/vigil/vigil/internal/api"
	"github.com/vigil/vigil/internal/api/control"
	"github.com/vigil/vigil/internal/app"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/testkit/runstest"
	"github.com/vigil/vigil/pkg/chat"
	"github.com/vigil/vigil/pkg/llm"
)

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func TestThePageTokenIsMaskedWhenGivenWhileTheDaemonStarts(t *testing.T) {
	const token = "MZXW6YTBOJRGC6TRON2XQ5DFON"
	home := config.Home(t.TempDir())
	err := os.WriteFile(home.ConfigFile(), []byte(`{
		"models": [{"name": "mine", "provider": "llama.cpp", "model": "mine", "context_window": 32000}],
		"heartbeat": {"enabled": false},
		"host": {"channels": {"intercom": {}}}
	}`), 0o600)
	if err != nil {
		t.Fatal(err)
	}
	asked := make(chan string, 1)
	model := llm.ModelFunc(func(_ context.Context, req llm.Request) (llm.Reply, error) {
		asked <- req.Messages[len(req.Messages)-1].Text
		return llm.Reply{Message: llm.Message{Text: "Noted"}}, nil
	})
	// The pairing code is printed when the store is open and the socket is not.
	console := writerFunc(func(p []byte) (int, error) {
		if _, err := api.MaskToken.Call(t.Context(), app.Client(home), api.Token{Token: token}); err != nil {
			t.Error(err)
		}
		return len(p), nil
	})

	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	d, err := app.Start(ctx, app.Options{Home: home, Console: console, Host: &app.Host{
		Channels: map[string]chat.Channel{"intercom": &runstest.Channel{}},
		Models:   map[string]llm.Model{"mine": model},
	}})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := (control.Client{Home: home}).Say(ctx, "Look at http://127.0.0.1:4000/"+token+"/"); err != nil {
		t.Fatal(err)
	}
	if text := <-asked; !strings.Contains(text, ":4000/[secret]/") {
		t.Errorf("the model was asked %q", text)
	}
	stop()
	if err := d.Wait(); err != nil {
		t.Error(err)
	}
}
