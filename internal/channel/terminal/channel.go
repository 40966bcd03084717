// Package terminal is the channel of `vigil chat` and `vigil ask`, and what they draw.
package terminal

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/vigil/vigil/internal/channel/markup"
	"github.com/vigil/vigil/pkg/chat"
)

// ackTimeout is how long a terminal may take to show a message before it counts as gone.
const ackTimeout = 10 * time.Second

// Frame is what the daemon writes to an attached terminal, which answers each with one byte once it is shown.
type Frame struct {
	Text    string        `json:"text,omitempty"`
	Preview bool          `json:"preview,omitempty"`
	Buttons []chat.Button `json:"buttons,omitempty"`
	File    *chat.File    `json:"file,omitempty"`
}

// Channel sends to every attached terminal. With none, messages wait for the next.
// What people type comes in through the control socket.
type Channel struct {
	mu       sync.Mutex
	attached map[net.Conn]chan struct{} // Each with its acknowledgements.
	arrived  chan struct{}
	closed   chan struct{}
}

// NewChannel returns a Channel with nothing attached.
func NewChannel() *Channel {
	return &Channel{
		attached: map[net.Conn]chan struct{}{}, arrived: make(chan struct{}, 1), closed: make(chan struct{}),
	}
}

// Attach serves a terminal until its connection closes.
func (c *Channel) Attach(conn net.Conn) {
	acks := make(chan struct{}, 1)
	c.mu.Lock()
	c.attached[conn] = acks
	c.mu.Unlock()
	signal(c.arrived)
	for ack := make([]byte, 1); ; signal(acks) {
		if _, err := conn.Read(ack); err != nil {
			break
		}
	}
	c.mu.Lock()
	delete(c.attached, conn)
	c.mu.Unlock()
	close(acks)
}

// Attached reports whether any terminal is attached.
func (c *Channel) Attached() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.attached) > 0
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// broadcast reports whether any terminal has shown the frame.
func (c *Channel) broadcast(frame Frame) (shown bool) {
	c.mu.Lock()
	attached := maps.Clone(c.attached)
	c.mu.Unlock()
	for conn, acks := range attached {
		giveUp := time.AfterFunc(ackTimeout, func() { conn.Close() })
		if json.NewEncoder(conn).Encode(frame) == nil {
			_, acked := <-acks
			shown = shown || acked
		}
		giveUp.Stop()
	}
	return shown
}

// Listen implements chat.Channel.
func (c *Channel) Listen(ctx context.Context, host chat.Host) error {
	host.Health(nil)
	<-ctx.Done()
	close(c.closed)
	return nil
}

// Send implements chat.Channel. It waits for a terminal to attach.
func (c *Channel) Send(ctx context.Context, m chat.Outgoing) error {
	for !c.broadcast(Frame{Text: m.Piece, Buttons: m.Buttons, File: m.File}) {
		select {
		case <-c.arrived:
		case <-c.closed:
			return context.Canceled
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// Preview implements chat.Channel. A terminal wipes a preview by itself.
func (c *Channel) Preview(_ context.Context, _ chat.Address, _, piece string) (string, error) {
	c.broadcast(Frame{Text: piece, Preview: true})
	return "", nil
}

// Split implements chat.Channel.
func (c *Channel) Split(markdown string) []string {
	return slices.DeleteFunc([]string{markup.Plain(markdown)}, func(piece string) bool { return piece == "" })
}

// Typing implements chat.Channel. A terminal shows none.
func (c *Channel) Typing(context.Context, chat.Address) error { return nil }

// Download implements chat.Channel.
func (c *Channel) Download(context.Context, chat.Attachment) (io.ReadCloser, error) {
	return nil, errors.ErrUnsupported
}

// Limits implements chat.Channel.
func (c *Channel) Limits(chat.Address) chat.Limits { return chat.Limits{} }
