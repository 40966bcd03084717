// Package inbox is where messages from every channel come in. Within one write it
// drops repeats and strangers, answers commands, and gives the rest to a turn.
// Only then may the channel acknowledge them.
package inbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"go.uber.org/zap"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/channel/markup"
	"github.com/vigil/vigil/internal/channel/outbox"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/chat"
)

// MaxText is the longest message, in bytes. The platforms' own limits are far lower; the terminal has none.
const MaxText = 256 << 10

// Engine is what an Inbox needs of a run.Engine.
type Engine interface {
	Hear(tx *store.Tx, from access.Identity, m chat.Incoming) (run string, err error)
	ReplyCommand(tx *store.Tx, from access.Identity, m chat.Incoming) (command string, err error)
	IsSettled(db *store.Reader, button chat.Button) bool
	Stop(tx *store.Tx, run store.Run) error
}

// Inbox is the part of a chat.Host that all channels share.
type Inbox struct {
	Engine Engine
	Store  *store.Store
	Outbox *outbox.Outbox
	Log    *zap.Logger
	// Config returns the config in force.
	Config func() *config.Config
	Slash  SlashCommands
}

// Key is what a message is remembered by.
func Key(m chat.Incoming) string { return m.Address.Channel + ":" + m.Key }

// Receive implements chat.Host.
func (in *Inbox) Receive(_ context.Context, messages ...chat.Incoming) error {
	for len(messages) > 0 {
		batch := messages
		if i := slices.IndexFunc(messages[1:], in.onlyReads); i >= 0 { // Its answer has to show what came before it.
			batch = messages[:1+i]
		}
		messages = messages[len(batch):]
		first := in.readAhead(batch[0])
		err := in.Store.Write(func(tx *store.Tx) error {
			err := in.receive(tx, batch[0], first)
			for _, m := range batch[1:] {
				if err == nil {
					err = in.receive(tx, m, in.handle)
				}
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// handler deals with a new message from somebody who is let in.
type handler func(tx *store.Tx, sender access.Identity, m chat.Incoming) error

func (in *Inbox) onlyReads(m chat.Incoming) bool {
	return in.Slash.OnlyReads(m.Text)
}

// readAhead returns a message's handler. A command that only reads is run now, so that it holds up no write.
func (in *Inbox) readAhead(m chat.Incoming) handler {
	if !in.onlyReads(m) {
		return in.handle
	}
	var answer Answer
	user := chat.Address{Channel: m.Address.Channel, Chat: m.From.ID}
	sender, err := access.Of(in.Config(), in.Store.Reader, user, m.Address, m.Group)
	if err == nil {
		answer, err = in.Slash.RunCommand(in.Store.View(), sender, m.Text)
	}
	return func(tx *store.Tx, _ access.Identity, m chat.Incoming) error {
		if err != nil {
			return err
		}
		return in.reply(tx, m, answer.markdown())
	}
}

func (in *Inbox) receive(tx *store.Tx, m chat.Incoming, handle handler) error {
	user := chat.Address{Channel: m.Address.Channel, Chat: m.From.ID}
	sender, err := access.Of(in.Config(), tx.Reader, user, m.Address, m.Group)
	switch {
	case errors.Is(err, access.ErrStranger) && m.Overheard:
		return nil
	case errors.Is(err, access.ErrStranger):
		return in.meet(tx, user, m)
	case err != nil:
		return err
	}
	if err := access.NoteName(tx, user, m.From.Name); err != nil {
		return err
	}
	m.From.Name = cmp.Or(access.Entry(in.Config(), user).Name, m.From.Name)
	if m.Overheard {
		return in.overhear(tx, m)
	}
	if skipped, err := in.skipEdit(tx, m); err != nil || skipped {
		return err
	}
	if first, err := tx.MarkSeen(Key(m)); err != nil || !first {
		return err
	}
	if skipped, err := in.skipRestored(tx, m.Address, m.Written); err != nil || skipped {
		return err
	}
	// A message that cannot be handled is answered with the reason, rather than refused and delivered again for ever.
	if err := tx.Try(func() error { return handle(tx, sender, m) }); err != nil {
		return in.reply(tx, m, markup.Escape("⚠️ "+err.Error()))
	}
	return nil
}

func (in *Inbox) handle(tx *store.Tx, sender access.Identity, m chat.Incoming) error {
	if len(m.Text) > MaxText {
		return fmt.Errorf("a message may have %d KiB, and this one has %d; save the text in the workspace and "+
			"ask me to read it", MaxText>>10, len(m.Text)>>10)
	}
	command, err := in.commandOf(tx, sender, m)
	if err != nil {
		return err
	}
	if command != "" {
		answer, err := in.Slash.RunCommand(tx, sender, command)
		if err != nil {
			return err
		}
		if answer.Text == "" {
			return tx.SetSeenRun(Key(m), answer.Run)
		}
		return in.reply(tx, m, answer.markdown())
	}
	run, err := in.hear(tx, sender, m)
	if err != nil {
		return err
	}
	return tx.SetSeenRun(Key(m), run)
}

// commandOf returns the slash command that a message is or stands for, or "". A reply to a request thus takes the
// path of a press, and has the same rights.
func (in *Inbox) commandOf(tx *store.Tx, sender access.Identity, m chat.Incoming) (string, error) {
	if in.Slash.IsCommand(m.Text) {
		return m.Text, nil
	}
	return in.Engine.ReplyCommand(tx, sender, m)
}

func (in *Inbox) reply(tx *store.Tx, to chat.Incoming, markdown string) error {
	m := store.Outgoing{To: to.Address, Text: markdown}
	if to.Group {
		m.ReplyTo = to.ID
	}
	return in.Outbox.Send(tx, m)
}

// Press implements chat.Host. A button's data is a command, so it can be typed as well.
func (in *Inbox) Press(_ context.Context, press chat.Press) (text string, settled bool, err error) {
	user := chat.Address{Channel: press.Address.Channel, Chat: press.From.ID}
	err = in.Store.Write(func(tx *store.Tx) error {
		caller, err := access.Of(in.Config(), tx.Reader, user, press.Address, press.Address.Chat != user.Chat)
		var answer Answer
		if err == nil {
			if skipped, err := in.skipRestored(tx, press.Address, press.Written); err != nil || skipped {
				return err
			}
			answer, err = in.Slash.RunCommand(tx, caller, press.Data)
		}
		text = answer.Text
		settled = err == nil
		if err != nil {
			text = err.Error()
		}
		return nil
	})
	return text, settled, err
}

// Commands implements chat.Host.
func (in *Inbox) Commands() []chat.Command { return in.Slash.Menu() }

// HasCommand implements platform.Commander.
func (in *Inbox) HasCommand(name string) bool { return in.Slash.HasCommand(name) }

// IsSettled implements platform.Settler.
func (in *Inbox) IsSettled(button chat.Button) bool {
	return in.Engine.IsSettled(in.Store.Reader, button)
}
