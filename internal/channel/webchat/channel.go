// Package webchat is the page's chat: the channel "web", whose one user is an owner.
//
// The store plays the platform's part. A message in either direction is a row, so it waits for a page that is closed
// or a daemon that restarts. Handler is the page's side of it, and leaves authentication to its caller.
package webchat

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/vigil/vigil/internal/channel/markup"
	"github.com/vigil/vigil/internal/channel/outbox"
	"github.com/vigil/vigil/internal/routine"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/secret"
	"github.com/vigil/vigil/pkg/chat"
)

const (
	// typingSlack keeps the sign of typing from flickering between two calls of Typing.
	typingSlack  = time.Second
	receiveRetry = 250 * time.Millisecond
	// previewID serves for every preview, since the chat shows one at a time.
	previewID = "preview"
)

var owner = chat.User{ID: chat.Web.Chat}

// Options are a Channel's dependencies.
type Options struct {
	Store *store.Store
	// Folder is on the store's disk.
	Folder  string
	Secrets *secret.Masker
	// Changed is called when the preview or the typing has changed, which no commit announces.
	Changed func()
	// Reports is nil for a chat that takes over nothing from the terminal.
	Reports *Reports
}

// Channel is the chat.Channel of the page.
type Channel struct {
	Options
	mu   sync.Mutex
	live live
	// posted is fired when the owner has written.
	posted routine.Signal
}

// live is what the store does not hold.
type live struct {
	// host is nil while nothing listens.
	host        chat.Host
	preview     chat.Outgoing
	typingUntil time.Time
}

// New returns a Channel that does not listen yet.
func New(o Options) *Channel { return &Channel{Options: o} }

func (c *Channel) now() live {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.live
}

func (c *Channel) change(apply func(*live)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	apply(&c.live)
	c.Changed()
}

// Listen implements chat.Channel. It hands over the owner's messages in order, each until the host has taken it.
func (c *Channel) Listen(ctx context.Context, host chat.Host) error {
	c.change(func(l *live) { l.host = host })
	defer c.change(func(l *live) { l.host = nil })
	host.Health(nil)
	for ctx.Err() == nil {
		posted := c.posted.Next()
		switch err := c.handOver(ctx, host); {
		case errors.Is(err, store.ErrNotFound):
			select {
			case <-posted:
			case <-ctx.Done():
			}
		case err != nil:
			routine.Sleep(ctx, receiveRetry)
		}
	}
	return nil
}

func (c *Channel) handOver(ctx context.Context, host chat.Host) error {
	m, err := c.Store.NextPendingWebMessage()
	if err != nil {
		return err
	}
	quoted, quoteErr := c.Store.WebMessage(m.ReplyTo)
	files, err := c.Store.WebFilesOf(m.ID)
	if err := errors.Join(quoteErr, err); err != nil {
		return err
	}
	in := chat.Incoming{
		Key: m.Key, ID: strconv.FormatInt(m.ID, 10), Address: chat.Web, From: owner, Text: m.Text,
		Quote: plainText(quoted), Offered: quoted.Buttons,
	}
	for _, f := range files {
		file := chat.Attachment{
			Kind: chat.Document, Ref: strconv.FormatInt(f.ID, 10), Name: f.Name, MIME: f.MIME, Size: f.Size,
		}
		if strings.HasPrefix(f.MIME, "image/") {
			file.Kind = chat.Photo
		} else if strings.HasPrefix(f.MIME, "audio/") {
			file.Kind, file.AudioFile = chat.Voice, true
		}
		in.Attachments = append(in.Attachments, file)
	}
	if err := host.Receive(ctx, in); err != nil {
		return err
	}
	return c.Store.Write(func(tx *store.Tx) error { return tx.ClearWebPending(m.ID) })
}

func plainText(m store.WebMessage) string {
	if m.ByOwner {
		return m.Text
	}
	return markup.Plain(m.Text)
}

// Split implements chat.Channel. A message of any length fits, and stays Markdown until a page asks for it.
func (c *Channel) Split(markdown string) []string {
	return slices.DeleteFunc([]string{markdown}, func(piece string) bool { return strings.TrimSpace(piece) == "" })
}

// Send implements chat.Channel. A message is delivered once it is stored, and a repeat of its key changes nothing.
func (c *Channel) Send(_ context.Context, m chat.Outgoing) error {
	if m.To != chat.Web {
		return &chat.RefusedError{Reason: fmt.Sprintf("the page has one chat, %s", chat.Web)}
	}
	if err := c.keepIfStopped(); err != nil {
		return err
	}
	files := arrivals{channel: c}
	defer files.cleanUp()
	if m.File != nil {
		if len(m.File.Data) > maxSentFile {
			return &chat.RefusedError{
				Reason: fmt.Sprintf("%s is larger than the %d MiB that the page takes", m.File.Name, maxSentFile>>20),
			}
		}
		if _, err := files.add(m.File.Name, "", bytes.NewReader(m.File.Data)); err != nil {
			return err
		}
	}
	message := store.WebMessage{
		Key: "vigil:" + m.Key, At: m.Written, Run: m.Run, ReplyTo: number(m.ReplyTo), Buttons: m.Buttons, Text: m.Piece,
	}
	if sender, err := c.Store.Run(m.Run); err == nil && run.PropsOf(sender.Kind).IsJob() {
		message.Label = sender.Label
	}
	if err := c.Store.Write(func(tx *store.Tx) error { return files.join(tx, message) }); err != nil {
		return err
	}
	c.change(func(l *live) {
		l.typingUntil = time.Time{}
		if m.Replace != "" || m.Run != "" && m.Run == l.preview.Run {
			l.preview = chat.Outgoing{}
		}
	})
	return nil
}

// keepIfStopped stores the preview as a message if its run has been stopped, since no answer will take its place.
func (c *Channel) keepIfStopped() error {
	preview := c.now().preview
	if preview.Piece == "" {
		return nil
	}
	turn, err := c.Store.Run(preview.Run)
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	if err != nil || turn.Status != store.Stopped {
		return err
	}
	stopped := store.WebMessage{Key: "stopped:" + turn.ID, Run: turn.ID, Outcome: "Stopped before it was finished."}
	if !outbox.IsActivity(preview.Piece) {
		stopped.Text = preview.Piece
	}
	return c.Store.Write(func(tx *store.Tx) error { return tx.AddWebMessage(stopped) })
}

// Preview implements chat.Channel.
func (c *Channel) Preview(ctx context.Context, to chat.Address, _, piece string) (string, error) {
	if err := c.keepIfStopped(); err != nil {
		return "", err
	}
	options := chat.PreviewOptionsFrom(ctx)
	c.change(func(l *live) {
		l.preview = chat.Outgoing{Key: options.Key, Run: options.Run, To: to, Piece: piece, Buttons: options.Buttons}
	})
	if piece == "" {
		return "", nil
	}
	return previewID, nil
}

// Typing implements chat.Channel.
func (c *Channel) Typing(context.Context, chat.Address) error {
	const lasts = chat.TypingLasts + typingSlack
	c.change(func(l *live) { l.typingUntil = time.Now().Add(lasts) })
	time.AfterFunc(lasts, c.Changed)
	return nil
}

// Limits implements chat.Channel.
func (c *Channel) Limits(chat.Address) chat.Limits { return chat.Limits{FileBytes: maxSentFile} }
