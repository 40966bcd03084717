// Package mailcursor keeps how far each recurring task, and each chat, has read the mail.
//
// A tree reads on from its own position, which becomes the lasting one only if the tree ends well.
// So mail that a failed run was shown is new again next time.
package mailcursor

import (
	"cmp"
	"context"
	"errors"

	"github.com/vigil/vigil/internal/runs"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/tools/mail"
	"github.com/vigil/vigil/pkg/agent"
)

func lastingKey(run store.Run) string { return "mail:" + cmp.Or(run.Origin, run.Address.String()) }
func treeKey(run store.Run) string    { return "mail-in-tree:" + run.Root }

type cursor struct{ run *runs.Active }

// Of returns a run's cursor.
func Of(run *runs.Active) mail.Cursor { return cursor{run} }

func (c cursor) Load(context.Context) (string, error) {
	inTree, treeErr := c.run.DB.Note(treeKey(c.run.Run))
	lasting, err := c.run.DB.Note(lastingKey(c.run.Run))
	return cmp.Or(inTree, lasting), errors.Join(treeErr, err)
}

func (c cursor) Effect(next string) any {
	return runs.Effect(func(tx *store.Tx, _ *agent.Result) error { return tx.SetNote(treeKey(c.run.Run), next) })
}

// Settle is the runs.TreeHook that keeps or drops a tree's position.
func Settle(tx *store.Tx, tree []store.Run) error {
	root := tree[0]
	position, err := tx.Note(treeKey(root))
	if err != nil || position == "" {
		return err
	}
	if root.Status == store.Done && len(runs.Failures(tree)) == 0 {
		err = tx.SetNote(lastingKey(root), position)
	}
	return errors.Join(err, tx.SetNote(treeKey(root), ""))
}
