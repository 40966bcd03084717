package telegram

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/vigil/vigil/internal/testkit/faketelegram"
	"github.com/vigil/vigil/pkg/chat"
)

const (
	pat    = 1001
	family = -200
)

var (
	patsChat   = chat.Address{Channel: "telegram", Chat: "1001"}
	familyChat = chat.Address{Channel: "telegram", Chat: "-200"}
)

// bench is a Channel between a fake server and a host that records what it is told.
type bench struct {
	*Channel
	t      *testing.T
	server *faketelegram.Server
	// store, if set, decides the fate of each Receive.
	store func() error

	mu       sync.Mutex
	received []chat.Incoming
	batches  int
	presses  []chat.Press
	health   []error
	notes    map[string]string
}

func newBench(t *testing.T) *bench {
	b := &bench{t: t, server: faketelegram.Start(t), notes: map[string]string{}}
	b.restart(faketelegram.Token)
	return b
}

// restart makes a new Channel with the same server and memory. The test fails if it logs its token.
func (b *bench) restart(token string) {
	core, logs := observer.New(zap.DebugLevel)
	var err error
	b.Channel, err = New(Options{
		Token: token, BaseURL: b.server.URL + "/", Memory: b, RichTables: true, Log: zap.New(core),
	})
	if err != nil {
		b.t.Fatal(err)
	}
	b.timing.firstRetry, b.timing.lastRetry = time.Millisecond, 10*time.Millisecond
	secret := b.client.secret
	b.t.Cleanup(func() {
		for _, entry := range logs.All() {
			if text, _ := entry.ContextMap()["error"].(string); strings.Contains(text, secret) {
				b.t.Errorf("the log holds the token: %s", text)
			}
		}
	})
}

func (b *bench) listen() (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error)
	go func() { done <- b.Listen(ctx, b) }()
	stop = sync.OnceFunc(func() {
		cancel()
		if err := <-done; err != nil {
			b.t.Errorf("Listen: %v", err)
		}
	})
	b.t.Cleanup(stop)
	return stop
}

// drain waits until every update is acknowledged, and returns what was received since it was last called.
func (b *bench) drain() []chat.Incoming {
	b.t.Helper()
	b.server.Wait("acknowledgement", func() bool { return b.server.Pending() == 0 })
	b.mu.Lock()
	defer b.mu.Unlock()
	received := b.received
	b.received = nil
	return received
}

// waitHealth waits for a latest report that has the text, or for a good one if there is none.
func (b *bench) waitHealth(text string) {
	b.t.Helper()
	b.server.Wait("health of "+text, func() bool {
		b.mu.Lock()
		defer b.mu.Unlock()
		if len(b.health) == 0 {
			return false
		}
		last := b.health[len(b.health)-1]
		return last == nil && text == "" || last != nil && text != "" && strings.Contains(last.Error(), text)
	})
}

func (b *bench) send(m chat.Outgoing) {
	b.t.Helper()
	if err := b.Send(b.t.Context(), m); err != nil {
		b.t.Fatal(err)
	}
}

func (b *bench) Receive(_ context.Context, messages ...chat.Incoming) error {
	if b.store != nil {
		if err := b.store(); err != nil {
			return err
		}
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.received, b.batches = append(b.received, messages...), b.batches+1
	return nil
}

func (b *bench) Press(_ context.Context, press chat.Press) (string, bool, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.presses = append(b.presses, press)
	if press.Data == "fail" {
		return "", true, context.DeadlineExceeded
	}
	return strings.Repeat(press.Data, 100), press.From.ID == "1001", nil
}

func (b *bench) Commands() []chat.Command {
	return []chat.Command{
		{Name: "status", Description: "Show the state"}, {Name: "model", Description: "Switch", Args: "name"},
	}
}

func (b *bench) Health(err error) {
	if err != nil && strings.Contains(err.Error(), b.client.secret) {
		b.t.Errorf("Health was given the token: %v", err)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.health = append(b.health, err)
}

func (b *bench) Get(ctx context.Context, key string) (string, error) {
	notes, err := b.List(ctx, key)
	return notes[key], err
}

func (b *bench) Set(_ context.Context, key, value string) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.notes[key] = value
	return nil
}

func (b *bench) List(_ context.Context, prefix string) (map[string]string, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	notes := maps.Clone(b.notes)
	maps.DeleteFunc(notes, func(key, _ string) bool { return !strings.HasPrefix(key, prefix) })
	return notes, nil
}

func (b *bench) wantTexts(want ...string) {
	b.t.Helper()
	var got []string
	for _, in := range b.drain() {
		got = append(got, in.Text)
	}
	if !slices.Equal(got, want) {
		b.t.Errorf("received %q, want %q", got, want)
	}
}

func (*bench) Overhears(chat.Address) bool { return false }
