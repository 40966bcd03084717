// Package endpoint is the channel "api": an OpenAI-compatible endpoint whose models are Vigil's agents.
//
// A request becomes a turn in one of the channel's conversations, and its caller is shown what that turn says.
// A message stays in the outbox until it has been written to a caller. Whatever no caller waits for goes to the
// owner's usual chat, even after the endpoint has been turned off.
package endpoint

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"io"
	"strings"
	"sync"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/channel/outbox"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/routine"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/secret"
	"github.com/vigil/vigil/pkg/agent"
	"github.com/vigil/vigil/pkg/chat"
)

// Engine is what a Channel needs of a run.Engine.
type Engine interface {
	Setup() *run.Setup
	Start(tx *store.Tx, spec run.Spec) (store.Run, error)
	Subscribe() (events <-chan agent.Event, cancel func())
	Metered(ctx context.Context, origin string) context.Context
}

// Channel is the chat.Channel of the endpoint. It has no goroutine of its own: the daemon opens a port for Server.
type Channel struct {
	Engine  Engine
	Store   *store.Store
	Outbox  *outbox.Outbox
	Secrets *secret.Masker
	// TerminalAttached reports whether somebody is reading the terminal.
	TerminalAttached func() bool

	mu sync.Mutex
	// callers counts the requests that wait for each turn, and left is fired when one ends.
	callers map[string]int
	left    routine.Signal
	recent  []exchange
}

func (c *Channel) config() *config.Config { return c.Engine.Setup().Config }

// attend keeps a turn's messages for a caller, until leave.
func (c *Channel) attend(turn string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.callers == nil {
		c.callers = map[string]int{}
	}
	c.callers[turn]++
}

func (c *Channel) leave(turn string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.callers[turn]--
	if c.callers[turn] <= 0 {
		delete(c.callers, turn)
	}
	c.left.Fire()
}

func (c *Channel) attended(turn string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.callers[turn] > 0
}

// Send implements chat.Channel. It waits while a caller may take the message, and then passes on what is left.
func (c *Channel) Send(ctx context.Context, m chat.Outgoing) error {
	for left := c.left.Next(); c.attended(m.Run); left = c.left.Next() {
		select {
		case <-left:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return c.Store.Write(func(tx *store.Tx) error { return c.passOn(tx, m.To, m.Run) })
}

// passOn moves what a run has queued for a conversation to the owner's usual chat, and into its history.
func (c *Channel) passOn(tx *store.Tx, from chat.Address, by string) error {
	owner, ownerErr := access.OwnerChat(c.config(), tx.Reader)
	queue, err := tx.OutgoingTo(from)
	if err := cmp.Or(ownerErr, err); err != nil {
		return err
	}
	for _, m := range queue {
		if m.Run != by {
			continue
		}
		if _, err := c.Outbox.Withdraw(tx, from, m.Key); err != nil {
			return err
		}
		m.To = owner
		if m.Exposure, err = exposureOf(tx.Reader, m); err != nil {
			return err
		}
		if err := cmp.Or(tx.MoveSentReminder(reminderKey(m), owner), c.Outbox.SendAndRecord(tx, m)); err != nil {
			return err
		}
	}
	return nil
}

// reminderKey returns the key under which a message is stored as a reminder, or "" if it is none.
func reminderKey(m store.Outgoing) string {
	for _, button := range m.Buttons {
		if key, found := strings.CutPrefix(button.Data, "/done "); found {
			return key
		}
	}
	return ""
}

// exposureOf returns a message's mark, which the queue does not keep. With no run or reminder to ask, it is wary.
func exposureOf(db *store.Reader, m store.Outgoing) (string, error) {
	if key := reminderKey(m); key != "" {
		return db.SentReminderExposure(key)
	}
	sender, err := db.Run(m.Run)
	if errors.Is(err, store.ErrNotFound) {
		return "a message that was passed on from another chat", nil
	}
	return sender.Exposure, err
}

// Listen implements chat.Channel. Messages come in through Server.
func (c *Channel) Listen(ctx context.Context, _ chat.Host) error {
	<-ctx.Done()
	return nil
}

// Split implements chat.Channel. Clients take Markdown of any length.
func (c *Channel) Split(markdown string) []string { return []string{markdown} }

// Preview implements chat.Channel. A stream cannot take text back, so it follows its turn's events instead.
func (c *Channel) Preview(context.Context, chat.Address, string, string) (string, error) {
	return "", nil
}

// Typing implements chat.Channel. A client shows that by itself.
func (c *Channel) Typing(context.Context, chat.Address) error { return nil }

// Download implements chat.Channel. A file's Ref is its content in base64, so it is stored with its message.
func (c *Channel) Download(_ context.Context, file chat.Attachment) (io.ReadCloser, error) {
	return io.NopCloser(base64.NewDecoder(base64.StdEncoding, strings.NewReader(file.Ref))), nil
}

// Limits implements chat.Channel.
func (c *Channel) Limits(chat.Address) chat.Limits { return chat.Limits{} }
