package inbox

import (
	"errors"
	"fmt"
	"time"

	"github.com/vigil/vigil/internal/channel/markup"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/chat"
)

// editWindow is how long an edit can still make a message one for Vigil, as by adding a forgotten mention.
// An older message may have been answered, and its key forgotten.
const editWindow = time.Hour

// skipRestored reports whether something was written before a restore, and so may have been acted on by a Vigil
// whose records are gone. It tells each chat so once.
func (in *Inbox) skipRestored(tx *store.Tx, at chat.Address, written time.Time) (bool, error) {
	restored, err := store.RestoredAt.Get(tx.Reader, at.Channel)
	// A restore that lies in the future was dated by a wrong clock, and must not silence the chat until then.
	if err != nil || written.IsZero() || !written.Before(restored) || restored.After(time.Now()) {
		return false, err
	}
	notice := fmt.Sprintf("I was restored from a backup on %s. I skip what was written in this chat between the "+
		"backup and then, as I may have acted on it already. Please send again whatever got no answer.",
		restored.In(in.Config().Location()).Format("Jan 2 15:04 MST"))
	first, err := tx.MarkSeen(fmt.Sprintf("restored:%d:%s:%s", restored.UnixMilli(), at.Channel, at.Chat))
	if err == nil && first {
		err = in.Outbox.Send(tx, store.Outgoing{To: at, Text: markup.Escape(notice)})
	}
	return true, err
}

// skipEdit reports whether m is an edit that comes too late, and tells its sender so once for each message.
func (in *Inbox) skipEdit(tx *store.Tx, m chat.Incoming) (bool, error) {
	if !m.Edited {
		return false, nil
	}
	_, err := tx.SeenRun(Key(m))
	unread := errors.Is(err, store.ErrNotFound)
	switch {
	case unread && time.Since(m.Written) < editWindow:
		return false, nil
	case err != nil && !unread:
		return false, err
	}
	first, err := tx.MarkSeen("edited:" + Key(m))
	if err == nil && first {
		err = in.reply(tx, m, "That edit came too late for me. If it matters, send it as a new message.")
	}
	return true, err
}
