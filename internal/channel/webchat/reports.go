package webchat

import (
	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/channel/outbox"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/chat"
)

// Reports brings the page what would wait in the terminal for an owner who has no bot.
type Reports struct {
	Outbox *outbox.Outbox
	Config func() *config.Config
	// TerminalAttached reports whether somebody is reading the terminal.
	TerminalAttached func() bool
}

// waiting counts the terminal's messages that claim would take.
func (r *Reports) waiting(db *store.Reader) (int, error) {
	if r == nil || r.TerminalAttached() || r.Config().Heartbeat.DeliverTo == chat.Terminal {
		return 0, nil
	}
	people, err := access.Load(r.Config(), db)
	if err != nil || people.OwnerChat() != chat.Terminal && people.OwnerChat() != chat.Web {
		return 0, err
	}
	return db.CountOutgoing(chat.Terminal)
}

// claim makes the page the owner's local chat, and moves there what waits.
func (r *Reports) claim(tx *store.Tx) error {
	if r == nil {
		return nil
	}
	waiting, err := r.waiting(tx.Reader)
	if err == nil && waiting > 0 {
		err = r.Outbox.Redirect(tx, chat.Terminal, chat.Web)
	}
	if err != nil {
		return err
	}
	return access.SetLocalChat(tx, chat.Web)
}
