package guard

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/store"
)

// findReceipt returns store.ErrNotFound unless the caller is an owner, or in the chat that got the receipt.
func findReceipt(db *store.Reader, caller access.Identity, id string) (r receipt, err error) {
	stored, err := db.Receipt(id)
	if err != nil {
		return r, err
	}
	if !caller.Owner && caller.Chat != stored.Chat {
		return r, store.ErrNotFound
	}
	err = json.Unmarshal(stored.Details, &r)
	return r, err
}

// Undo takes back the change of a receipt. It reports false if the caller has no such receipt.
func (g *Guard) Undo(tx *store.Tx, caller access.Identity, id string) (found bool, err error) {
	id = strings.ToLower(id)
	r, err := findReceipt(tx.Reader, caller, id)
	if errors.Is(err, store.ErrNotFound) {
		return false, nil
	}
	if err == nil {
		err = errors.Join(r.undoPlans(tx), r.undoFiles(tx))
	}
	if err != nil {
		return true, fmt.Errorf("not undone: %w. /changes %s shows what to take out by hand", err, id)
	}
	if g.Rescheduled != nil {
		tx.After(g.Rescheduled)
	}
	return true, errors.Join(tx.RemoveReceipt(id), tx.DropUnusedContents())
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
			c.From = current
			c.To = store.FileState{Exists: true, Mode: current.Mode, Hash: hash(text), Size: int64(len(text))}
			if err := tx.AddContents(map[string][]byte{c.To.Hash: text}); err != nil {
				return err
			}
		}
		opposite.Changes = append(opposite.Changes, c)
	}
	return opposite.accept(tx.Reader)
}
