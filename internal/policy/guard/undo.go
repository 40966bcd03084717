package guard

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/api/command"
	"github.com/vigil/vigil/internal/store"
)

// findReceipt returns store.ErrNotFound unless the caller is an owner, or in the chat that got the receipt.
func findReceipt(c command.Call, id string) (r receipt, err error) {
	stored, err := c.Tx.Receipt(id)
	if err != nil {
		return r, err
	}
	if !c.Caller.Owner && c.Caller.Chat != stored.Chat {
		return r, store.ErrNotFound
	}
	err = json.Unmarshal(stored.Details, &r)
	return r, err
}

func (g *Guard) undo(c command.Call) (command.Answer, error) {
	id := strings.ToLower(c.Args)
	r, err := findReceipt(c, id)
	if errors.Is(err, store.ErrNotFound) { // Not an error, so that its button is taken away.
		return command.Say("There is no such change: it has been undone already, or is too long ago.")
	}
	if err == nil {
		err = errors.Join(r.undoPlans(c.Tx), r.undoFiles(c.Tx))
	}
	if err != nil {
		return command.Answer{}, fmt.Errorf("not undone: %w. /changes %s shows what to take out by hand", err, id)
	}
	if g.Rescheduled != nil {
		c.Tx.After(g.Rescheduled)
	}
	return command.Answer{Text: "Undone."}, errors.Join(c.Tx.RemoveReceipt(id), c.Tx.DropUnusedContents())
}

func (r receipt) undoPlans(tx *store.Tx) (err error) {
	for _, origin := range r.Added {
		err = errors.Join(err, tx.ForgetOrigin(origin))
	}
	for _, p := range r.Replaced {
		now, readErr := tx.Plan(p.Origin)
		p.Run = now.Run
		err = errors.Join(err, readErr, tx.SavePlan(p))
	}
	return err
}

// undoFiles makes the opposite changes. Lines that were only added are taken out of whatever the file has become.
func (r receipt) undoFiles(tx *store.Tx) error {
	if len(r.Files.Changes) == 0 {
		return nil
	}
	now, err := read(r.Files.Workspace, paths(r.Files.Changes))
	if err != nil {
		return err
	}
	opposite := proposal{Workspace: r.Files.Workspace}
	for _, c := range r.Files.Changes {
		current := now.entries[c.Path]
		added, onlyAdded := appended(tx.Reader, c)
		c.From, c.To = c.To, c.From
		if text := now.contents[current.Hash]; onlyAdded && current != c.From && bytes.Contains(text, added) {
			at := bytes.LastIndex(text, added)
			text = slices.Concat(text[:at], text[at+len(added):])
			c.From, c.To = current, store.FileState{Exists: true, Mode: current.Mode, Hash: hash(text), Size: int64(len(text))}
			if err := tx.AddContents(map[string][]byte{c.To.Hash: text}); err != nil {
				return err
			}
		}
		opposite.Changes = append(opposite.Changes, c)
	}
	return opposite.accept(tx.Reader)
}
