package runstest

import (
	"cmp"
	"context"
	"crypto/rand"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/vigil/vigil/internal/channel/markup"
	"github.com/vigil/vigil/pkg/chat"
)

// Channel is a chat platform in memory. It renders Markdown as plain text, and a form feed starts a new piece.
type Channel struct {
	// Pace and Fail may be set before the first send. Fail returns the error for a send, or nil.
	Pace chat.Limits
	Fail func(chat.Outgoing) error
	// FailPreview gives the result of a preview that has been shown, or of a removal before it takes effect.
	FailPreview func(ctx context.Context, piece string) error

	mu    sync.Mutex
	log   []Shown
	taken map[chat.Address]int
	// previews holds the ids of those that are showing. An id is the key that its preview was posted with.
	previews []string
}

// Shown is something that happened in a chat.
type Shown struct {
	chat.Outgoing
	// What is "send", "preview" or "typing".
	What string
	At   time.Time
}

func (c *Channel) add(what string, m chat.Outgoing) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.log = append(c.log, Shown{m, what, time.Now()})
}

// All lists the happenings of one kind.
func (c *Channel) All(what string) []Shown {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(c.log), func(s Shown) bool { return s.What != what })
}

// Take returns the text that has been sent to a chat since it was last asked.
func (c *Channel) Take(in chat.Address) (texts []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, s := range c.log[c.taken[in]:] {
		if s.What == "send" && s.To == in {
			texts = append(texts, s.Piece)
		}
	}
	if c.taken == nil {
		c.taken = map[chat.Address]int{}
	}
	c.taken[in] = len(c.log)
	return texts
}

// Listen implements chat.Channel. Tests call the inbox themselves.
func (c *Channel) Listen(ctx context.Context, _ chat.Host) error {
	<-ctx.Done()
	return nil
}

// Split implements chat.Channel.
func (c *Channel) Split(markdown string) (pieces []string) {
	for piece := range strings.SplitSeq(markdown, "\f") {
		pieces = append(pieces, markup.Plain(piece))
	}
	return pieces
}

// Send implements chat.Channel.
func (c *Channel) Send(_ context.Context, m chat.Outgoing) error {
	if c.Fail != nil {
		if err := c.Fail(m); err != nil {
			return err
		}
	}
	c.add("send", m)
	return nil
}

// Previews lists the ids of the previews that have not been removed.
func (c *Channel) Previews() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.previews)
}

// Preview implements chat.Channel.
func (c *Channel) Preview(ctx context.Context, to chat.Address, id, piece string) (string, error) {
	if piece != "" {
		options := chat.PreviewOptionsFrom(ctx)
		return c.showPreview(ctx, chat.Outgoing{
			Key: cmp.Or(options.Key, rand.Text()), Run: options.Run, Buttons: options.Buttons,
			To: to, Piece: piece, Replace: id,
		})
	}
	if err := c.failPreview(ctx, ""); err != nil {
		return id, err
	}
	c.add("preview", chat.Outgoing{To: to, Replace: id})
	c.mu.Lock()
	defer c.mu.Unlock()
	c.previews = slices.DeleteFunc(c.previews, func(shown string) bool { return shown == id })
	return "", nil
}

func (c *Channel) showPreview(ctx context.Context, m chat.Outgoing) (string, error) {
	id := cmp.Or(m.Replace, m.Key)
	c.add("preview", m)
	c.mu.Lock()
	c.previews = append(c.previews, id)
	c.mu.Unlock()
	if err := c.failPreview(ctx, m.Piece); err != nil {
		return m.Replace, err
	}
	return id, nil
}

func (c *Channel) failPreview(ctx context.Context, piece string) error {
	if c.FailPreview == nil {
		return nil
	}
	return c.FailPreview(ctx, piece)
}

// Typing implements chat.Channel.
func (c *Channel) Typing(_ context.Context, to chat.Address) error {
	c.add("typing", chat.Outgoing{To: to})
	return nil
}

// Download implements chat.Channel. An attachment's Ref is its content.
func (c *Channel) Download(_ context.Context, file chat.Attachment) (io.ReadCloser, error) {
	return io.NopCloser(strings.NewReader(file.Ref)), nil
}

// Limits implements chat.Channel.
func (c *Channel) Limits(chat.Address) chat.Limits { return c.Pace }
