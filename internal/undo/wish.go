package undo

import (
	"cmp"
	"errors"

	"github.com/vigil/vigil/internal/api/command"
)

// Command is the receipt's button.
func (k *Keeper) Command() command.Command {
	return command.New("undoevent", "ID", "Undo a change to a calendar", func(c command.Call) (command.Answer, error) {
		r, err := load(c.Tx.Reader, c.Args)
		mayUndo := c.Caller.Owner || r.Chat == c.Caller.Chat && !c.Caller.Visitor() && c.Caller.Grant.Tools.Has("calendar_edit")
		if err != nil || !mayUndo {
			return command.Answer{}, cmp.Or(err, errors.New("only somebody who may change the calendar can do that"))
		}
		c.Tx.After(func() {
			select {
			case k.wished <- struct{}{}:
			default:
			}
		})
		return command.Answer{Text: "Undoing that…"}, c.Tx.SetCalendarUndo(r.ID, cmp.Or(c.Caller.Chat, r.Chat))
	}).Hidden()
}
