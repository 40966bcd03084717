package channel_test

import (
	"bytes"
	"context"
	"fmt"
	"reflect"
	"regexp"
	"runtime/pprof"
	"strings"
	"testing"

	"github.com/vigil/vigil/internal/api"
	"github.com/vigil/vigil/internal/api/control"
	"github.com/vigil/vigil/internal/app"
	"github.com/vigil/vigil/internal/channel"
	"github.com/vigil/vigil/internal/testkit/faketelegram"
)

// A goroutine passes its labels on, so these find all that a daemon starts, even within a library.
var daemonLabel = pprof.Labels("daemon", "unconfigured")

// footprint starts a daemon, and returns the stacks of its goroutines once ready has returned.
func footprint(t *testing.T, settings string, ready func()) (stacks string) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var d *app.Daemon
	var err error
	home := newHome(t, `{`+models+`, "heartbeat": {"enabled": false}`+settings+`}`)
	pprof.Do(ctx, daemonLabel, func(ctx context.Context) { d, err = app.Start(ctx, app.Options{Home: home}) })
	if err != nil {
		t.Fatal(err)
	}
	ready()
	// A reload returns once the channels of the config have been started.
	if _, err := api.Reload.Call(ctx, control.Client{Home: home}.Do, api.None{}); err != nil {
		t.Error(err)
	}
	for stack := range strings.SplitSeq(goroutines(1), "\n\n") {
		if strings.Contains(stack, `"daemon":"unconfigured"`) {
			stacks += stack + "\n\n"
		}
	}
	stop()
	if err := d.Wait(); err != nil {
		t.Error(err)
	}
	return stacks
}

func goroutines(detail int) string {
	var dump bytes.Buffer
	_ = pprof.Lookup("goroutine").WriteTo(&dump, detail)
	return dump.String()
}

func TestAChannelThatIsNotConfiguredDoesNothing(t *testing.T) {
	if line := regexp.MustCompile(`created by \S+\.init\b.*`).FindString(goroutines(2)); line != "" {
		t.Errorf("a package starts a goroutine just by being linked: %s", line)
	}
	connection := regexp.MustCompile(`net\.\(\*(Dialer|Resolver)\)|crypto/tls\.|http\.\(\*(persistConn|Transport)\)`)
	none := footprint(t, "", func() {})
	if connection.MatchString(none) {
		t.Errorf("a daemon without channels has a connection:\n%s", none)
	}

	// One channel shows that its work would be seen, and that it brings no other along.
	tg := faketelegram.Start(t)
	settings := fmt.Sprintf(`, "channels": {"telegram": {"token": %q, "base_url": %q, "allow_from": ["1"]}}`,
		faketelegram.Token, tg.URL)
	one := footprint(t, settings, func() {
		tg.Say(1, "/help")
		tg.WaitSent(1)
	})
	if !connection.MatchString(one) {
		t.Errorf("Telegram's connection is not seen:\n%s", one)
	}
	for _, p := range channel.Platforms {
		code := reflect.TypeOf(p.NewSettings()).Elem().PkgPath() + "."
		if strings.Contains(none, code) || strings.Contains(one, code) != (p.Name == "telegram") {
			t.Errorf("%s runs or not against its config. With no channel:\n%s\nWith Telegram:\n%s", p.Name, none, one)
		}
	}
}
