package guard

import (
	"errors"
	"fmt"

	"github.com/vigil/vigil/internal/store"
)

// Recover settles what a Vigil with store format 6 left if it was killed, or backed up, during a narrower run's command.
// That version let the command write, and afterwards put the files back from a snapshot. It is called before any run resumes.
func (g *Guard) Recover() error {
	snapshots, err := g.Store.Snapshots()
	if err != nil || len(snapshots) == 0 {
		return err
	}
	for _, snapshot := range snapshots {
		if err := g.putBack(snapshot); err != nil {
			g.warn(fmt.Sprintf("The instruction files in %s may hold a change that nobody approved, and could not be put back: %v. Please check them.", snapshot.Workspace, err))
		}
	}
	return g.Store.Write(func(tx *store.Tx) error {
		requests, err := tx.RequestsOfKind(changeKind)
		for _, request := range requests {
			if request.Verdict != store.Allowed { // It was to be applied once the command had ended.
				continue
			}
			if _, failure := answered(tx, request); failure == nil {
				err = errors.Join(err, tx.RemoveRequest(request.ID))
			} else {
				request.Verdict = store.Pending
				err = errors.Join(err, tx.SettleRequest(request))
			}
		}
		return errors.Join(err, tx.DropSnapshots(), tx.DropUnusedContents())
	})
}

// putBack proposes what has changed since a snapshot, and then undoes it.
func (g *Guard) putBack(before store.Snapshot) error {
	now, err := read(before.Workspace, before.Watched)
	changes := compare(before.Entries, now.entries)
	if err != nil || len(changes) == 0 {
		return err
	}
	if _, err := g.propose(proposal{Workspace: before.Workspace, Authors: before.Authors, Changes: changes}, now.contents); err != nil {
		return err
	}
	return apply(before.Workspace, compare(now.entries, before.Entries), func(c store.FileChange) ([]byte, error) { return g.Store.Content(c.To.Hash) })
}
