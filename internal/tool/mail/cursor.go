// This file keeps how far each recurring task, and each chat, has read the mail.
//
// A tree of runs advances its own copy of the position, which replaces the lasting one only if the tree succeeds.
// So mail that a failed run was shown is new again next time.

package mail

import (
	"cmp"
	"context"
	"errors"

	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/agent"
)

// readerOf returns the key of the lasting position that a run uses: its recurring task's, or else its chat's.
func readerOf(run store.Run) string { return cmp.Or(run.Origin, run.Address.String()) }

type cursor struct{ run *run.Handle }

// CursorOf returns a run's cursor.
func CursorOf(run *run.Handle) Cursor { return cursor{run} }

func (c cursor) Load(context.Context) (string, error) {
	inTree, treeErr := store.TreeMailCursors.Get(c.run.DB, c.run.Root)
	lasting, err := store.MailCursors.Get(c.run.DB, readerOf(c.run.Run))
	return cmp.Or(inTree, lasting), errors.Join(treeErr, err)
}

func (c cursor) Effect(next string) agent.Effect {
	return run.Effect(func(tx *store.Tx, _ *agent.Result) error {
		return store.TreeMailCursors.Set(tx, c.run.Root, next)
	})
}

// SettleCursor is the run.TreeHook that makes a tree's position the lasting one if all of the tree succeeded.
func SettleCursor(tx *store.Tx, tree []store.Run) error {
	root := tree[0]
	position, err := store.TreeMailCursors.Get(tx.Reader, root.Root)
	if err != nil || position == "" {
		return err
	}
	if root.Status == store.Done && len(run.Failures(tree)) == 0 {
		err = store.MailCursors.Set(tx, readerOf(root), position)
	}
	return errors.Join(err, store.TreeMailCursors.Delete(tx, root.Root))
}
