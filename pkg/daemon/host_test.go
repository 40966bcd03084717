package daemon_test

import (
	"context"
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/vigil/vigil/pkg/agent"
	"github.com/vigil/vigil/pkg/chat"
	"github.com/vigil/vigil/pkg/config"
	"github.com/vigil/vigil/pkg/daemon"
	"github.com/vigil/vigil/pkg/llm"
)

// intercom is a host's channel on which a stranger and then the owner speak once.
type intercom struct {
	chat.Channel
	sent chan chat.Outgoing
}

func (intercom) Limits(chat.Address) chat.Limits { return chat.Limits{} }
func (intercom) Split(markdown string) []string  { return []string{markdown} }

func (intercom) Typing(context.Context, chat.Address) error { return nil }
func (intercom) Preview(context.Context, chat.Address, string, string) (string, error) {
	return "", nil
}

func (i intercom) Send(_ context.Context, m chat.Outgoing) error {
	i.sent <- m
	return nil
}

func (intercom) Listen(ctx context.Context, host chat.Host) error {
	for _, user := range []string{"burglar", "ann"} {
		m := chat.Incoming{
			Key:     user,
			Address: chat.Address{Channel: "intercom", Chat: user},
			From:    chat.User{ID: user},
			Text:    "Lights, please",
		}
		if err := host.Receive(ctx, m); err != nil {
			return err
		}
	}
	<-ctx.Done()
	return nil
}

func TestAHostAddsItsToolChannelAndModel(t *testing.T) {
	home := config.Home(t.TempDir())
	err := os.WriteFile(home.ConfigFile(), []byte(`{
		"models": [{"name": "mine", "provider": "llama.cpp", "model": "mine", "context_window": 32000}],
		"agents": {"defaults": {"tools": ["lights"]}},
		"heartbeat": {"enabled": false},
		"host": {"tools": ["lights"], "channels": {"intercom": {"allow_from": ["ann"]}}}
	}`), 0o600)
	if err != nil {
		t.Fatal(err)
	}
	model := llm.ModelFunc(func(_ context.Context, req llm.Request) (llm.Reply, error) {
		if last := req.Messages[len(req.Messages)-1]; last.Role == llm.ToolResult {
			return llm.Reply{Message: llm.Message{Text: last.Text}}, nil
		}
		return llm.Reply{Message: llm.Message{
			Calls: []llm.Call{{ID: "1", Name: req.Tools[0].Name, Args: json.RawMessage(`{}`)}},
		}}, nil
	})
	lights := agent.NewTool("lights", "Switch the lights on.", func(context.Context, struct{}) (agent.Result, error) {
		return agent.Text("They are on"), nil
	})
	channel := intercom{sent: make(chan chat.Outgoing, 10)}

	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	d, err := daemon.Start(ctx, daemon.Options{Home: home, Host: &daemon.Host{
		Tools: []agent.Tool{lights}, Channels: map[string]chat.Channel{"intercom": channel},
		Models: map[string]llm.Model{"mine": model},
	}})
	if err != nil {
		t.Fatal(err)
	}
	if m := <-channel.sent; m.To.Chat != "ann" || !strings.Contains(m.Piece, "They are on") {
		t.Errorf("got %+v", m)
	}
	stop()
	if err := d.Wait(); err != nil {
		t.Error(err)
	}
}
