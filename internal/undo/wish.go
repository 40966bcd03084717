package undo

import (
	"cmp"
	"errors"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/store"
)

// Undo stores the wish to undo a receipt's change, which Serve carries out.
func (k *Keeper) Undo(tx *store.Tx, caller access.Identity, id string) error {
	r, err := load(tx.Reader, id)
	mayUndo := caller.Owner || r.Chat == caller.Chat && !caller.Visitor() && caller.Grant.Tools.Has("calendar_edit")
	if err != nil || !mayUndo {
		return cmp.Or(err, errors.New("only somebody who may change the calendar can do that"))
	}
	tx.After(func() {
		select {
		case k.wished <- struct{}{}:
		default:
		}
	})
	return tx.SetCalendarUndo(r.ID, cmp.Or(caller.Chat, r.Chat))
}
