package discord

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/vigil/vigil/internal/testkit/chattest"
	"github.com/vigil/vigil/internal/testkit/fakediscord"
	"github.com/vigil/vigil/pkg/chat"
)

const (
	ann     = "900000000000000001"
	bob     = "900000000000000002"
	general = fakediscord.General
	mention = "<@" + fakediscord.BotID + "> "
)

type (
	post   = fakediscord.Message
	fields = map[string]any
)

func TestMain(m *testing.M) {
	// These tests mostly wait, for reconnects and retries.
	if err := flag.Set("test.parallel", "100"); err != nil {
		panic(err)
	}
	stopProxy := startProxy()
	goleak.VerifyTestMain(runFunc(func() int {
		defer stopProxy()
		return m.Run()
	}))
}

type runFunc func() int

func (f runFunc) Run() int { return f() }

type bench struct {
	*testing.T
	api     *fakediscord.Server
	host    *chattest.Host
	options Options
	channel *Channel
}

// newBench also checks that no log line or health report holds a token.
func newBench(t *testing.T) *bench {
	t.Parallel()
	core, logs := observer.New(zap.DebugLevel)
	b := &bench{T: t, api: fakediscord.Start(t), host: chattest.NewHost(t)}
	b.options = Options{Token: fakediscord.Token, BaseURL: b.api.URL, Memory: b.host, Log: zap.New(core)}
	b.restart()
	t.Cleanup(func() {
		said := fmt.Sprint(b.seen().Health)
		for _, line := range logs.All() {
			said += fmt.Sprintln(line.Message, line.ContextMap())
		}
		if strings.Contains(said, fakediscord.Token) || strings.Contains(said, "interaction-token") {
			t.Errorf("a token got out: %s", said)
		}
	})
	return b
}

// restart makes a channel as a new process would.
func (b *bench) restart() *Channel {
	b.Helper()
	var err error
	b.channel, err = New(b.options)
	b.check(err)
	b.channel.timing.retry = 50 * time.Millisecond
	return b.channel
}

func (b *bench) listen() (stop func()) {
	b.Helper()
	return b.host.Listen(b.restart())
}

// runOnce leaves the notes of a first run, in which Ann wrote "hello".
func (b *bench) runOnce() {
	b.Helper()
	stop := b.listen()
	b.api.Say(ann, "hello")
	b.waitNote(keyCursor + ann)
	stop()
}

func (b *bench) waitNote(key string) (value string) {
	b.Helper()
	b.host.Wait("the note "+key, func(chattest.Seen) bool {
		value, _ = b.channel.notes.Get(b.Context(), key)
		return value != ""
	})
	return value
}

func (b *bench) seen() chattest.Seen {
	return b.host.Wait("nothing", func(chattest.Seen) bool { return true })
}

func (b *bench) waitHealth(text string) {
	b.Helper()
	b.host.Wait("a report of "+text, func(s chattest.Seen) bool {
		return slices.ContainsFunc(s.Health, func(err error) bool {
			return err != nil && strings.Contains(err.Error(), text)
		})
	})
}

func (b *bench) check(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func (b *bench) send(m chat.Outgoing) {
	b.Helper()
	b.check(b.channel.Send(b.Context(), m))
}

func to(id string) chat.Address { return chat.Address{Channel: "discord", Chat: id} }
