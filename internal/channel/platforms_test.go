package channel_test

import (
	"context"
	"encoding/json"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/internal/app"
	"github.com/vigil/vigil/internal/channel"
	"github.com/vigil/vigil/internal/cli/setup"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/schedule/file"
	"github.com/vigil/vigil/pkg/chat"
	"github.com/vigil/vigil/pkg/llm"
)

const (
	password = "correct-horse-battery"
	appToken = "app-0123456789abcdef"

	models  = `"models": [{"name": "mine", "provider": "llama.cpp", "model": "mine", "context_window": 32000}]`
	account = `"homeserver": "https://example.org", "password": "` + password + `", "app_token": "` + appToken + `"`
	// withAnn is the start of a config that lets one user in.
	withAnn = `{` + models + `, "channels": {"lattice": {` + account + `, "allow_from": ["@ann:example.org"]}}`
)

func newHome(t *testing.T, settings string) config.Home {
	dir, err := os.MkdirTemp("/tmp", "vigil") //nolint:usetesting // t.TempDir may be too long a path for a socket.
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	home := config.Home(dir)
	if err := os.WriteFile(home.ConfigFile(), []byte(settings), 0o600); err != nil {
		t.Fatal(err)
	}
	return home
}

func TestANewPlatformCarriesMessagesInAndOut(t *testing.T) {
	bot := addLattice(t)
	home := newHome(t, withAnn+`, "owners": ["lattice:@ann:example.org"], "heartbeat": {"enabled": false},
		"groups": [{"chat": "lattice:!room:example.org", "context_lines": 5}]}`)
	// The model repeats what it was last told, and both secrets.
	model := llm.ModelFunc(func(_ context.Context, req llm.Request) (llm.Reply, error) {
		text := req.Messages[len(req.Messages)-1].Text + " " + password + " " + appToken
		return llm.Reply{Message: llm.Message{Text: text}}, nil
	})
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	d, err := app.Start(ctx, app.Options{Home: home, Host: &app.Host{Models: map[string]llm.Model{"mine": model}}})
	if err != nil {
		t.Fatal(err)
	}
	defer func() {
		stop()
		if err := d.Wait(); err != nil {
			t.Error(err)
		}
	}()

	ann := chat.Address{Channel: "lattice", Chat: "@ann:example.org"}
	eve := chat.Address{Channel: "lattice", Chat: "@ann:elsewhere.example"}
	thread := chat.Address{Channel: "lattice", Chat: "!room:example.org", Thread: "$root:example.org"}
	say := func(from, in chat.Address, text string, overheard bool) {
		bot.incoming <- chat.Incoming{
			Key: text, Address: in, From: chat.User{ID: from.Chat}, Group: in != from, Text: text, Overheard: overheard,
		}
	}
	expect := func(in chat.Address, want string) {
		t.Helper()
		select {
		case m := <-bot.sent:
			leaks := strings.Contains(m.Piece, password) || strings.Contains(m.Piece, appToken)
			if m.To != in || !strings.Contains(m.Piece, want) || leaks {
				t.Errorf("sent %#v, want %q in %s with no secret", m, want, in)
			}
		case <-ctx.Done():
			t.Fatalf("%s never got %q", in, want)
		}
	}

	say(eve, eve, "a stranger is not answered", false)
	say(ann, ann, "good morning", false)
	expect(ann, "good morning")
	say(ann, thread, "dinner is at six", true)
	say(ann, thread, "when do we eat?", false)
	expect(thread, "dinner is at six")
	say(ann, thread, "/status", false)
	expect(thread, "lattice:!room:example.org:$root:example.org")
	say(ann, ann, "/pair revoke lattice:@ann:example.org", false)
	expect(ann, "lattice:@ann:example.org is in allow_from")
}

func TestTheConfigChecksANewPlatformByItsOwnRules(t *testing.T) {
	addLattice(t)
	block := func(keys string) string { return `{` + models + `, "channels": {"lattice": {` + keys + `}}` }
	for settings, want := range map[string]string{
		block(`"homeserver": "https://example.org", "password": "p"`):   "channels.lattice.app_token: is missing",
		block(`"homeserver": "org", "password": "p", "app_token": "t"`): "homeserver: must be a web address",
		block(account + `, "pasword": "p"`):                             `did you mean "password"`,
		block(account + `, "allow_from": [1001]`):                       "allow_from[0]: needs an id like @ann",
		withAnn + `, "owners": ["lattice:!room:example.org"]`:           "owners[0]: is a group",
		`{` + models + `, "owners": ["lattice:@ann:example.org"]`:       "lattice is not set up",

		withAnn + `, "groups": [{"chat": "lattice:@ann:example.org", "context_lines": 5}]`: "is no group",
	} {
		if _, err := config.Parse("/vigil", []byte(settings+"}")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s}\ngave %v, want %q", settings, err, want)
		}
	}
	if !strings.Contains(string(config.Schema()), `"The app's token."`) {
		t.Error("the schema lacks the platform's keys")
	}
}

func TestInitAsksForANewPlatformsOwnSettings(t *testing.T) {
	addLattice(t)
	t.Setenv("LATTICE_APP_TOKEN", appToken)
	home := newHome(t, `{`+models+`}`)
	options := setup.Options{Bots: config.Channels{"lattice": channel.Named("lattice").NewSettings()}}
	answers := strings.NewReader("lattice\nhttps://example.org\n" + password + "\n\n")
	var said strings.Builder
	if err := setup.Run(t.Context(), home, options, answers, &said); err != nil {
		t.Fatalf("%v, after:\n%s", err, &said)
	}
	for _, want := range []string{"Make an account", "Server:", "Password:", "@vigil:example.org", "Pairing code"} {
		if !strings.Contains(said.String(), want) {
			t.Errorf("init does not say %q:\n%s", want, &said)
		}
	}
	cfg, err := config.Load(home)
	if err != nil || !slices.Equal(cfg.Secrets(), []string{appToken, password}) {
		t.Fatalf("the config loads as %+v, %v", cfg, err)
	}
	if text, _ := os.ReadFile(home.ConfigFile()); !strings.Contains(string(text), "${LATTICE_APP_TOKEN}") {
		t.Errorf("the config does not refer to the variable:\n%s", text)
	}
}

func TestHeartbeatFileReadsAnAddressThatNamesAServer(t *testing.T) {
	for _, to := range []chat.Address{
		{Channel: "lattice", Chat: "@ann:example.org"},
		{Channel: "lattice", Chat: "!room:example.org", Thread: "$root"},
		{Channel: "lattice", Chat: "a: (b), c"},
	} {
		parsed := file.Parse([]byte("- Say hello (every 2h, to: " + to.String() + ")\n"))
		if len(parsed.Batches) != 1 || parsed.Batches[0].To != to {
			t.Errorf("%s reads as %+v", to, parsed)
		}
	}
}

// A field under the wrong key would give init a misleading flag, and the config's errors a wrong place.
func TestEachPlatformsFieldsMatchItsKeys(t *testing.T) {
	for _, p := range channel.Platforms {
		settings := p.NewSettings()
		*settings.Users() = []string{"1"}
		want := map[string]any{"allow_from": []any{"1"}}
		for _, field := range settings.Fields() {
			*field.Value = field.Key
			want[field.Key] = field.Key
		}
		var got map[string]any
		data, _ := json.Marshal(settings)
		if err := json.Unmarshal(data, &got); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s writes %s, want %v", p.Name, data, want)
		}
	}
}
