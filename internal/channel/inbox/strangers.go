package inbox

import (
	"errors"
	"fmt"

	"go.uber.org/zap"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/channel/markup"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/pkg/chat"
)

// meet handles a stranger, who gets nothing but the chance to pair, in private.
func (in *Inbox) meet(tx *store.Tx, user chat.Address, m chat.Incoming) error {
	in.Log.Info("message from a user who is not allowed", zap.Stringer("user", user))
	if m.Group {
		return nil
	}
	if _, err := tx.SeenRun(Key(m)); !errors.Is(err, store.ErrNotFound) {
		return err
	}
	answer, err := access.Pair(in.Config(), tx, user, m.From.Name, m.Text)
	if err != nil || answer == "" {
		return err
	}
	if _, err := tx.MarkSeen(Key(m)); err != nil {
		return err
	}
	if err := in.reply(tx, m, answer); err != nil {
		return err
	}
	return in.announcePairing(tx, user, m.From.Name)
}

// announcePairing tells the other owners if a stranger has just been let in, since a code can fall into
// the wrong hands. The notice joins no history, because the stranger chose the name.
func (in *Inbox) announcePairing(tx *store.Tx, user chat.Address, name string) error {
	people, err := access.Load(in.Config(), tx.Reader)
	if err != nil || !people.Admits(user) {
		return err
	}
	role := "a guest"
	if people.IsOwner(user) {
		role = "an owner"
	}
	notice := fmt.Sprintf("%q has paired as %s. To shut them out: /pair revoke %s", clip.Line(name, 40), role, user)
	for _, owner := range people.Owners {
		if owner == user {
			continue
		}
		if err := in.Outbox.Send(tx, store.Outgoing{To: owner, Text: markup.Escape(notice)}); err != nil {
			return err
		}
	}
	return nil
}
