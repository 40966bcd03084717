package setup

import (
	"context"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/internal/app"
	"github.com/vigil/vigil/internal/channel/discord"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/connect"
	"github.com/vigil/vigil/internal/testkit/fakediscord"
	"github.com/vigil/vigil/internal/testkit/fakellm"
)

// initDiscord runs init for the bot, and returns what it printed.
func initDiscord(t *testing.T, api *fakediscord.Server) (config.Home, string) {
	dir, err := os.MkdirTemp("/tmp", "vigil") //nolint:usetesting // t.TempDir may be too long a path for a socket.
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	model := fakellm.Start(t, func(fakellm.Request) fakellm.Reply { return fakellm.Reply{Text: "pong"} })
	var out strings.Builder
	if err := Run(t.Context(), config.Home(dir), Options{
		Model: config.Model{Provider: "openai", Model: "test", BaseURL: model.URL, APIKey: "a-key-for-tests"},
		Bots:  config.Channels{"discord": &discord.Settings{Token: fakediscord.Token, BaseURL: api.URL}},
	}, strings.NewReader(""), &out); err != nil {
		t.Fatal(err)
	}
	return config.Home(dir), out.String()
}

func TestInitSaysWhatANewDiscordApplicationLacks(t *testing.T) {
	api := fakediscord.Start(t)
	api.WithholdContent()
	api.Uninvite()
	_, said := initDiscord(t, api)
	wanted := []string{
		"Message Content Intent is off",
		"?client_id=800000000000000005&scope=bot+applications.commands&permissions=274878008320",
	}
	for _, want := range wanted {
		if !strings.Contains(said, want) {
			t.Errorf("init does not say %q:\n%s", want, said)
		}
	}
	id, err := connect.Identify(t.Context(), &discord.Settings{Token: fakediscord.Token, BaseURL: api.URL})
	if err != nil {
		t.Fatal(err)
	}
	if found := id.Advice; len(found) != 2 || !found[0].Blocks || found[1].Blocks || found[1].Fine {
		t.Errorf("doctor finds %+v", found)
	}
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func TestWaitingForACodeSaysWhyNoneCanArrive(t *testing.T) {
	api := fakediscord.Start(t)
	home, _ := initDiscord(t, api)
	api.FailGateway(fakediscord.GatewayFault{Close: 4011})
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	var said string
	g := &guide{home: home, dialogue: newDialogue(ctx, strings.NewReader(""), writerFunc(func(p []byte) (int, error) {
		said += string(p)
		if strings.Contains(said, "sharding") {
			stop()
		}
		return len(p), nil
	}))}
	g.Serve = func(ctx context.Context, home config.Home) (func() error, error) {
		d, err := app.Start(ctx, app.Options{Home: home})
		return d.Wait, err
	}
	if err := g.pair("discord", true); err != nil || !strings.Contains(said, "sharding") {
		t.Errorf("got %v after:\n%s", err, said)
	}
}
