package chattest

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/vigil/vigil/internal/testkit/await"
	"github.com/vigil/vigil/pkg/chat"
)

// Host is a chat.Host and a chat.Memory that records what it is given, and outlives a channel as a disk would.
// A button whose data is "settle" is settled, and one whose data is "fail" fails.
type Host struct {
	t     testing.TB
	mu    await.Mutex
	seen  Seen
	notes map[string]string
	gate  func(chat.Incoming) error
	// overheard is the group that it overhears, threads included.
	overheard chat.Address
}

// Seen is what a Host has been given.
type Seen struct {
	// Messages holds each Key once. Repeats counts the rest, and Failures the calls of Receive that failed.
	Messages          []chat.Incoming
	Repeats, Failures int
	Presses           []chat.Press
	Health            []error
}

// NewHost returns a host that has seen nothing.
func NewHost(t testing.TB) *Host {
	return &Host{t: t, notes: map[string]string{}}
}

func (h *Host) change(apply func()) {
	defer h.mu.Change()()
	apply()
}

// Gate makes Receive ask gate about each message first, which may block or fail. Nil takes it away.
func (h *Host) Gate(gate func(chat.Incoming) error) { h.change(func() { h.gate = gate }) }

// Overhears implements chat.Host.
func (h *Host) Overhears(group chat.Address) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return group.Chat == h.overheard.Chat
}

// Refuse makes Receive fail for the message with the given text.
func (h *Host) Refuse(text string) {
	h.Gate(func(m chat.Incoming) error {
		if m.Text == text {
			return errors.New("the disk is full")
		}
		return nil
	})
}

// Receive stores all of the messages or none.
func (h *Host) Receive(_ context.Context, messages ...chat.Incoming) (err error) {
	h.mu.Lock()
	gate := h.gate
	h.mu.Unlock()
	for _, m := range messages {
		if gate != nil {
			err = errors.Join(err, gate(m))
		}
	}
	h.change(func() {
		if err != nil {
			h.seen.Failures++
			return
		}
		for _, m := range messages {
			if slices.ContainsFunc(h.seen.Messages, func(old chat.Incoming) bool { return old.Key == m.Key }) {
				h.seen.Repeats++
			} else {
				h.seen.Messages = append(h.seen.Messages, m)
			}
		}
	})
	return err
}

// Press answers "pressed" and the button's data.
func (h *Host) Press(_ context.Context, press chat.Press) (answer string, settled bool, err error) {
	h.change(func() { h.seen.Presses = append(h.seen.Presses, press) })
	if press.Data == "fail" {
		return "", false, errors.New("the disk is full")
	}
	return "pressed " + press.Data, press.Data == "settle", nil
}

// Commands lists /status, and /model with arguments and more words than a menu takes.
func (h *Host) Commands() []chat.Command {
	return []chat.Command{
		{Name: "status", Description: "Show the status"},
		{Name: "model", Description: strings.Repeat("Choose a model. ", 20), Args: "name"},
	}
}

// HasCommand adds /allow, which the menu leaves out.
func (h *Host) HasCommand(name string) bool { return name == "allow" }

// IsSettled holds for a button whose data is "settle".
func (h *Host) IsSettled(button chat.Button) bool { return button.Data == "settle" }

// Health records the report.
func (h *Host) Health(err error) { h.change(func() { h.seen.Health = append(h.seen.Health, err) }) }

// Get reads a note.
func (h *Host) Get(ctx context.Context, key string) (string, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.notes[key], ctx.Err()
}

// Set writes a note.
func (h *Host) Set(ctx context.Context, key, value string) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	h.change(func() {
		h.notes[key] = value
		if value == "" {
			delete(h.notes, key)
		}
	})
	return nil
}

// List reads the notes with a prefix.
func (h *Host) List(ctx context.Context, prefix string) (map[string]string, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	found := maps.Clone(h.notes)
	maps.DeleteFunc(found, func(key, _ string) bool { return !strings.HasPrefix(key, prefix) })
	return found, ctx.Err()
}

// Wait returns once done does, asking it after every change. It fails the test if that takes too long.
func (h *Host) Wait(what string, done func(Seen) bool) Seen {
	h.t.Helper()
	var seen Seen
	held := h.mu.Until(func() bool {
		h.mu.Lock()
		seen = h.seen
		h.mu.Unlock()
		return done(seen)
	})
	if !held {
		h.t.Fatalf("the host waited in vain for %s; it has seen %+v", what, seen)
	}
	return seen
}

// WaitText waits for the message with the given text.
func (h *Host) WaitText(text string) chat.Incoming {
	h.t.Helper()
	has := func(m chat.Incoming) bool { return m.Text == text }
	seen := h.Wait(text, func(s Seen) bool { return slices.ContainsFunc(s.Messages, has) })
	return seen.Messages[slices.IndexFunc(seen.Messages, has)]
}

// Want waits for the last of the texts, and checks that exactly these have come, in this order.
func (h *Host) Want(texts ...string) Seen {
	h.t.Helper()
	h.WaitText(texts[len(texts)-1])
	var got []string
	seen := h.Wait("nothing", func(Seen) bool { return true })
	for _, m := range seen.Messages {
		got = append(got, m.Text)
	}
	if !slices.Equal(got, texts) {
		h.t.Fatalf("the host got %q, want %q", got, texts)
	}
	return seen
}

// Listen runs the channel until stop is called or the test ends, and returns once it reports that it works.
func (h *Host) Listen(c chat.Channel) (stop func()) {
	h.t.Helper()
	before := len(h.Wait("nothing", func(Seen) bool { return true }).Health)
	stop = h.Start(c)
	h.Wait("a connection", func(s Seen) bool { return slices.Contains(s.Health[before:], nil) })
	return stop
}

// Start is Listen without the wait.
func (h *Host) Start(c chat.Channel) (stop func()) {
	ctx, cancel := context.WithCancel(h.t.Context())
	var listening sync.WaitGroup
	listening.Go(func() {
		if err := c.Listen(ctx, h); err != nil {
			h.t.Errorf("Listen: %v", err)
		}
	})
	stop = func() {
		cancel()
		listening.Wait()
	}
	h.t.Cleanup(stop)
	return stop
}
