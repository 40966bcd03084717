package channel_test

import (
	"context"
	"fmt"
	"os"
	"runtime/pprof"
	"strings"
	"testing"

	"github.com/vigil/vigil/internal/app"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/schedule/file"
	"github.com/vigil/vigil/pkg/chat"
)

func TestMatrixIDsReadBackInTheConfigAndInHeartbeatFile(t *testing.T) {
	const settings = `{` + models + `, "channels": {"matrix": {"homeserver": "https://example.org",
		"user": "@vigil:example.org", "password": "p", "allow_from": [`
	for _, user := range []string{"@a_b_c:example.org", "@ann:localhost:8448", "@ann:[2001:db8::1]", "@ann:synapse"} {
		want := chat.Address{Channel: "matrix", Chat: user}
		cfg, err := config.Parse("/vigil", []byte(settings+`"`+user+`"]}}, "owners": ["`+want.String()+`"]}`))
		if err != nil || cfg.Owners[0] != want {
			t.Errorf("%s gave %v", user, err)
		}
	}
	for text, want := range map[string]chat.Address{
		"@_a_:example.org":           {Chat: "@_a_:example.org"},
		"@ann:example.org:$_a-b_":    {Chat: "@ann:example.org", Thread: "$_a-b_"},
		"!Ab:example.org:8448:$a/b+": {Chat: "!Ab:example.org:8448", Thread: "$a/b+"},
		"!_Ab-c_":                    {Chat: "!_Ab-c_"},
		"!_Ab-c_:$-_d__e":            {Chat: "!_Ab-c_", Thread: "$-_d__e"},
	} {
		want.Channel, text = "matrix", "matrix:"+text
		cfg, err := config.Parse("/vigil", []byte(settings+`]}}, "heartbeat": {"deliver_to": "`+text+`"}}`))
		if err != nil || cfg.Heartbeat.DeliverTo != want || want.String() != text {
			t.Errorf("%s in the config gave %v", text, err)
		}
		parsed := file.Parse([]byte("- Say hello (every 2h, to: " + text + ")\n"))
		if len(parsed.Batches) != 1 || parsed.Batches[0].To != want {
			t.Errorf("%s in HEARTBEAT.md reads as %+v", text, parsed)
		}
	}
	_, err := config.Parse("/vigil", []byte(settings+`]}}, "owners": ["matrix:@ann:synapse"]}`))
	if !strings.Contains(fmt.Sprint(err), "has to be written matrix::%40ann%3Asynapse:") {
		t.Errorf("a server without a dot gave %v", err)
	}
	for _, wrong := range []string{"ann", "@ann", "#home:example.org", "*"} {
		if _, err := config.Parse("/vigil", []byte(settings+`"`+wrong+`"]}}}`)); err == nil {
			t.Errorf("%s was taken for an id", wrong)
		}
	}
}

func TestMatrixDoesNothingUnlessItIsConfigured(t *testing.T) {
	home := newHome(t, `{`+models+`}`)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	d, err := app.Start(ctx, app.Options{Home: home})
	if err != nil {
		t.Fatal(err)
	}
	var stacks strings.Builder
	if err := pprof.Lookup("goroutine").WriteTo(&stacks, 2); err != nil {
		t.Error(err)
	}
	stop()
	if err := d.Wait(); err != nil {
		t.Error(err)
	}
	for _, name := range []string{"channel/matrix.", "maunium.net", "go.mau.fi"} {
		if strings.Contains(stacks.String(), name) {
			t.Errorf("a goroutine runs %s:\n%s", name, &stacks)
		}
	}
	if _, err := os.Stat(home.ChannelFolder("matrix")); err == nil {
		t.Error("it has made its folder")
	}
}
